//! What the checker refuses, and how it says so.

use serde_json::{Value, json};
use tool_core::Checker;

use crate::{call, echo};

fn messages(schema: Value, text: &str) -> Vec<String> {
    Checker::new(&schema)
        .unwrap()
        .convert(text)
        .unwrap_err()
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn every_violation_says_where_what_was_wanted_and_what_came() {
    let schema = json!({
        "properties": {
            "lines": {"items": {"properties": {"qty": {"type": "integer", "minimum": 1}}}},
            "city": {"type": "string", "maxLength": 3},
            "size": {"enum": ["small", "medium", "large"]},
            "dry_run": {"type": "boolean"},
            "day": {"type": "string", "format": "date"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "a/b~": {"type": "string", "pattern": "^x"},
            "id": {"type": "integer", "minimum": 1, "maximum": 9},
        },
        "required": ["id"],
        "additionalProperties": false,
    });
    let given = r#"{"lines": [{"qty": {}}, {"qty": 0}], "city": "Paris", "size": "larg", "dryRun": true, "day": "1/2/25", "tags": "a,b", "a/b~": "y"}"#;
    let expected = [
        "/lines/0/qty: must be an integer (at least 1), got an object",
        "/lines/1/qty: must be at least 1, got 0",
        "/city: must have at most 3 characters, got 5",
        r#"/size: must be one of "small", "medium" or "large", got "larg"; did you mean `large`?"#,
        "/dryRun: is not a known key; did you mean `dry_run`?",
        r#"/day: must be a date like 2025-12-31, got "1/2/25""#,
        r#"/tags: must be a list (each a string), got "a,b"; write the items as a JSON list, like ["a", "b"]"#,
        r#"/a~1b~0: must match `^x`, got "y""#,
        "/id: is required: an integer (at least 1, at most 9)",
    ];
    assert_eq!(messages(schema, given), expected);
}

#[test]
fn the_rarer_keywords_explain_themselves_too() {
    let rows = [
        (
            json!({"exclusiveMinimum": 0, "multipleOf": 0.25}),
            "-0.1",
            &["must be more than 0, got -0.1", "must be a multiple of 0.25, got -0.1"][..],
        ),
        (json!({"exclusiveMaximum": 2}), "2", &["must be less than 2, got 2"]),
        (
            json!({"uniqueItems": true, "minItems": 4}),
            "[1, 2, 1.0]",
            &[
                "must have at least 4 items, got 3",
                "must not repeat an item; items 0 and 2 are equal",
            ],
        ),
        (
            json!({"contains": {"type": "string"}}),
            "[[]]",
            &["must have at least 1 item matching: a string; got 0"],
        ),
        (
            json!({"dependentRequired": {"a": ["b"]}}),
            r#"{"a": 1}"#,
            &["/b: is required when `a` is given"],
        ),
        (
            json!({"propertyNames": {"maxLength": 1}}),
            r#"{"ab": 1}"#,
            &["/ab: is not an allowed key; a key must be a string (at most 1 character)"],
        ),
        (json!({"not": {"const": 0}}), "0", &["must not be 0"]),
        (
            json!({"oneOf": [{"minimum": 0}, {"maximum": 5}]}),
            "1",
            &["must match exactly one of the allowed forms, and matches 2"],
        ),
        (
            json!({"anyOf": [{"type": "boolean"}, {"type": "object", "required": ["a"]}]}),
            "2.5",
            &["must be a boolean or an object with `a`, got 2.5"],
        ),
        (json!({"prefixItems": [true], "items": false}), "[1, 2]", &["/1: is not allowed"]),
        (
            json!({"properties": {"a": {}}, "additionalProperties": false}),
            r#"{"zzz": 1}"#,
            &["/zzz: is not a known key; expected `a`"],
        ),
        (
            json!({"type": "integer"}),
            "1e30",
            &[
                "must be an integer, got 1e+30; write an integer this large in plain digits, within 64 bits",
            ],
        ),
    ];
    for (schema, text, expected) in rows {
        assert_eq!(messages(schema, text), expected);
    }
}

#[test]
fn a_union_reports_the_branch_that_was_meant() {
    let variant = |tag, key: &str| json!({"type": "object", "properties": {"kind": {"const": tag}, key: {"type": "number"}}, "required": ["kind", key]});
    let shapes = json!({"oneOf": [variant("circle", "radius"), variant("square", "side")]});
    assert_eq!(
        messages(shapes.clone(), r#"{"side": [], "kind": "square"}"#),
        ["/side: must be a number, got a list"]
    );
    assert_eq!(
        messages(shapes.clone(), r#"{"kind": "oval"}"#),
        [r#"/kind: must be "circle" or "square", got "oval""#]
    );
    assert_eq!(messages(shapes, "{}"), [r#"/kind: is required: "circle" or "square""#]);
    let keyed = |key: &str| json!({"type": "object", "properties": {key: {"maximum": 1}}, "required": [key]});
    assert_eq!(
        messages(json!({"anyOf": [keyed("a"), keyed("b")]}), r#"{"b": 2}"#),
        ["/b: must be at most 1, got 2"]
    );
}

#[test]
fn violations_stop_at_fifty_and_echoes_at_eighty_characters() {
    let long = "é".repeat(5000);
    let found =
        messages(json!({"items": {"type": "integer"}}), &json!(vec![&long; 200]).to_string());
    assert_eq!(found.len(), 50);
    assert_eq!(found[49], format!("/49: must be an integer, got \"{}…\"", "é".repeat(80)));
    assert!(
        messages(json!({"additionalProperties": false}), &json!({long: 1}).to_string())[0].len()
            < 250
    );
}

#[test]
fn a_secret_is_never_echoed_however_it_arrives() {
    let login = json!({"type": "object", "properties": {"pin": {"type": "string", "pattern": "^x", "writeOnly": true}}});
    let schema = json!({"properties": {"login": login, "keys": {"writeOnly": true, "items": {"enum": ["a", "b"]}}}});
    for given in [
        r#"{"login": {"pin": "hunter2"}}"#,
        r#"{"login": "{\"pin\": \"hunter2\""}"#,
        r#"{"keys": ["hunter2"]}"#,
        r#"{"login": {"pin": 2.2}}"#,
    ] {
        let text = messages(schema.clone(), given).concat();
        assert!(!text.contains("hunter2") && !text.contains("2.2"), "{text}");
    }
}

#[test]
fn a_key_given_twice_is_refused_at_any_depth_however_it_is_spelt() {
    let registry = echo(json!({"additionalProperties": true}));
    let wide: String = (0..500).map(|index| format!(r#""k{index}": 1, "#)).collect();
    for (text, path) in [
        (r#"{"a": 1, "\u0061": 1}"#.to_owned(), "/a"),
        (r#"{"a": [{}, {"b": 1, "b": 2}]}"#.to_owned(), "/a/1/b"),
        (format!(r#"{{{wide} "k77": 2}}"#), "/k77"),
    ] {
        assert_eq!(
            call(&registry, &text).unwrap_err().violations()[0].to_string(),
            format!("{path}: is given more than once")
        );
    }
    assert!(call(&registry, &format!(r#"{{{wide} "last": 2}}"#)).is_ok());
}

#[test]
fn a_key_that_serde_json_would_unwrap_is_refused() {
    let registry = echo(json!({"additionalProperties": true}));
    assert!(call(&registry, r#"{"a": {"$serde_json::private::RawValue": "1"}}"#).is_err());
    assert!(call(&registry, r#"{"a": {"$serde_json::private::Number": "1"}}"#).is_err());
}

#[test]
fn a_missing_value_is_described_with_its_constraints() {
    let text = json!({"type": "string"});
    let list_of = |items: &Value| json!({"type": "array", "items": items});
    let either = |a: &Value, b: &str| json!({"anyOf": [a, {"type": b}]});
    let tagged = |tag| json!({"type": "object", "properties": {"kind": {"const": tag}}, "required": ["kind"]});
    let rows = [
        (json!({}), "any value"),
        (json!({"not": {"const": 1}}), "any value"),
        (json!({"enum": []}), "nothing, as the list of choices is empty"),
        (json!({"enum": [1, "a"]}), r#"1 or "a""#),
        (json!({"type": ["boolean", "null"]}), "a boolean or null"),
        (json!({"minLength": 2}), "a string (at least 2 characters)"),
        (json!({"minLength": 2, "maxLength": 2}), "a string (2 characters)"),
        (
            json!({"minLength": 2, "maxLength": 3, "pattern": "a"}),
            "a string (2 to 3 characters, matching `a`)",
        ),
        (json!({"format": "email"}), "an email address"),
        (
            json!({"type": "number", "exclusiveMaximum": 1, "multipleOf": 0.5}),
            "a number (less than 1, a multiple of 0.5)",
        ),
        (
            json!({"type": "integer", "minimum": -1_073_741_823, "maximum": 1_073_741_824}),
            "an integer (at least -1073741823)",
        ),
        (
            json!({"type": "number", "minimum": 0.123456789, "maximum": 0.1234567891}),
            "a number (at least 0.123456789)",
        ),
        (
            json!({"type": "array", "maxItems": 1, "items": text}),
            "a list (at most 1 item, each a string)",
        ),
        (json!({"type": "array", "prefixItems": [{}], "items": text}), "a list"),
        (list_of(&list_of(&list_of(&text))), "a list (each a list (each a list))"),
        (list_of(&either(&list_of(&text), "null")), "a list (each a list or null)"),
        (
            list_of(&list_of(&either(&json!({"const": "a"}), "null"))),
            "a list (each a list (each a string or null))",
        ),
        (either(&list_of(&list_of(&text)), "null"), "a list (each a list) or null"),
        (json!({"type": "object", "properties": {"a": {}}}), "an object"),
        (
            json!({"type": "object", "required": ["a", "b"], "anyOf": [{}, {}]}),
            "an object with `a` and `b`",
        ),
        (json!({"oneOf": [tagged("a"), tagged("b")]}), r#"an object whose `kind` is "a" or "b""#),
        (json!({"allOf": [{"enum": [true]}]}), "true"),
        (json!({"type": "string", "allOf": [{"minLength": 1}]}), "a string"),
    ];
    for (schema, wanted) in rows {
        let holder = json!({"properties": {"x": schema}, "required": ["x"]});
        assert_eq!(messages(holder, "{}"), [format!("/x: is required: {wanted}")]);
    }
}

#[test]
fn a_hint_is_given_only_where_it_applies() {
    let of_type = |name| json!({"type": name});
    let rows = [
        (of_type("boolean"), "4.0", "must be a boolean, got 4.0"),
        (of_type("integer"), "4.5", "must be an integer, got 4.5"),
        (of_type("integer"), r#""[1,""#, r#"must be an integer, got "[1,""#),
        (of_type("object"), r#""a,b""#, r#"must be an object, got "a,b""#),
        (of_type("array"), r#""""#, r#"must be a list, got """#),
        (
            of_type("object"),
            r#""{""#,
            r#"must be an object, got "{"; the JSON in it is broken: EOF while parsing an object at line 1 column 1"#,
        ),
        (json!({"const": "large"}), r#""larg""#, r#"must be "large", got "larg""#),
        (
            json!({"enum": ["large", "small"]}),
            r#""larg""#,
            r#"must be "large" or "small", got "larg"; did you mean `large`?"#,
        ),
        (json!({"minItems": 2, "maxItems": 2}), "[]", "must have exactly 2 items, got 0"),
        (json!({"minItems": 1, "maxItems": 2}), "[1, 2, 3]", "must have at most 2 items, got 3"),
        (
            json!({"additionalProperties": false}),
            r#"{"a": 1}"#,
            "/a: is not a known key; none are expected here",
        ),
        (
            json!({"patternProperties": {"^x": {}}, "additionalProperties": false}),
            r#"{"a": 1}"#,
            "/a: is not a known key; expected a match of `^x`",
        ),
        (
            json!({"required": ["b"], "additionalProperties": false}),
            r#"{"b": 1}"#,
            "/b: is not a known key; none are expected here",
        ),
    ];
    for (schema, text, expected) in rows {
        assert_eq!(messages(schema, text), [expected]);
    }
}

#[test]
fn a_key_is_blamed_only_if_no_branch_that_was_meant_has_it() {
    let keyed = |key: &str| json!({"properties": {key: {"maximum": 1}}, "required": [key]});
    let schema = json!({"anyOf": [keyed("a"), keyed("b")], "unevaluatedProperties": false});
    assert_eq!(messages(schema.clone(), r#"{"b": 2}"#), ["/b: must be at most 1, got 2"]);
    assert_eq!(
        messages(schema.clone(), r#"{"a": 1, "b": 2}"#),
        ["/b: is not allowed together with the other keys given"]
    );
    assert_eq!(
        messages(schema.clone(), r#"{"a": 2, "zzz": 1}"#),
        ["/a: must be at most 1, got 2", "/zzz: is not a known key; expected `a` or `b`"]
    );
    assert_eq!(
        messages(schema, "{}"),
        ["must be an object with `a` or an object with `b`, got an object"]
    );
}

#[test]
fn a_secret_deep_in_a_recursive_type_conceals_every_way_to_it() {
    let holding = |name: &str| json!({"type": "object", "properties": {"next": {"$ref": format!("#/$defs/{name}")}}});
    let schema = json!({
        "properties": {"pin": {"writeOnly": true}, "open": {"type": "null"}, "far": holding("back")},
        "$defs": {"back": {"type": "object", "properties": {"root": {"$ref": "#"}}}},
    });
    assert_eq!(
        messages(schema, r#"{"far": "hunter2", "open": "shown"}"#),
        ["/far: must be an object", r#"/open: must be null, got "shown""#]
    );
}

#[test]
fn only_what_may_be_the_secret_is_concealed() {
    let schema =
        json!({"properties": {"pin": {"writeOnly": true}, "n": {"maximum": 1}}, "maxLength": 1});
    assert_eq!(messages(schema.clone(), r#"{"n": 2}"#), ["/n: must be at most 1, got 2"]);
    assert_eq!(messages(schema, r#""hunter2""#), ["must have at most 1 character"]);
}

#[test]
fn repeated_keys_count_towards_the_fifty_violations() {
    let twice: Vec<_> = (0..30).map(|n| format!(r#""k{n}": 1, "k{n}": 1"#)).collect();
    let failure = call(&echo(json!({})), &format!("{{{}}}", twice.join(","))).unwrap_err();
    assert_eq!(failure.violations().len(), 50);
}
