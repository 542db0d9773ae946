//! One call on tokio: a plain `fn` goes to the blocking pool, and an abandoned call is cancelled.

use std::fmt::Display;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Instant;

use bytes::Bytes;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::OwnedSemaphorePermit;
use tool_core::server::{self, Answers, BlockingPool, Hosting, Target};
use tool_core::{
    Account, Approval, AuditAction, BoxFuture, CallResult, Cancellation, Code, Failure, Progress,
    Request,
};

use super::approval::ApprovalToken;
use super::host::Host;
use super::share::{Bulk, CallersPlace, Charge};
use super::threads::on_blocking_pool;

/// A call as a client made it. It can be sent again, with the answer to a question.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) host: Arc<Host>,
    pub(crate) account: Account,
    pub(crate) target: Target,
    arguments: Bytes,
    pub(crate) asks_before_destructive: bool,
    pub(crate) cancellation: Cancellation,
    pub(crate) on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) idempotency_key: Option<String>,
    /// The approval that the client has sent with it.
    pub(crate) token: Option<Arc<ApprovalToken>>,
    /// Set where there are other callers to be fair to.
    pub(crate) charge: Option<Charge>,
}

/// One sending of a call, with all that it owns so that it can move to another thread.
struct Sending {
    call: Invocation,
    answers: Answers,
    deadline: Option<Instant>,
    flight: Arc<Flight>,
    /// Set for an `async` tool.
    pool: Option<Arc<dyn BlockingPool>>,
}

/// A call's place among those in flight. It lasts until all its work has really ended, that of
/// nested calls on other threads too.
#[derive(Debug)]
struct Flight {
    _place: OwnedSemaphorePermit,
    _callers_place: Option<CallersPlace>,
    is_committing: AtomicBool,
}

impl BlockingPool for Flight {
    fn spawn(self: Arc<Self>, work: BoxFuture<'static, ()>) {
        on_blocking_pool(async move {
            work.await;
            drop(self);
        });
    }
}

impl Sending {
    fn request(&self) -> Request<'_> {
        let call = &self.call;
        let request = call.target.request(&call.account, &call.arguments);
        let mut request = request.exact(call.host.exact).cancellation(call.cancellation.clone());
        if let Some(deadline) = self.deadline {
            request = request.deadline(deadline);
        }
        if let Some(listener) = call.on_progress.clone() {
            request = request.on_progress(move |progress| listener(progress));
        }
        if let Some(key) = &call.idempotency_key {
            request = request.idempotency_key(key);
        }
        let mut hosting = Hosting::default();
        hosting.answers = Some(&self.answers);
        hosting.asks_before_destructive = call.asks_before_destructive;
        hosting.pool = self.pool.as_ref();
        hosting.commit_flag = Some(&self.flight.is_committing);
        server::hosted(request, hosting)
    }
}

impl Invocation {
    /// Fails, and audits that as `action`, if there is no such tool.
    pub(crate) fn new(
        host: Arc<Host>,
        account: Account,
        tool: &str,
        arguments: Bytes,
        action: AuditAction,
    ) -> Result<Self, Failure> {
        let request = host.registry.request(&account, tool, &*arguments).exact(host.exact);
        Ok(Self {
            target: Target::of(request, action)?,
            host,
            account,
            arguments,
            asks_before_destructive: false,
            cancellation: Cancellation::new(),
            on_progress: None,
            idempotency_key: None,
            token: None,
            charge: None,
        })
    }

    /// Gives the text with which this call can be sent again, approved.
    pub(crate) async fn issue_token(&self, approval: &Approval) -> Result<String, Failure> {
        let share = self.charge.as_ref().map(|charge| &*charge.share);
        ApprovalToken::issue(&self.host.registry, &self.account, share, approval).await
    }

    pub(crate) async fn send(self, answers: Answers) -> CallResult {
        let token = self.token.clone();
        let call = |sending: Sending| -> BoxFuture<'static, _> {
            Box::pin(async move { sending.request().send_async().await })
        };
        let result = self.drive(answers, call, server::after_start).await;
        // Whoever is told to try again should not have to ask their user again.
        if let Some(token) = token
            && result.as_ref().is_err_and(server::keeps_approval)
        {
            Box::pin(token.refund()).await;
        }
        result
    }

    pub(crate) async fn refined_schema(self) -> Result<Value, Failure> {
        let refine = |sending: Sending| -> BoxFuture<'static, _> {
            Box::pin(async move { sending.request().refined_schema().await })
        };
        self.drive(Answers::default(), refine, std::convert::identity).await
    }

    /// Runs some pass through the gate on the thread where this tool's code belongs.
    /// `if_left_behind` completes the failure for a thread of which it is unknown how far it came.
    async fn drive<T: Send + 'static>(
        self,
        answers: Answers,
        pass: fn(Sending) -> BoxFuture<'static, Result<T, Failure>>,
        if_left_behind: fn(Failure) -> Failure,
    ) -> Result<T, Failure> {
        let blocks = self.target.blocks();
        let callers_place = match &self.charge {
            Some(charge) => Some(charge.place(blocks).await?),
            None => None,
        };
        let places = self.host.places.clone();
        let (place, _awaited) = places.take()?;
        let flight = Arc::new(Flight {
            _place: place,
            _callers_place: callers_place,
            is_committing: false.into(),
        });
        let timeout = self.target.timeout().or(self.host.timeout);
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let cancellation = self.cancellation.clone();
        let charge = self.charge.clone().filter(|charge| charge.bulk != Bulk::Light);
        let pool = (!blocks).then(|| flight.clone() as Arc<dyn BlockingPool>);
        let work = pass(Sending { call: self, answers, deadline, flight: flight.clone(), pool });
        let work: BoxFuture<'static, _> = match charge {
            Some(Charge { share, bulk: Bulk::Dense, .. }) => Box::pin(wait_for_thread(
                share.own_thread.run(work),
                deadline,
                flight,
                if_left_behind,
            )),
            _ if blocks => {
                Box::pin(wait_for_thread(on_blocking_pool(work), deadline, flight, if_left_behind))
            }
            Some(heavy) => heavy.share.last_stall.guard(work),
            None => work,
        };
        Attended { work: Some(work), cancellation }.await
    }
}

/// A thread cannot be stopped, so at the deadline it is left behind. When it ends, the gate rolls its
/// resources back. Only a call that has begun to commit is waited for.
async fn wait_for_thread<T>(
    mut thread: impl Future<Output = Result<Result<T, Failure>, impl Display>> + Unpin,
    deadline: Option<Instant>,
    flight: Arc<Flight>,
    if_left_behind: fn(Failure) -> Failure,
) -> Result<T, Failure> {
    let ended = match deadline {
        None => thread.await,
        Some(deadline) => match tokio::time::timeout_at(deadline.into(), &mut thread).await {
            Ok(ended) => ended,
            Err(_) if flight.is_committing.load(Ordering::SeqCst) => thread.await,
            Err(_) => {
                return Err(if_left_behind(Failure::new(Code::Timeout, "the call took too long")));
            }
        },
    };
    ended.unwrap_or_else(|lost| Err(if_left_behind(Failure::internal(lost))))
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
