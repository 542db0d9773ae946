//! Coverage keyword by keyword, for two schemas without unions or references of their own.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::forms::{numeric, properties, property, types_of};
use super::gap::{Gap, GapKind, gap, unknown};
use crate::json::Number;
use crate::schema::walk::{Object, list, required_names, type_names};
use crate::text::pointer;

const ANYTHING: Value = Value::Bool(true);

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

/// Keywords such as `items` hold whole schemas again, which the implementor compares.
pub(super) trait KeywordCoverage {
    /// Where `outer` may refuse what `inner` admits.
    fn covers(&mut self, inner: &Value, outer: &Value, path: &str) -> Vec<Gap>;

    /// Whether two schemas are the same, and so is all that they refer to.
    fn are_same(&self, inner: &Value, outer: &Value) -> bool;

    fn covers_keywords(&mut self, inner: &Object, outer: &Object, path: &str) -> Vec<Gap> {
        let may_be = |subject: &str| types_of(inner).iter().any(|name| numeric(name) == subject);
        let mut found = Vec::new();
        for (keyword, wanted) in
            outer.iter().filter(|(keyword, _)| subject_of(keyword).is_none_or(may_be))
        {
            match implies(inner, keyword, wanted) {
                Some(true) => {}
                Some(false) => {
                    let inner = inner.get(keyword).cloned();
                    let outer = Some(wanted.clone());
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
        let own_patterns = patterns(inner);
        let other_patterns = patterns(outer);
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
                found.extend(gap(path, GapKind::Form("keys that it does not declare".into())));
            }
            (own, other) => found.extend(self.covers(&own, &other, &every)),
        }
        found
    }
}
