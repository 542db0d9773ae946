//! A call with options, and the ways to send it.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::answers::Answers;
use super::attempt::Attempt;
use super::audit::Audited;
use super::commit::GRACE;
use super::supervise::supervise;
use crate::call::AuditAction;
use crate::context::{Cancellation, Controls, Progress};
use crate::result::{CallResult, Failure};
use crate::sync::{block_on, now};

/// How long a blocking call waits without any sign of life, unless its deadline is later.
const PATIENCE: Duration = Duration::from_secs(30);

/// A call with options, from [`Registry::request`](crate::Registry::request).
#[must_use]
pub struct Request<'a>(pub(crate) Attempt<'a>);

impl<'a> Request<'a> {
    /// Turns conversion off, so that only values that fit the schema pass.
    pub fn exact(mut self, exact: bool) -> Self {
        self.0.options.exact = exact;
        self
    }

    /// Says that somebody has approved this very call. Never take it from the arguments.
    pub fn confirmed(mut self, confirmed: bool) -> Self {
        self.0.options.answers = if confirmed { Answers::APPROVED_UNSEEN } else { Answers::NONE };
        self
    }

    /// Limits how long the call may take, from now. The tool's own limit applies too.
    pub fn timeout(self, timeout: Duration) -> Self {
        match Instant::now().checked_add(timeout) {
            Some(deadline) => self.deadline(deadline),
            None => self,
        }
    }

    /// Says when the call times out. An earlier deadline stands.
    pub fn deadline(mut self, deadline: Instant) -> Self {
        self.0.controls.end_by(deadline);
        self
    }

    /// Lets the host cancel the call.
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.0.controls.cancellation = Some(cancellation);
        self
    }

    /// Listens to the tool's progress.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.0.controls.progress = Some(Arc::new(listener));
        self
    }

    /// Passes on the caller's key for retries, which the tool finds in its [`Context`](crate::Context).
    pub fn idempotency_key(mut self, key: &str) -> Self {
        self.0.controls.idempotency_key = Some(key.into());
        self
    }

    /// Makes the call and blocks until it has ended, as [`Registry::call`](crate::Registry::call) does.
    #[inline]
    pub fn send(mut self) -> CallResult {
        self.0.options.is_blocking = true;
        let Attempt { view, tool, controls: Controls { deadline, .. }, .. } = self.0;
        let is_on_executor = self.0.controls.pool.is_some();
        let mut call = pin!(self.send_async());
        if let Some(result) = now(call.as_mut()) {
            return result;
        }
        let time_left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let own_timeout = view.index_of(tool).and_then(|index| view.entries[index].timeout);
        let patience =
            PATIENCE.max(time_left.or(own_timeout).unwrap_or_default().saturating_add(GRACE));
        // What the call waits for could be behind it on the same executor.
        let ended = if is_on_executor { None } else { block_on(call, patience) };
        ended.unwrap_or_else(|| {
            let cause = "a blocking call was left waiting, so it is unknown how far it came; in `async` code, use `call_async`";
            Err(Failure::internal(cause).with_started(true))
        })
    }

    /// Makes the call, as [`Registry::call_async`](crate::Registry::call_async) does.
    #[inline]
    pub fn send_async(self) -> impl Future<Output = CallResult> + Send + 'a {
        supervise(self.0, Audited::Always(AuditAction::Call), super::call)
    }

    /// Asks every rule and hook, and runs no tool: `Ok` if the call would be allowed, or would be
    /// once somebody approved it. Otherwise it fails as the call would.
    pub fn decide(self) -> impl Future<Output = Result<(), Failure>> + Send + 'a {
        supervise(self.0, Audited::Always(AuditAction::Decide), super::decide)
    }

    /// The input schema as the refiners narrow it, given these arguments so far.
    ///
    /// It fails as a call would if a rule denies, or if an input that a refiner reads is wrong. While
    /// a rule still lacks an input that it reads, the schema is the declared one.
    pub fn refined_schema(self) -> impl Future<Output = Result<Value, Failure>> + Send + 'a {
        supervise(self.0, Audited::Always(AuditAction::Refine), super::refine)
    }
}

/// Leaves out the arguments, some of which may be secret.
impl fmt::Debug for Request<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Request")
            .field("tool", &self.0.tool)
            .field("account", self.0.account)
            .finish_non_exhaustive()
    }
}
