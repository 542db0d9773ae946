//! The way from a running tool back into the gate.

use std::any::TypeId;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tracing::Instrument;

use super::attempt::Attempt;
use super::given::{Arguments, Given};
use super::request::Request;
use super::view::View;
use crate::access::Account;
use crate::context::{
    AnyResource, BlockingPool, Cancellation, Context, Controls, Nesting, Provided, Scope, Toolset,
};
use crate::definition::Definition;
use crate::result::{CallResult, Failure, ToolError};
use crate::sync::{BoxFuture, Signal, lock};

impl Toolset for View {
    fn definition(&self, tool: usize) -> &Definition {
        &self.entries[tool].definition
    }

    fn provided(&self) -> &Provided {
        &self.settings.provided
    }

    fn resource_count(&self) -> usize {
        self.settings.resources.len()
    }

    fn open_resource<'a>(
        &self,
        resource: usize,
        context: &'a Context,
    ) -> BoxFuture<'a, Result<AnyResource, ToolError>> {
        (self.settings.resources[resource].open)(context)
    }

    fn id_of(&self, function: TypeId) -> Option<&str> {
        self.settings.ids_by_function.get(&function).map(String::as_str)
    }

    fn call(self: Arc<Self>, outer: &Context, tool: &str, arguments: Value) -> CallResult {
        if outer.controls.pool.is_some() {
            // It is too late for this call, but the server can keep the next off its executor.
            self.entries[outer.index].note_that_it_blocks();
        }
        request(&self, outer.account(), tool, arguments, outer.for_nested_call()).send()
    }

    fn call_async<'a>(
        self: Arc<Self>,
        outer: &'a Context,
        tool: &'a str,
        arguments: Value,
    ) -> BoxFuture<'a, CallResult> {
        let blocks = self.index_of(tool).is_some_and(|index| self.entries[index].blocks());
        match &outer.controls.pool {
            Some(pool) if blocks => {
                Box::pin(call_on_pool(self, pool.clone(), outer, tool, arguments))
            }
            _ => Box::pin(async move {
                request(&self, outer.account(), tool, arguments, outer.for_nested_call())
                    .send_async()
                    .await
            }),
        }
    }
}

fn request<'a>(
    view: &'a Arc<View>,
    account: &'a Account,
    tool: &'a str,
    arguments: Value,
    (controls, nesting): (Controls, Nesting),
) -> Request<'a> {
    let attempt = Attempt::new(view, account, tool, Given::Text(Arguments::from(arguments).0));
    Request(Attempt { controls, nesting: Some(nesting), ..attempt })
}

/// Runs a nested call on another thread, since it would block the executor that the outer one is on.
async fn call_on_pool(
    view: Arc<View>,
    pool: Arc<dyn BlockingPool>,
    outer: &Context,
    tool: &str,
    arguments: Value,
) -> CallResult {
    let waiting = Waiting {
        scope: outer.scope(),
        cancellation: Cancellation::new(),
        ended: Signal::default(),
    };
    let (mut controls, nesting) = outer.for_nested_call();
    controls.pool = None;
    // Whatever interrupts the outer call drops this future, and that cancels the nested one.
    controls.cancellation = Some(waiting.cancellation.clone());

    let result = Arc::new(Mutex::new(None));
    let delivery = Delivery { result: result.clone(), ended: waiting.ended.clone() };
    let account = outer.account().clone();
    let tool = tool.to_owned();
    let work = async move {
        let ended =
            request(&view, &account, &tool, arguments, (controls, nesting)).send_async().await;
        delivery.deliver(ended);
    };
    pool.spawn(Box::pin(work.in_current_span()));

    waiting.ended.raised().await;
    let result = lock(&result).take();
    result.unwrap_or_else(|| Err(Failure::internal("the blocking pool dropped a nested call")))
}

/// The other thread's end of a nested call. It ends the wait even if it is dropped unused.
struct Delivery {
    result: Arc<Mutex<Option<CallResult>>>,
    ended: Signal,
}

impl Delivery {
    fn deliver(self, result: CallResult) {
        *lock(&self.result) = Some(result);
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.ended.raise();
    }
}

/// The outer call's end. A thread cannot be stopped, so if the wait is given up, the nested call is
/// cancelled and the commit is told to wait for it.
struct Waiting<'a> {
    scope: &'a Scope,
    cancellation: Cancellation,
    ended: Signal,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if !self.ended.is_raised() {
            self.cancellation.cancel();
            lock(&self.scope.stragglers).push(self.ended.clone());
        }
    }
}
