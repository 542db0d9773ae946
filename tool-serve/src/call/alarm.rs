//! Warnings that a flood of requests must not turn into a flood of log lines.

use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const SILENCE: Duration = Duration::from_secs(10);

/// Logs, and then stays silent for a while.
pub(crate) struct Alarm(Mutex<Option<Instant>>);

impl Alarm {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(crate) fn raise(&self, message: fmt::Arguments<'_>) {
        if self.is_due() {
            tracing::warn!(target: "tool_serve", "{message}");
        }
    }

    pub(crate) fn is_due(&self) -> bool {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_due = last.is_none_or(|last| last.elapsed() >= SILENCE);
        if is_due {
            *last = Some(Instant::now());
        }
        is_due
    }
}
