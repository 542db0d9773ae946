//! A default that is wrong is the author's mistake, and never the caller's.

use tool_core::{Account, Code, Derivative, Registry, json, tool, tools};

use crate::{call, code, outputs, registry};

fn narrowed() -> [Derivative; 1] {
    [Derivative::new("small").narrow("n", json!({"maximum": 5}))]
}

#[test]
fn a_default_that_breaks_its_schema_fails_the_registry() {
    /// Has one out of range, and one that is secret.
    #[tool(operation = Read, public)]
    fn wrong(
        #[input(default = 0, range(min = 1))] _n: u8,
        #[input(default = "hunter2", length(min = 8), secret)] _key: &str,
    ) {
    }
    /// Has one that only its derivative refuses.
    #[tool(operation = Read, public, deriver = narrowed)]
    fn base(#[input(default = 9)] n: u8) -> u8 {
        n
    }
    let error = Registry::new(tools![wrong, base]).unwrap_err().to_string();
    let expected = [
        "/_n: must be at least 1, got 0",
        "/_key: must have at least 8 characters",
        "/n: must be at most 5, got 9",
    ];
    assert!(
        expected.iter().all(|words| error.contains(words)) && !error.contains("hunter2"),
        "{error}"
    );
}

#[test]
fn a_default_that_needs_converting_passes_an_exact_call() {
    /// Has its default as text.
    #[tool(operation = Read, public)]
    fn quoted(#[input(default = "5")] n: u8) -> u8 {
        n
    }
    let result =
        registry(tools![quoted]).request(&Account::anonymous(), "quoted", ()).exact(true).send();
    assert_eq!(outputs(result)["result"], 5);
}

#[test]
fn a_default_that_only_its_type_refuses_does_not_blame_the_caller() {
    /// Has one that fits `{"type": "string"}`.
    #[tool(operation = Read, public)]
    fn ping(#[input(default = "nowhere")] _address: std::net::SocketAddr) {}
    let registry = registry(tools![ping]);
    assert_eq!(code(call(&registry, "ping", json!({}))), Some(Code::Internal));
    assert_eq!(
        code(call(&registry, "ping", json!({"_address": "nowhere"}))),
        Some(Code::InvalidInput)
    );
}
