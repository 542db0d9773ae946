//! One account's tools, for a model to use.

use std::future::poll_fn;
use std::task::Poll;

use serde_json::Value;

use super::reply::ToolCall;
use super::{Export, Provider, ReplyError};
use crate::access::Account;
use crate::definition::Definition;
use crate::gate::Arguments;
use crate::registry::Registry;
use crate::result::{CallResult, Code, Failure};
use crate::sync::BoxFuture;

/// A call that has passed every access rule and waits for a yes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Approval {
    /// The tool. Through a searchable view, it is the one that `call_tool` names.
    pub tool: Definition,
    /// The arguments as the model sent them, secret ones included.
    pub arguments: String,
}

type Ask = Box<dyn Fn(Approval) -> BoxFuture<'static, bool> + Send + Sync>;

/// Offers a model the tools that one account may use, and runs its calls through the gate.
///
/// ```
/// use tool_core::providers::{Agent, Provider};
/// use tool_core::{Account, Registry, json, tool, tools};
///
/// /// Tells the time.
/// #[tool(operation = Read, public)]
/// fn clock() -> u64 { 1200 }
///
/// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
/// let agent = Agent::new(Provider::Anthropic, Registry::new(tools![clock])?, Account::anonymous());
/// assert_eq!(agent.export().await.tools[0]["name"], "clock");
///
/// let reply = json!({"stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "1", "name": "clock", "input": {}}]});
/// let messages = agent.answer(&reply).await?;
/// assert_eq!(messages[0]["content"][0]["is_error"], false);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// # }).unwrap();
/// ```
#[must_use]
pub struct Agent {
    provider: Provider,
    registry: Registry,
    account: Account,
    strict: bool,
    ask: Option<Ask>,
}

impl Agent {
    /// An agent that acts as `account`. [`Account::restrict_to`] gives it less than its user has.
    pub fn new(provider: Provider, registry: Registry, account: Account) -> Self {
        Self { provider, registry, account, strict: false, ask: None }
    }

    /// Exports for the provider's strict mode.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Asks the application before each call that is destructive or marked `confirm`.
    ///
    /// Without this, destructive tools simply run and those marked `confirm` are denied.
    pub fn ask_before_destructive<F>(
        self,
        ask: impl Fn(Approval) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        Self { ask: Some(Box::new(move |approval| Box::pin(ask(approval)))), ..self }
    }

    /// The tools that the account may call and whose requirements are met.
    pub async fn export(&self) -> Export {
        let listed = self.registry.list_async(&self.account).await;
        self.provider.export(
            listed.iter().filter(|tool| tool.is_available()).map(|tool| &**tool),
            self.strict,
        )
    }

    /// Runs the calls in a reply, and gives the messages to send next; none if it holds no call.
    ///
    /// The reply is the response or the assistant's message, as JSON text or a `Value`. Calls that
    /// only read run together, and one that modifies state runs after those before it have ended.
    /// Nothing runs from a reply that was cut short.
    pub async fn answer<'r>(
        &self,
        reply: impl Into<Arguments<'r>>,
    ) -> Result<Vec<Value>, ReplyError> {
        let json = reply.into().0;
        let reply = self.provider.read_reply(&json)?;
        let modifies = |call: &ToolCall<'_>| {
            self.registry.definition(&call.name).is_some_and(|tool| tool.operation.modifies_state())
        };
        let mut results = Vec::new();
        match &reply.interruption {
            Some(reason) => {
                let message =
                    format!("the reply ended early ({reason}), so its calls were not run");
                results.extend(
                    reply.calls.iter().map(|_| Err(Failure::new(Code::InvalidInput, &*message))),
                );
            }
            None => {
                let groups: Vec<_> = reply
                    .calls
                    .chunk_by(|left, right| !modifies(left) && !modifies(right))
                    .collect();
                for group in groups {
                    results.extend(self.run_together(group).await);
                }
            }
        }
        Ok(self.provider.messages(&reply.calls.iter().zip(results).collect::<Vec<_>>()))
    }

    async fn run_together(&self, calls: &[ToolCall<'_>]) -> Vec<CallResult> {
        let mut running: Vec<(BoxFuture<'_, CallResult>, Option<CallResult>)> = Vec::new();
        for call in calls {
            running.push((Box::pin(self.run(call)), None));
        }
        poll_fn(|task| {
            for (future, result) in running.iter_mut().filter(|(_, result)| result.is_none()) {
                if let Poll::Ready(ended) = future.as_mut().poll(task) {
                    *result = Some(ended);
                }
            }
            if running.iter().all(|(_, result)| result.is_some()) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        running.into_iter().filter_map(|(_, result)| result).collect()
    }

    async fn run(&self, call: &ToolCall<'_>) -> CallResult {
        let request = || self.registry.request(&self.account, &call.name, &*call.arguments);
        let send = |confirmed| {
            let request = request().confirm_if_destructive(self.ask.is_some()).confirmed(confirmed);
            call.id.iter().fold(request, |request, id| request.idempotency_key(id)).send_async()
        };
        let result = send(false).await;
        let needs_approval = result.as_ref().is_err_and(Failure::awaits_approval);
        let target = needs_approval.then(|| request().into_target()).flatten();
        let (Some(ask), Some((tool, arguments))) = (&self.ask, target) else { return result };
        let arguments = String::from_utf8_lossy(&arguments.0).into_owned();
        match ask(Approval { tool: tool.clone(), arguments }).await {
            true => send(true).await,
            false => Err(Failure::new(Code::Denied, "the user did not approve this call")),
        }
    }
}
