//! The large answers that one caller has not read yet.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use super::share::Share;

/// What gave an answer: a tool, or by default anything else.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Source(u64);

impl Source {
    pub(crate) fn of_tool(id: &str) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(id))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Unread {
    /// Each with its size. There are no more than the caller has open requests.
    answers: Mutex<Vec<(Source, usize)>>,
    was_read: Notify,
}

/// One of them, until it is dropped.
pub(crate) struct UnreadAnswer {
    share: Arc<Share>,
    answer: (Source, usize),
}

fn bytes_of(answers: &[(Source, usize)]) -> usize {
    answers.iter().map(|(_, bytes)| bytes).sum()
}

impl Unread {
    fn answers(&self) -> MutexGuard<'_, Vec<(Source, usize)>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether they take more than `most`, and some are from this source.
    pub(super) fn is_over(&self, most: usize, source: Source) -> bool {
        let answers = self.answers();
        answers.iter().any(|(other, _)| *other == source) && bytes_of(&answers) > most
    }

    pub(super) async fn wait_until(&self, holds: impl Fn() -> bool) {
        loop {
            let was_read = self.was_read.notified();
            if holds() {
                return;
            }
            was_read.await;
        }
    }
}

impl UnreadAnswer {
    /// `None` if it would bring the caller's unread answers past `most`. One alone always fits.
    pub(crate) fn count(
        share: &Arc<Share>,
        source: Source,
        bytes: usize,
        most: usize,
    ) -> Option<Self> {
        let mut answers = share.unread.answers();
        if !answers.is_empty() && bytes_of(&answers) + bytes > most {
            return None;
        }
        answers.push((source, bytes));
        Some(Self { share: share.clone(), answer: (source, bytes) })
    }
}

impl Drop for UnreadAnswer {
    fn drop(&mut self) {
        let unread = &self.share.unread;
        unread.answers().extract_if(.., |answer| *answer == self.answer).next();
        unread.was_read.notify_waiters();
    }
}
