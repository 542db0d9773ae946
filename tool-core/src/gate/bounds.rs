//! Limits on how long a call takes and on how many are in flight.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use futures_timer::Delay;
use tracing::Span;

use crate::call::{Cancellation, Context};
use crate::registry::InFlight;
use crate::result::{CallResult, Code, Failure};
use crate::sync::{catch, lock};

/// Polls the steps until they end, panic, are cancelled or pass the deadline.
///
/// A plain `fn` cannot be stopped. If it ends late, its call fails all the same, so that a caller
/// who was told of a timeout never finds the transaction committed.
#[inline]
pub(super) fn within_bounds(
    context: &Context,
    span: &Span,
    has_returned: Option<&AtomicBool>,
    mut steps: Pin<&mut impl Future<Output = CallResult>>,
) -> impl Future<Output = CallResult> {
    let mut alarms = Alarms::default();
    poll_fn(move |task| match catch(|| span.in_scope(|| steps.as_mut().poll(task))) {
        Ok(Poll::Ready(Ok(success))) => {
            has_returned.inspect(|flag| flag.store(true, Ordering::SeqCst));
            Poll::Ready(context.interruption().map_or(Ok(success), Err))
        }
        Ok(Poll::Ready(failed)) => Poll::Ready(failed),
        Err(panic) => Poll::Ready(Err(span
            .in_scope(|| Failure::internal(format!("`{}` {}", context.definition().id, panic.0))))),
        Ok(Poll::Pending) => {
            alarms.set(context, task);
            context.interruption().map_or(Poll::Pending, |failure| Poll::Ready(Err(failure)))
        }
    })
}

/// What wakes a waiting call early. A call that never waits sets none.
#[derive(Default)]
struct Alarms {
    timer: Option<Delay>,
    listening: Option<(Cancellation, Waker)>,
}

impl Alarms {
    #[cold]
    fn set(&mut self, context: &Context, task: &mut std::task::Context<'_>) {
        if let Some(cancellation) = &context.controls.cancellation {
            cancellation.wake_on_cancel(task.waker());
            self.listening = Some((cancellation.clone(), task.waker().clone()));
        }
        if let Some(deadline) = context.controls.deadline {
            let start = || Delay::new(deadline.saturating_duration_since(Instant::now()));
            if Pin::new(self.timer.get_or_insert_with(start)).poll(task).is_ready() {
                self.timer = None;
                task.waker().wake_by_ref();
            }
        }
    }
}

impl Drop for Alarms {
    #[inline]
    fn drop(&mut self) {
        if let Some((cancellation, waker)) = &self.listening {
            cancellation.forget(waker);
            // Another call on the same task may have shared that waker, and must set it again.
            waker.wake_by_ref();
        }
    }
}

/// One call's place among those in flight, held until its work has really ended.
pub(super) struct Slot {
    counts: Arc<InFlight>,
    keys: Vec<String>,
}

#[inline]
pub(super) fn take_slot(context: &Context) -> Result<Option<Slot>, Failure> {
    // A nested call runs in the place that the account has already.
    let per_account = context.registry.limits().calls_per_account.filter(|_| !context.is_nested());
    match (context.entry().max_in_flight, per_account) {
        (None, None) => Ok(None),
        (per_tool, per_account) => count_in(context, per_tool, per_account).map(Some),
    }
}

fn count_in(
    context: &Context,
    per_tool: Option<usize>,
    per_account: Option<usize>,
) -> Result<Slot, Failure> {
    let limits = [
        per_tool.map(|limit| (format!("tool:{}", context.definition().id), limit, "this tool has")),
        per_account.map(|limit| (context.account().key_or_shared(), limit, "you have")),
    ];
    let in_flight = &context.registry.settings().in_flight;
    let mut counts = lock(in_flight);
    for (key, limit, who) in limits.iter().flatten() {
        if counts.get(key).unwrap_or(&0) >= limit {
            let message =
                format!("{who} too many calls in flight (the limit is {limit}); try again shortly");
            return Err(
                Failure::new(Code::RetryLater, message).with_retry_after(Duration::from_secs(1))
            );
        }
    }
    let keys: Vec<_> = limits.into_iter().flatten().map(|(key, ..)| key).collect();
    keys.iter().for_each(|key| *counts.entry(key.clone()).or_default() += 1);
    Ok(Slot { counts: in_flight.clone(), keys })
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut counts = lock(&self.counts);
        for key in self.keys.drain(..) {
            if let Some(count @ 2..) = counts.remove(&key) {
                counts.insert(key, count - 1);
            }
        }
    }
}
