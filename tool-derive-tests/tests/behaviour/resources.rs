//! A resource for each call, which finishes knowing how the call ended.

use std::sync::{Arc, Mutex};

use tool_core::server::{Hosting, hosted};
use tool_core::{
    Access, Account, Cancellation, Code, Context, Entity, Failure, Registry, Resource, ToolError,
    json, tool, tools,
};

use crate::{code, holder};

#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

struct Transaction {
    journal: Journal,
    steps: Mutex<Vec<&'static str>>,
}

impl Transaction {
    fn note(&self, step: &'static str) -> bool {
        self.steps.lock().unwrap().push(step);
        true
    }
}

impl Resource for Transaction {
    async fn open(context: &Context) -> Result<Self, ToolError> {
        Ok(Self { journal: context.state::<Journal>()?.clone(), steps: Mutex::default() })
    }

    async fn finish(self, outcome: Result<(), &Failure>) -> Result<(), ToolError> {
        let steps = self.steps.into_inner().unwrap().join(" ");
        self.journal
            .0
            .lock()
            .unwrap()
            .push(format!("{steps}: {:?}", outcome.map_err(Failure::code)));
        if steps.ends_with("unlucky") { Err(ToolError::conflict("cannot commit")) } else { Ok(()) }
    }
}

#[derive(Clone)]
struct Row;

impl Entity for Row {
    type Id = u8;
    const KIND: &str = "row";

    fn id(&self) -> Option<u8> {
        Some(1)
    }

    async fn load(_: &[u8], context: &Context) -> Result<Vec<Self>, ToolError> {
        context.resource::<Transaction>().await?.note("load");
        Ok(vec![Self])
    }

    async fn access(&self, _: &str, _: &Context) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

/// Writes, and perhaps fails half way.
#[tool(operation = Write, public)]
fn step(#[context] transaction: &Transaction, fails: bool) -> Result<(), ToolError> {
    transaction.note("nested");
    if fails { Err(ToolError::runtime("half way")) } else { Ok(()) }
}

/// Ends as it is told to.
#[tool(operation = Write, permission = "work", access = |_| transaction.note("access") && end != "denied", timeout = "50ms")]
async fn work(
    #[context] transaction: &Transaction,
    #[context] context: &Context,
    #[context] cancellation: &Cancellation,
    #[input(entity)] _row: Row,
    #[input(refine(|_| json!(transaction.note("refine"))))] end: &str,
) -> Result<f64, ToolError> {
    transaction.note("run");
    match end {
        "error" => return Err(ToolError::runtime("failed")),
        "panic" => panic!("failed"),
        "timeout" => std::future::pending().await,
        "cancel" => cancellation.cancel(),
        "nan" => return Ok(f64::NAN),
        "nested" | "swallowed" => drop(context.call(step, json!({"fails": end == "swallowed"}))),
        "refused" => drop(context.call(step, json!({}))),
        "unlucky" => drop(transaction.note("unlucky")),
        _ => {}
    }
    Ok(1.0)
}

/// Uses no resource.
#[tool(operation = Read, public)]
fn idle() {}

async fn journal(
    account: Account,
    tool: &str,
    end: &str,
    confirms: bool,
) -> (Option<Code>, Vec<String>) {
    let journal = Journal::default();
    let cancellation = Cancellation::new();
    let tools = tools![work, step, idle].state(journal.clone()).state(cancellation.clone());
    let registry = Registry::builder(tools)
        .resource::<Transaction>()
        .ignore_keys(["_row", "end"])
        .build()
        .unwrap();
    let request =
        registry.request(&account, tool, json!({"_row": 1, "end": end})).cancellation(cancellation);
    let mut hosting = Hosting::default();
    hosting.asks_before_destructive = confirms;
    let result = hosted(request, hosting).send_async().await;
    (code(result), journal.0.lock().unwrap().clone())
}

#[tokio::test]
async fn every_step_shares_one_resource_that_commits_only_on_success() {
    let rows = [
        ("fine", None, " run"),
        ("nested", None, " run nested"),
        ("refused", None, " run"),
        ("denied", Some(Code::Denied), ""),
        ("error", Some(Code::Failed), " run"),
        ("panic", Some(Code::Internal), " run"),
        ("timeout", Some(Code::Timeout), " run"),
        ("cancel", Some(Code::Cancelled), " run"),
        ("nan", Some(Code::Failed), " run"),
        ("swallowed", Some(Code::Failed), " run nested"),
    ];
    for (end, expected, steps) in rows {
        let entry = format!("load refine access{steps}: {:?}", expected.map_or(Ok(()), Err));
        assert_eq!(
            journal(holder(&["work"]), "work", end, false).await,
            (expected, vec![entry]),
            "{end}"
        );
    }
}

#[tokio::test]
async fn a_commit_that_fails_fails_the_call() {
    assert_eq!(journal(holder(&["work"]), "work", "unlucky", false).await.0, Some(Code::Conflict));
}

#[tokio::test]
async fn nothing_opens_for_a_denied_caller_or_a_tool_that_needs_none_or_stays_open_for_an_approval()
{
    assert_eq!(journal(holder(&[]), "work", "fine", false).await, (Some(Code::Denied), vec![]));
    assert_eq!(journal(holder(&[]), "idle", "", false).await, (None, vec![]));
    assert_eq!(
        journal(holder(&["work"]), "work", "fine", true).await.1,
        ["load refine access: Err(NeedsConfirmation)"]
    );
}

/// Wants the resource too early.
#[tool(operation = Read, gate = |_| transaction.note("gate"))]
fn early(#[context] transaction: &Transaction) {
    transaction.note("run");
}

#[test]
fn a_gate_cannot_use_a_resource() {
    assert!(
        Registry::builder(tools![early]).resource::<Transaction>().build().unwrap_err().faults()[0]
            .message
            .contains("opens only after them")
    );
}

#[test]
fn a_resource_opens_for_a_tool_that_is_the_first_to_want_it() {
    let journal = Journal::default();
    let registry = Registry::builder(tools![step])
        .state(journal.clone())
        .resource::<Transaction>()
        .build()
        .unwrap();
    assert_eq!(code(registry.call(&holder(&[]), "step", json!({"fails": false}))), None);
    assert_eq!(*journal.0.lock().unwrap(), ["nested: Ok(())"]);
}

/// Writes, and then waits for ever.
#[tool(operation = Write, public)]
async fn stall(#[context] transaction: &Transaction) {
    transaction.note("half");
    std::future::pending::<()>().await;
}

/// Only looks, and then waits for ever.
#[tool(operation = Read, public)]
async fn stare(#[context] transaction: &Transaction) {
    transaction.note("look");
    std::future::pending::<()>().await;
}

/// Writes outside any resource, and then waits for ever.
#[tool(operation = Write, public)]
async fn wander() {
    std::future::pending::<()>().await;
}

/// Gives up on a nested call, and goes on.
#[tool(operation = Write, public)]
async fn impatient(#[context] context: &Context, tool: &str) {
    let nested = context.call_id_async(tool, json!({}));
    tokio::time::timeout(std::time::Duration::ZERO, nested).await.unwrap_err();
}

#[tokio::test]
async fn a_nested_write_that_is_dropped_half_way_is_not_committed() {
    let rows = [
        ("stall", Some(Code::Failed), &["half: Err(Failed)"][..]),
        ("stare", None, &["look: Ok(())"]),
        ("wander", None, &[]),
    ];
    for (tool, expected, entries) in rows {
        let journal = Journal::default();
        let tools = tools![stall, stare, wander, impatient].state(journal.clone());
        let registry = Registry::builder(tools).resource::<Transaction>().build().unwrap();
        assert_eq!(
            code(registry.call_async(&holder(&[]), "impatient", json!({"tool": tool})).await),
            expected
        );
        assert_eq!(*journal.0.lock().unwrap(), entries);
    }
}
