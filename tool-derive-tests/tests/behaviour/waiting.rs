//! Calls whose resources have to wait: to open, to commit or to roll back.

use std::sync::Mutex;
use std::time::Duration;

use tool_core::{
    Account, Code, Context, Failure, Registry, Resource, ToolError, json, tool, tools,
};

use crate::code;

type Journal = std::sync::Arc<Mutex<Vec<&'static str>>>;

/// Ends on another thread, as an answer from a database does.
async fn answer_after(delay: Duration) {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        std::thread::sleep(delay);
        sender.send(())
    });
    receiver.await.unwrap();
}

struct Remote(Journal, Mutex<Duration>);

impl Resource for Remote {
    async fn open(context: &Context) -> Result<Self, ToolError> {
        answer_after(Duration::from_millis(5)).await;
        Ok(Self(context.state::<Journal>()?.clone(), Duration::from_millis(5).into()))
    }

    async fn finish(self, outcome: Result<(), &Failure>) -> Result<(), ToolError> {
        let delay = *self.1.lock().unwrap();
        answer_after(delay).await;
        self.0.lock().unwrap().push(if outcome.is_ok() { "committed" } else { "rolled back" });
        Ok(())
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.0.lock().unwrap().push("dropped");
    }
}

/// Writes.
#[tool(operation = Write, public)]
fn save(#[context] _remote: &Remote, fails: bool) -> Result<(), ToolError> {
    if fails { Err(ToolError::runtime("failed")) } else { Ok(()) }
}

/// Has another tool write.
#[tool(operation = Write, public)]
fn delegate(#[context] context: &Context, fails: bool) -> Result<(), ToolError> {
    context.call(save, json!({"fails": fails}))?;
    Ok(())
}

/// Leaves its connection busy for so long, and perhaps waits for that itself.
#[tool(operation = Write, public, timeout = "200ms")]
async fn query(#[context] remote: &Remote, busy_millis: u64, waits: bool) {
    *remote.1.lock().unwrap() = Duration::from_millis(busy_millis);
    if waits {
        std::future::pending::<()>().await;
    }
}

fn registry(journal: &Journal) -> Registry {
    Registry::builder(tools![save, delegate, query])
        .state(journal.clone())
        .resource::<Remote>()
        .build()
        .unwrap()
}

#[test]
fn a_blocking_call_waits_for_its_resource_also_in_a_nested_call() {
    for tool in ["save", "delegate"] {
        for (fails, expected, end) in
            [(false, None, "committed"), (true, Some(Code::Failed), "rolled back")]
        {
            let journal = Journal::default();
            let result =
                registry(&journal).call(&Account::anonymous(), tool, json!({"fails": fails}));
            assert_eq!(code(result), expected, "{tool}");
            assert_eq!(*journal.lock().unwrap(), [end, "dropped"], "{tool}");
        }
    }
}

#[tokio::test]
async fn a_rollback_that_hangs_is_given_up_and_its_resource_dropped() {
    let journal = Journal::default();
    let arguments = json!({"busy_millis": 8000, "waits": true});
    let result = registry(&journal).call_async(&Account::anonymous(), "query", arguments).await;
    assert_eq!(code(result), Some(Code::Timeout));
    assert_eq!(*journal.lock().unwrap(), ["dropped"]);
}

#[tokio::test]
async fn a_commit_is_awaited_past_the_deadline_and_its_grace() {
    let journal = Journal::default();
    let arguments = json!({"busy_millis": 2500, "waits": false});
    let result = registry(&journal).call_async(&Account::anonymous(), "query", arguments).await;
    assert_eq!(code(result), None);
    assert_eq!(*journal.lock().unwrap(), ["committed", "dropped"]);
}
