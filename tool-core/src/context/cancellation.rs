//! A way to give up on a call.

use crate::sync::Signal;

/// Cancels the calls that it was given to. Clones cancel together.
///
/// An `async` tool stops at its next wait. A plain one runs on unless it asks
/// [`Context::is_cancelled`](crate::Context::is_cancelled); either way its call fails, and its
/// resources roll back. A call that has begun to commit is past cancelling.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(pub(crate) Signal);

impl Cancellation {
    /// One that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels.
    pub fn cancel(&self) {
        self.0.raise();
    }

    /// Whether it has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_raised()
    }
}
