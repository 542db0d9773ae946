//! Stops a call's work at its deadline, at a cancellation, or at a panic.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

use futures_timer::Delay;
use tracing::Span;

use crate::context::{Context, Controls};
use crate::result::Failure;
use crate::sync::{Raised, catch, sleep_until};

/// Polls `work` until it ends, panics, is cancelled or passes the deadline.
///
/// A plain `fn` cannot be stopped, so work may also end late. The commit looks at the deadline
/// again, so that a caller who was told of a timeout never finds the transaction committed.
#[inline]
pub(super) fn within_bounds<T>(
    context: &Context,
    span: &Span,
    mut work: Pin<&mut impl Future<Output = Result<T, Failure>>>,
) -> impl Future<Output = Result<T, Failure>> {
    let mut alarms = None;
    poll_fn(move |task| match catch(|| span.in_scope(|| work.as_mut().poll(task))) {
        Ok(Poll::Ready(ended)) => Poll::Ready(ended),
        Ok(Poll::Pending) => {
            alarms
                .get_or_insert_with(|| Alarms::of(&context.controls))
                .set(&context.controls, task);
            context.controls.check_interruption()?;
            Poll::Pending
        }
        Err(panic) => {
            let cause = format!("`{}` {}", context.definition().id, panic.0);
            Poll::Ready(Err(span.in_scope(|| Failure::internal(cause))))
        }
    })
}

/// What wakes a waiting call early. A call that never waits has none.
struct Alarms<'a> {
    timer: Option<Delay>,
    cancelled: Option<Raised<'a>>,
}

impl<'a> Alarms<'a> {
    #[cold]
    fn of(controls: &'a Controls) -> Box<Self> {
        let cancelled = controls.cancellation.as_ref().map(|cancellation| cancellation.0.raised());
        Box::new(Self { timer: None, cancelled })
    }

    /// Only sets them. Whether one has gone off is for the controls to say.
    fn set(&mut self, controls: &Controls, task: &mut std::task::Context<'_>) {
        if let Some(cancelled) = &mut self.cancelled {
            let _ = Pin::new(cancelled).poll(task);
        }
        if let Some(deadline) = controls.deadline
            && Pin::new(self.timer.get_or_insert_with(|| sleep_until(deadline)))
                .poll(task)
                .is_ready()
        {
            // It may have gone off a moment early, and then needs setting again.
            self.timer = None;
            task.waker().wake_by_ref();
        }
    }
}
