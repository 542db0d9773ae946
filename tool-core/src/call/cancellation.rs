//! A way to give up on a call.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;

use crate::sync::lock;

/// Cancels the calls that it was given to. Clones cancel together.
///
/// An `async` tool stops at its next wait. A plain one runs on unless it asks
/// [`Context::is_cancelled`](super::Context::is_cancelled); either way its call fails, and its
/// resources roll back.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<(AtomicBool, Mutex<Vec<Waker>>)>);

impl Cancellation {
    /// One that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels.
    pub fn cancel(&self) {
        self.0.0.store(true, Ordering::SeqCst);
        let waiting = std::mem::take(&mut *lock(&self.0.1));
        waiting.into_iter().for_each(Waker::wake);
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.0.load(Ordering::SeqCst)
    }

    /// Ask `is_cancelled` after this, or a cancellation in between is missed.
    pub(crate) fn wake_on_cancel(&self, waker: &Waker) {
        let mut waiting = lock(&self.0.1);
        if !waiting.iter().any(|known| known.will_wake(waker)) {
            waiting.push(waker.clone());
        }
    }

    pub(crate) fn forget(&self, waker: &Waker) {
        lock(&self.0.1).retain(|known| !known.will_wake(waker));
    }
}
