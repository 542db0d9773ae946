//! serde takes the first variant of an untagged enum that it can decode, so that is the one whose
//! constraints must hold.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tool_core::{Value, json, tool, tools};

use crate::{call, outputs, registry, violations};

/// Declares a tool whose input is an untagged enum, and gives a closure that says how a value is read.
macro_rules! reader {
    ($($variants:tt)*) => {{
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(untagged)]
        #[allow(dead_code)]
        enum Either { $($variants)* }

        /// Shows its input.
        #[tool(operation = Read, public)]
        fn show(value: Either) -> String {
            format!("{value:?}")
        }

        let registry = registry(tools![show]);
        move |value: Value| match call(&registry, "show", json!({"value": value})) {
            Ok(done) => outputs(Ok(done))["result"].as_str().unwrap().to_owned(),
            failed => violations(failed).join("; "),
        }
    }};
}

#[test]
fn a_number_goes_to_the_first_type_that_holds_it() {
    let read = reader!(
        Byte(
            #[schemars(range(max = 9))]
            u8
        ),
        Wide(i64),
        Real(
            #[schemars(range(max = 1))]
            f32
        ),
        Rest(f64)
    );
    assert_eq!(read(json!(10)), "/value: must be at most 9, got 10");
    assert_eq!(
        [read(json!(0)), read(json!(256)), read(json!(-1))],
        ["Byte(0)", "Wide(256)", "Wide(-1)"]
    );
    assert_eq!(read(json!(1.5)), "/value: must be at most 1, got 1.5");
}

#[test]
fn a_format_chooses_a_variant_only_where_a_type_enforces_it() {
    let read = reader!(
        Id(uuid::Uuid),
        Mail(
            #[schemars(email)]
            String
        ),
        Text(String)
    );
    assert_eq!(read(json!("ada@example.com")), r#"Mail("ada@example.com")"#);
    assert_eq!(read(json!("ada")), r#"/value: must be an email address, got "ada""#);
}

#[test]
fn a_length_chooses_a_variant_only_for_a_tuple() {
    let read =
        reader!(Pair(u8, u8), Short(#[schemars(length(max = 3))] BTreeSet<u8>), Rest(Vec<u8>));
    assert_eq!([read(json!([1, 1])), read(json!([1, 2, 3]))], ["Pair(1, 1)", "Short({1, 2, 3})"]);
    assert_eq!(read(json!([1, 2, 3, 4])), "/value: must have at most 3 items, got 4");
    assert_eq!(read(json!([1, 1, 2])), "/value: must not repeat an item; items 0 and 1 are equal");
}

#[test]
fn a_list_that_serde_would_read_as_a_struct_is_refused() {
    let read = reader!(Empty {}, Point { x: u8, y: Option<u8> }, List(Vec<Option<i8>>));
    for list in [json!([1, 2]), json!([1, null])] {
        assert_eq!(read(list), "/value: must be an object with `x`, got a list");
    }
    assert_eq!(read(json!([-1, 2])), "List([Some(-1), Some(2)])");
    assert_eq!(read(json!([1, 2, null])), "List([Some(1), Some(2), None])");
    assert_eq!(read(json!([])), "List([])");
}

#[test]
fn a_variant_is_converted_beside_a_null_that_it_reads_itself() {
    let read =
        reader!(Count { n: u8, note: Option<String> }, Flag { n: bool, note: Option<String> });
    assert_eq!(read(json!({"n": "5", "note": null})), "Count { n: 5, note: None }");
    assert_eq!(read(json!({"n": true, "note": null})), "Flag { n: true, note: None }");
}

#[test]
fn the_one_variant_of_a_values_type_reports_its_own_fault() {
    let read = reader!(Byte(u8), Text(String));
    assert_eq!(read(json!(300)), "/value: must be at most 255, got 300");
}
