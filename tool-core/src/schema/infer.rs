//! Reshapes a schemars schema so that every client takes it and serde can decode all that it admits.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::flatten::spread_over_branches;
use super::walk::{
    self, Keywords, Object, any_value, append_description, has_type, list, required_names,
    type_names,
};
use super::{mark, narrow};
use crate::json::Number;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Input,
    Output,
}

pub(crate) fn generator(direction: Direction) -> SchemaGenerator {
    let mut settings = SchemaSettings::draft2020_12();
    // Behind a `$ref`, schemars would also drop the constraints on a newtype field.
    settings.inline_subschemas = true;
    match direction {
        Direction::Input => settings.for_deserialize(),
        Direction::Output => settings.for_serialize(),
    }
    .into_generator()
}

/// Adds the definitions of recursive types, if there are any.
pub(crate) fn finish_definitions(
    root: &mut Object,
    mut from: SchemaGenerator,
    direction: Direction,
) {
    let mut definitions = from.take_definitions(false);
    if !definitions.is_empty() {
        for definition in definitions.values_mut() {
            tidy(definition, direction);
        }
        root.insert("$defs".into(), definitions.into());
    }
}

pub(crate) fn tidy(schema: &mut Value, direction: Direction) {
    walk::spell_out(schema);
    let Some(object) = schema.as_object_mut() else { return };
    if direction == Direction::Input {
        if object.keys().all(|keyword| walk::is_annotation(keyword)) {
            object.insert("anyOf".into(), any_value());
            return;
        }
        spread_over_branches(object);
        make_optional_fields_plain(object);
        if let Some(value) = object.keyword_mut("default") {
            without_null_fields(value);
        }
    }
    walk::children_mut(schema, &mut |keyword, child| match keyword {
        "additionalProperties" | "unevaluatedProperties" if child.is_boolean() => {}
        // These test a value; they do not describe a type.
        "not" | "if" | "then" | "else" | "contains" | "propertyNames" | "dependentSchemas" => {}
        _ => tidy(child, direction),
    });
    let Some(object) = schema.as_object_mut() else { return };
    merge_unit_variants(object);
    replace_rust_format(object, direction);
    give_array_items(object);
    move_null_out_of_enum(object);
    if direction == Direction::Input {
        close(object);
        if list(object, "anyOf").iter().filter(|branch| !is_null_schema(branch)).count() > 1 {
            object.insert(mark::UNTAGGED.into(), true.into());
        }
    }
}

fn is_null_schema(schema: &Value) -> bool {
    schema["type"] == "null" || schema.get("const") == Some(&Value::Null)
}

/// Turns the schema of `Option<T>` into that of `T`, and says whether it was one.
pub(crate) fn remove_null(schema: &mut Value) -> bool {
    let Some(object) = schema.as_object_mut() else { return false };
    let mut removed = false;
    if let Some(Value::Array(types)) = object.keyword_mut("type") {
        removed = types.iter().any(|name| name == "null");
        types.retain(|name| name != "null");
        if let [only] = &mut types[..] {
            object["type"] = only.take();
        }
        if let Some(Value::Array(choices)) = object.keyword_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
    }
    if let Some(Value::Array(branches)) = object.keyword_mut("anyOf")
        && branches.len() > 1
        && branches.iter().any(is_null_schema)
    {
        removed = true;
        branches.retain(|branch| !is_null_schema(branch));
        if let [Value::Object(only)] = &mut branches[..] {
            let inner = std::mem::take(only);
            object.shift_remove("anyOf");
            for (key, value) in inner {
                _ = object.entry(key).or_insert(value);
            }
        }
    }
    if removed && object.keyword("default") == Some(&Value::Null) {
        object.shift_remove("default");
    }
    removed
}

/// serde writes an empty optional field as null, which its published schema leaves out.
pub(crate) fn without_null_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for value in fields.values_mut() {
                without_null_fields(value);
            }
        }
        Value::Array(items) => {
            for value in items {
                without_null_fields(value);
            }
        }
        _ => {}
    }
}

fn make_optional_fields_plain(object: &mut Object) {
    let required: Vec<String> = required_names(object).map(str::to_owned).collect();
    let Some(Value::Object(properties)) = object.keyword_mut("properties") else { return };
    for (_, property) in properties.iter_mut().filter(|(name, _)| !required.contains(name)) {
        // With a default of its own, a null means that default instead.
        if remove_null(property) && property.get("default").is_none() {
            property[mark::READS_NULL] = true.into();
        }
    }
}

/// Doc comments make schemars split unit variants into one branch each; this joins them again.
fn merge_unit_variants(object: &mut Object) {
    let names_of = |branch: &Value| match (&branch["const"], &branch["enum"]) {
        _ if branch["type"] != "string" => None,
        (name @ Value::String(_), _) => Some(vec![name.clone()]),
        (_, names) => names.as_array().cloned(),
    };
    let Some(Value::Array(branches)) = object.keyword_mut("oneOf") else { return };
    let mut names = Vec::new();
    let mut docs = Vec::new();
    branches.retain(|branch| {
        let Some(own) = names_of(branch) else { return true };
        let text = [&branch["title"], &branch["description"]].map(Value::as_str);
        let text = text.into_iter().flatten().collect::<Vec<_>>().join(": ").replace('\n', " ");
        if let ([Value::String(name)], false) = (&own[..], text.is_empty()) {
            docs.push(format!("- `{name}`: {text}"));
        }
        names.extend(own);
        false
    });
    if names.is_empty() {
        return;
    }
    if branches.is_empty() {
        object.shift_remove("oneOf");
        object.insert("type".into(), "string".into());
        object.insert("enum".into(), names.into());
    } else {
        branches.insert(0, json!({"type": "string", "enum": names}));
    }
    if !docs.is_empty() {
        append_description(object, "\n\n", &docs.join("\n"));
    }
}

/// What a Rust number type can hold, by the format that schemars gives it.
pub(crate) fn range_of_rust_format(format: &str) -> Option<(Number, Number)> {
    let (min, max): (i128, i128) = match format {
        "int8" => (i8::MIN.into(), i8::MAX.into()),
        "int16" => (i16::MIN.into(), i16::MAX.into()),
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "int64" => (i64::MIN.into(), i64::MAX.into()),
        "int128" => (i64::MIN.into(), u64::MAX.into()),
        "int" => (isize::MIN as i128, isize::MAX as i128),
        "uint8" => (0, u8::MAX.into()),
        "uint16" => (0, u16::MAX.into()),
        "uint32" => (0, u32::MAX.into()),
        "uint64" | "uint128" => (0, u64::MAX.into()),
        "uint" => (0, usize::MAX as i128),
        // The shortest digits of `f32::MAX`, which are a little above it and round to it.
        "float" => return Some((Number::Float(-3.402_823_5e38), Number::Float(3.402_823_5e38))),
        _ => return None,
    };
    Some((Number::Integer(min), Number::Integer(max)))
}

fn replace_rust_format(object: &mut Object, direction: Direction) {
    let Some(format) = object.keyword("format").and_then(Value::as_str).map(str::to_owned) else {
        return;
    };
    let range = range_of_rust_format(&format);
    let hint = match format.as_str() {
        "partial-date-time" => Some("A date and time without an offset, like 2025-12-31T23:59:00."),
        "partial-time" => Some("A time of day, like 23:59:00."),
        "zoned-date-time" => {
            Some("A time in a zone, like 2025-12-31T23:59:00+01:00[Europe/Paris].")
        }
        "duration" => Some("An ISO 8601 duration, like PT1H30M."),
        "ip" => Some("An IPv4 or IPv6 address."),
        // The url crate writes characters that RFC 3986 forbids, such as `[` in a query.
        "uri" if direction == Direction::Output => None,
        "double" => None,
        _ if range.is_some() => None,
        _ => return,
    };
    object.shift_remove("format");
    if let Some(hint) = hint {
        append_description(object, " ", hint);
    }
    // Wider bounds are enforced but not published: JavaScript clients would round them.
    if let Some((Number::Integer(min), Number::Integer(max))) = range
        && max <= u32::MAX.into()
        && direction == Direction::Input
    {
        narrow::tighten(object, "minimum", (min as i64).into());
        narrow::tighten(object, "maximum", (max as i64).into());
    }
    if direction == Direction::Input && (range.is_some() || hint.is_some()) {
        object.insert(mark::RUST_FORMAT.into(), format.into());
    }
}

fn give_array_items(object: &mut Object) {
    if !has_type(object, "array") || object.has("items") {
        return;
    }
    let mut kinds = Vec::new();
    for position in list(object, "prefixItems") {
        if !kinds.contains(position) {
            kinds.push(position.clone());
        }
    }
    // `maxItems` keeps a tuple from reaching these; they are for clients that read only `items`.
    let items = match kinds.len() {
        _ if !object.has("maxItems") => json!({}),
        0 => json!({}),
        1 => kinds.remove(0),
        _ => json!({"anyOf": kinds}),
    };
    object.insert("items".into(), items);
}

fn move_null_out_of_enum(object: &mut Object) {
    if type_names(object).ne(["string", "null"]) {
        return;
    }
    let Some(Value::Array(mut choices)) = object.shift_remove("enum") else { return };
    choices.retain(|choice| !choice.is_null());
    object.shift_remove("type");
    object.insert("anyOf".into(), json!([{"type": "string", "enum": choices}, {"type": "null"}]));
}

/// An unknown key could be a serde alias, which no constraint would reach, or a slip.
fn close(object: &mut Object) {
    let decides =
        ["additionalProperties", "unevaluatedProperties", "oneOf", "anyOf", "allOf", "$ref"];
    if has_type(object, "object") && !decides.iter().any(|keyword| object.has(keyword)) {
        object.entry("properties").or_insert_with(|| json!({}));
        object.insert("additionalProperties".into(), false.into());
        object.insert(mark::SKIPS_UNKNOWN.into(), true.into());
    }
}
