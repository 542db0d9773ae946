//! What annotated code does when it is called.
#![allow(clippy::unwrap_used)]

mod approvals;
mod built;
mod callers;
mod context;
mod contract;
mod defaults;
mod derivers;
mod disclosure;
mod drupal;
mod entities;
mod failures;
mod forms;
mod handles;
mod hazards;
mod hooks;
mod interruptions;
mod listings;
mod nesting;
mod outputs;
mod presets;
mod provided;
mod refiners;
mod resources;
mod schemas;
mod secrets;
mod serde_agreement;
mod untagged;
mod views;
mod waiting;

use tool_core::server::Target;
use tool_core::{
    Account, Approval, AuditAction, CallResult, Code, Failure, IntoTools, Question, Registry, Value,
};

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

#[track_caller]
fn approval(failure: &Failure) -> &Approval {
    let Some(Question::Approval(approval)) = failure.question() else { panic!("{failure:?}") };
    approval
}

/// Whether a server would keep the tool off its executor.
fn blocks(registry: &Registry, tool: &str) -> bool {
    Target::of(registry.request(&Account::anonymous(), tool, ()), AuditAction::Call)
        .unwrap()
        .blocks()
}
