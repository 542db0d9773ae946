//! From return values to outputs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use tool_core::{Block, Category, Content, Value, json, tool, tools};

use crate::{call, outputs, registry};

#[derive(Serialize, JsonSchema)]
struct Report {
    #[schemars(range(max = 100))]
    score: u8,
    ratio: f32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    samples: Vec<Option<f64>>,
}

/// Reports.
#[tool(operation = Read, public)]
fn report(score: u8, divisor: Option<f64>) -> Report {
    Report {
        score,
        ratio: 0.1,
        samples: divisor.iter().flat_map(|divisor| [None, Some(0.0 / divisor)]).collect(),
    }
}

/// Gives nothing.
#[tool(operation = Read, public)]
fn nothing() -> std::io::Result<()> {
    Ok(())
}

/// Gives a map.
#[tool(operation = Read, public)]
fn map() -> BTreeMap<u8, Option<bool>> {
    BTreeMap::from([(1, None)])
}

/// Perhaps reports.
#[tool(operation = Read, public)]
fn perhaps() -> Option<Report> {
    None
}

fn any_list() -> Value {
    json!({"type": "array", "items": {"$ref": "#/$defs/item"}, "$defs": {"item": {"type": "number"}}})
}

/// Gives JSON that it already has.
#[tool(operation = Read, public, output(name = "rows", schema = any_list))]
fn raw(text: String) -> Result<Box<RawValue>, serde_json::Error> {
    RawValue::from_string(text)
}

#[test]
fn a_struct_is_its_fields_unit_is_nothing_and_all_else_is_one_output() {
    let registry = registry(tools![report, nothing, map, perhaps, raw]);
    let rows = [
        ("report", json!({"score": 1}), json!({"score": 1, "ratio": 0.1})),
        ("nothing", json!({}), json!({})),
        ("map", json!({}), json!({"result": {"1": null}})),
        ("perhaps", json!({}), json!({"result": null})),
        ("raw", json!({"text": "[1, 2.5]"}), json!({"rows": [1, 2.5]})),
    ];
    for (tool, arguments, expected) in rows {
        let schema = &registry.definition(tool).unwrap().output_schema;
        assert_eq!(outputs(call(&registry, tool, arguments)), expected);
        assert!(
            jsonschema::is_valid(schema, &expected)
                && schema["type"] == "object"
                && !schema.to_string().contains("format"),
            "{schema}"
        );
    }
    assert!(call(&registry, "raw", json!({"text": "[null]"})).is_err());
}

#[test]
fn nan_and_a_broken_constraint_are_runtime_failures_that_name_the_field() {
    let registry = registry(tools![report]);
    for (arguments, words) in [
        (json!({"score": 1, "divisor": 0}), "`/samples/1` is not a finite number"),
        (json!({"score": 101}), "`/score` breaks its schema"),
    ] {
        let failure = call(&registry, "report", arguments).unwrap_err();
        assert!(
            failure.category() == Category::Runtime && failure.message().contains(words),
            "{failure}"
        );
    }
}

/// Gives one of each.
#[tool(operation = Read, public)]
fn media() -> Content {
    Content::text("a")
        .and(Content::image("image/png", b"b"))
        .and(Content::audio("audio/wav", b"c"))
        .and(Content::file("d.csv", "text/csv", b"d"))
}

#[test]
fn a_tool_can_return_text_and_media() {
    let registry = registry(tools![media, report]);
    let blocks = call(&registry, "media", json!({})).unwrap().content().unwrap();
    let json = json!([
        {"type": "text", "text": "a"},
        {"type": "image", "mime_type": "image/png", "data": "Yg=="},
        {"type": "audio", "mime_type": "audio/wav", "data": "Yw=="},
        {"type": "file", "name": "d.csv", "mime_type": "text/csv", "data": "ZA=="},
    ]);
    assert_eq!(outputs(call(&registry, "media", json!({}))), json!({"content": json}));
    assert_eq!(json!(blocks), json);
    assert_eq!(blocks[1], Block::Image { mime_type: "image/png".into(), data: "Yg==".into() });
    assert_eq!(blocks.iter().filter_map(Block::as_text).collect::<String>(), "ad");
    assert!(call(&registry, "report", json!({"score": 1})).unwrap().content().is_none());
}

#[test]
fn mcps_own_result_is_refused_rather_than_taken_for_a_success() {
    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct CallToolResult {
        content: Vec<String>,
        is_error: Option<bool>,
    }
    /// Is half ported.
    #[tool(operation = Read, public)]
    fn ported() -> CallToolResult {
        CallToolResult { content: Vec::new(), is_error: Some(true) }
    }
    assert!(
        tool_core::Registry::new(tools![ported])
            .unwrap_err()
            .to_string()
            .contains("MCP's own result")
    );
}

#[test]
fn a_single_output_that_is_no_number_is_named() {
    /// Divides by zero.
    #[tool(operation = Read, public, output = "ratio")]
    fn undefined() -> f64 {
        f64::NAN
    }
    let failure = call(&registry(tools![undefined]), "undefined", json!({})).unwrap_err();
    assert!(failure.message().starts_with("the tool's output at `/ratio`"), "{failure}");
}
