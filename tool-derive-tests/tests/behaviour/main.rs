//! What annotated code does when it is called.
#![allow(clippy::unwrap_used)]

mod callers;
mod context;
mod contract;
mod derivers;
mod drupal;
mod entities;
mod failures;
mod forms;
mod handles;
mod hazards;
mod hooks;
mod outputs;
mod presets;
mod refiners;
mod resources;
mod schemas;
mod secrets;
mod serde_agreement;
mod untagged;
mod views;

use tool_core::{Account, CallResult, Code, IntoTools, Registry, Value};

fn registry(tools: impl IntoTools) -> Registry {
    Registry::new(tools).unwrap()
}

fn holder(permissions: &[&str]) -> Account {
    Account::named("ada").grant(permissions.iter().copied())
}

/// Calls as an anonymous caller.
fn call(registry: &Registry, tool: &str, arguments: Value) -> CallResult {
    registry.call(&Account::anonymous(), tool, arguments)
}

#[track_caller]
fn outputs(result: CallResult) -> Value {
    result.unwrap().outputs.to_value()
}

/// `None` is success.
fn code(result: CallResult) -> Option<Code> {
    result.err().map(|failure| failure.code())
}

#[track_caller]
fn violations(result: CallResult) -> Vec<String> {
    result.unwrap_err().violations().iter().map(ToString::to_string).collect()
}
