//! Adding rules to a schema without ever loosening it.

use serde_json::{Value, json};

use super::walk::{Keywords, Object, any_value, has_type, is_annotation};
use crate::json::Number;

/// A rule on an input beyond its type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Constraint {
    /// The least integer allowed.
    MinInteger(i128),
    /// The greatest integer allowed.
    MaxInteger(i128),
    /// The least number allowed.
    MinNumber(f64),
    /// The greatest number allowed.
    MaxNumber(f64),
    /// The fewest characters, items or entries.
    MinLength(u64),
    /// The most characters, items or entries.
    MaxLength(u64),
    /// A regular expression that must match somewhere in the text.
    Pattern(&'static str),
    /// An email address.
    Email,
    /// An absolute URI.
    Url,
}

impl Constraint {
    /// The word for it in `#[input(...)]`.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::MinInteger(_) | Self::MaxInteger(_) | Self::MinNumber(_) | Self::MaxNumber(_) => {
                "range"
            }
            Self::MinLength(_) | Self::MaxLength(_) => "length",
            Self::Pattern(_) => "regex",
            Self::Email => "email",
            Self::Url => "url",
        }
    }

    /// The keyword that says this of a value of the given JSON type.
    fn keyword_for(self, json_type: &str) -> Option<(&'static str, Value)> {
        let integer =
            |limit| serde_json::Number::from_i128(limit).map_or(json!(limit as f64), Value::from);
        Some(match (self, json_type) {
            (Self::MinInteger(limit), "integer" | "number") => ("minimum", integer(limit)),
            (Self::MaxInteger(limit), "integer" | "number") => ("maximum", integer(limit)),
            (Self::MinNumber(limit), "integer" | "number") => ("minimum", limit.into()),
            (Self::MaxNumber(limit), "integer" | "number") => ("maximum", limit.into()),
            (Self::MinLength(count), "string") => ("minLength", count.into()),
            (Self::MaxLength(count), "string") => ("maxLength", count.into()),
            (Self::MinLength(count), "array") => ("minItems", count.into()),
            (Self::MaxLength(count), "array") => ("maxItems", count.into()),
            (Self::MinLength(count), "object") => ("minProperties", count.into()),
            (Self::MaxLength(count), "object") => ("maxProperties", count.into()),
            (Self::Pattern(pattern), "string") => ("pattern", pattern.into()),
            (Self::Email, "string") => ("format", "email".into()),
            (Self::Url, "string") => ("format", "uri".into()),
            _ => return None,
        })
    }

    /// Applies it `depth` lists or maps down. `false` if some value of the type would escape it.
    pub(crate) fn apply(self, schema: &mut Value, depth: usize) -> bool {
        let Some(object) = schema.as_object_mut() else { return false };
        for union in ["anyOf", "oneOf"] {
            if let Some(Value::Array(branches)) = object.keyword_mut(union) {
                let mut branches = branches.iter_mut().filter(|branch| branch["type"] != "null");
                return branches.all(|branch| self.apply(branch, depth));
            }
        }
        if let Some(depth) = depth.checked_sub(1) {
            let inner = if has_type(object, "array") { "items" } else { "additionalProperties" };
            return !object.has("prefixItems")
                && object.keyword_mut(inner).is_some_and(|inner| self.apply(inner, depth));
        }
        let types = super::walk::type_names(object).filter(|name| *name != "null");
        let keywords: Option<Vec<_>> = types.map(|name| self.keyword_for(name)).collect();
        let Some(keywords) = keywords.filter(|keywords| !keywords.is_empty()) else { return false };
        for (keyword, value) in keywords {
            tighten(object, keyword, value);
        }
        true
    }
}

/// Adds one keyword. Where the schema has it already, both go on holding.
pub(super) fn tighten(schema: &mut Object, keyword: &str, value: Value) {
    let Some(held) = schema.get_mut(keyword) else {
        schema.insert(keyword.into(), value);
        return;
    };
    let order = Number::of(&value).zip(Number::of(held)).map(|(new, old)| new.compare(old));
    let is_lower = keyword.starts_with("min") || keyword == "exclusiveMinimum";
    let is_upper = keyword.starts_with("max") || keyword == "exclusiveMaximum";
    match (order, held, value) {
        (_, held, value) if *held == value => {}
        (Some(order), held, value) if is_lower || is_upper => {
            if order.is_gt() == is_lower {
                *held = value;
            }
        }
        (_, Value::Array(held), Value::Array(kept)) if keyword == "enum" => {
            held.retain(|choice| kept.contains(choice));
        }
        (_, held, value) if is_annotation(keyword) => *held = value,
        (_, _, value) => add_part(schema, json!({keyword: value})),
    }
}

fn add_part(schema: &mut Object, part: Value) {
    if let Value::Array(parts) = schema.entry("allOf").or_insert_with(|| json!([])) {
        parts.push(part);
    }
}

/// Makes `schema` admit only what `narrower` admits too, and keeps it flat where that is safe.
pub(crate) fn intersect(schema: &mut Value, narrower: Value) {
    let Some(object) = schema.as_object_mut() else { return };
    if object.keyword("anyOf") == Some(&any_value()) {
        object.shift_remove("anyOf");
    }
    // These read their siblings, so two sets of them cannot share an object.
    let has_structure = |schema: &Object| {
        let is_structural = |key: &str| {
            key.to_lowercase().contains("properties")
                || key.to_lowercase().contains("contains")
                || matches!(
                    key,
                    "items" | "prefixItems" | "unevaluatedItems" | "if" | "then" | "else"
                )
        };
        schema.keys().any(|keyword| is_structural(keyword))
    };
    match narrower {
        Value::Object(narrower) if !(has_structure(object) && has_structure(&narrower)) => {
            for (keyword, value) in narrower {
                tighten(object, &keyword, value);
            }
        }
        narrower => add_part(object, narrower),
    }
}
