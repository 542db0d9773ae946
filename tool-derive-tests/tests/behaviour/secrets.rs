//! Values that must not come back in a message, a prompt or a schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::{Context, Operation, Preset, Registry, Tool, ToolError, json, tool, tools};

use crate::{approval, call, registry, violations};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Login {
    #[schemars(extend("writeOnly" = true))]
    password: String,
}

/// Takes secrets in several shapes.
#[tool(operation = Read, public)]
fn connect(
    #[input(secret, default)] by_token: BTreeMap<String, u8>,
    #[input(secret)] by_address: Option<BTreeMap<std::net::SocketAddr, u8>>,
    #[input(secret)] login: Option<Login>,
    #[input(default = Login { password: "hunter2".into() })] fallback: Login,
) {
    drop((by_token, by_address, login, fallback));
}

#[test]
fn the_keys_of_a_secret_are_not_in_a_path_unless_the_schema_names_them() {
    let registry = registry(tools![connect]);
    let faults = |text: &str| violations(registry.call(&crate::holder(&[]), "connect", text));
    assert_eq!(faults(r#"{"by_token": {"hunter2": 300}}"#), ["/by_token/*: must be at most 255"]);
    assert_eq!(
        faults(r#"{"by_token": {"hunter2": 1, "hunter2": 1}}"#),
        ["/by_token/*: is given more than once"]
    );
    assert_eq!(faults(r#"{"by_address": {"hunter2": 1}}"#), ["/by_address: is not valid"]);
    assert_eq!(
        faults(r#"{"login": {"hunter2": 1}}"#),
        [
            "/login/*: is not a known key; expected `password`",
            "/login/password: is required: a string"
        ]
    );
}

#[test]
fn a_default_with_a_secret_inside_is_not_published() {
    assert!(
        !json!(registry(tools![connect]).definition("connect")).to_string().contains("hunter2")
    );
}

/// Takes plain inputs.
#[tool(operation = Read, public)]
fn plain(
    #[input(length(max = 3), regex(pattern = "^sk"))] key: Option<&str>,
    address: Option<std::net::SocketAddr>,
) {
    let _ = (key, address);
}

/// Passes on what its caller must not learn.
#[tool(operation = Read, public)]
fn relay(#[context] context: &Context, input: &str) -> Result<(), ToolError> {
    context.call(plain, json!({input: "hunter2"}))?;
    Ok(())
}

#[test]
fn a_nested_call_repeats_none_of_its_arguments() {
    let registry = registry(tools![plain, relay]);
    let message =
        |input| call(&registry, "relay", json!({"input": input})).unwrap_err().to_string();
    assert_eq!(
        message("key"),
        "in a nested call of `plain`: invalid arguments: /key: must have at most 3 characters"
    );
    assert_eq!(
        message("address"),
        "in a nested call of `plain`: invalid arguments: /address: is not valid"
    );
}

#[test]
fn an_approval_shows_no_secret_wherever_the_schema_declares_it() {
    let secret = json!({"writeOnly": true});
    let user = json!({"user": {}});
    let rows = [
        (json!({"properties": {"user": {}, "pin": secret}}), r#"user: "ada""#),
        (
            json!({"properties": {"user": {}, "pin": {}}, "allOf": [{"properties": {"pin": secret}}]}),
            r#"user: "ada""#,
        ),
        (json!({"properties": user, "additionalProperties": secret}), r#"user: "ada""#),
        (json!({"additionalProperties": true, "writeOnly": true}), "user: (not shown)"),
    ];
    for (schema, user) in rows {
        let tool =
            Tool::builder("ask", Operation::Write).description("Asks.").public().confirm(true);
        let registry = registry(tool.input_schema(schema).run(|_| Ok(())));
        let failure = call(&registry, "ask", json!({"user": "ada", "pin": "hunter2"})).unwrap_err();
        assert_eq!(approval(&failure).lines, [user, "pin: (not shown)"]);
    }
}

#[test]
fn an_approval_shows_what_is_configured_and_not_what_is_locked() {
    /// Sends.
    #[tool(operation = Write, public, confirm)]
    fn send(given: u8, configured: u8, locked: u8) -> u8 {
        given + configured + locked
    }
    let preset = Preset::of("send").set("configured", 2).lock("locked", 3);
    let registry = Registry::builder(tools![send]).presets([preset]).build().unwrap();
    let failure = call(&registry, "send", json!({"given": 1})).unwrap_err();
    assert_eq!(approval(&failure).lines, ["given: 1", "configured: 2"]);
}

#[test]
fn a_callers_key_cannot_add_a_line_to_an_approval() {
    let tool = Tool::builder("ask", Operation::Write).description("Asks.").public().confirm(true);
    let schema = json!({"additionalProperties": {"writeOnly": true}});
    let registry = registry(tool.input_schema(schema).run(|_| Ok(())));
    let failure = call(&registry, "ask", json!({"a\nto": 1})).unwrap_err();
    assert_eq!(approval(&failure).lines, [r"a\nto: (not shown)"]);
}
