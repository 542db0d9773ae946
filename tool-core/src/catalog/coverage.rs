//! Whether every value that one schema admits passes another. When in doubt, it does not.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::forms::{are_disjoint, choices_of, form_in_words, is_same_form, types_of};
use super::gap::{Gap, GapKind, gap, unknown};
use super::keywords::KeywordCoverage;
use crate::check::Checker;
use crate::schema::walk::{self, Object, is_annotation, list};

pub(super) fn gaps(inner: &Value, outer: &Value) -> Vec<Gap> {
    let inner = without_annotations(inner);
    let outer = without_annotations(outer);
    if inner == outer {
        return Vec::new();
    }
    let is_rebased = |root| {
        walk::any(root, &mut |schema| {
            schema.contains_key("$id") || schema.contains_key("$dynamicRef")
        })
    };
    if is_rebased(&inner) || is_rebased(&outer) {
        return unknown("", "$id");
    }
    let mut comparison =
        Comparison { roots: (&inner, &outer), assumed: HashSet::new(), budget: 200_000 };
    let mut found = Vec::new();
    for gap in comparison.covers(&inner, &outer, "") {
        if !found.contains(&gap) {
            found.push(gap);
        }
    }
    found
}

fn without_annotations(schema: &Value) -> Value {
    let mut schema = schema.clone();
    walk::rewrite(&mut schema, &mut |object| object.retain(|keyword, _| !is_annotation(keyword)));
    schema
}

const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

fn own_keywords(schema: &Object) -> Object {
    let mut own = schema.clone();
    own.retain(|keyword, _| {
        !matches!(&**keyword, "anyOf" | "oneOf" | "allOf" | "$ref" | "$defs" | "definitions")
    });
    own
}

fn has_references(schema: &Value) -> bool {
    walk::any(schema, &mut |schema| schema.contains_key("$ref"))
}

struct Comparison<'r> {
    roots: (&'r Value, &'r Value),
    /// The pairs being compared further up. Recursive schemas are taken to agree where they recur.
    assumed: HashSet<String>,
    budget: usize,
}

impl KeywordCoverage for Comparison<'_> {
    fn are_same(&self, inner: &Value, outer: &Value) -> bool {
        let mut pending = vec![inner];
        let mut seen = HashSet::new();
        let mut agrees = inner == outer;
        while let Some(schema) = pending.pop().filter(|_| agrees) {
            walk::any(schema, &mut |object| {
                if let Some(reference) =
                    object.get("$ref").filter(|reference| seen.insert(reference.to_string()))
                {
                    let own = Self::target(self.roots.0, reference);
                    agrees &= own.is_some() && own == Self::target(self.roots.1, reference);
                    pending.extend(own);
                }
                false
            });
        }
        agrees
    }

    fn covers(&mut self, inner: &Value, outer: &Value, path: &str) -> Vec<Gap> {
        if *inner == false || *outer == true || self.are_same(inner, outer) {
            return Vec::new();
        }
        let Some(left) = self.budget.checked_sub(1).filter(|_| self.assumed.len() < 64) else {
            return unknown(path, "$ref");
        };
        self.budget = left;
        let anything = Object::new();
        let (own, Some(other)) = (inner.as_object().unwrap_or(&anything), outer.as_object()) else {
            return gap(path, GapKind::Form("any value".into()));
        };
        if !own.contains_key("$ref") && !other.contains_key("$ref") {
            return self.covers_objects(own, other, path);
        }
        let question = format!("{inner}{outer}");
        if !self.assumed.insert(question.clone()) {
            return Vec::new();
        }
        let found = self.covers_through_references(own, other, path);
        self.assumed.remove(&question);
        found
    }
}

impl<'r> Comparison<'r> {
    fn target(root: &'r Value, reference: &Value) -> Option<&'r Value> {
        root.pointer(reference.as_str()?.strip_prefix('#')?)
    }

    fn covers_through_references(
        &mut self,
        inner: &Object,
        outer: &Object,
        path: &str,
    ) -> Vec<Gap> {
        let rest = |schema: &Object| {
            let mut rest = schema.clone();
            rest.shift_remove("$ref");
            Value::Object(rest)
        };
        let is_unevaluated = |keyword: &String| keyword.starts_with("unevaluated");
        if let Some(reference) = outer.get("$ref") {
            let Some(target) =
                Self::target(self.roots.1, reference).filter(|_| !outer.keys().any(is_unevaluated))
            else {
                return unknown(path, "$ref");
            };
            let inner = Value::Object(inner.clone());
            return [self.covers(&inner, target, path), self.covers(&inner, &rest(outer), path)]
                .concat();
        }
        let outer = Value::Object(outer.clone());
        let Some(target) = Self::target(self.roots.0, &inner["$ref"]) else {
            return unknown(path, "$ref");
        };
        // The inner value passes both its target and its other keywords, so either is proof.
        let found = self.covers(target, &outer, path);
        let is_proven = inner.len() > 1
            && !inner.keys().any(is_unevaluated)
            && self.covers(&rest(inner), &outer, path).is_empty();
        if is_proven { Vec::new() } else { found }
    }

    fn covers_objects(&mut self, inner: &Object, outer: &Object, path: &str) -> Vec<Gap> {
        if let Some(found) = Self::covers_choices(inner, outer, path) {
            return found;
        }
        let own = own_keywords(inner);
        let mut found = self.covers_keywords(&own, &own_keywords(outer), path);
        // The inner value passes some branch of its union too, which may prove what `own` cannot.
        let union = UNIONS.into_iter().find(|union| inner.contains_key(*union));
        let branches = union.map_or(&[][..], |union| list(inner, union));
        if !found.is_empty()
            && !branches.is_empty()
            && !outer.keys().any(|keyword| keyword.starts_with("unevaluated"))
        {
            let outer_own = Value::Object(own_keywords(outer));
            let by_branch: Vec<_> =
                branches.iter().flat_map(|branch| self.covers(branch, &outer_own, path)).collect();
            if by_branch.is_empty() || own.is_empty() {
                found = by_branch;
            }
        }
        for part in list(outer, "allOf")
            .iter()
            .filter(|part| !list(inner, "allOf").iter().any(|own| self.are_same(own, part)))
            .collect::<Vec<_>>()
        {
            found.extend(self.covers(&Value::Object(inner.clone()), part, path));
        }
        for keyword in UNIONS.into_iter().filter(|union| outer.contains_key(*union)) {
            if inner.get(keyword).is_some_and(|same| {
                self.are_same(&json!({keyword: same}), &json!({keyword: outer[keyword]}))
            }) {
                continue;
            }
            let forms = if branches.is_empty() { split_by_type(&own) } else { branches.to_vec() };
            for form in &forms {
                found.extend(self.covers_by_union(
                    form,
                    list(outer, keyword),
                    keyword == "oneOf",
                    path,
                ));
            }
        }
        found
    }

    /// A finite set of values can simply be tried.
    fn covers_choices(inner: &Object, outer: &Object, path: &str) -> Option<Vec<Gap>> {
        let choices = choices_of(inner)?;
        let checker = |schema: &Object| {
            let schema = Value::Object(schema.clone());
            Checker::new(&schema).ok().filter(|_| !has_references(&schema))
        };
        let own = checker(inner)?;
        let other = checker(outer)?;
        let texts = choices.iter().map(Value::to_string);
        let lost = texts.filter(|choice| own.exact(choice).is_ok() && other.exact(choice).is_err());
        Some(lost.flat_map(|choice| gap(path, GapKind::Form(choice))).collect())
    }

    fn covers_by_union(
        &mut self,
        form: &Value,
        branches: &[Value],
        is_exclusive: bool,
        path: &str,
    ) -> Vec<Gap> {
        // The likely branch goes first, and its gaps are the ones that explain a failure.
        let likely = branches.iter().position(|branch| is_same_form(form, branch));
        let mut explanation = None;
        for index in
            likely.into_iter().chain((0..branches.len()).filter(|index| Some(*index) != likely))
        {
            if Some(index) != likely && are_disjoint(form, &branches[index]) {
                continue;
            }
            let found = self.covers(form, &branches[index], path);
            let mut others = branches.iter().enumerate().filter(|(other, _)| *other != index);
            // A property that only `form` declares is a gap for callers, but the value still passes.
            let passes = found.is_empty()
                || (Some(index) == likely && found.iter().all(|gap| gap.kind == GapKind::Unlisted));
            if passes && is_exclusive && !others.all(|(_, other)| are_disjoint(form, other)) {
                return unknown(path, "oneOf");
            }
            if found.is_empty() {
                return found;
            }
            explanation = explanation.or(likely.map(|_| found));
        }
        explanation.unwrap_or_else(|| gap(path, GapKind::Form(form_in_words(form))))
    }
}

/// One schema for each type that it allows, since each may go to another branch of a union.
fn split_by_type(schema: &Object) -> Vec<Value> {
    let with_type = |name| {
        let mut single = schema.clone();
        single.insert("type".into(), Value::from(name));
        Value::Object(single)
    };
    types_of(schema).into_iter().map(with_type).collect()
}
