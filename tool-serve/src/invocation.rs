//! One call on tokio: a plain `fn` goes to the blocking pool, and an abandoned call is cancelled.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::runtime::Handle;
use tokio::sync::OwnedSemaphorePermit;
use tool_core::{Account, BoxFuture, CallResult, Cancellation, Code, Failure, Progress, Request};

use crate::host::Host;

pub(crate) type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Confirmation {
    /// Nobody has approved; the tool and the view say whether somebody must.
    Absent,
    /// Nobody has approved, and a destructive tool needs it.
    WantedIfDestructive,
    Given,
}

#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) host: Arc<Host>,
    pub(crate) account: Account,
    pub(crate) tool: String,
    pub(crate) arguments: Bytes,
    pub(crate) confirmation: Confirmation,
    pub(crate) cancellation: Cancellation,
    pub(crate) on_progress: Option<OnProgress>,
    pub(crate) idempotency_key: Option<String>,
    pub(crate) flight: Option<Arc<Flight>>,
}

/// Lasts until the work has really ended.
pub(crate) struct Flight {
    _place: OwnedSemaphorePermit,
    has_returned: AtomicBool,
}

impl Invocation {
    pub(crate) fn new(host: Arc<Host>, account: Account, tool: String, arguments: Bytes) -> Self {
        Self {
            host,
            account,
            tool,
            arguments,
            confirmation: Confirmation::Absent,
            cancellation: Cancellation::new(),
            on_progress: None,
            idempotency_key: None,
            flight: None,
        }
    }

    pub(crate) fn request(&self, deadline: Option<Instant>) -> Request<'_> {
        let mut request = (self.host.registry.request(&self.account, &self.tool, &*self.arguments))
            .exact(self.host.exact)
            .confirmed(self.confirmation == Confirmation::Given)
            .confirm_if_destructive(self.confirmation == Confirmation::WantedIfDestructive)
            .cancellation(self.cancellation.clone());
        if let Some(deadline) = deadline {
            request = request.deadline(deadline);
        }
        if let Some(flight) = &self.flight {
            request = request.note_return(&flight.has_returned);
        }
        if let Some(listener) = self.on_progress.clone() {
            request = request.on_progress(move |progress| listener(progress));
        }
        self.idempotency_key.iter().fold(request, |request, key| request.idempotency_key(key))
    }

    pub(crate) async fn run(self) -> CallResult {
        self.drive(|invocation, deadline| {
            Box::pin(async move { invocation.request(deadline).send_async().await })
        })
        .await
    }

    /// Runs some pass through the gate in the place where this tool's code belongs.
    pub(crate) async fn drive<T: Send + 'static>(
        mut self,
        pass: fn(Self, Option<Instant>) -> BoxFuture<'static, Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let flight = Arc::new(Flight { _place: self.host.place()?, has_returned: false.into() });
        self.flight = Some(flight.clone());
        let registry = &self.host.registry;
        let own_timeout = registry
            .request(&self.account, &self.tool, &*self.arguments)
            .target()
            .and_then(|tool| tool.timeout_ms)
            .map(Duration::from_millis);
        let deadline = own_timeout
            .or(self.host.timeout)
            .and_then(|timeout| Instant::now().checked_add(timeout));
        let (blocks, cancellation) = (registry.blocks(&self.tool), self.cancellation.clone());
        let work = pass(self, deadline);
        if !blocks {
            return Attended { work: Some(work), cancellation }.await;
        }
        let runtime = Handle::current();
        let mut worker = tokio::task::spawn_blocking(move || runtime.block_on(work));
        let work = Box::pin(async move {
            let in_time = match deadline {
                Some(deadline) => tokio::time::timeout_at(deadline.into(), &mut worker).await.ok(),
                None => None,
            };
            let ended = match in_time {
                Some(ended) => ended,
                None if deadline.is_none() || flight.has_returned.load(Ordering::SeqCst) => {
                    worker.await
                }
                // The thread cannot be stopped. When it ends, the gate rolls its resources back.
                None => {
                    return Err(
                        Failure::new(Code::Timeout, "the call took too long").with_started(true)
                    );
                }
            };
            ended.unwrap_or_else(|lost| Err(Failure::internal(lost).with_started(true)))
        });
        Attended { work: Some(work), cancellation }.await
    }
}

/// Work that, if nobody waits for it any more, is cancelled and left to wind up: dropping it would
/// not let its resources finish.
struct Attended<T: Send + 'static> {
    work: Option<BoxFuture<'static, T>>,
    cancellation: Cancellation,
}

impl<T: Send + 'static> Future for Attended<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<T> {
        let Some(work) = &mut self.work else { return Poll::Pending };
        let output = ready!(work.as_mut().poll(task));
        self.work = None;
        Poll::Ready(output)
    }
}

impl<T: Send + 'static> Drop for Attended<T> {
    fn drop(&mut self) {
        if let Some(work) = self.work.take() {
            self.cancellation.cancel();
            if let Ok(runtime) = Handle::try_current() {
                runtime.spawn(work);
            }
        }
    }
}
