//! Coverage keyword by keyword, for two schemas without unions or references of their own.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::coverage::{Comparison, Gap, GapKind, gap, unknown};
use crate::json::Number;
use crate::schema::walk::{Object, list, required_names, type_names};
use crate::text::pointer;

const TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];
const ANYTHING: Value = Value::Bool(true);

pub(super) fn types_of(schema: &Object) -> Vec<&str> {
    if schema.contains_key("type") { type_names(schema).collect() } else { TYPES.to_vec() }
}

pub(super) fn choices_of(schema: &Object) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or_else(|| Some(schema.get("enum")?.as_array()?))
}

fn numeric(name: &str) -> &str {
    if name == "integer" { "number" } else { name }
}

fn share_a_type(left: &Object, right: &Object) -> bool {
    types_of(left)
        .iter()
        .any(|name| types_of(right).iter().any(|other| numeric(name) == numeric(other)))
}

/// Whether no value can pass both. When in doubt, one can.
pub(super) fn are_disjoint(left: &Value, right: &Value) -> bool {
    let (Some(left), Some(right)) = (left.as_object(), right.as_object()) else { return false };
    let only_strings =
        |schema| choices_of(schema).filter(|choices| choices.iter().all(Value::is_string));
    if let Some((own, others)) = only_strings(left).zip(only_strings(right)) {
        return !own.iter().any(|choice| others.contains(choice));
    }
    let excludes = |one: &Object, other: &Object| {
        let is_closed = other.get("additionalProperties") == Some(&Value::Bool(false))
            && !other.contains_key("patternProperties");
        required_names(one).any(|name| match (property(one, name), property(other, name)) {
            (Some(own), Some(others)) => are_disjoint(own, others),
            (_, others) => others.is_none() && is_closed,
        })
    };
    let are_objects = types_of(left) == ["object"] || types_of(right) == ["object"];
    !share_a_type(left, right) || (are_objects && (excludes(left, right) || excludes(right, left)))
}

/// Whether two branches of a union are the same variant, before and after a change.
pub(super) fn is_same_form(left: &Value, right: &Value) -> bool {
    let (Some(left), Some(right)) = (left.as_object(), right.as_object()) else { return false };
    let first_required = |schema| required_names(schema).next();
    share_a_type(left, right)
        && match (tag_of(left), tag_of(right)) {
            (None, None) => first_required(left).is_none_or(|name| property(right, name).is_some()),
            (own, other) => own == other,
        }
}

fn tag_of(schema: &Object) -> Option<(&str, &Value)> {
    required_names(schema).find_map(|name| Some((name, property(schema, name)?.get("const")?)))
}

pub(super) fn form_in_words(form: &Value) -> String {
    let Some(schema) = form.as_object() else { return "any value".into() };
    match (tag_of(schema), required_names(schema).next()) {
        (Some((key, value)), _) => format!("an object whose `{key}` is {value}"),
        (None, Some(key)) => format!("an object with `{key}`"),
        (None, None) => format!("a value of type {}", types_of(schema).join(" or ")),
    }
}

fn property<'s>(schema: &'s Object, name: &str) -> Option<&'s Value> {
    schema.get("properties")?.get(name)
}

fn properties(schema: &Object) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// The type of value that a keyword has a say over, if it is only one.
fn subject_of(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => "number",
        "minLength" | "maxLength" | "pattern" | "format" | "contentEncoding"
        | "contentMediaType" => "string",
        "items" | "prefixItems" | "minItems" | "maxItems" | "uniqueItems" => "array",
        "properties"
        | "required"
        | "additionalProperties"
        | "patternProperties"
        | "minProperties"
        | "maxProperties" => "object",
        _ => return None,
    })
}

/// Whether the inner schema's own rules imply one of the outer's. `None` for other keywords.
fn implies(inner: &Object, keyword: &str, wanted: &Value) -> Option<bool> {
    let order = |own: &str| Some(Number::of(inner.get(own)?)?.compare(Number::of(wanted)?));
    let is = |own: &str, test: fn(Ordering) -> bool| order(own).is_some_and(test);
    Some(match keyword {
        "type" => {
            let allowed = json!({"type": wanted});
            let allowed: Vec<_> = type_names(allowed.as_object()?).collect();
            types_of(inner)
                .iter()
                .all(|name| allowed.contains(name) || allowed.contains(&numeric(name)))
        }
        "minimum" => is("minimum", Ordering::is_ge) || is("exclusiveMinimum", Ordering::is_ge),
        "maximum" => is("maximum", Ordering::is_le) || is("exclusiveMaximum", Ordering::is_le),
        "exclusiveMinimum" => is("minimum", Ordering::is_gt) || is(keyword, Ordering::is_ge),
        "exclusiveMaximum" => is("maximum", Ordering::is_lt) || is(keyword, Ordering::is_le),
        "minLength" | "minItems" | "minProperties" => *wanted == 0 || is(keyword, Ordering::is_ge),
        "maxLength" | "maxItems" | "maxProperties" => is(keyword, Ordering::is_le),
        "multipleOf" => inner
            .get(keyword)
            .and_then(Number::of)
            .zip(Number::of(wanted))
            .is_some_and(|(own, step)| own.is_multiple_of(step)),
        "uniqueItems" if *wanted == false => true,
        "uniqueItems" | "pattern" | "format" | "enum" | "const" | "contentEncoding"
        | "contentMediaType" => inner.get(keyword) == Some(wanted),
        _ => return None,
    })
}

impl Comparison<'_> {
    pub(super) fn covers_keywords(
        &mut self,
        inner: &Object,
        outer: &Object,
        path: &str,
    ) -> Vec<Gap> {
        let may_be = |subject: &str| types_of(inner).iter().any(|name| numeric(name) == subject);
        let mut found = Vec::new();
        for (keyword, wanted) in
            outer.iter().filter(|(keyword, _)| subject_of(keyword).is_none_or(may_be))
        {
            match implies(inner, keyword, wanted) {
                Some(true) => {}
                Some(false) => {
                    let (inner, outer) = (inner.get(keyword).cloned(), Some(wanted.clone()));
                    found.extend(gap(
                        path,
                        GapKind::Rule { keyword: keyword.clone(), inner, outer },
                    ));
                }
                None if subject_of(keyword).is_some() => {}
                None if self.has_same_rule(inner, outer, keyword) => {}
                None => found.extend(unknown(path, keyword)),
            }
        }
        let is_wanted = |subject| may_be(subject) && types_of(outer).contains(&subject);
        if is_wanted("array") {
            found.extend(self.covers_items(inner, outer, path));
        }
        // A schema that says nothing of objects, such as the shell around a union, drops no property.
        if is_wanted("object")
            && outer
                .keys()
                .any(|keyword| keyword == "type" || subject_of(keyword) == Some("object"))
        {
            found.extend(self.covers_entries(inner, outer, path));
        }
        found
    }

    /// For a keyword that is not reasoned about: it is unchanged, with those that it reads.
    fn has_same_rule(&self, inner: &Object, outer: &Object, keyword: &str) -> bool {
        let group = match keyword {
            "if" | "then" | "else" => &["if", "then", "else"][..],
            "contains" | "minContains" | "maxContains" => {
                &["contains", "minContains", "maxContains"]
            }
            // These read every sibling, and something has changed.
            "unevaluatedProperties" | "unevaluatedItems" => return outer[keyword] == true,
            _ => &[keyword],
        };
        let pick = |schema: &Object| {
            group
                .iter()
                .filter_map(|key| Some((*key, schema.get(*key)?.clone())))
                .collect::<Value>()
        };
        self.are_same(&pick(inner), &pick(outer))
    }

    fn covers_items(&mut self, inner: &Object, outer: &Object, path: &str) -> Vec<Gap> {
        let at = |schema: &Object, index: usize| {
            list(schema, "prefixItems")
                .get(index)
                .or(schema.get("items"))
                .cloned()
                .unwrap_or(ANYTHING)
        };
        let fixed = list(inner, "prefixItems").len().max(list(outer, "prefixItems").len());
        let longest = inner.get("maxItems").and_then(Value::as_u64).unwrap_or(u64::MAX);
        let indices = (0..=fixed).take_while(|index| (*index as u64) < longest);
        let step =
            |index| if index == fixed { format!("{path}/*") } else { format!("{path}/{index}") };
        indices
            .flat_map(|index| self.covers(&at(inner, index), &at(outer, index), &step(index)))
            .collect()
    }

    fn covers_entries(&mut self, inner: &Object, outer: &Object, path: &str) -> Vec<Gap> {
        let patterns = |schema: &Object| {
            schema.get("patternProperties").and_then(Value::as_object).cloned().unwrap_or_default()
        };
        let rest =
            |schema: &Object| schema.get("additionalProperties").cloned().unwrap_or(ANYTHING);
        let (own_patterns, other_patterns) = (patterns(inner), patterns(outer));
        let below = |name: &str| format!("{path}{}", pointer([name]));
        let mut found = Vec::new();
        for (name, own) in properties(inner).filter(|(_, own)| **own != false) {
            match property(outer, name) {
                Some(other) => found.extend(self.covers(own, other, &below(name))),
                None => {
                    found.extend(gap(&below(name), GapKind::Unlisted));
                    // A new output is harmless only where the old schema had no rule for it.
                    if !self.covers(own, &rest(outer), path).is_empty() && rest(outer) != false {
                        found.extend(unknown(&below(name), "additionalProperties"));
                    }
                }
            }
        }
        for (name, other) in properties(outer).filter(|(name, _)| property(inner, name).is_none()) {
            let mut sources = own_patterns.values().cloned().chain([rest(inner)]);
            if !sources.all(|source| self.covers(&source, other, path).is_empty()) {
                found.extend(gap(&below(name), GapKind::Listed));
            }
        }
        let newly_required =
            required_names(outer).filter(|name| !required_names(inner).any(|own| own == *name));
        found.extend(newly_required.flat_map(|name| gap(&below(name), GapKind::Required)));
        let has_same_patterns = own_patterns.len() == other_patterns.len()
            && own_patterns.keys().all(|key| other_patterns.contains_key(key));
        let every = format!("{path}/*");
        if has_same_patterns {
            found.extend(
                own_patterns
                    .iter()
                    .flat_map(|(key, own)| self.covers(own, &other_patterns[key], &every))
                    .collect::<Vec<_>>(),
            );
        } else if !(other_patterns.is_empty() && rest(outer) == true) {
            found.extend(unknown(path, "patternProperties"));
        }
        match (rest(inner), rest(outer)) {
            (own, Value::Bool(false)) if own != false => {
                found.extend(gap(path, GapKind::Form("keys that it does not declare".into())))
            }
            (own, other) => found.extend(self.covers(&own, &other, &every)),
        }
        found
    }
}
