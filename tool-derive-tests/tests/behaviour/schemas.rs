//! The shape of published schemas.
#![allow(clippy::option_option, reason = "it is how a tool tells null from absent")]

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::{Value, json, tool, tools};

use crate::{call, outputs, registry, violations};

/// How big it is.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    /// Fits a pocket.
    #[default]
    Small,
    /// Needs a van.
    Large,
    Other,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Address {
    title: String,
    format: Option<Size>,
    #[serde(default = "five")]
    default: Option<u32>,
}

fn five() -> Option<u32> {
    Some(5)
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Folder {
    children: Vec<Folder>,
    parent: Option<Box<Folder>>,
}

type Maybe = std::option::Option<Size>;
const MOST: usize = 3;

/// Takes one of everything.
#[tool(operation = Read, public)]
#[allow(clippy::too_many_arguments)]
fn everything(
    /// Where to.
    to: Option<Address>,
    /// Which box.
    size: Maybe,
    #[input(default = 10, range(min = 1), example = 20, label = "Page size", rename = "per_page")]
    limit: u32,
    #[input(length(max = MOST), inner(length(equal = 2), regex(pattern = "^[a-z]+$")), default = ["ab"])]
    codes: Vec<String>,
    #[input(inner(range(min = -0.5, max = 5_000_000_000)), default)] weights: HashMap<String, f64>,
    #[input(email)] mail: Option<&str>,
    #[input(default = Size::Large)] fallback: Size,
    points: Option<Vec<(String, f32)>>,
    data: Option<Value>,
    tree: Option<Folder>,
    id: Option<u64>,
) -> String {
    drop((codes, weights, mail, points, data, tree));
    format!("{to:?} {size:?} {limit} {fallback:?} {id:?}")
}

/// Takes nothing.
#[tool(operation = Read, public)]
fn uptime() -> u64 {
    1
}

#[test]
fn inputs_are_published_in_the_shape_that_every_client_takes() {
    let registry = registry(tools![everything, uptime]);
    insta::assert_snapshot!(format!(
        "{:#}",
        registry.definition("everything").unwrap().input_schema
    ));
    assert_eq!(
        registry.definition("uptime").unwrap().input_schema.to_string(),
        r#"{"type":"object","properties":{},"additionalProperties":false}"#
    );
}

#[test]
fn null_and_empty_let_defaults_apply_at_every_level() {
    let registry = registry(tools![everything]);
    let given = json!({"per_page": null, "size": "", "fallback": "", "to": {"title": "", "format": null, "default": null}});
    let expected =
        r#"Some(Address { title: "", format: None, default: Some(5) }) None 10 Large None"#;
    assert_eq!(outputs(call(&registry, "everything", given))["result"], expected);
}

#[test]
fn what_is_advertised_is_enforced_and_so_is_the_range_of_the_type() {
    let given = json!({
        "per_page": 4_294_967_296_u64, "codes": ["abc", "A1"], "weights": {"a": -1}, "mail": "ada", "points": [["a", 1e300], [1.5, 1]],
        "tree": {"children": [{"children": [], "parnet": null}]}, "id": -1,
    });
    let paths: Vec<_> = violations(call(&registry(tools![everything]), "everything", given))
        .iter()
        .map(|text| text.split(':').next().unwrap().to_owned())
        .collect();
    assert_eq!(
        paths,
        [
            "/per_page",
            "/codes/0",
            "/codes/1",
            "/weights/a",
            "/mail",
            "/points/0/1",
            "/points/1/0",
            "/tree/children/0/parnet",
            "/id"
        ]
    );
}

#[test]
fn a_large_id_comes_as_digits_and_never_as_a_float() {
    let registry = registry(tools![everything]);
    assert!(
        outputs(call(&registry, "everything", json!({"id": "9007199254740993"})))["result"]
            .as_str()
            .unwrap()
            .ends_with("Some(9007199254740993)")
    );
    assert!(call(&registry, "everything", json!({"id": 9_007_199_254_740_994.0})).is_err());
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Patch {
    #[serde(default, deserialize_with = "present")]
    note: Option<Option<String>>,
}

fn present<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// Clears or keeps.
#[tool(operation = Write, public)]
fn patching(due: Option<Option<u8>>, patch: Option<Patch>) -> String {
    format!("{due:?} {:?}", patch.map(|patch| patch.note))
}

#[test]
fn a_double_option_tells_null_from_absent() {
    let registry = registry(tools![patching]);
    assert_eq!(
        outputs(call(&registry, "patching", json!({"due": null, "patch": {"note": null}})))["result"],
        "Some(None) Some(Some(None))"
    );
    assert_eq!(
        outputs(call(&registry, "patching", json!({"patch": {}})))["result"],
        "None Some(None)"
    );
    assert_eq!(
        registry.definition("patching").unwrap().input_schema["properties"]["due"]["type"],
        json!(["integer", "null"])
    );
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Foreign {
    day: chrono::NaiveDate,
    moment: chrono::DateTime<chrono::Utc>,
    local: chrono::NaiveDateTime,
    stamp: jiff::Timestamp,
    date: jiff::civil::Date,
    span: jiff::SignedDuration,
    id: uuid::Uuid,
    link: url::Url,
    price: rust_decimal::Decimal,
    by_id: BTreeMap<uuid::Uuid, u8>,
}

/// Gives back what it gets.
#[tool(operation = Read, public)]
fn foreign(mut value: Foreign) -> Foreign {
    value.link.set_query(Some("a[]=1"));
    value
}

#[test]
fn the_types_of_well_known_crates_work_in_both_directions() {
    let id = "123e4567-e89b-12d3-a456-426614174000";
    let mut value = json!({
        "day": "2024-02-29", "moment": "2024-02-29T10:00:00Z", "local": "2024-02-29T10:00:00", "stamp": "2024-02-29T10:00:00Z",
        "date": "2024-02-29", "span": "PT1H30M", "id": id, "link": "https://example.com/", "price": "19.90", "by_id": {id: 1},
    });
    let registry = registry(tools![foreign]);
    for field in value.as_object().unwrap().keys() {
        let mut broken = value.clone();
        broken[field] = json!("soon");
        assert_eq!(
            call(&registry, "foreign", json!({"value": broken})).unwrap_err().violations()[0].path,
            format!("/value/{field}")
        );
    }
    let returned = outputs(call(&registry, "foreign", json!({"value": value})));
    value["link"] = json!("https://example.com/?a[]=1");
    assert_eq!(returned, value);
    assert!(!registry.definition("foreign").unwrap().input_schema.to_string().contains("partial-"));
}

mod shared_types {
    use super::*;

    #[derive(Deserialize, Serialize, JsonSchema)]
    pub struct Tree {
        branches: Vec<Tree>,
    }

    /// Comes first.
    ///
    /// # Returns
    /// The same tree.
    #[tool(operation = Read, public, output = "tree")]
    pub fn first(tree: Tree, #[input(range(max = 3))] _depth: u8) -> Tree {
        tree
    }

    /// Has the same types, and other words and rules.
    #[tool(operation = Read, public)]
    pub fn second(tree: Tree, _depth: u8) -> Tree {
        tree
    }

    /// Has the same plain type.
    #[tool(operation = Read, public)]
    pub fn narrow(#[input(range(max = 3))] _depth: u8) {}

    #[test]
    fn a_tools_schemas_do_not_depend_on_the_tools_beside_it() {
        let together = registry(tools![narrow, first, second]);
        for (id, alone) in [("first", tools![first]), ("second", tools![second])] {
            assert_eq!(together.definition(id), registry(alone).definition(id));
        }
    }
}
