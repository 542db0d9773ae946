//! Input past a limit is refused, and below the limits no shape blows up.
//!
//! Nothing is timed: at these sizes, quadratic or exponential work would not end.

use serde_json::json;
use tool_core::{Checker, Code, Limits, Registry};

use crate::{call, echo, echo_tool, public_tool};

fn nested(depth: usize) -> String {
    format!(r#"{{"a": {}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
}

#[test]
fn the_default_limits_are_four_mebibytes_and_depth_64() {
    let registry = echo(json!({"additionalProperties": true}));
    let sized = |bytes: usize| format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8));
    assert!(call(&registry, &sized(4 << 20)).is_ok() && call(&registry, &nested(64)).is_ok());
    let too_large = call(&registry, &sized((4 << 20) + 1)).unwrap_err();
    assert_eq!(
        (too_large.code(), too_large.message()),
        (Code::TooLarge, "the arguments are larger than the limit of 4194304 bytes")
    );
    for depth in [65, 1_000_000] {
        assert_eq!(
            call(&registry, &nested(depth)).unwrap_err().message(),
            "the arguments are nested deeper than the limit of 64 levels"
        );
    }
}

#[test]
fn json_inside_a_string_shares_the_depth_limit() {
    let tool = echo_tool(
        public_tool("echo").input_schema(json!({"properties": {"a": {"type": "array"}}})),
    );
    let registry =
        Registry::builder(tool).limits(|limits| limits.argument_depth = 3).build().unwrap();
    assert!(call(&registry, r#"{"a": "[[]]"}"#).is_ok());
    assert!(call(&registry, r#"{"a": "[[[]]]"}"#).is_err());
}

#[test]
fn unique_items_and_wide_objects_take_linear_work() {
    let items: Vec<_> = (0..100_000).map(|index| json!({"id": index})).collect();
    assert!(
        Checker::new(&json!({"uniqueItems": true}))
            .unwrap()
            .exact(&json!(items).to_string())
            .is_ok()
    );
    let wide: serde_json::Map<_, _> =
        (0..100_000).map(|index| (format!("k{index}"), json!("1"))).collect();
    let checker = Checker::new(
        &json!({"uniqueItems": true, "items": {"additionalProperties": {"type": "integer"}}}),
    )
    .unwrap();
    assert_eq!(
        checker.convert(&json!([wide, wide]).to_string()).unwrap_err()[0].message,
        "must not repeat an item; items 0 and 1 are equal"
    );
}

#[test]
fn recursive_unions_do_not_take_exponential_work() {
    let branch = |last| json!({"type": "object", "properties": {"next": {"$ref": "#"}, "last": {"type": last}}});
    let checker =
        Checker::new(&json!({"anyOf": [branch("null"), branch("boolean"), branch("integer")]}))
            .unwrap();
    let chain = |innermost: &str| {
        (0..60).fold(format!(r#"{{"last": {innermost}}}"#), |inner, _| {
            format!(r#"{{"next": {inner}, "last": 5}}"#)
        })
    };
    assert!(checker.exact(&chain("5")).is_ok());
    assert!(checker.convert(&chain("[]")).unwrap_err()[0].path.starts_with("/next/next"));
}

#[test]
fn a_list_of_itself_does_not_wrap_for_ever() {
    assert!(
        Checker::new(&json!({"type": "array", "items": {"$ref": "#"}}))
            .unwrap()
            .convert("1")
            .is_err()
    );
}

#[test]
fn a_large_output_is_an_error_and_never_cut() {
    let tool = public_tool("echo")
        .output("text")
        .input_schema(json!({"properties": {"n": {}}}))
        .run(|call| Ok(vec!["x"; call.get("n")?]));
    let registry =
        Registry::builder(tool).limits(|limits| limits.output_bytes = 41).build().unwrap();
    assert_eq!(
        call(&registry, r#"{"n": 10}"#).unwrap().outputs.to_value()["text"].to_string().len(),
        41
    );
    let failure = call(&registry, r#"{"n": 11}"#).unwrap_err();
    assert_eq!(failure.code(), Code::OutputTooLarge);
    assert!(
        failure.started()
            && failure.outputs().is_none()
            && failure.message().contains("narrower call")
    );
}

#[test]
fn a_lone_item_is_wrapped_only_within_the_depth_limit() {
    let list_of = |items| json!({"type": "array", "items": items});
    let schema = json!({"properties": {"two": list_of(list_of(json!({"type": "integer"}))), "three": list_of(list_of(list_of(json!({"type": "integer"}))))}});
    let tool = echo_tool(public_tool("echo").input_schema(schema));
    let registry =
        Registry::builder(tool).limits(|limits| limits.argument_depth = 3).build().unwrap();
    assert!(call(&registry, r#"{"two": 1}"#).is_ok());
    assert!(call(&registry, r#"{"three": 1}"#).is_err());
}

#[test]
fn the_other_defaults_and_the_ceilings() {
    assert_eq!(Limits::default().output_bytes, 16 * 1024 * 1024);
    let tool = echo_tool(public_tool("echo").input_schema(json!({"additionalProperties": true})));
    let registry =
        Registry::builder(tool).limits(|limits| limits.argument_depth = 500).build().unwrap();
    assert_eq!(
        call(&registry, &nested(128)).unwrap_err().message(),
        "the arguments are nested deeper than the limit of 127 levels"
    );
}

#[test]
fn two_parts_that_lead_down_to_one_value_do_not_take_exponential_work() {
    let part = json!({"properties": {"next": {"$ref": "#"}}});
    let checker = Checker::new(&json!({"type": "object", "allOf": [part, part]})).unwrap();
    let chain =
        |innermost: &str| format!("{}{innermost}{}", r#"{"next": "#.repeat(60), "}".repeat(60));
    assert!(checker.exact(&chain("{}")).is_ok());
    assert_eq!(checker.convert(&chain("1")).unwrap_err()[0].path, "/next".repeat(60));
}

#[test]
fn nor_do_two_parts_that_lead_down_to_one_item() {
    let part = json!({"items": {"$ref": "#"}});
    let checker = Checker::new(&json!({"allOf": [part, part]})).unwrap();
    assert!(checker.exact(&("[".repeat(60) + &"]".repeat(60))).is_ok());
}

#[test]
fn many_choices_cost_no_more_than_a_few() {
    let choices: Vec<_> = (0..20_000).map(|index| format!("Région {index}")).collect();
    let checker = Checker::new(&json!({"items": {"enum": choices}})).unwrap();
    let shouted = json!(vec![" RÉGION 19999"; 100_000]).to_string();
    assert_eq!(checker.convert(&shouted), Ok(json!(vec!["Région 19999"; 100_000])));

    let checker = Checker::new(&json!({"items": {"enum": Vec::from_iter(0..20_000)}})).unwrap();
    assert!(checker.exact(&json!(vec![19_999; 500_000]).to_string()).is_ok());
    assert!(checker.exact("[19999.0]").is_ok() && checker.exact("[20000]").is_err());
}

#[test]
fn among_many_choices_two_that_differ_only_by_case_stay_ambiguous() {
    let choices = ["a", "b", "c", "d", "e", "f", "g", "Été", "été"];
    let checker = Checker::new(&json!({"enum": choices})).unwrap();
    assert_eq!(checker.convert(r#""A""#), Ok(json!("a")));
    assert!(checker.convert(r#""ÉTÉ""#).is_err());
}

#[test]
fn what_is_too_long_is_not_read_to_its_end() {
    let branches: Vec<_> = (0..2000).map(|index| json!({"const": format!("é{index}")})).collect();
    let checker = Checker::new(&json!({"maxItems": 10, "items": {"oneOf": branches}})).unwrap();
    let messages = |violations: Vec<tool_core::Violation>| -> Vec<_> {
        violations.into_iter().map(|violation| violation.message).collect()
    };
    assert_eq!(
        messages(checker.convert(&json!(vec!["É7"; 500_000]).to_string()).unwrap_err()),
        ["must have at most 10 items, got 500000"]
    );

    let checker = Checker::new(&json!({"maxLength": 3, "pattern": "^a+$"})).unwrap();
    assert_eq!(
        messages(checker.exact(r#""bbbb""#).unwrap_err()),
        ["must have at most 3 characters, got 4"]
    );
}

#[test]
fn conversion_stops_at_the_deadline_and_does_not_blame_the_caller() {
    let branches: Vec<_> = (0..2000).map(|index| json!({"const": format!("é{index}")})).collect();
    let registry = echo(json!({"properties": {"a": {"items": {"oneOf": branches}}}}));
    let arguments = json!({"a": vec!["É7"; 500_000]});
    let caller = tool_core::Account::anonymous();
    let request = registry.request(&caller, "echo", arguments);
    let failure = request.timeout(std::time::Duration::from_millis(200)).send().unwrap_err();
    assert_eq!((failure.code(), failure.started()), (Code::Timeout, false));
}
