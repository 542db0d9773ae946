//! Listing and describing, where a tool's gate is slow or uses a resource.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tool_core::{
    Account, Code, Context, Derivative, Failure, Registry, Resource, ToolError, tool, tools,
};

fn many() -> impl Iterator<Item = Derivative> {
    (0..40).map(|number| Derivative::new(number.to_string()))
}

/// Has a gate that never answers.
#[tool(operation = Read, gate = async |_| std::future::pending::<bool>().await, deriver = many)]
fn hung() {}

/// Has a gate that answers after a wait.
#[tool(operation = Read, gate = async |_| { tokio::time::sleep(Duration::from_millis(5)).await; true })]
fn late() {}

/// Has no gate.
#[tool(operation = Read, public)]
fn plain() {}

#[tokio::test]
async fn gates_that_hang_cost_a_listing_only_their_own_tools() {
    let registry = crate::registry(tools![hung, late, plain]);
    let nobody = Account::anonymous();
    // Forty waits, one after another, would not fit.
    let both =
        async { tokio::join!(registry.list_async(&nobody), registry.describe(&nobody, "hung:0")) };
    let (listed, described) = tokio::time::timeout(Duration::from_secs(30), both).await.unwrap();
    assert_eq!(listed.iter().map(|tool| &*tool.id).collect::<Vec<_>>(), ["late", "plain"]);
    assert_eq!(described.unwrap_err().code(), Code::Timeout);
}

struct Connection(Arc<AtomicU32>);

impl Resource for Connection {
    async fn open(context: &Context) -> Result<Self, ToolError> {
        Ok(Self(context.state::<Arc<AtomicU32>>()?.clone()))
    }

    async fn finish(self, _: Result<(), &Failure>) -> Result<(), ToolError> {
        self.0.fetch_add(1, Ordering::SeqCst);
        Ok(())
    }
}

/// Has a gate that asks the database.
#[tool(operation = Read, gate = async |_| context.resource::<Connection>().await.is_ok())]
fn careful(#[context] context: &Context) {
    let _ = context;
}

#[tokio::test]
async fn a_resource_that_a_gate_opens_for_a_listing_is_finished() {
    let finished = Arc::new(AtomicU32::new(0));
    let registry = Registry::builder(tools![careful])
        .resource::<Connection>()
        .state(finished.clone())
        .build()
        .unwrap();
    assert_eq!(registry.list_async(&Account::anonymous()).await.len(), 1);
    registry.describe(&Account::anonymous(), "careful").await.unwrap();
    assert_eq!(finished.load(Ordering::SeqCst), 2);
}

/// Has a plain check that takes longer than a listing waits for an `async` gate.
#[tool(operation = Read, public, requirements = || { std::thread::sleep(Duration::from_millis(5)); Err::<(), _>("it is down") })]
fn probed() {}

#[test]
fn a_plain_check_that_answers_late_still_counts() {
    let registry = Registry::builder(tools![probed])
        .limits(|limits| limits.listing_time = Duration::ZERO)
        .build()
        .unwrap();
    assert_eq!(registry.list(&Account::anonymous())[0].unmet_requirement(), Some("it is down"));
}
