//! What kinds of value a schema admits, by which the branches of two unions are matched up.

use serde_json::Value;

use crate::schema::walk::{Object, required_names, type_names};

const TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];

pub(super) fn types_of(schema: &Object) -> Vec<&str> {
    if schema.contains_key("type") { type_names(schema).collect() } else { TYPES.to_vec() }
}

pub(super) fn choices_of(schema: &Object) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or_else(|| Some(schema.get("enum")?.as_array()?))
}

pub(super) fn numeric(name: &str) -> &str {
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

pub(super) fn property<'s>(schema: &'s Object, name: &str) -> Option<&'s Value> {
    schema.get("properties")?.get(name)
}

pub(super) fn properties(schema: &Object) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}
