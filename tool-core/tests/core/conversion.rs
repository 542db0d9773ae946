//! The table of conversions, row by row and at depth.

use serde_json::{Value, json};
use tool_core::{Account, Checker, Code};

use crate::{call, echo};

#[track_caller]
fn assert_reads(schema: &Value, accepted: &[(&str, Value)], refused: &[&str]) {
    let nested =
        json!({"properties": {"a": {"items": {"properties": {"b": schema}, "required": ["b"]}}}});
    let flat = Checker::new(schema).unwrap();
    let nested = Checker::new(&nested).unwrap();
    let deep = |text: &str| format!(r#"{{"a": [{{"b": {text}}}]}}"#);
    for (text, expected) in accepted {
        assert_eq!(flat.convert(text).as_ref(), Ok(expected), "{text}");
        assert_eq!(nested.convert(&deep(text)), Ok(json!({"a": [{"b": expected}]})), "{text}");
    }
    for text in refused {
        assert!(flat.convert(text).is_err(), "{text} gave {:?}", flat.convert(text));
        assert!(nested.convert(&deep(text)).unwrap_err()[0].path.starts_with("/a/0/b"), "{text}");
    }
}

#[test]
fn integers() {
    let accepted = [
        (r#""3""#, json!(3)),
        (r#"" 3 ""#, json!(3)),
        ("4.0", json!(4)),
        (r#""-9007199254740993""#, json!(-9_007_199_254_740_993_i64)),
    ];
    let refused = [
        "4.5",
        r#""5.7""#,
        r#""3 pages""#,
        "true",
        "1e30",
        "9007199254740993.0",
        "18446744073709551616",
        r#""1.000""#,
        r#""""#,
        "null",
        "[3]",
    ];
    assert_reads(&json!({"type": "integer"}), &accepted, &refused);
}

#[test]
fn exact_mode_takes_a_whole_float_and_nothing_else() {
    let integer = Checker::new(&json!({"anyOf": [{"type": "integer"}, {"type": "null"}]})).unwrap();
    assert_eq!(integer.exact("4.0"), Ok(json!(4)));
    assert!(integer.exact(r#""4""#).is_err());
    assert_eq!(
        Checker::new(&json!({"type": "number"})).unwrap().exact("4.0").unwrap().to_string(),
        "4.0"
    );
}

#[test]
fn numbers() {
    let refused = [
        r#""1,5""#,
        r#""NaN""#,
        r#""inf""#,
        r#""1e999""#,
        r#""123456789012345678901234567890""#,
        "true",
    ];
    assert_reads(
        &json!({"type": "number"}),
        &[(r#""3.5""#, json!(3.5)), (r#""3""#, json!(3)), (r#""-1e2""#, json!(-100.0))],
        &refused,
    );
}

#[test]
fn booleans() {
    let yes = [r#""true""#, r#""YES""#, r#""On""#, r#""1""#, "1"].map(|text| (text, json!(true)));
    let no = [r#""False""#, r#""no""#, r#""OFF""#, r#""0""#, "0"].map(|text| (text, json!(false)));
    assert_reads(&json!({"type": "boolean"}), &[yes, no].concat(), &[r#""""#, "2", r#""y""#, "-1"]);
}

#[test]
fn strings() {
    let unchanged = [r#""[1]""#, r#""null""#, r#""007""#, r#"" a ""#]
        .map(|text| (text, serde_json::from_str(text).unwrap()));
    assert_reads(
        &json!({"type": "string"}),
        &[&[("42", json!("42"))], &unchanged[..]].concat(),
        &["1.5", "4.0", "true", "null"],
    );
}

#[test]
fn enums() {
    let schema = json!({"type": "string", "enum": ["Small", "large", "XL", "xl", "École"]});
    assert_reads(
        &schema,
        &[
            (r#"" small ""#, json!("Small")),
            (r#""xl""#, json!("xl")),
            (r#""éCOLE""#, json!("École")),
        ],
        &[r#""Xl""#, r#""smal""#],
    );
    assert_reads(&json!({"enum": [1, 2]}), &[(r#""2""#, json!(2))], &[r#""3""#]);
}

#[test]
fn lists_and_objects_inside_strings() {
    let list = json!({"type": "array", "items": {"type": "integer"}});
    assert_reads(
        &list,
        &[(r#""[8, \"9\"]""#, json!([8, 9])), (r#"" []""#, json!([]))],
        &[r#""[8,""#, r#""[8] x""#],
    );
    let object = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    assert_reads(
        &object,
        &[(r#""{\"n\": \"1\"}""#, json!({"n": 1}))],
        &[r#""{\"n\": 1""#, r#""{\"n\": 1, \"n\": 2}""#, r#""[1]""#],
    );
}

#[test]
fn a_lone_item() {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    assert_reads(
        &texts,
        &[(r#""a b""#, json!(["a b"])), ("7", json!(["7"]))],
        &[r#""""#, r#""a,b""#, r#""a\nb""#, r#""[a""#, "null", "true"],
    );
    let objects = json!({"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}});
    assert_reads(&objects, &[(r#"{"n": "1"}"#, json!([{"n": 1}]))], &["1"]);
}

#[test]
fn two_readings_are_none() {
    assert_reads(
        &json!({"type": ["integer", "boolean"]}),
        &[(r#""2""#, json!(2)), (r#""no""#, json!(false))],
        &[r#""1""#],
    );
    assert_reads(
        &json!({"anyOf": [{"type": "integer"}, {"type": "boolean"}]}),
        &[(r#""2""#, json!(2))],
        &[r#""1""#],
    );
    assert_reads(
        &json!({"anyOf": [{"type": "integer"}, {"type": "string", "minLength": 3}]}),
        &[(r#""123""#, json!("123"))],
        &[r#""1""#],
    );
    assert_reads(
        &json!({"anyOf": [{"type": "integer", "maximum": 5}, {"type": "string"}]}),
        &[],
        &["6"],
    );
}

#[test]
fn a_union_converts_in_the_branch_that_its_tag_or_keys_choose() {
    let tagged = |tag, n| json!({"type": "object", "required": ["kind"], "properties": {"kind": {"const": tag}, "n": {"type": n}}});
    let schema = json!({"oneOf": [tagged("count", "integer"), tagged("name", "string")]});
    let accepted = [
        (r#"{"n": "5", "kind": "COUNT"}"#, json!({"n": 5, "kind": "count"})),
        (r#""{\"kind\": \"name\", \"n\": 5}""#, json!({"kind": "name", "n": "5"})),
    ];
    assert_reads(&schema, &accepted, &[r#"{"n": 5}"#]);
}

#[test]
fn null_and_empty_mean_absent_only_where_they_are_no_value() {
    let schema = json!({"properties": {
        "limit": {"type": "integer"}, "order": {"enum": ["up"]}, "day": {"type": "string", "format": "date"},
        "note": {"type": "string"}, "clear": {"type": ["string", "null"]}, "name": {"type": "string", "minLength": 1},
    }});
    let checker = Checker::new(&schema).unwrap();
    assert_eq!(
        checker.convert(
            r#"{"limit": null, "order": "", "day": "", "note": "", "clear": null, "name": null}"#
        ),
        Ok(json!({"note": "", "clear": null}))
    );
    assert!(checker.convert(r#"{"name": ""}"#).is_err());
    assert!(checker.exact(r#"{"limit": null}"#).is_err());
}

#[test]
fn the_arguments_themselves() {
    let registry = echo(json!({"properties": {"n": {"type": "integer"}}}));
    let given = |text| {
        call(&registry, text)
            .map(|done| done.outputs.to_value()["arguments"].clone())
            .map_err(|failure| failure.code())
    };
    for nothing in ["", " \n", "null", r#""""#, r#""{}""#, "{}"] {
        assert_eq!(given(nothing), Ok(json!({})), "{nothing}");
    }
    assert_eq!(given(r#""{\"n\": 1}""#), Ok(json!({"n": 1})));
    for truncated in [r#"{"n": 1"#, r#""{\"n\": 1""#, "{} x"] {
        assert_eq!(given(truncated), Err(Code::MalformedJson), "{truncated}");
    }
    for other in ["[]", "1", r#""text""#, r#""{\"n\": 1, \"n\": 1}""#] {
        assert_eq!(given(other), Err(Code::InvalidInput), "{other}");
    }
    let exact =
        |text| registry.request(&Account::anonymous(), "echo", text).exact(true).send().is_ok();
    assert_eq!(
        ["", "{}", "null", r#""{}""#, r#"{"n": "1"}"#].map(exact),
        [true, true, false, false, false]
    );
}

#[test]
fn conversion_reaches_through_every_keyword_that_applies_a_schema() {
    let integer = json!({"type": "integer"});
    let holder = json!({"properties": {"n": integer}});
    let one = [(r#"{"n": "1"}"#, json!({"n": 1}))];
    for schema in [
        json!({"allOf": [holder]}),
        json!({"patternProperties": {"^n": integer}}),
        json!({"if": {"required": ["n"]}, "then": holder}),
        json!({"if": {"required": ["m"]}, "else": holder}),
        json!({"dependentSchemas": {"n": holder}}),
        json!({"unevaluatedProperties": integer}),
    ] {
        assert_reads(&schema, &one, &[r#"{"n": "x"}"#]);
    }
    assert_reads(
        &json!({"prefixItems": [{"type": "string"}], "items": integer}),
        &[(r#"[1, "2"]"#, json!(["1", 2]))],
        &[],
    );
}

#[test]
fn what_another_keyword_covers_is_not_converted_as_a_leftover() {
    let given = [(r#"{"text": "1", "n": "1"}"#, json!({"text": "1", "n": 1}))];
    for covering in [json!({"properties": {"text": {}}}), json!({"patternProperties": {"^t": {}}})]
    {
        assert_reads(
            &json!({"allOf": [covering], "unevaluatedProperties": {"type": "integer"}}),
            &given,
            &[],
        );
    }
    let open = json!({"properties": {"n": {"type": "integer"}}, "additionalProperties": true});
    assert_reads(
        &json!({"allOf": [open], "unevaluatedProperties": {"type": "integer"}}),
        &given,
        &[],
    );
}

#[test]
fn a_lone_item_is_no_tuple_and_is_converted_itself() {
    let tuple =
        |length| json!({"type": "array", "prefixItems": vec![json!({"type": "integer"}); length]});
    assert_reads(&tuple(1), &[(r#""1""#, json!([1]))], &[]);
    assert_reads(&tuple(2), &[], &["1"]);
    assert_reads(&json!({"type": "array"}), &[("1", json!([1]))], &[]);
    let flags_or_one = json!({"type": ["array", "integer"], "items": {"type": "boolean"}});
    assert_reads(&flags_or_one, &[(r#""2""#, json!(2)), (r#""yes""#, json!([true]))], &[r#""1""#]);
}

#[test]
fn a_union_of_objects_converts_where_its_readings_agree() {
    let open = |kind: &str| json!({"type": "object", "properties": {"n": {"type": kind}}});
    let agreeing = [open("integer"), open("number")];
    assert_reads(&json!({"anyOf": agreeing}), &[(r#"{"n": "1"}"#, json!({"n": 1}))], &[]);
    assert_reads(&json!({"oneOf": agreeing}), &[], &[r#"{"n": "1"}"#]);
    assert_reads(
        &json!({"anyOf": [open("integer"), open("boolean")]}),
        &[(r#"{"n": "2"}"#, json!({"n": 2}))],
        &[r#"{"n": "1"}"#],
    );
}

#[test]
fn the_one_branch_that_takes_the_keys_is_converted_even_if_it_still_fails() {
    let integers = json!({"n": {"type": "integer"}, "m": {"type": "integer"}});
    let meant = json!({"type": "object", "properties": integers, "required": ["n"]});
    let patterned = json!({"type": "object", "properties": integers, "patternProperties": {"^x": {}}, "additionalProperties": false});
    let closed = json!({"type": "object", "properties": {"m": {}}, "additionalProperties": false});
    let demanding = json!({"type": "object", "properties": {"m": {}}, "required": ["other"]});
    for branches in [[&closed, &meant], [&demanding, &meant], [&closed, &patterned]] {
        let checker = Checker::new(&json!({"anyOf": branches})).unwrap();
        let violations = checker.convert(r#"{"n": "1", "m": 0.5, "x": 0}"#).unwrap_err();
        assert_eq!(
            violations.iter().map(|each| &*each.path).collect::<Vec<_>>(),
            ["/m"],
            "{branches:?}"
        );
    }
}

#[test]
fn a_branch_that_fits_stays_as_it_is_while_its_neighbours_are_converted() {
    let either = json!({"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "array", "items": {"type": "string"}}]});
    let schema = json!({"prefixItems": [either, either, {"type": "integer"}]});
    assert_reads(&schema, &[(r#"[["1"], [4.0], "2"]"#, json!([["1"], [4], 2]))], &[]);
}

#[test]
fn a_code_beside_a_number_is_not_free_text() {
    let digits = json!({"type": "string", "pattern": "^[a-z]+$"});
    let integer = json!({"type": "integer"});
    assert_reads(&json!({"anyOf": [digits, integer]}), &[(r#""1""#, json!(1))], &[]);
    assert_reads(&json!({"anyOf": [{"allOf": [digits]}, integer]}), &[(r#""1""#, json!(1))], &[]);
    let is_absent = |schema: Value| {
        Checker::new(&json!({"properties": {"a": schema}})).unwrap().convert(r#"{"a": ""}"#)
            == Ok(json!({}))
    };
    assert!(is_absent(json!({"type": ["string", "number"], "pattern": "^[0-9]+$"})));
    assert!(is_absent(json!({"anyOf": [digits, integer]})));
    assert!(is_absent(json!({"allOf": [{"type": "string", "format": "date"}]})));
    assert!(!is_absent(digits));
    assert!(!is_absent(json!({"anyOf": [{"type": "string", "minLength": 1}, integer]})));
}

#[test]
fn the_budget_for_trying_branches_grows_with_the_input() {
    let count = 20_000;
    let list = json!({"type": "array", "items": {"anyOf": [{"type": "null"}, {"type": "boolean"}, {"type": "integer"}]}});
    let checker = Checker::new(&list).unwrap();
    let quoted = json!(vec!["7"; count]).to_string();
    for text in [json!(quoted).to_string(), quoted] {
        assert!(checker.convert(&text) == Ok(json!(vec![7; count])));
    }
    let after_a_trial = Checker::new(&json!({"prefixItems": [list["items"], list]})).unwrap();
    let text = json!(["7", json!(vec!["7"; count]).to_string()]).to_string();
    assert!(after_a_trial.convert(&text) == Ok(json!([7, vec![7; count]])));
}
