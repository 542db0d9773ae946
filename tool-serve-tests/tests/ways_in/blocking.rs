//! A plain `fn` stays off the executor, also when an `async` tool calls it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tool_core::{Context, Failure, Registry, Resource, ToolError, tool, tools};
use tool_serve::http::Server;

use crate::clients::{Piped, call, eventually};
use crate::mounted::serving;

#[test]
fn a_nested_plain_fn_stalls_no_other_call_and_hears_of_a_cancellation() {
    for tool in ["block_nested", "block_carelessly"] {
        let mut client = Piped::legacy("", json!({}));
        client.send(call(1, tool, json!({"millis": 20_000})));
        let has_running = |client: &mut Piped, count: u32| {
            let answer = client.ask(call(2, "counts", json!({})));
            assert_eq!(answer["id"], 2, "{tool} held the executor until it ended");
            answer["result"]["structuredContent"]["result"] == json!([count, 0])
        };
        eventually(|| has_running(&mut client, 1));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}));
        eventually(|| has_running(&mut client, 0));
    }
}

type Journal = Arc<Mutex<Vec<String>>>;

fn note(journal: &Journal, entry: impl Into<String>) {
    journal.lock().expect("no panic").push(entry.into());
}

struct Transaction(Journal);

impl Resource for Transaction {
    async fn open(context: &Context) -> Result<Self, ToolError> {
        tokio::time::sleep(Duration::from_millis(1)).await;
        Ok(Self(context.state::<Journal>()?.clone()))
    }

    async fn finish(self, outcome: Result<(), &Failure>) -> Result<(), ToolError> {
        note(&self.0, if outcome.is_ok() { "commit" } else { "rollback" });
        Ok(())
    }
}

/// Works on until it is told to stop, and then a little longer.
fn outstay(context: &Context, transaction: &Transaction) {
    while !context.is_cancelled() {
        std::thread::sleep(Duration::from_millis(1));
    }
    std::thread::sleep(Duration::from_millis(100));
    note(&transaction.0, "nested work");
}

/// Reads for too long.
#[tool(operation = Read, public)]
fn slow_read(#[context] context: &Context, #[context] transaction: &Transaction) {
    outstay(context, transaction);
}

/// Writes for too long.
#[tool(operation = Write, public)]
fn slow_write(#[context] context: &Context, #[context] transaction: &Transaction) {
    outstay(context, transaction);
}

/// Gives up on a nested call, and then succeeds or fails.
#[tool(operation = Write, public)]
async fn impatient(
    #[context] context: &Context,
    #[context] _transaction: &Transaction,
    tool: &str,
    fails: bool,
) -> Result<(), ToolError> {
    drop(
        tokio::time::timeout(Duration::from_millis(300), context.call_id_async(tool, json!({})))
            .await,
    );
    if fails { Err(ToolError::runtime("failed")) } else { Ok(()) }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transaction_ends_only_after_a_nested_call_on_another_thread_has_let_go_of_it() {
    let rows = [
        ("slow_read", false, 200, "commit"),
        ("slow_write", false, 500, "rollback"),
        ("slow_read", true, 500, "rollback"),
    ];
    for (tool, fails, status, ending) in rows {
        let journal = Journal::default();
        let tools = tools![slow_read, slow_write, impatient].state(journal.clone());
        let client = serving(
            Server::new(Registry::builder(tools).resource::<Transaction>().build().unwrap())
                .router(),
        )
        .await;
        assert_eq!(
            client.call("impatient", json!({"tool": tool, "fails": fails})).status,
            status,
            "{tool}"
        );
        eventually(|| journal.lock().unwrap().len() == 2);
        assert_eq!(*journal.lock().unwrap(), ["nested work", ending], "{tool}");
    }
}

/// Its loader waits for another task.
#[derive(Clone)]
struct Row;

impl tool_core::Entity for Row {
    type Id = u32;
    const KIND: &str = "row";

    fn id(&self) -> Option<u32> {
        Some(1)
    }

    async fn load(_: &[u32], _: &Context) -> Result<Vec<Self>, ToolError> {
        tokio::spawn(async { vec![Self] }).await.map_err(ToolError::internal)
    }

    async fn access(&self, _: &str, _: &Context) -> Result<tool_core::Access, ToolError> {
        Ok(true.into())
    }
}

/// Loads a row.
#[tool(operation = Read)]
fn load_row(#[input(entity)] _row: Row) {}

fn load_rows(context: &Context) -> Result<(), ToolError> {
    // More waits than tokio allows a task in one poll.
    for _ in 0..300 {
        context.call(load_row, json!({"_row": 1}))?;
    }
    Ok(())
}

/// Makes many nested calls that wait.
#[tool(operation = Read, public)]
fn plain_batch(#[context] context: &Context) -> Result<(), ToolError> {
    load_rows(context)
}

/// Does the same from `async` code, where the macro cannot see it.
#[tool(operation = Read, public)]
async fn hidden_batch(#[context] context: &Context) -> Result<(), ToolError> {
    load_rows(context)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blocking_nested_call_can_wait_on_tokio() {
    let client = serving(
        Server::new(Registry::new(tools![load_row, plain_batch, hidden_batch]).unwrap()).router(),
    )
    .await;
    assert_eq!(client.call("plain_batch", "").status, 200);
    // The first call shows the server that this tool blocks.
    client.call("hidden_batch", "");
    assert_eq!(client.call("hidden_batch", "").status, 200);
}

/// Waits for tokio by itself.
#[tool(operation = Read, public)]
fn bridge() {
    tokio::runtime::Handle::current().block_on(tokio::time::sleep(Duration::from_millis(1)));
}

/// Has a gate that never answers.
#[tool(operation = Read, gate = async |_| std::future::pending::<bool>().await, timeout = "20ms")]
fn hung() {}

#[tokio::test(flavor = "multi_thread")]
async fn a_plain_fn_can_block_on_tokio_and_a_refinement_never_says_that_it_started() {
    let client = serving(Server::new(Registry::new(tools![bridge, hung]).unwrap()).router()).await;
    assert_eq!(client.call("bridge", "").status, 200);
    let refined = client.call("hung/schema", "");
    assert_eq!((refined.status, &refined.json()["started"]), (504, &json!(false)));
}
