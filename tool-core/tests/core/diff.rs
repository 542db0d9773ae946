//! Catalogs, and how their differences are classified.

use fastrand::Rng;
use serde_json::{Value, json};
use tool_core::catalog::{Catalog, Impact, diff};
use tool_core::{Account, Operation, Registry, Tool, ToolBuilder};

use crate::{cases, echo, generate, public_tool};

fn catalog(builder: ToolBuilder) -> Catalog {
    Catalog::of(&Registry::new(builder.run(|_| Ok(()))).unwrap())
}

fn changes(old: ToolBuilder, new: ToolBuilder) -> Vec<String> {
    diff(&catalog(old), &catalog(new))
        .changes
        .iter()
        .map(|change| format!("{} {}", change.impact, change.path))
        .collect()
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

#[test]
fn inputs_may_widen_and_outputs_may_narrow() {
    let tagged = |tags: &[&str], max| json!({"oneOf": tags.iter().map(|tag| object(json!({"kind": {"const": tag}, "n": {"maximum": max}}), &["kind"])).collect::<Value>()});
    let narrow_then_wide = [
        (json!({"type": "integer"}), json!({"type": "number"}), ""),
        (json!({"type": "string"}), json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), ""),
        (json!({"minimum": 2}), json!({"exclusiveMinimum": 1}), ""),
        (json!({"maxLength": 5, "pattern": "a"}), json!({"maxLength": 5}), ""),
        (json!({"multipleOf": 4}), json!({"multipleOf": 2}), ""),
        (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]}), ""),
        (
            json!({"items": object(json!({"n": {"maximum": 1}}), &[])}),
            json!({"items": object(json!({"n": {"maximum": 2}}), &[])}),
            "/*/n",
        ),
        (object(json!({"n": {}}), &["n"]), object(json!({"n": {}}), &[]), "/n"),
        (
            json!({"additionalProperties": {"maxItems": 1}}),
            json!({"additionalProperties": {"maxItems": 2}}),
            "/*",
        ),
        (tagged(&["a"], 1), tagged(&["a", "b"], 1), ""),
        (tagged(&["a", "b"], 1), tagged(&["a", "b"], 2), "/n"),
    ];
    for (narrow, wide, path) in narrow_then_wide {
        let input =
            |schema: &Value| public_tool("t").input_schema(object(json!({"x": schema}), &[]));
        let output =
            |schema: &Value| public_tool("t").output_schema(object(json!({"x": schema}), &[]));
        assert_eq!(
            changes(input(&narrow), input(&wide)),
            [format!("compatible /inputs/x{path}")],
            "{narrow}"
        );
        assert_eq!(
            changes(input(&wide), input(&narrow)),
            [format!("breaking /inputs/x{path}")],
            "{narrow}"
        );
        assert_eq!(
            changes(output(&wide), output(&narrow)),
            [format!("compatible /outputs/x{path}")],
            "{narrow}"
        );
        assert_eq!(
            changes(output(&narrow), output(&wide)),
            [format!("breaking /outputs/x{path}")],
            "{narrow}"
        );
    }
}

#[test]
fn adding_and_removing_inputs_outputs_and_tools() {
    let one = json!({"a": {"type": "string"}});
    let two = json!({"a": {"type": "string"}, "b": {"type": "string"}});
    let input = |properties: &Value, required| {
        public_tool("t").input_schema(object(properties.clone(), required))
    };
    let output = |properties: &Value, required| {
        public_tool("t").output_schema(object(properties.clone(), required))
    };
    let text = |old, new| diff(&catalog(old), &catalog(new)).to_string();
    assert_eq!(
        text(input(&one, &[]), input(&two, &[])),
        "compatible: t /inputs/b: is a new optional input\n"
    );
    assert_eq!(
        text(input(&one, &[]), input(&two, &["b"])),
        "breaking: t /inputs/b: is newly required\n"
    );
    assert_eq!(text(input(&two, &[]), input(&one, &[])), "breaking: t /inputs/b: was removed\n");
    assert_eq!(
        text(output(&one, &[]), output(&two, &["b"])),
        "compatible: t /outputs/b: is a new output\n"
    );
    assert_eq!(text(output(&two, &[]), output(&one, &[])), "breaking: t /outputs/b: was removed\n");
    assert_eq!(
        text(output(&two, &["b"]), output(&one, &[])),
        "breaking: t /outputs/b: was removed\n"
    );
    assert_eq!(
        text(public_tool("old"), public_tool("new")),
        "breaking: old: the tool was removed\ncompatible: new: the tool is new\n"
    );
}

#[test]
fn a_change_inside_a_recursive_type_is_found() {
    let tree = |max| {
        let node = object(
            json!({"size": {"maximum": max}, "children": {"items": {"$ref": "#/$defs/node"}}}),
            &[],
        );
        public_tool("t").input_schema(
            json!({"properties": {"root": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}}),
        )
    };
    assert_eq!(changes(tree(2), tree(1)), ["breaking /inputs/root/size"]);
    assert_eq!(changes(tree(1), tree(2)), ["compatible /inputs/root/size"]);
}

#[test]
fn wording_is_compatible_and_what_is_not_understood_is_breaking() {
    let input = |schema| public_tool("t").input_schema(object(json!({"x": schema}), &[]));
    assert_eq!(
        changes(
            input(json!({"description": "A"})),
            input(json!({"description": "B"})).description("New.")
        ),
        ["compatible /description", "compatible /inputs"]
    );
    assert_eq!(
        changes(input(json!({"not": {"const": 1}})), input(json!({"not": {"const": 2}}))),
        ["breaking /inputs/x"]
    );
    assert_eq!(
        changes(input(json!({"default": 1})), input(json!({"default": 2}))),
        ["breaking /inputs/x"]
    );
    assert_eq!(
        changes(input(json!({"writeOnly": true})), input(json!({}))),
        ["access weakened /inputs/x"]
    );
}

#[test]
fn access_is_compared_by_meaning() {
    let tool = |operation| Tool::builder("t", operation).description("A tool.");
    let needs = |permission| tool(Operation::Write).permission(permission);
    let ruled = |version| needs("a").access(|_| true).rule_fingerprint(version);
    let rows = [
        (needs("a, b"), needs("b,a"), &[][..]),
        (needs("a"), needs("a+a"), &[]),
        (needs("a, b"), needs("a+b"), &["access weakened /access/permission"]),
        (needs("a+b"), needs("a"), &["breaking /access/permission"]),
        (
            needs("a"),
            needs("b"),
            &["access weakened /access/permission", "breaking /access/permission"],
        ),
        (needs("a"), tool(Operation::Write).public(), &["access weakened /access"]),
        (tool(Operation::Write).public(), needs("a"), &["breaking /access"]),
        (ruled("1"), needs("a"), &["access weakened /access/rule"]),
        (ruled("1"), ruled("2"), &["access weakened /access/rule"]),
        (needs("a"), ruled("1"), &["breaking /access/rule"]),
        (
            needs("a"),
            tool(Operation::Write).gate(|_| true),
            &["access weakened /access/permission", "breaking /access/gate"],
        ),
        (needs("a"), needs("a").destructive(false), &["access weakened /destructive"]),
        (needs("a").confirm(true), needs("a"), &["access weakened /confirm"]),
        (
            needs("a"),
            tool(Operation::Transform).permission("a").destructive(true),
            &["access weakened /operation"],
        ),
        (needs("a"), tool(Operation::Trigger).permission("a"), &["compatible /operation"]),
        (needs("a").idempotent(true), needs("a"), &["breaking /idempotent"]),
        (
            needs("a"),
            needs("a").timeout(std::time::Duration::from_secs(1)),
            &["breaking /timeout_ms"],
        ),
    ];
    for (index, (old, new, expected)) in rows.into_iter().enumerate() {
        assert_eq!(changes(old, new), expected, "row {index}");
    }
}

/// Changes, adds or removes one keyword somewhere in the schema.
fn mutate(schema: &mut Value, rng: &mut Rng, may_refer: bool) {
    let Some(object) = schema.as_object_mut() else { return *schema = json!(rng.bool()) };
    let keyword =
        (!object.is_empty()).then(|| object.keys().nth(rng.usize(..object.len())).unwrap().clone());
    match (rng.u8(..5), keyword) {
        (0, Some(keyword)) if keyword != "$defs" => _ = object.shift_remove(&keyword),
        (1..=3, Some(keyword)) => match (&*keyword, &mut object[&keyword]) {
            ("properties" | "$defs" | "patternProperties", Value::Object(children)) => {
                let index = rng.usize(..children.len());
                mutate(children.values_mut().nth(index).unwrap(), rng, keyword != "$defs");
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(children)) => {
                let index = rng.usize(..children.len());
                mutate(&mut children[index], rng, may_refer);
            }
            ("items" | "not" | "additionalProperties" | "contains" | "if", child) => {
                mutate(child, rng, may_refer);
            }
            (_, Value::Number(number)) => *number = rng.u8(1..4).into(),
            _ => {}
        },
        _ => {
            let (keyword, value) = generate::keyword(rng, 1, may_refer);
            object.insert(keyword.into(), value);
        }
    }
}

#[test]
fn a_compatible_change_never_refuses_a_value_that_was_taken() {
    let registry = |schema: &Value| {
        let mut inner = schema.clone();
        let definitions = inner.as_object_mut().unwrap().shift_remove("$defs");
        echo(json!({"properties": {"x": inner}, "$defs": definitions}))
    };
    let mut compatible = 0;
    let mut caught = 0;
    for seed in cases(2500) {
        let mut rng = Rng::with_seed(seed);
        let old = generate::schema(&mut rng);
        let mut new = old.clone();
        for _ in 0..rng.u8(1..3) {
            mutate(&mut new, &mut rng, true);
        }
        let before = registry(&old);
        let after = registry(&new);
        let is_safe = diff(&Catalog::of(&before), &Catalog::of(&after)).is_safe();
        let takes = |registry: &Registry, value: &Value| {
            registry.request(&Account::anonymous(), "echo", value).exact(true).send().is_ok()
        };
        let mut values = (0..40).map(|_| json!({"x": generate::value(&mut rng, 3)}));
        let lost = values.find(|value| takes(&before, value) && !takes(&after, value));
        assert!(!is_safe || lost.is_none(), "seed {seed}: {old} to {new} loses {lost:?}");
        compatible += usize::from(is_safe && old != new);
        caught += usize::from(lost.is_some());
    }
    assert!(
        compatible > 300 && caught > 300,
        "the cases are one-sided: {compatible} compatible, {caught} narrowed"
    );
}

#[test]
fn a_catalog_reads_back_whole_and_fits_its_own_schema() {
    let tool = Tool::builder("a:b", Operation::Write)
        .description("A tool.")
        .permission("x+y")
        .access(|_| true);
    let written = catalog(
        tool.icon("pack:icon")
            .tag("tag")
            .form("execute", "mine")
            .timeout(std::time::Duration::from_secs(2)),
    );
    assert_eq!(Catalog::from_json(&written.to_json()).unwrap(), written);
    jsonschema::validate(
        &Catalog::json_schema(),
        &serde_json::from_str(&written.to_json()).unwrap(),
    )
    .unwrap();
    assert!(
        diff(&written, &written).changes.iter().all(|change| change.impact == Impact::Compatible)
    );
}

#[test]
fn the_published_schema_of_catalogs_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/catalog.schema.json");
    if std::env::var_os("UPDATE_CATALOG").is_some() {
        std::fs::write(path, format!("{:#}\n", Catalog::json_schema())).unwrap();
    }
    assert_eq!(
        serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap(),
        Catalog::json_schema(),
        "run with UPDATE_CATALOG=1"
    );
}

#[test]
fn what_is_no_catalog_is_refused_with_the_cause() {
    let cause = |text: &str| Catalog::from_json(text).unwrap_err().to_string();
    assert!(cause(r#"{"tools": []}"#).contains("missing field `version`"));
    assert!(cause("nonsense").starts_with("not a catalog"));
    assert!(
        cause(r#"{"version": 2, "other": 1}"#)
            .contains("version 2, and this build reads version 1")
    );
    let mut twice = catalog(public_tool("t"));
    twice.tools.push(twice.tools[0].clone());
    assert!(cause(&twice.to_json()).contains("listed twice"));
}
