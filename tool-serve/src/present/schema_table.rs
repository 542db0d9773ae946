//! A schema as rows that a person can read, for the terminal and the Explorer.

use serde_json::Value;

pub(crate) struct Row {
    /// How far it is nested.
    pub(crate) depth: usize,
    pub(crate) name: String,
    /// Such as `list of integer`.
    pub(crate) kind: String,
    pub(crate) is_required: bool,
    pub(crate) description: String,
    /// Choices, bounds and the default, in words.
    pub(crate) rules: Vec<String>,
}

/// One row for each property, with what is inside it below.
pub(crate) fn rows(schema: &Value) -> Vec<Row> {
    let mut rows = Vec::new();
    add_contents(schema, 0, &mut rows);
    rows
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

fn add_contents(schema: &Value, depth: usize, rows: &mut Vec<Row>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|names| names.iter().any(|own| own == name));
        add_row(name.clone(), property, is_required, depth, rows);
    }
    let forms: Vec<_> =
        branches(schema).filter(|branch| branch.get("properties").is_some()).collect();
    match forms[..] {
        [only] => add_contents(only, depth, rows),
        _ => {
            for (number, form) in (1..).zip(forms) {
                add_row(format!("form {number}"), form, false, depth, rows);
            }
        }
    }
    for inner in
        ["items", "additionalProperties"].into_iter().filter_map(|keyword| schema.get(keyword))
    {
        add_contents(inner, depth, rows);
    }
}

fn add_row(name: String, schema: &Value, is_required: bool, depth: usize, rows: &mut Vec<Row>) {
    let description =
        schema["description"].as_str().or(schema["title"].as_str()).unwrap_or("").to_owned();
    let mut own_rules = rules(schema);
    own_rules.extend(rules(&schema["items"]).into_iter().map(|rule| format!("each {rule}")));
    rows.push(Row { depth, name, kind: kind(schema), is_required, description, rules: own_rules });
    add_contents(schema, depth + 1, rows);
}

fn kind(schema: &Value) -> String {
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.rsplit('/').next().unwrap_or(reference).to_owned();
    }
    let names =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let own = names.iter().filter_map(Value::as_str).map(|name| match name {
        "array" if schema.get("prefixItems").is_none() => {
            format!("list of {}", kind(&schema["items"]))
        }
        "array" => "list".to_owned(),
        "object" if schema["additionalProperties"].is_object() => {
            format!("map of {}", kind(&schema["additionalProperties"]))
        }
        "string" => schema["format"].as_str().unwrap_or(name).to_owned(),
        _ => name.to_owned(),
    });
    let mut kinds: Vec<_> = own.collect();
    if kinds.is_empty() {
        kinds.extend(branches(schema).map(kind));
    }
    kinds.dedup();
    if kinds.is_empty() || kinds.len() > 5 { "any".into() } else { kinds.join(" or ") }
}

fn rules(schema: &Value) -> Vec<String> {
    let span = |min: &str, max: &str, unit: &str| match (schema.get(min), schema.get(max)) {
        (Some(min), Some(max)) => Some(format!("{min} to {max}{unit}")),
        (Some(min), None) => Some(format!("at least {min}{unit}")),
        (None, max) => Some(format!("at most {}{unit}", max?)),
    };
    let one =
        |keyword: &str, words: &str| schema.get(keyword).map(|value| format!("{words} {value}"));
    let choices = schema["enum"]
        .as_array()
        .map(|choices| choices.iter().map(Value::to_string).collect::<Vec<_>>());
    let rules = [
        choices.map(|choices| format!("one of {}", choices.join(", "))),
        one("const", "always"),
        span("minimum", "maximum", ""),
        one("exclusiveMinimum", "more than"),
        one("exclusiveMaximum", "less than"),
        one("multipleOf", "a multiple of"),
        span("minLength", "maxLength", " characters"),
        span("minItems", "maxItems", " items"),
        (schema["uniqueItems"] == true).then(|| "no repeats".into()),
        schema["pattern"].as_str().map(|pattern| format!("matches {pattern}")),
        (schema["writeOnly"] == true).then(|| "secret".into()),
        one("default", "default"),
    ];
    rules.into_iter().flatten().collect()
}
