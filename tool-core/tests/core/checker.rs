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
fn a_schema_that_cannot_be_enforced_is_refused_with_its_place() {
    let rows = [
        (
            json!({"properties": {"a": {"$ref": "https://example.com/a.json"}}}),
            "remote reference; copy its target into `$defs` (at /properties/a)",
        ),
        (json!({"$dynamicRef": "#a"}), "cannot be enforced"),
        (json!({"pattern": "(?=a)"}), "does not compile"),
        (json!({"$ref": "#/$defs/gone"}), "points at nothing"),
        (json!({"allOf": [{"$ref": "#"}]}), "loop"),
        (json!({"minimum": "3"}), "`minimum` must be a number"),
        (json!({"multipleOf": 0}), "above 0"),
        (json!({"type": "text"}), "not a JSON Schema type"),
        (json!({"items": [{}]}), "a tuple needs `prefixItems`"),
        (json!({"$schema": "https://example.com/mine"}), "dialect"),
    ];
    for (schema, cause) in rows {
        let error = Checker::new(&schema).unwrap_err().to_string();
        assert!(error.contains(cause), "{schema}: {error}");
    }
}

#[track_caller]
fn assert_verdicts(schema: Value, good: &[&str], bad: &[&str]) {
    let checker = Checker::new(&schema).unwrap();
    for (texts, expected) in [(good, true), (bad, false)] {
        for text in texts {
            assert_eq!(
                checker.exact(&json!(text).to_string()).is_ok(),
                expected,
                "{schema} on {text}"
            );
        }
    }
}

#[test]
fn advertised_formats_are_enforced() {
    let format = |name| json!({"format": name});
    assert_verdicts(
        format("date"),
        &["2024-02-29"],
        &["2023-02-29", "2024-2-1", "2024-02-29T00:00:00Z", "00:00:00.0"],
    );
    let moments = [
        "2024-02-29T23:59:00Z",
        "2024-02-29t23:59:00.123456789012+05:30",
        "1998-12-31T15:59:60-08:00",
    ];
    assert_verdicts(
        format("date-time"),
        &moments,
        &[
            "2024-02-29T23:59:00",
            "2024-02-29 23:59:00Z",
            "2024-02-29T23:59Z",
            "2024-02-29T12:00:60Z",
        ],
    );
    assert_verdicts(format("time"), &["23:59:00Z"], &["23:59:00", "24:00:00Z"]);
    assert_verdicts(
        format("email"),
        &["ada@example.com"],
        &["ada", "a b@example.com", "Ada <ada@example.com>"],
    );
    assert_verdicts(
        format("uri"),
        &["https://example.com/a%20b?q#f", "urn:isbn:1"],
        &["/relative", "https://example.com/a b"],
    );
    assert_verdicts(
        format("uuid"),
        &["123e4567-e89b-12d3-a456-426614174000"],
        &["123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-42661417400g"],
    );
    assert_verdicts(format("ipv4"), &["192.0.2.1"], &["192.0.2"]);
    assert_verdicts(format("ipv6"), &["2001:db8::1"], &["192.0.2.1"]);
}

#[test]
fn patterns_mean_what_they_mean_in_ecmascript() {
    let pattern = |source| json!({"pattern": source});
    assert_verdicts(pattern(r"^\d\w$"), &["1a"], &["١a", "1é"]);
    assert_verdicts(pattern(r"^[\D][\W]$"), &["١é"], &["1é", "aa"]);
    assert_verdicts(pattern(r"^\s\S$"), &["\u{feff}a", "\u{a0}a"], &["aa", "  "]);
    assert_verdicts(pattern(r"^a.[^]$"), &["ab\n"], &["a\rb", "ab\n\n"]);
    assert_verdicts(pattern(r"^[[&&~]{x}\<\cJ\/\p{Letter}{2}$"), &["&{x}<\n/éa"], &["a{x}<\n/éa"]);
    assert_verdicts(pattern(r"\ba\b|[]"), &["éaé"], &["ba"]);
}

#[test]
fn numbers_are_compared_exactly() {
    let fits = |schema: Value, text| Checker::new(&schema).unwrap().exact(text).is_ok();
    assert!(fits(json!({"multipleOf": 0.1}), "0.3") && !fits(json!({"multipleOf": 0.1}), "0.35"));
    assert!(fits(json!({"multipleOf": 0.5}), "1e308") && !fits(json!({"multipleOf": 3}), "1e308"));
    assert!(!fits(json!({"maximum": 9_007_199_254_740_992.0}), "9007199254740993"));
    assert!(
        fits(json!({"maximum": 5_000_000_000.5}), "5000000000")
            && !fits(json!({"minimum": 5_000_000_000.5}), "5000000000")
    );
    assert!(!fits(json!({"const": 9_007_199_254_740_993_u64}), "9007199254740992.0"));
    assert!(fits(json!({"const": 9_007_199_254_740_992_u64}), "9007199254740992.0"));
    assert!(!fits(json!({"uniqueItems": true}), r#"[{"a": 1, "b": [2.0]}, {"b": [2], "a": 1}]"#));
    assert!(fits(json!({"uniqueItems": true}), r#"[0, false, null, "0", [0], {"0": 0}, 0.5]"#));
}
