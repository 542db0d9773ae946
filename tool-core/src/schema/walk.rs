//! Where subschemas are. A property named `title` or `items` is never mistaken for a keyword.

use serde_json::{Map, Value, json};

pub(crate) type Object = Map<String, Value>;

/// Looks up keywords. A schema has few, so reading through them is faster than hashing.
pub(crate) trait Keywords {
    fn keyword(&self, name: &str) -> Option<&Value>;
    fn keyword_mut(&mut self, name: &str) -> Option<&mut Value>;

    fn has(&self, name: &str) -> bool {
        self.keyword(name).is_some()
    }
}

impl Keywords for Object {
    fn keyword(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(keyword, _)| *keyword == name).map(|(_, held)| held)
    }

    fn keyword_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.iter_mut().find(|(keyword, _)| *keyword == name).map(|(_, held)| held)
    }
}

fn holds_one_or_a_list(keyword: &str) -> bool {
    matches!(
        keyword,
        "items"
            | "prefixItems"
            | "contains"
            | "additionalProperties"
            | "propertyNames"
            | "unevaluatedItems"
            | "unevaluatedProperties"
            | "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "if"
            | "then"
            | "else"
            | "contentSchema"
    )
}

fn holds_a_map(keyword: &str) -> bool {
    matches!(
        keyword,
        "properties"
            | "patternProperties"
            | "dependentSchemas"
            | "dependencies"
            | "$defs"
            | "definitions"
    )
}

/// Visits each direct subschema, with the keyword that holds it and its key under that keyword.
pub(crate) fn children<'a>(
    schema: &'a Value,
    visit: &mut dyn FnMut(&str, Option<&str>, &'a Value),
) {
    for (keyword, held) in schema.as_object().into_iter().flatten() {
        match held {
            Value::Object(map) if holds_a_map(keyword) => {
                for (key, child) in map {
                    visit(keyword, Some(key), child);
                }
            }
            Value::Array(list) if holds_one_or_a_list(keyword) => {
                for (index, child) in list.iter().enumerate() {
                    visit(keyword, Some(&index.to_string()), child);
                }
            }
            child if holds_one_or_a_list(keyword) => visit(keyword, None, child),
            _ => {}
        }
    }
}

/// Visits each direct subschema, with the keyword that holds it.
pub(crate) fn children_mut(schema: &mut Value, visit: &mut dyn FnMut(&str, &mut Value)) {
    for (keyword, held) in schema.as_object_mut().into_iter().flatten() {
        match held {
            Value::Object(map) if holds_a_map(keyword) => {
                for child in map.values_mut() {
                    visit(keyword, child);
                }
            }
            Value::Array(list) if holds_one_or_a_list(keyword) => {
                for child in list {
                    visit(keyword, child);
                }
            }
            child if holds_one_or_a_list(keyword) => visit(keyword, child),
            _ => {}
        }
    }
}

/// Rewrites every subschema that is an object, innermost first.
pub(crate) fn rewrite(schema: &mut Value, change: &mut dyn FnMut(&mut Object)) {
    children_mut(schema, &mut |_, child| rewrite(child, change));
    if let Some(object) = schema.as_object_mut() {
        change(object);
    }
}

/// Whether the schema or any subschema passes `test`.
pub(crate) fn any(schema: &Value, test: &mut dyn FnMut(&Object) -> bool) -> bool {
    let mut found = schema.as_object().is_some_and(&mut *test);
    children(schema, &mut |_, _, child| found = found || any(child, test));
    found
}

pub(crate) fn type_names(schema: &Object) -> impl Iterator<Item = &str> {
    let names = match schema.keyword("type") {
        Some(Value::Array(names)) => &names[..],
        name => name.map_or(&[][..], std::slice::from_ref),
    };
    names.iter().filter_map(Value::as_str)
}

pub(crate) fn has_type(schema: &Object, name: &str) -> bool {
    type_names(schema).any(|own| own == name)
}

pub(crate) fn required_names(schema: &Object) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

pub(crate) fn list<'a>(schema: &'a Object, keyword: &str) -> &'a [Value] {
    schema.keyword(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(crate) fn append_description(schema: &mut Object, joint: &str, addition: &str) {
    let description = match schema.get("description").and_then(Value::as_str) {
        Some(before) if !before.is_empty() => format!("{before}{joint}{addition}"),
        _ => addition.to_owned(),
    };
    schema.insert("description".into(), description.into());
}

/// Whether a keyword only describes, and rules nothing out.
pub(crate) fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with("x-")
        || matches!(
            keyword,
            "title"
                | "description"
                | "default"
                | "examples"
                | "deprecated"
                | "readOnly"
                | "writeOnly"
                | "$comment"
                | "$schema"
        )
}

/// Writes `true` or `false` as the object that means the same.
pub(crate) fn spell_out(schema: &mut Value) {
    if let Value::Bool(admits) = schema {
        *schema = if *admits { json!({}) } else { json!({"not": {}}) };
    }
}

/// Any JSON at all. Given `{}` instead, some clients send every value as a string.
pub(crate) fn any_value() -> Value {
    serde_json::json!([
        {"type": "string"}, {"type": "number"}, {"type": "boolean"},
        {"type": "object", "additionalProperties": true},
        {"type": "array", "items": {}}, {"type": "null"},
    ])
}
