//! How a host steers a call: when it must end, who hears of its progress, and where it may block.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use super::cancellation::Cancellation;
use crate::result::{Code, Failure};
use crate::sync::BoxFuture;

/// How far a tool has come.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done, in the tool's own units.
    pub done: u64,
    /// The work there is, if that is known.
    pub total: Option<u64>,
    /// What it is doing.
    pub message: Option<String>,
}

/// A server's threads for work that blocks. The gate sends there each plain `fn` that an `async`
/// tool calls, which would otherwise stall every other call on the executor.
pub trait BlockingPool: fmt::Debug + Send + Sync + 'static {
    /// Starts polling `work` on one of those threads, until it ends.
    fn spawn(self: Arc<Self>, work: BoxFuture<'static, ()>);
}

#[derive(Clone, Default)]
pub(crate) struct Controls {
    pub(crate) deadline: Option<Instant>,
    pub(crate) cancellation: Option<Cancellation>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) idempotency_key: Option<Arc<str>>,
    /// Set while the call is on a server's executor.
    pub(crate) pool: Option<Arc<dyn BlockingPool>>,
    /// The host asks before any destructive tool runs, not only one marked `confirm`.
    pub(crate) asks_before_destructive: bool,
}

impl Controls {
    /// An earlier deadline stands.
    pub(crate) fn end_by(&mut self, deadline: Instant) {
        self.deadline = Some(self.deadline.map_or(deadline, |held| held.min(deadline)));
    }

    /// Fails if the deadline has passed or the caller has given up.
    #[inline]
    pub(crate) fn check_interruption(&self) -> Result<(), Failure> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Failure::new(Code::Timeout, "the call took too long"));
        }
        if self.cancellation.as_ref().is_some_and(Cancellation::is_cancelled) {
            return Err(Failure::new(Code::Cancelled, "the call was cancelled"));
        }
        Ok(())
    }
}
