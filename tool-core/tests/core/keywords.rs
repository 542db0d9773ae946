//! What a schema's keywords mean, and which schemas are refused.

use serde_json::{Value, json};
use tool_core::Checker;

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
    assert_verdicts(pattern(r"^\s\S$"), &["\u{feff}a", "\u{a0}a"], &["aa", "  ", " \u{feff}"]);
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

fn refusal(schema: Value) -> String {
    Checker::new(&schema).unwrap_err().to_string()
}

#[test]
fn a_refusal_names_a_place_only_below_the_root() {
    assert_eq!(refusal(json!({"type": "text"})), r#""text" is not a JSON Schema type"#);
    assert_eq!(refusal(json!({"anyOf": [{}, 3]})), "expected a schema, found `3` (at /anyOf/1)");
    assert_eq!(
        refusal(json!({"pattern": "a{999}{999}"})),
        "the pattern `a{999}{999}` does not compile: it is too large"
    );
    assert!(refusal(json!({"enum": 1})).contains("must be a list"));
    assert!(refusal(json!({"allOf": []})).contains("must be a list of schemas"));
    assert!(
        Checker::new(&json!({"$schema": "https://json-schema.org/draft/2020-12/schema"})).is_ok()
    );
}

#[test]
fn a_chain_of_references_may_be_24_long_in_whichever_order_it_is_met() {
    let link = |to: usize| json!({"$ref": format!("#/$defs/{to}")});
    let chain = |length: usize, entrances: &[usize]| {
        let links =
            (0..=length).map(|n| (n.to_string(), if n == 0 { json!({}) } else { link(n - 1) }));
        let entrances: Vec<_> = entrances.iter().map(|n| link(*n)).collect();
        Checker::new(&json!({"prefixItems": entrances, "$defs": links.collect::<Value>()})).is_ok()
    };
    assert_eq!([chain(23, &[23]), chain(24, &[24])], [true, false]);
    assert_eq!(
        [chain(23, &[11, 23]), chain(24, &[11, 24]), chain(30, &[11, 30])],
        [true, false, false]
    );
}

#[track_caller]
fn assert_fits(schema: Value, good: &[&str], bad: &[&str]) {
    let checker = Checker::new(&schema).unwrap();
    for text in good {
        assert!(checker.exact(text).is_ok(), "{schema} refuses {text}");
    }
    for text in bad {
        assert!(checker.exact(text).is_err(), "{schema} takes {text}");
    }
}

#[test]
fn the_older_dependencies_keyword_is_enforced_in_both_its_forms() {
    assert_fits(
        json!({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}),
        &["{}", r#"{"a": 1, "b": 1}"#, r#"{"c": 1, "d": 1}"#],
        &[r#"{"a": 1}"#, r#"{"c": 1}"#],
    );
}

#[test]
fn a_reference_follows_ids_anchors_and_escapes() {
    let schema = json!({
        "$id": "https://example.com/root.json",
        "prefixItems": [{"$ref": "parts/b.json"}, {"$ref": "#small"}, {"$ref": "#/$defs/a%20b"}],
        "$defs": {
            "b": {"$id": "parts/b.json", "$ref": "#/$defs/a%20b", "$defs": {"a b": {"const": "inner"}}},
            "a b": {"const": "outer"},
            "c": {"$anchor": "small", "maximum": 1},
        },
    });
    assert_fits(
        schema,
        &[r#"["inner", 1, "outer"]"#],
        &[r#"["outer"]"#, r#"["inner", 2]"#, r#"["inner", 1, "inner"]"#],
    );
}

#[test]
fn a_key_is_a_tag_only_if_every_branch_is_an_object_that_requires_it() {
    let branch = |tag: &str| json!({"type": "object", "properties": {"kind": {"const": tag}}, "required": ["kind"]});
    let without = |keyword| {
        let mut loose = branch("b");
        loose.as_object_mut().unwrap().remove(keyword);
        json!({"anyOf": [branch("a"), loose]})
    };
    assert_fits(without("required"), &["{}"], &[r#"{"kind": "c"}"#]);
    assert_fits(without("type"), &["1"], &["{}"]);
}

#[test]
fn any_of_many_properties_and_choices_is_found_in_any_order() {
    let names: Vec<_> = (0..20).map(|n| format!("p{n}")).collect();
    let properties: Value = names.iter().map(|name| (name, json!({"const": name}))).collect();
    let schema =
        json!({"properties": properties, "required": names, "additionalProperties": false});
    let backwards: Value = names.iter().rev().map(|name| (name, &**name)).collect();
    let text = backwards.to_string();
    assert_fits(
        schema,
        &[&text],
        &[&text.replace(r#":"p8""#, ":1"), &text.replace(r#""p9":"p9","#, "")],
    );
    assert_fits(json!({"enum": names}), &[r#""p0""#, r#""p19""#], &[r#""p20""#, "0"]);
}

#[test]
fn a_leap_second_is_the_last_of_a_day_in_utc() {
    assert_verdicts(
        json!({"format": "time"}),
        &["23:59:60Z", "01:29:60+01:30", "23:29:60+23:30", "12:00:59Z"],
        &["23:58:60Z", "22:59:60Z", "23:59:60+01:00"],
    );
}

#[test]
fn escapes_and_braces_in_patterns_keep_their_meaning() {
    let pattern = |source| json!({"pattern": source});
    assert_verdicts(pattern(r"^[\b]\0\>$"), &["\u{8}\0>"], &["b0>"]);
    assert_verdicts(pattern(r"^a\B"), &["ab"], &["a b", "aé"]);
    assert_verdicts(pattern(r"^\u{e9}\P{L}\ca$"), &["é1\u{1}"], &["éa\u{1}"]);
    assert_verdicts(pattern(r"^a{1,2}b{,2}c{1x}$"), &["aab{,2}c{1x}"], &["aabb"]);
    assert_verdicts(pattern(r"^[a[]+[.]$"), &["a[."], &["a[b"]);
    assert_verdicts(pattern(r"^[^]a]$"), &["\na]"], &["b"]);
    assert!(refusal(pattern(r"\c1")).contains("does not compile"));
}

#[test]
fn a_condition_chooses_between_then_and_else() {
    let schema =
        json!({"if": {"minimum": 10}, "then": {"multipleOf": 10}, "else": {"multipleOf": 3}});
    assert_fits(schema, &["20", "3"], &["12", "4"]);
    assert_fits(json!({"then": false, "else": false}), &["1"], &[]);
}

#[test]
fn a_keyword_for_another_type_is_not_read() {
    assert_fits(json!({"type": "string", "minimum": "a"}), &[r#""b""#], &["1"]);
    assert_fits(json!({"type": "integer", "pattern": "("}), &["1"], &[r#""b""#]);
}
