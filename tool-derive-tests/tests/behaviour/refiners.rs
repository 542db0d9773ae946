//! Schemas that narrow from other inputs.

use tool_core::{Account, Code, Registry, ToolError, Value, json, tool, tools};

use crate::entities::{Note, builder};
use crate::{code, holder, outputs, violations};

fn schema_of(field: &str) -> Result<Value, ToolError> {
    match field {
        "count" => Ok(json!({"type": "integer", "maximum": 5})),
        "broken" => Err(ToolError::input("field", "hunter2")),
        "invalid" => Ok(json!({"type": "text"})),
        _ => Ok(json!({"type": "string"})),
    }
}

/// Sets a field.
#[tool(operation = Write, permission = "edit")]
fn set(
    #[input(refine(async |_, field| schema_of(field)))] value: Option<Value>,
    #[input(length(max = 7), refine(|caller, note| json!({"enum": ["count", "broken", "invalid", "very long", note.text, caller.name()]})))]
    field: &str,
    #[input(entity(op = "update"))] note: Note,
    #[input(secret, refine(|_, field| json!({"const": field})))] pin: Option<String>,
) -> Option<Value> {
    drop((field, note, pin));
    value
}

fn registry() -> Registry {
    builder().with(tools![set]).build().unwrap()
}

fn set_as_ada(arguments: &str) -> tool_core::CallResult {
    registry().call(&holder(&["edit"]), "set", arguments)
}

#[test]
fn conversion_uses_the_refined_schema_whatever_the_order_of_the_arguments() {
    assert_eq!(outputs(set_as_ada(r#"{"value": "3", "field": "COUNT", "note": 1}"#))["result"], 3);
    assert_eq!(outputs(set_as_ada(r#"{"note": 1, "field": "one", "value": 3}"#))["result"], "3");
    assert_eq!(
        outputs(set_as_ada(r#"{"note": 1, "field": "count", "value": ""}"#))["result"],
        Value::Null
    );
    assert_eq!(
        violations(set_as_ada(r#"{"value": 6, "field": "count", "note": 1}"#)),
        ["/value: must be at most 5, got 6"]
    );
}

#[test]
fn a_refiner_sees_the_account_and_loaded_entities_and_can_only_narrow() {
    assert!(set_as_ada(r#"{"note": 2, "field": "ada"}"#).is_ok());
    assert!(set_as_ada(r#"{"note": 2, "field": "one"}"#).is_err());
    assert_eq!(
        violations(set_as_ada(r#"{"note": 2, "field": "very long"}"#)),
        ["/field: must have at most 7 characters, got 9"]
    );
}

#[test]
fn a_refiner_never_sees_what_is_at_fault_or_may_not_be_viewed() {
    assert_eq!(
        violations(set_as_ada(r#"{"note": 4, "field": "broken", "value": 1}"#)),
        ["/note: is not the id of any note that you may view"]
    );
    assert_eq!(violations(set_as_ada(r#"{"note": 1, "field": "other", "value": []}"#)).len(), 1);
    assert_eq!(
        violations(set_as_ada(r#"{"note": 1, "field": "one", "pin": "hunter2"}"#)),
        [r#"/pin: must be "one""#]
    );
}

#[test]
fn a_refiner_that_fails_is_a_masked_runtime_failure() {
    for field in ["broken", "invalid"] {
        let result = set_as_ada(&json!({"note": 1, "field": field, "value": 1}).to_string());
        assert!(!tool_core::result_json(&result).contains("hunter2"));
        assert_eq!(code(result), Some(Code::Internal));
    }
}

#[tokio::test]
async fn a_caller_can_ask_for_the_refined_schema_under_the_same_checks() {
    let registry = registry();
    let ada = holder(&["edit"]);
    let ask = async |account: &Account, so_far| {
        registry
            .request(account, "set", so_far)
            .refined_schema()
            .await
            .map_err(|failure| failure.code())
    };
    assert_eq!(
        ask(&ada, json!({})).await.as_ref(),
        Ok(&registry.definition("set").unwrap().input_schema)
    );
    let refined =
        ask(&ada, json!({"note": 1, "field": "count", "value": "not yet"})).await.unwrap();
    assert_eq!(refined["properties"]["value"], json!({"type": "integer", "maximum": 5}));
    assert_eq!(
        (&refined["properties"]["field"]["maxLength"], &refined["properties"]["field"]["enum"][4]),
        (&json!(7), &json!("one"))
    );
    assert_eq!(ask(&holder(&[]), json!({"note": 1})).await, Err(Code::Denied));
    assert_eq!(ask(&ada, json!({"note": 3})).await, Err(Code::Denied));
    assert_eq!(ask(&ada, json!({"note": 4})).await, Err(Code::InvalidInput));
    assert_eq!(ask(&ada, json!({"note": 1, "field": "other"})).await, Err(Code::InvalidInput));
}

/// Has a refiner that must not see a bad table.
#[tool(operation = Read, public)]
fn query(
    #[input(regex(pattern = "^[a-z]+$"))] table: &str,
    #[input(refine(|_, table| { assert_eq!(table, "notes"); json!({}) }))] column: &str,
) {
    let _ = (table, column);
}

#[tokio::test]
async fn a_refiner_sees_nothing_that_the_checker_stopped_short_of() {
    let registry = crate::registry(tools![query]);
    let ada = holder(&[]);
    let distinct = |count| (0..count).map(|n| format!(r#""x{n}": 1,"#)).collect::<String>();
    for noise in [r#""x": 1,"#.repeat(60), distinct(49), distinct(50)] {
        let arguments = format!(r#"{{{noise} "table": "../etc", "column": "a"}}"#);
        assert_eq!(code(registry.call(&ada, "query", &arguments)), Some(Code::InvalidInput));
        let refined = registry.request(&ada, "query", &arguments).refined_schema().await;
        assert_ne!(refined.err().map(|failure| failure.code()), Some(Code::Internal));
    }
    assert_eq!(
        violations(registry.call(
            &ada,
            "query",
            r#"{"x": 1, "x": 1, "table": "notes", "column": "a"}"#
        ))
        .len(),
        2
    );
}

#[tokio::test]
async fn a_refined_entity_is_loaded_only_if_it_fits() {
    /// Takes one of the first notes.
    #[tool(operation = Write)]
    fn early(#[input(entity(op = "update"), refine(|_| json!({"maximum": 3})))] _note: Note) {}
    let registry = builder().with(tools![early]).build().unwrap();
    let ada = holder(&[]);
    assert_eq!(
        violations(registry.call(&ada, "early", json!({"_note": 6}))),
        ["/_note: is not a value that it can have here"]
    );
    assert!(registry.request(&ada, "early", json!({"_note": 6})).refined_schema().await.is_ok());
    assert_eq!(outputs(registry.call(&ada, "queries", ()))["result"], json!([]));
}

#[tokio::test]
async fn a_refiner_that_cannot_be_given_its_parameters_says_whose_fault_that_is() {
    /// Reads an address and state.
    #[tool(operation = Read, public)]
    fn ping(
        #[context] most: &u8,
        address: std::net::SocketAddr,
        #[input(refine(|_, address| json!({"maximum": most, "title": address.to_string()})))] times: u8,
    ) {
        let _ = (most, address, times);
    }
    let ask = async |tools: tool_core::Tools, address| {
        let registry = Registry::builder(tools).build_without_state().unwrap();
        let ada = holder(&[]);
        let refined = registry
            .request(&ada, "ping", json!({"address": address, "times": 1}))
            .refined_schema()
            .await;
        refined.err().map(|failure| failure.code())
    };
    assert_eq!(ask(tools![ping].state(3_u8), "nowhere").await, Some(Code::InvalidInput));
    assert_eq!(ask(tools![ping], "192.0.2.1:7").await, Some(Code::Internal));
}

/// Refines inputs that a call always has.
#[tool(operation = Read, public)]
fn always(
    #[input(refine(|_| json!({"type": "array"})))] required: Value,
    #[input(default = json!(1), refine(|_| json!({"type": "integer"})))] defaulted: Value,
) -> [Value; 2] {
    [required, defaulted]
}

#[test]
fn a_blank_does_not_take_away_an_input_that_is_required_or_has_a_default() {
    let result = crate::call(
        &crate::registry(tools![always]),
        "always",
        json!({"required": "", "defaulted": ""}),
    );
    assert_eq!(
        violations(result),
        [r#"/required: must be a list, got """#, r#"/defaulted: must be an integer, got """#]
    );
}

#[test]
fn json_inside_a_refined_string_shares_the_depth_limit() {
    let registry = Registry::builder(tools![always])
        .limits(|limits| limits.argument_depth = 3)
        .build()
        .unwrap();
    let is_taken = |text| crate::call(&registry, "always", json!({"required": text})).is_ok();
    assert_eq!(["[[]]", "[[[]]]"].map(is_taken), [true, false]);
}
