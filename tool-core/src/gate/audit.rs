//! Records what was asked of the gate and how it ended, for the log and for the hooks.

use std::sync::Arc;
use std::time::Instant;

use super::attempt::Attempt;
use super::view::Settings;
use crate::access::Account;
use crate::call::{AuditAction, AuditEvent};
use crate::result::{Category, Code, Failure};
use crate::sync::catch;
use crate::text::cut;

const TARGET: &str = "tool_core::audit";

/// Which endings of a pass through the gate are recorded, and as what.
#[derive(Clone, Copy)]
pub(crate) enum Audited {
    Always(AuditAction),
    /// For a check that a server makes ahead of a call, which is recorded itself if it goes on.
    IfRefused(AuditAction),
    /// A listing hides many tools from many callers, and none of that is an attempt on them.
    IfBroken(AuditAction),
}

/// A pass that has not been recorded yet. If it is dropped, it is recorded as cancelled.
pub(super) struct Pending {
    audited: Audited,
    settings: Arc<Settings>,
    account: Account,
    tool: String,
    began: Instant,
    is_nested: bool,
    decision: &'static str,
    code: Option<Code>,
}

impl Pending {
    /// `None` if nobody is listening.
    #[inline]
    pub(super) fn begin(attempt: &Attempt<'_>, tool: &str, audited: Audited) -> Option<Box<Self>> {
        let settings = &attempt.view.settings;
        if settings.hooks.is_empty() && !tracing::enabled!(target: TARGET, tracing::Level::INFO) {
            return None;
        }
        // A dropped call was waiting, most likely inside the tool.
        let is_call = matches!(audited, Audited::Always(AuditAction::Call));
        Some(Box::new(Self {
            audited,
            settings: settings.clone(),
            account: attempt.account.clone(),
            tool: cut(tool).into_owned(),
            began: Instant::now(),
            is_nested: attempt.nesting.is_some(),
            decision: if is_call { "allowed" } else { "refused" },
            code: Some(Code::Cancelled),
        }))
    }

    /// Says how it ended. It is recorded when this is dropped.
    pub(super) fn end(&mut self, failure: Option<&Failure>) {
        self.code = failure.map(Failure::code);
        self.decision = match failure {
            Some(failure) if failure.question().is_some() => "asked",
            Some(failure) if failure.category() == Category::Access => "denied",
            Some(failure) if !failure.started() => "refused",
            _ => "allowed",
        };
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let category = self.code.map(Code::category);
        let is_broken = category == Some(Category::Runtime) && self.code != Some(Code::Cancelled);
        let action = match self.audited {
            Audited::Always(action) => action,
            Audited::IfRefused(action) if self.code.is_some() => action,
            Audited::IfBroken(action) if is_broken => action,
            Audited::IfRefused(_) | Audited::IfBroken(_) => return,
        };
        let event = AuditEvent {
            account: &self.account,
            tool: &self.tool,
            action,
            decision: self.decision,
            code: self.code,
            duration: self.began.elapsed(),
            is_nested: self.is_nested,
        };
        tracing::info!(
            target: TARGET,
            account = event.account.name(),
            tenant = event.account.tenant(),
            tool = event.tool,
            decision = event.decision,
            category = category.map(Category::as_str),
            duration_us = event.duration.as_micros() as u64,
            code = event.code.map(Code::as_str),
            action = action.as_str(),
        );
        for hook in &self.settings.hooks {
            if let Err(panic) = catch(|| hook.audit(&event)) {
                tracing::error!(target: "tool_core", cause = panic.0, "an audit hook failed");
            }
        }
    }
}
