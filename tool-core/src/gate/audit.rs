//! Asks the hooks before a call, and records each one.

use std::time::Instant;

use super::{Goal, Request};
use crate::access::Account;
use crate::call::{AuditEvent, Call, Context};
use crate::registry::Registry;
use crate::result::{CallResult, Category, Code, Failure};
use crate::sync::catch;
use crate::text::cut;

const TARGET: &str = "tool_core::audit";

#[inline]
pub(super) fn before(call: &Call<'_>) -> Result<(), Failure> {
    let context = call.context();
    let mut hooks = context.registry.settings().hooks.iter();
    hooks.try_for_each(|hook| hook.before(call)).map_err(|error| context.expose(error))
}

/// A call that has not been recorded yet. If it is dropped, it is recorded as cancelled.
pub(super) struct Pending(Box<Record>);

struct Record {
    registry: Registry,
    account: Account,
    tool: String,
    began: Instant,
    is_nested: bool,
    code: Option<Code>,
    started: bool,
}

impl Pending {
    #[inline]
    pub(super) fn begin(request: &Request<'_>, context: &Context) -> Option<Self> {
        Self::of(request, &context.definition().id)
    }

    #[inline]
    fn of(request: &Request<'_>, tool: &str) -> Option<Self> {
        let is_heard = !request.registry.settings().hooks.is_empty()
            || tracing::enabled!(target: TARGET, tracing::Level::INFO);
        (is_heard && request.options.goal == Goal::Run).then(|| {
            Self(Box::new(Record {
                registry: request.registry.clone(),
                account: request.account.clone(),
                tool: cut(tool).into_owned(),
                began: Instant::now(),
                is_nested: request.parent.is_some(),
                // A dropped call was waiting, most likely inside the tool.
                code: Some(Code::Cancelled),
                started: true,
            }))
        })
    }

    pub(super) fn end(mut self, result: &CallResult, started: bool) {
        (self.0.code, self.0.started) = (result.as_ref().err().map(Failure::code), started);
    }
}

#[cold]
pub(super) fn unknown_tool(request: &Request<'_>, failure: Failure) -> Failure {
    if let Some(pending) = Pending::of(request, request.tool) {
        pending.end(&Err(failure.clone()), false);
    }
    failure
}

impl Drop for Record {
    fn drop(&mut self) {
        let category = self.code.map(Code::category);
        let decision = match (category, self.started) {
            (Some(Category::Access), _) => "denied",
            (_, true) => "allowed",
            (_, false) => "refused",
        };
        let (account, tool, duration) = (&self.account, &*self.tool, self.began.elapsed());
        tracing::info!(
            target: TARGET,
            account = account.name(),
            tenant = account.tenant(),
            tool,
            decision,
            category = category.map(Category::as_str),
            duration_us = duration.as_micros() as u64,
        );
        let event = AuditEvent {
            account,
            tool,
            decision,
            code: self.code,
            duration,
            is_nested: self.is_nested,
        };
        for hook in &self.registry.settings().hooks {
            if let Err(panic) = catch(|| hook.audit(&event)) {
                tracing::error!(target: "tool_core", cause = panic.0, "an audit hook failed");
            }
        }
    }
}
