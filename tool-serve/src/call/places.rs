//! The places for calls in flight, of all callers together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tool_core::{Code, Failure};

use super::alarm::Alarm;

#[derive(Debug)]
pub(crate) struct Places {
    pub(crate) count: u32,
    free: Arc<Semaphore>,
    /// The calls that somebody still waits for. A plain `fn` keeps its place when nobody does.
    awaited: AtomicUsize,
}

/// Lives for as long as somebody waits for the call.
pub(crate) struct Awaited<'a>(&'a Places);

impl Places {
    pub(crate) fn new(count: u32) -> Arc<Self> {
        let free = Arc::new(Semaphore::new(count as usize));
        Arc::new(Self { count, free, awaited: AtomicUsize::new(0) })
    }

    pub(crate) fn take(&self) -> Result<(OwnedSemaphorePermit, Awaited<'_>), Failure> {
        static FULL: Alarm = Alarm::new();
        let Ok(place) = self.free.clone().try_acquire_owned() else {
            FULL.raise(format_args!(
                "all {} places for calls are taken (`--max-calls`)",
                self.count
            ));
            return Err(busy());
        };
        self.awaited.fetch_add(1, Ordering::Relaxed);
        Ok((place, Awaited(self)))
    }

    /// Whether every place is held by a call that was given up and has not stopped.
    pub(crate) fn are_all_stuck(&self) -> bool {
        self.free.available_permits() == 0 && self.awaited.load(Ordering::Relaxed) == 0
    }

    /// Waits until all are free. It takes none, so that calls can still begin meanwhile.
    pub(crate) async fn all_free(&self) {
        while self.free.available_permits() < self.count as usize {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.0.awaited.fetch_sub(1, Ordering::Relaxed);
    }
}

pub(crate) fn busy() -> Failure {
    Failure::new(Code::RetryLater, "the server is busy; try again shortly")
        .with_retry_after(Duration::from_secs(1))
}
