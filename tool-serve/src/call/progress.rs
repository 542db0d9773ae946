//! A call's progress at a pace that a client can take.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tool_core::{BoxFuture, Progress};

use super::invocation::Invocation;

const LEAST_GAP: Duration = Duration::from_millis(25);
/// Well within the minute after which clients give up on a silent call.
const HEARTBEAT: Duration = Duration::from_secs(15);

pub(crate) enum Update<T> {
    /// The latest progress; the same again if the tool has long been silent.
    Progress(Progress),
    Ended(T),
}

/// A running call. Dropping it cancels the call.
pub(crate) struct Watched<T> {
    call: BoxFuture<'static, T>,
    ended: Option<T>,
    latest: watch::Receiver<Progress>,
    /// Keeps the channel open after the call has dropped its own end.
    _sender: watch::Sender<Progress>,
    next_allowed: Instant,
}

impl<T> Watched<T> {
    pub(crate) fn start<F>(mut call: Invocation, run: impl FnOnce(Invocation) -> F) -> Self
    where
        F: Future<Output = T> + Send + 'static,
    {
        let (sender, latest) = watch::channel(Progress::default());
        let reporter = sender.clone();
        call.on_progress = Some(Arc::new(move |progress| drop(reporter.send_replace(progress))));
        Self {
            call: Box::pin(run(call)),
            ended: None,
            latest,
            _sender: sender,
            next_allowed: Instant::now(),
        }
    }

    /// Not to be asked again after [`Update::Ended`].
    pub(crate) async fn next(&mut self) -> Update<T> {
        if let Some(result) = self.ended.take() {
            return Update::Ended(result);
        }
        let news = async {
            sleep_until(self.next_allowed).await;
            drop(tokio::time::timeout(HEARTBEAT, self.latest.changed()).await);
        };
        tokio::select! {
            biased;
            result = &mut self.call => match self.latest.has_changed() {
                Ok(true) => self.ended = Some(result),
                _ => return Update::Ended(result),
            },
            () = news => {}
        }
        self.next_allowed = Instant::now() + LEAST_GAP;
        Update::Progress(self.latest.borrow_and_update().clone())
    }
}
