//! Waiting for futures, whichever executor runs the call, or none.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use super::BoxFuture;

/// The future's value if it needs no waiting.
#[inline]
pub(crate) fn now<F: Future>(future: F) -> Option<F::Output> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    }
}

/// Blocks this thread until the future ends. Gives up once it has been silent for `patience`, as it
/// is for ever if it waits for the very executor that this thread should be running.
#[cold]
pub(crate) fn block_on<F: Future>(
    mut future: Pin<&mut F>,
    patience: Duration,
) -> Option<F::Output> {
    // tokio holds back the wake-up of a future that yields on one of its threads, so look unasked too.
    const LONGEST_NAP: Duration = Duration::from_millis(5);

    let sleeper =
        Arc::new(Sleeper { thread: thread::current(), was_woken: AtomicBool::new(false) });
    let waker = Waker::from(sleeper.clone());
    let mut silence = Duration::ZERO;
    while silence < patience {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(value);
        }
        let fell_asleep = Instant::now();
        if !sleeper.was_woken.load(Ordering::SeqCst) {
            thread::park_timeout(LONGEST_NAP);
        }
        silence += fell_asleep.elapsed();
        if sleeper.was_woken.swap(false, Ordering::SeqCst) {
            silence = Duration::ZERO;
        }
    }
    None
}

struct Sleeper {
    thread: Thread,
    was_woken: AtomicBool,
}

impl Wake for Sleeper {
    fn wake(self: Arc<Self>) {
        self.was_woken.store(true, Ordering::SeqCst);
        self.thread.unpark();
    }
}

pub(crate) fn sleep_until(moment: Instant) -> Delay {
    Delay::new(moment.saturating_duration_since(Instant::now()))
}

/// The future's value, unless `limit` comes first. It is polled at least once, however late it is.
pub(crate) async fn until<F: Future>(limit: Option<Instant>, future: F) -> Option<F::Output> {
    let mut future = pin!(future);
    let mut timer = None;
    poll_fn(|task| {
        if let Poll::Ready(value) = future.as_mut().poll(task) {
            return Poll::Ready(Some(value));
        }
        let Some(limit) = limit else { return Poll::Pending };
        Pin::new(timer.get_or_insert_with(|| sleep_until(limit))).poll(task).map(|()| None)
    })
    .await
}

/// Runs the futures together, and gives their values in the same order.
pub(crate) async fn join_all<T>(mut futures: Vec<BoxFuture<'_, T>>) -> Vec<T> {
    let mut values: Vec<Option<T>> = futures.iter().map(|_| None).collect();
    poll_fn(|task| {
        for (future, value) in futures.iter_mut().zip(&mut values) {
            if value.is_none()
                && let Poll::Ready(ended) = future.as_mut().poll(task)
            {
                *value = Some(ended);
            }
        }
        if values.iter().all(Option::is_some) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    values.into_iter().flatten().collect()
}
