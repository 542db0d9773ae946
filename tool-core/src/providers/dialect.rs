//! One canonical schema, projected onto what each provider takes.

use serde_json::{Value, json};

use crate::schema::walk::{
    self, Object, append_description, has_type, is_annotation, list, required_names,
};
use crate::text::pointer;

const OPENAI_FORMATS: [&str; 9] =
    ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// OpenAI and Anthropic outside their strict modes, which take any keyword.
    Loose,
    OpenAiStrict,
    AnthropicStrict,
    Gemini,
}

/// Makes the root a plain object, as every provider demands. Gives a keyword that had to go.
pub(super) fn flatten_root(schema: &mut Value) -> Option<&'static str> {
    let whole = schema.clone();
    let root = schema.as_object_mut()?;
    root.shift_remove("$schema");
    let banned = ["oneOf", "anyOf", "allOf", "not", "enum", "const", "$ref"];
    let first = banned.into_iter().find(|keyword| root.contains_key(*keyword))?;
    let mut properties = Object::new();
    gather_properties(&whole, &whole, &mut properties, 8);
    root.insert("properties".into(), properties.into());
    if let Some(rest) = root.shift_remove("unevaluatedProperties") {
        root.insert("additionalProperties".into(), rest);
    }
    let moved = banned
        .into_iter()
        .filter_map(|keyword| Some((keyword.to_owned(), root.shift_remove(keyword)?)))
        .collect();
    describe(root, moved);
    Some(first)
}

/// Every property that some part of the root declares. One that is declared twice takes either form.
fn gather_properties(root: &Value, part: &Value, into: &mut Object, depth: usize) {
    for (name, schema) in part["properties"].as_object().into_iter().flatten() {
        match into.get_mut(name) {
            None => _ = into.insert(name.clone(), schema.clone()),
            Some(held) if held == schema || root["properties"].get(name).is_some() => {}
            Some(held) => *held = json!({"anyOf": [held.take(), schema]}),
        }
    }
    let target =
        part["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    let branches = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| part[keyword].as_array())
        .flatten();
    let others = branches.chain(target).chain(part.get("then")).chain(part.get("else"));
    for other in others.filter(|_| depth > 0) {
        gather_properties(root, other, into, depth - 1);
    }
}

/// Says in the description what the schema can no longer say.
fn describe(schema: &mut Object, moved: Vec<(String, Value)>) {
    let rules: Vec<_> =
        moved.iter().map(|(keyword, value)| format!("{keyword}: {value}")).collect();
    if !rules.is_empty() {
        append_description(schema, " ", &format!("({})", rules.join(", ")));
    }
}

impl Dialect {
    /// The schema in this dialect, or why it cannot be strict.
    pub(super) fn project(self, mut schema: Value) -> Result<Value, String> {
        self.project_at(&mut schema, "")?;
        Ok(schema)
    }

    fn is_strict(self) -> bool {
        matches!(self, Self::OpenAiStrict | Self::AnthropicStrict)
    }

    fn takes(self, keyword: &str, value: &Value) -> bool {
        let is_format = |also: &str| {
            value.as_str().is_some_and(|format| OPENAI_FORMATS.contains(&format) || format == also)
        };
        match (self, keyword) {
            (Self::Loose, _) => true,
            (
                _,
                "type"
                | "title"
                | "description"
                | "properties"
                | "required"
                | "additionalProperties"
                | "items"
                | "anyOf"
                | "$ref"
                | "$defs",
            ) => true,
            (Self::OpenAiStrict, "format") => is_format(""),
            (Self::OpenAiStrict, _) => matches!(
                keyword,
                "enum"
                    | "const"
                    | "pattern"
                    | "minimum"
                    | "maximum"
                    | "exclusiveMinimum"
                    | "exclusiveMaximum"
                    | "multipleOf"
                    | "minItems"
                    | "maxItems"
            ),
            (Self::AnthropicStrict, "format") => is_format("uri"),
            (Self::AnthropicStrict, "minItems") => *value == 0 || *value == 1,
            (Self::AnthropicStrict, "pattern") => value.as_str().is_some_and(is_simple_pattern),
            (Self::AnthropicStrict, "enum") => value
                .as_array()
                .into_iter()
                .flatten()
                .all(|choice| !choice.is_array() && !choice.is_object()),
            (Self::AnthropicStrict, "const") => !value.is_array() && !value.is_object(),
            (Self::AnthropicStrict, _) => keyword == "default",
            (Self::Gemini, _) => matches!(
                keyword,
                "$id"
                    | "$anchor"
                    | "definitions"
                    | "format"
                    | "enum"
                    | "prefixItems"
                    | "minItems"
                    | "maxItems"
                    | "minimum"
                    | "maximum"
            ),
        }
    }

    fn project_at(self, schema: &mut Value, path: &str) -> Result<(), String> {
        let place = if path.is_empty() { "its input".to_owned() } else { format!("`{path}`") };
        if self != Self::Loose {
            crate::schema::walk::spell_out(schema);
        }
        let Some(object) = schema.as_object_mut() else { return Ok(()) };
        if has_type(object, "array") {
            object.entry("items").or_insert_with(|| json!({}));
        }
        if self.is_strict() {
            close_or_refuse(object, &place)?;
        }
        if self != Self::Loose {
            self.keep_what_is_taken(object);
        }
        if self.is_strict()
            && !["type", "anyOf", "$ref"].iter().any(|keyword| object.contains_key(*keyword))
        {
            object.insert(
                "type".into(),
                type_of_choices(object).ok_or(format!("{place} has no type"))?.into(),
            );
        }
        self.project_children(object, path)?;
        match self {
            Self::OpenAiStrict => require_every_property(object, path)?,
            Self::AnthropicStrict => put_optional_properties_last(object),
            Self::Loose | Self::Gemini => {}
        }
        Ok(())
    }

    fn project_children(self, object: &mut Object, path: &str) -> Result<(), String> {
        for (keyword, held) in object.iter_mut() {
            match (&**keyword, held) {
                ("properties" | "$defs" | "definitions", Value::Object(children)) => {
                    children.iter_mut().try_for_each(|(name, child)| {
                        self.project_at(child, &format!("{path}{}", pointer([&**name])))
                    })?;
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(children)) => {
                    children.iter_mut().try_for_each(|child| self.project_at(child, path))?;
                }
                ("additionalProperties", Value::Bool(_)) => {}
                ("items" | "additionalProperties", child) => {
                    self.project_at(child, &format!("{path}/*"))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn keep_what_is_taken(self, object: &mut Object) {
        let mut moved = Vec::new();
        if !object.contains_key("anyOf")
            && let Some(branches) = object.shift_remove("oneOf")
        {
            object.insert("anyOf".into(), branches);
        }
        // A union must stand alone. Beside a type, it only adds rules.
        if object.contains_key("type")
            && list(object, "anyOf")
                .iter()
                .any(|branch| self.is_strict() || branch.get("type").is_none())
        {
            moved.extend(object.shift_remove_entry("anyOf"));
        }
        if self == Self::Gemini
            && let Some(only) = object.shift_remove("const")
        {
            object.insert("enum".into(), json!([only]));
        }
        if let Some(Value::Object(patterns)) = object.get("patternProperties") {
            // Left beside `additionalProperties: false`, dropping the patterns would close the map.
            let values = patterns.values().next().filter(|_| {
                patterns.len() == 1 && object.get("additionalProperties") == Some(&json!(false))
            });
            let values = values.cloned().unwrap_or(true.into());
            let keys = patterns.keys().cloned().collect();
            moved.push(("keys match".into(), keys));
            object.shift_remove("patternProperties");
            object.insert("additionalProperties".into(), values);
        }
        if object.contains_key("prefixItems") && !self.takes("prefixItems", &Value::Null) {
            // `items` now speaks for every position.
            let mut kinds: Vec<_> = list(object, "prefixItems").to_vec();
            let has_more =
                object.get("maxItems").and_then(Value::as_u64) != Some(kinds.len() as u64);
            kinds.extend(object.get("items").filter(|items| has_more && **items != false).cloned());
            kinds.dedup();
            object.insert(
                "items".into(),
                if kinds.len() == 1 { kinds.remove(0) } else { json!({"anyOf": kinds}) },
            );
        }
        for (keyword, value) in std::mem::take(object) {
            if self.takes(&keyword, &value) {
                object.insert(keyword, value);
            } else if !is_annotation(&keyword) || keyword == "default" || keyword == "examples" {
                moved.push((keyword, value));
            }
        }
        describe(object, moved);
        // Nothing may stand beside a reference, not even a description.
        if object.len() > 1
            && let Some(reference) = object.shift_remove("$ref")
        {
            object.retain(|keyword, _| is_annotation(keyword));
            object.insert("anyOf".into(), json!([{"$ref": reference}]));
        }
    }
}

fn close_or_refuse(object: &mut Object, place: &str) -> Result<(), String> {
    if !has_type(object, "object") {
        return Ok(());
    }
    let rest = object.get("additionalProperties").or(object.get("unevaluatedProperties"));
    let declared = object.get("properties").and_then(Value::as_object);
    let is_open = rest.map_or(declared.is_none_or(Object::is_empty), |rest| *rest != false);
    let needs_undeclared = required_names(object)
        .any(|name| declared.is_none_or(|declared| !declared.contains_key(name)));
    if is_open || needs_undeclared || object.contains_key("patternProperties") {
        return Err(format!(
            "{place} is a map or takes any JSON, and a strict object has fixed keys"
        ));
    }
    let mut declares_more = false;
    walk::children(&Value::Object(object.clone()), &mut |keyword, _, part| {
        let mut names = part["properties"].as_object().into_iter().flat_map(Object::keys);
        let is_beside =
            matches!(keyword, "allOf" | "anyOf" | "oneOf" | "then" | "else" | "dependentSchemas");
        declares_more |= is_beside
            && names.any(|name| declared.is_none_or(|declared| !declared.contains_key(name)));
    });
    if declares_more {
        return Err(format!("{place} declares some of its keys in a subschema"));
    }
    object.shift_remove("unevaluatedProperties");
    object.entry("properties").or_insert_with(|| json!({}));
    object.insert("additionalProperties".into(), false.into());
    Ok(())
}

fn type_of_choices(object: &Object) -> Option<&'static str> {
    let choices = object.get("const").map_or(list(object, "enum"), std::slice::from_ref);
    let tests = [
        ("string", Value::is_string as fn(&Value) -> bool),
        ("number", Value::is_number),
        ("boolean", Value::is_boolean),
    ];
    tests
        .into_iter()
        .find(|(_, test)| !choices.is_empty() && choices.iter().all(test))
        .map(|(name, _)| name)
}

/// Anthropic's grammar has no word boundaries and no long counted repetitions.
fn is_simple_pattern(pattern: &str) -> bool {
    let counts =
        pattern.split('{').skip(1).flat_map(|rest| rest.split('}').next().unwrap_or("").split(','));
    !["\\b", "\\B", "\\p", "\\P"].iter().any(|escape| pattern.contains(escape))
        && counts.filter_map(|count| count.parse::<u64>().ok()).all(|count| count <= 64)
}

/// OpenAI knows no optional property, only one that may be null, which the gate reads as absent.
fn require_every_property(object: &mut Object, path: &str) -> Result<(), String> {
    let required: Vec<_> = required_names(object).map(str::to_owned).collect();
    let Some(Value::Object(properties)) = object.get_mut("properties") else { return Ok(()) };
    for (name, property) in properties.iter_mut().filter(|(name, _)| !required.contains(name)) {
        let Some(schema) = property.as_object_mut() else { continue };
        if has_type(schema, "null")
            || list(schema, "anyOf").iter().any(|branch| branch["type"] == "null")
        {
            return Err(format!(
                "`{path}{}` tells null from absent, which strict mode cannot",
                pointer([&**name])
            ));
        }
        if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
            branches.push(json!({"type": "null"}));
            continue;
        }
        let (mut notes, rules): (Object, Object) =
            std::mem::take(schema).into_iter().partition(|(keyword, _)| is_annotation(keyword));
        notes.insert("anyOf".into(), json!([rules, {"type": "null"}]));
        *schema = notes;
    }
    let names = properties.keys().cloned().collect();
    object.insert("required".into(), names);
    Ok(())
}

/// Some models skip an optional property that comes before a required one.
fn put_optional_properties_last(object: &mut Object) {
    let required: Vec<_> = required_names(object).map(str::to_owned).collect();
    if let Some(Value::Object(properties)) = object.get_mut("properties") {
        let (mut first, last): (Object, Object) =
            std::mem::take(properties).into_iter().partition(|(name, _)| required.contains(name));
        first.extend(last);
        *properties = first;
    }
}
