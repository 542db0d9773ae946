//! Each rule of Drupal's Tool API about permissions, the order of checks, operations and typed
//! tools. Its mistakes that are compile errors here are in `tests/compile_fail`.

use std::sync::Mutex;

use tool_core::{
    Access, Account, Category, Code, Operation, Outcome, Registry, ToolError, json, tool, tools,
};

use crate::{call, code, holder, outputs, registry, violations};

/// Needs one.
#[tool(operation = Read, permission = "a")]
fn one(n: Option<u8>) -> Option<u8> {
    n
}

/// Needs all.
#[tool(operation = Read, permission = " a ,b")]
fn all() {}

/// Needs any.
#[tool(operation = Read, permission = "a+ b ")]
fn any() {}

/// Has no permission, and a rule over its input.
#[tool(operation = Read, permission = "", access = |caller| caller.is(owner))]
fn ruled(owner: &str) -> usize {
    owner.len()
}

fn decisions(tool: &str) -> [bool; 4] {
    let registry = registry(tools![one, all, any]);
    [&[][..], &["a"], &["b"], &["a", "b"]]
        .map(|held| registry.call(&holder(held), tool, ()).is_ok())
}

#[test]
fn one_name_is_one_permission_and_is_enough_without_a_rule() {
    assert_eq!(decisions("one"), [false, true, false, true]);
}

#[test]
fn a_comma_means_all_of_them_and_names_are_trimmed() {
    assert_eq!(decisions("all"), [false, false, false, true]);
}

#[test]
fn a_plus_means_any_of_them() {
    assert_eq!(decisions("any"), [false, true, true, true]);
}

#[test]
fn an_empty_permission_lets_everyone_through_to_the_rule_and_hides_nothing() {
    let registry = registry(tools![ruled]);
    assert!(registry.call(&holder(&[]), "ruled", json!({"owner": "ada"})).is_ok());
    assert_eq!(registry.list(&Account::anonymous()).len(), 1);
    assert_eq!(code(call(&registry, "ruled", json!({"owner": "ada"}))), Some(Code::Denied));
}

#[test]
fn a_permission_that_nobody_holds_denies_all_but_administrators() {
    let registry = registry(tools![one]);
    assert_eq!(code(registry.call(&holder(&["A", "a "]), "one", ())), Some(Code::Denied));
    assert!(registry.call(&Account::named("root").administrator(), "one", ()).is_ok());
}

#[test]
fn an_administrator_must_still_pass_the_rule() {
    assert_eq!(
        code(registry(tools![ruled]).call(
            &Account::named("root").administrator(),
            "ruled",
            json!({"owner": "ada"})
        )),
        Some(Code::Denied)
    );
}

#[test]
fn the_permission_is_checked_before_any_input_is_read() {
    let failure = registry(tools![one]).call(&holder(&[]), "one", "{not json").unwrap_err();
    assert_eq!((failure.category(), failure.violations().len()), (Category::Access, 0));
}

#[test]
fn tools_are_listed_by_permission_without_an_instance() {
    let definitions = Registry::builder(tools![one, all, Recorder]).build_without_state().unwrap();
    assert_eq!(
        definitions.list(&holder(&["a"])).iter().map(|tool| &*tool.id).collect::<Vec<_>>(),
        ["one", "recorder"]
    );
}

#[derive(Default)]
struct Recorder(Mutex<Vec<String>>);

/// Notes each step that reaches it.
#[tool(operation = Write, permission = "a", confirm)]
impl Recorder {
    fn check_requirements(&self) -> Result<(), String> {
        self.0.lock().unwrap().push("requirements".into());
        Ok(())
    }

    fn check_access(&self, caller: &Account, n: u8, unit: &str) -> Access {
        self.0.lock().unwrap().push(format!("access {} {n} {unit}", caller.name().unwrap()));
        assert_ne!(n, 13, "unlucky");
        Access::forbidden_if(n == 0, "not zero").or(n < 5)
    }

    fn invoke(&self, #[input(range(max = 20))] n: u8, #[input(default = "kg")] unit: &str) {
        self.0.lock().unwrap().push(format!("run {n} {unit}"));
    }
}

fn steps(account: &Account, n: tool_core::Value, confirmed: bool) -> (Option<Code>, String) {
    let recorder = std::sync::Arc::new(Recorder::default());
    let result = registry(recorder.clone())
        .request(account, "recorder", json!({"n": n}))
        .confirmed(confirmed)
        .send();
    assert!(!result.as_ref().is_err_and(|failure| failure.started()));
    (code(result), recorder.0.lock().unwrap().join(", "))
}

#[test]
fn the_rule_sees_the_caller_and_the_very_values_that_the_tool_gets() {
    assert_eq!(
        steps(&holder(&["a"]), json!("1"), true),
        (None, "requirements, access ada 1 kg, run 1 kg".into())
    );
}

#[test]
fn the_rule_never_runs_without_the_permission() {
    assert_eq!(steps(&holder(&[]), json!(1), true), (Some(Code::Denied), String::new()));
}

#[test]
fn bad_input_is_an_input_failure_and_never_reaches_the_rule() {
    assert_eq!(
        steps(&holder(&["a"]), json!(21), true),
        (Some(Code::InvalidInput), "requirements".into())
    );
}

#[test]
fn the_permission_and_the_rule_must_both_allow_and_neutral_does_not() {
    for n in [0, 5] {
        assert_eq!(
            steps(&holder(&["a"]), json!(n), true),
            (Some(Code::Denied), format!("requirements, access ada {n} kg"))
        );
    }
}

#[test]
fn a_rule_that_panics_is_a_masked_failure_and_grants_nothing() {
    assert_eq!(
        steps(&holder(&["a"]), json!(13), true),
        (Some(Code::Internal), "requirements, access ada 13 kg".into())
    );
}

#[test]
fn confirmation_comes_after_access_and_before_the_tool() {
    assert_eq!(
        steps(&holder(&["a"]), json!(1), false),
        (Some(Code::NeedsConfirmation), "requirements, access ada 1 kg".into())
    );
    assert_eq!(steps(&holder(&["a"]), json!(5), false).0, Some(Code::Denied));
}

/// Replaces the permission.
#[tool(operation = Read, gate = |caller| caller.is("ada"))]
fn own_gate(n: u8) -> u8 {
    n
}

#[test]
fn a_gate_is_a_whole_rule_that_decides_listings_and_skips_no_other_step() {
    let registry = registry(tools![own_gate]);
    assert_eq!(
        [holder(&[]), Account::named("root").administrator()]
            .map(|account| registry.list(&account).len()),
        [1, 0]
    );
    assert_eq!(
        code(registry.call(&Account::anonymous(), "own_gate", "{not json")),
        Some(Code::Denied)
    );
    assert_eq!(
        code(registry.call(&holder(&[]), "own_gate", json!({"n": 300}))),
        Some(Code::InvalidInput)
    );
}

macro_rules! operations {
    ($($name:ident: $($option:ident = $value:tt),*;)*) => {
        $(
            /// Does nothing.
            #[tool(public, $($option = $value),*)]
            fn $name() {}
        )*
    };
}

operations! {
    explains: operation = Explain;
    reads: operation = Read;
    transforms: operation = Transform;
    triggers: operation = Trigger;
    writes: operation = Write;
    appends: operation = Write, destructive = false, idempotent = true, icon = "no_such_pack:no such icon";
}

#[test]
fn the_operation_says_what_modifies_state_and_is_idempotent_or_destructive() {
    let registry = registry(tools![explains, reads, transforms, triggers, writes, appends]);
    let nature = |id| {
        registry
            .definition(id)
            .map(|tool| (tool.operation.modifies_state(), tool.idempotent, tool.destructive))
            .unwrap()
    };
    assert_eq!(["explains", "reads"].map(nature), [(false, true, false); 2]);
    assert_eq!(nature("transforms"), (false, false, false));
    assert_eq!(["triggers", "writes"].map(nature), [(true, false, true); 2]);
    assert_eq!(nature("appends"), (true, true, false));
    assert_eq!(
        Operation::ALL.map(|operation| operation.to_string().to_uppercase().parse()),
        Operation::ALL.map(Ok)
    );
}

#[test]
fn an_icon_is_stored_as_written_and_never_filled_in() {
    let registry = registry(tools![writes, appends]);
    assert_eq!(
        registry.definitions().map(|tool| tool.icon.as_deref()).collect::<Vec<_>>(),
        [Some("no_such_pack:no such icon"), None]
    );
}

fn short_text() -> tool_core::Value {
    json!({"type": "string", "maxLength": 2})
}

/// Generates the greeting.
///
/// # Arguments
///
/// - `greeting`: The greeting to use.
///
/// # Returns
///
/// The generated greeting message.
#[tool(operation = Transform, public, output(name = "message", label = "Message"))]
fn typed_greeting(
    /// The name to greet.
    name: &str,
    #[input(schema = short_text)] greeting: Option<&str>,
) -> Outcome<String> {
    let message = format!("{}, {name}!", greeting.unwrap_or("Hello"));
    match name {
        "<p>" => {
            Outcome::failure(ToolError::inputs(["name", "greeting"], "<p> &amp; is not a name"))
        }
        "Bob" => Outcome::failure(ToolError::runtime("Bob left")).with_outputs(message),
        _ => Outcome::success(message).with_message("Greeting generated."),
    }
}

#[test]
fn parameters_become_inputs_and_a_declared_schema_is_kept_while_the_rest_is_inferred() {
    let registry = registry(tools![typed_greeting]);
    let tool = registry.definition("typed_greeting").unwrap();
    assert_eq!((&*tool.label, &*tool.description), ("Typed greeting", "Generates the greeting."));
    let inputs = json!({
        "name": {"type": "string", "description": "The name to greet."},
        "greeting": {"type": "string", "maxLength": 2, "description": "The greeting to use."},
    });
    assert_eq!(
        tool.input_schema,
        json!({"type": "object", "properties": inputs, "required": ["name"], "additionalProperties": false})
    );
    assert_eq!(
        tool.output_schema["properties"],
        json!({"message": {"type": "string", "title": "Message", "description": "The generated greeting message."}})
    );
}

#[test]
fn an_outcome_sets_its_own_message_or_fails_and_still_gives_outputs() {
    let greet =
        |name| call(&registry(tools![typed_greeting]), "typed_greeting", json!({"name": name}));
    assert_eq!(
        tool_core::result_json(&greet("Ada")),
        r#"{"success":true,"message":"Greeting generated.","outputs":{"message":"Hello, Ada!"}}"#
    );
    let failed = r#"{"success":false,"category":"runtime","code":"failed","message":"Bob left","violations":[],"started":true,"outputs":{"message":"Hello, Bob!"}}"#;
    assert_eq!(tool_core::result_json(&greet("Bob")), failed);
    assert_eq!(outputs(greet("Eve")), json!({"message": "Hello, Eve!"}));
}

#[test]
fn an_input_error_is_plain_text_with_one_violation_for_each_input_named() {
    let failed = call(&registry(tools![typed_greeting]), "typed_greeting", json!({"name": "<p>"}));
    assert_eq!(
        violations(failed),
        ["/name: <p> &amp; is not a name", "/greeting: <p> &amp; is not a name"]
    );
}

/// Has a constraint that its type cannot take.
#[tool(operation = Read, public)]
fn faulty(#[input(length(max = 3))] n: u8) -> u8 {
    n
}

#[test]
fn unlike_drupal_one_faulty_tool_fails_the_whole_registry() {
    assert!(
        Registry::new(tools![one, faulty]).unwrap_err().faults()[0]
            .message
            .ends_with("input `n`: `length` cannot be enforced on its type")
    );
}
