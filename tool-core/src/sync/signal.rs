//! A flag that can be waited for.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::lock;

/// Is raised once, and stays so. Clones are the same signal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signal(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    is_raised: AtomicBool,
    waiters: Mutex<Waiters>,
}

#[derive(Debug, Default)]
struct Waiters {
    by_ticket: BTreeMap<u64, Waker>,
    tickets_given: u64,
}

impl Signal {
    pub(crate) fn raise(&self) {
        self.0.is_raised.store(true, Ordering::SeqCst);
        let waiters = std::mem::take(&mut lock(&self.0.waiters).by_ticket);
        for waker in waiters.into_values() {
            waker.wake();
        }
    }

    #[inline]
    pub(crate) fn is_raised(&self) -> bool {
        self.0.is_raised.load(Ordering::SeqCst)
    }

    pub(crate) fn raised(&self) -> Raised<'_> {
        Raised { signal: self, ticket: None }
    }
}

/// Ends when the signal is raised. Dropping it lets go of its task, as a signal may long outlive it.
pub(crate) struct Raised<'a> {
    signal: &'a Signal,
    ticket: Option<u64>,
}

impl Future for Raised<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<()> {
        let signal = self.signal;
        // Looked at under the lock, so that `raise` either is seen here or sees this waker.
        let mut waiters = lock(&signal.0.waiters);
        if signal.is_raised() {
            return Poll::Ready(());
        }
        let ticket = *self.ticket.get_or_insert_with(|| {
            waiters.tickets_given += 1;
            waiters.tickets_given
        });
        waiters.by_ticket.insert(ticket, task.waker().clone());
        Poll::Pending
    }
}

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            lock(&self.signal.0.waiters).by_ticket.remove(&ticket);
        }
    }
}
