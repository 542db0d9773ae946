//! What callers learn of an error, and what they do not.

use std::fmt;
use std::time::Duration;

use anyhow::Context as _;
use tool_core::{Category, Code, PublicError, Registry, ToolError, json, result_json, tool, tools};

use crate::{call, code, registry, violations};

#[derive(Debug)]
enum ShopError {
    SoldOut,
    Database(&'static str),
}

impl fmt::Display for ShopError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SoldOut => formatter.write_str("sold out"),
            Self::Database(address) => write!(formatter, "cannot reach {address}"),
        }
    }
}

impl std::error::Error for ShopError {}

impl PublicError for ShopError {
    fn public(&self) -> Option<ToolError> {
        matches!(self, Self::SoldOut).then(|| ToolError::conflict("sold out"))
    }
}

type ShopResult<T> = Result<T, ShopError>;

/// Fails with its own type, under an alias.
#[tool(operation = Write, public)]
fn direct(public: bool) -> ShopResult<u8> {
    Err(if public { ShopError::SoldOut } else { ShopError::Database("hunter2") })
}

/// Fails inside anyhow.
#[tool(operation = Write, public)]
fn wrapped(public: bool) -> anyhow::Result<u8> {
    direct(public).context("while buying")
}

/// Fails through `?`, twice.
#[tool(operation = Write, public)]
fn converted(public: bool) -> Result<u8, ToolError> {
    Ok(wrapped(public)?)
}

/// Fails with errors that are not `Send`, not `Error`, or panics.
#[tool(operation = Write, public)]
fn boxed() -> Result<(), Box<dyn std::error::Error>> {
    Err("hunter2".into())
}

/// Fails with a string.
#[tool(operation = Write, public)]
fn stringly() -> Result<(), String> {
    Err("hunter2".into())
}

/// Panics.
#[tool(operation = Write, public)]
async fn panicking() {
    tokio::task::yield_now().await;
    panic!("hunter2");
}

#[tokio::test]
async fn any_other_error_and_any_panic_shows_only_a_reference() {
    let registry = registry(tools![direct, wrapped, converted, boxed, stringly, panicking]);
    for tool in registry.definitions() {
        let arguments = if tool.requires("public") { json!({"public": false}) } else { json!({}) };
        let result =
            registry.call_async(&tool_core::Account::anonymous(), &tool.id, arguments).await;
        assert!(!result_json(&result).contains("hunter2"), "{}", tool.id);
        let failure = result.unwrap_err();
        assert_eq!(
            failure.to_string(),
            format!("internal error, reference {}", failure.reference().unwrap())
        );
        assert!(
            failure.private_cause().unwrap().contains("hunter2") && failure.started(),
            "{failure:?}"
        );
    }
}

#[test]
fn an_error_enum_says_which_variants_are_public_and_a_mapper_finds_them_anywhere() {
    let tools = || tools![direct, wrapped, converted];
    let codes = |registry: &Registry, public| {
        ["direct", "wrapped", "converted"]
            .map(|tool| code(call(registry, tool, json!({"public": public}))).unwrap())
    };
    assert_eq!(codes(&registry(tools()), true), [Code::Conflict, Code::Internal, Code::Internal]);
    let mapped = Registry::builder(tools())
        .public_errors::<ShopError>()
        .map_errors(|_| None)
        .build()
        .unwrap();
    assert_eq!(codes(&mapped, true), [Code::Conflict; 3]);
    assert_eq!(codes(&mapped, false), [Code::Internal; 3]);
}

/// Fails as it is told to.
#[tool(operation = Read, public)]
fn failing(how: &str) -> Result<(), ToolError> {
    Err(match how {
        "missing" => ToolError::not_found("gone"),
        "busy" => ToolError::retry_later("busy", Duration::from_secs(2)),
        "denied" => ToolError::access("no"),
        _ => ToolError::input("/lines/0", "wrong"),
    })
}

#[test]
fn each_failure_has_a_code_that_programs_can_act_on() {
    let registry = registry(tools![failing]);
    let fail = |how| call(&registry, "failing", json!({"how": how})).unwrap_err();
    let kinds = ["missing", "busy", "denied"].map(|how| (fail(how).code(), fail(how).category()));
    assert_eq!(
        kinds,
        [
            (Code::NotFound, Category::Input),
            (Code::RetryLater, Category::Runtime),
            (Code::Denied, Category::Access)
        ]
    );
    assert_eq!(json!(fail("busy"))["retry_after_ms"], 2000);
    assert_eq!(fail("other").violations()[0].path, "/lines/0");
    let unknown = call(&registry, "failling", json!({})).unwrap_err();
    assert_eq!(
        (unknown.code(), unknown.message()),
        (Code::UnknownTool, "there is no tool `failling`; did you mean `failing`?")
    );
}

/// Takes types that check themselves.
#[tool(operation = Read, access = |_| false)]
fn connecting(
    peers: Vec<std::net::SocketAddr>,
    #[input(secret)] proxy: Option<Strict>,
    #[input(range(max = 9))] tries: u8,
) -> usize {
    peers.len() + usize::from(tries) + usize::from(proxy.is_some())
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
struct Strict;

impl TryFrom<String> for Strict {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Err(format!("{text} will not do"))
    }
}

#[test]
fn a_types_own_objection_is_an_input_failure_reported_with_the_rest() {
    let registry = registry(tools![connecting]);
    let found = violations(call(
        &registry,
        "connecting",
        json!({"peers": ["192.0.2.1:1", "x"], "proxy": "hunter2", "tries": 10}),
    ));
    assert_eq!(
        found,
        [
            "/tries: must be at most 9, got 10",
            "/peers/1: invalid socket address syntax",
            "/proxy: is not valid"
        ]
    );
    assert_eq!(
        code(call(&registry, "connecting", json!({"peers": ["x"], "tries": 1}))),
        Some(Code::InvalidInput)
    );
}

/// Is for nobody.
#[tool(operation = Read, permission = "none")]
fn closed() {}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Wrapped(#[from] tool_core::Failure);

/// Wraps a nested failure.
#[tool(operation = Read, public)]
fn wrapping(#[context] context: &tool_core::Context) -> Result<(), Wrapped> {
    context.call(closed, json!({}))?;
    Ok(())
}

/// Meets a `ToolError` in `anyhow`.
#[tool(operation = Read, public)]
fn carrying(#[context] context: &tool_core::Context, is_public: bool) -> anyhow::Result<()> {
    if is_public {
        Err(ToolError::input("is_public", "is wrong"))?;
    }
    context.state::<u8>()?;
    Ok(())
}

#[test]
fn an_error_stays_as_public_as_it_was_through_anyhow_and_a_transparent_wrapper() {
    let registry = registry(tools![closed, wrapping, carrying]);
    assert_eq!(code(call(&registry, "wrapping", json!({}))), Some(Code::Denied));
    assert_eq!(
        violations(call(&registry, "carrying", json!({"is_public": true}))),
        ["/is_public: is wrong"]
    );
    let masked = call(&registry, "carrying", json!({"is_public": false})).unwrap_err();
    assert_eq!(masked.private_cause(), Some("no state of type `u8` was provided"));
}
