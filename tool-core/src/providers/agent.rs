//! One account's tools, for a model to use.

use std::fmt;

use serde_json::Value;

use super::reply::ToolCall;
use super::{Export, Provider, ReplyError};
use crate::access::Account;
use crate::gate::Arguments;
use crate::registry::Registry;
use crate::result::{Approval, CallResult, Code, Failure, Question};
use crate::server::{Answers, Conversation, Ending, Hosting, Reply, converse, hosted};
use crate::sync::{BoxFuture, join_all};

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
    /// A tool that it was not asked about then cannot call a destructive one. Without this,
    /// destructive tools simply run and those marked `confirm` fail.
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
        let mut running: Vec<BoxFuture<'_, CallResult>> = Vec::new();
        for call in calls {
            running.push(Box::pin(async move {
                let Ending::Result(result) =
                    converse(&mut AgentCall { agent: self, call }, Answers::default()).await;
                result
            }));
        }
        join_all(running).await
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Agent")
            .field("provider", &self.provider)
            .field("account", &self.account)
            .finish_non_exhaustive()
    }
}

/// One of the model's calls. Its questions go to the application.
struct AgentCall<'a> {
    agent: &'a Agent,
    call: &'a ToolCall<'a>,
}

impl Conversation for AgentCall<'_> {
    type Later = !;

    async fn send(&mut self, answers: &Answers) -> CallResult {
        let Self { agent, call } = *self;
        let mut request = agent.registry.request(&agent.account, &call.name, &*call.arguments);
        if let Some(id) = &call.id {
            request = request.idempotency_key(id);
        }
        let hosting = Hosting {
            answers: Some(answers),
            asks_before_destructive: agent.ask.is_some(),
            ..Hosting::default()
        };
        hosted(request, hosting).send_async().await
    }

    async fn ask(&mut self, question: &Question) -> Reply<!> {
        let Question::Approval(approval) = question;
        match &self.agent.ask {
            Some(ask) if ask(approval.clone()).await => Reply::Yes,
            Some(_) => Reply::No,
            None => Reply::Unanswered("there is nobody to ask"),
        }
    }
}
