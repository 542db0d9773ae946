//! Hand-written schemas, which keep their meaning.

use serde_json::{Value, json};

use super::Direction;
use super::walk::{self, has_type};

/// A whole schema of inputs or outputs. Inputs are closed unless the schema says otherwise.
pub(crate) fn written_root(mut schema: Value, direction: Direction) -> Result<Value, String> {
    spell_out_boolean_properties(&mut schema);
    let Some(root) = schema.as_object_mut() else { return Err("must be a JSON object".into()) };
    if root.contains_key("type") && !has_type(root, "object") {
        return Err("must describe an object: `\"type\": \"object\"`".into());
    }
    root.insert("type".into(), "object".into());
    root.entry("properties").or_insert_with(|| json!({}));
    // The marker of an older draft makes some clients drop the tool, and we read 2020-12 anyway.
    let dialect = root.get("$schema").and_then(Value::as_str);
    if dialect.is_some_and(|uri| uri.contains("json-schema.org/") && !uri.contains("2020-12")) {
        root.shift_remove("$schema");
    }
    let has = |keywords: &[&str]| keywords.iter().any(|keyword| root.contains_key(*keyword));
    if direction == Direction::Input && !has(&["additionalProperties", "unevaluatedProperties"]) {
        let declares_elsewhere =
            has(&["allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas"]);
        let keyword =
            if declares_elsewhere { "unevaluatedProperties" } else { "additionalProperties" };
        root.insert(keyword.into(), false.into());
    }
    Ok(schema)
}

/// The schema of one property, with its references pointed at where it will stand.
pub(crate) fn embed_written(schema: Value, name: &str) -> Value {
    let mut holder = json!({"properties": {name: schema}});
    spell_out_boolean_properties(&mut holder);
    let mut schema = holder["properties"][name].take();
    if let Some(object) = schema.as_object_mut() {
        object.shift_remove("$schema");
    }
    rebase_references(&mut schema, &crate::text::pointer(["properties", name]));
    schema
}

/// Points local references at where the schema will stand inside another.
pub(crate) fn rebase_references(schema: &mut Value, new_root: &str) {
    map_references(schema, &mut |reference| format!("#{new_root}{}", &reference[1..]));
}

/// Rewrites each `$ref` that is a pointer from the schema's root, such as `#/$defs/Node`, for
/// placing the schema inside another document.
pub fn map_references(schema: &mut Value, change: &mut dyn FnMut(&str) -> String) {
    // Below an `$id`, `#` means that subschema wherever it stands.
    if schema.get("$id").is_some() {
        return;
    }
    if let Some(Value::String(reference)) = schema.get_mut("$ref")
        && (reference == "#" || reference.starts_with("#/"))
    {
        *reference = change(reference);
    }
    walk::children_mut(schema, &mut |_, child| map_references(child, change));
}

/// One boolean property schema makes some clients drop every tool.
fn spell_out_boolean_properties(schema: &mut Value) {
    walk::children_mut(schema, &mut |keyword, child| match keyword {
        "properties" if child.is_boolean() => walk::spell_out(child),
        _ => spell_out_boolean_properties(child),
    });
}
