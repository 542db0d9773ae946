//! The response to a request in a session.
//!
//! A quick answer is sent whole and forgotten. Anything else is a stream of events with ids, which a
//! client that has lost its connection can resume.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use tokio::time::timeout;
use tool_core::server::after_start;
use tool_core::{Code, Failure};

use super::{Posted, respond};
use crate::call::share::{Kind, Lease};
use crate::http::reply::{Refusal, Reply};

const QUICK: Duration = Duration::from_secs(1);
/// Proxies close a connection that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// How long after its end a stream can be resumed, if its caller's share has room for it.
const KEPT_FOR: Duration = Duration::from_mins(1);
const BOOKKEEPING_BYTES: usize = 2048;
/// Only progress is ever pushed out, and later progress makes up for it.
const EVENTS_KEPT: usize = 8;

#[derive(Default)]
struct Log {
    /// Numbered from 1.
    events: VecDeque<(u64, Bytes)>,
    /// Whether the last event is the answer.
    is_answered: bool,
}

/// Takes the messages about one request. Dropping it ends the stream.
pub(super) struct Outlet {
    log: watch::Sender<Log>,
    _place: Lease,
}

#[derive(Clone)]
pub(super) struct Events(watch::Receiver<Log>);

pub(super) fn channel(place: Lease) -> (Outlet, Events) {
    let (log, events) = watch::channel(Log::default());
    (Outlet { log, _place: place }, Events(events))
}

impl Outlet {
    pub(super) fn send(&self, message: Vec<u8>) {
        self.push(message, false);
    }

    pub(super) fn finish(self, answer: Vec<u8>) {
        self.push(answer, true);
    }

    fn push(&self, message: Vec<u8>, is_answer: bool) {
        self.log.send_modify(|log| {
            let number = log.events.back().map_or(1, |(last, _)| last + 1);
            if log.events.len() == EVENTS_KEPT {
                log.events.pop_front();
            }
            log.events.push_back((number, message.into()));
            log.is_answered = is_answer;
        });
    }
}

impl Events {
    /// `None` once the stream has ended without another.
    async fn after(&mut self, last: u64) -> Option<(u64, Bytes)> {
        let next = |log: &Log| log.events.iter().find(|(number, _)| *number > last).cloned();
        next(&*self.0.wait_for(|log| next(log).is_some()).await.ok()?)
    }

    async fn end(&mut self) {
        while self.0.changed().await.is_ok() {}
    }

    fn has_ended(&self) -> bool {
        self.0.has_changed().is_err()
    }

    fn answer(&self) -> Option<Bytes> {
        let log = self.0.borrow();
        log.events.back().filter(|_| log.is_answered).map(|(_, answer)| answer.clone())
    }

    /// The events after number `last`. Each has the id `NAME/NUMBER`.
    fn into_response(self, name: String, last: u64, opening: Option<String>) -> Response {
        let events = stream::unfold((self, name, last), async |(mut events, name, last)| {
            let Ok(event) = timeout(KEEP_ALIVE, events.after(last)).await else {
                return Some((vec![":\n\n".into()], (events, name, last)));
            };
            let (number, message) = event?;
            let parts = vec![format!("id: {name}/{number}\ndata: ").into(), message, "\n\n".into()];
            Some((parts, (events, name, number)))
        });
        let parts = stream::iter(opening.map(Bytes::from)).chain(events.flat_map(stream::iter));
        respond::event_stream(Body::from_stream(parts.map(Ok::<Bytes, !>)))
    }
}

/// The streams that can be resumed, by their session and their name.
#[derive(Clone, Default)]
pub(super) struct Streams(Arc<Mutex<HashMap<(String, String), Events>>>);

impl Streams {
    fn lock(&self) -> MutexGuard<'_, HashMap<(String, String), Events>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn respond(
        &self,
        posted: &Posted<'_>,
        session: &str,
        mut events: Events,
        takes_empty_events: bool,
    ) -> Reply {
        if !posted.accepted.takes_stream() {
            events.end().await;
            let cancelled = || after_start(Failure::new(Code::Cancelled, "the call was cancelled"));
            return Ok(respond::answer(events.answer().ok_or_else(cancelled)?, posted.accepted));
        }
        drop(timeout(QUICK, events.after(0)).await);
        if let Some(answer) = events.answer().filter(|_| events.0.borrow().events.len() == 1) {
            return Ok(respond::answer(answer, posted.accepted));
        }
        let name = uuid::Uuid::new_v4().simple().to_string();
        self.keep(posted, (session.to_owned(), name.clone()), events.clone());
        // It gives the client an id to resume from, before there is anything to say.
        let opening = (takes_empty_events && !events.has_ended())
            .then(|| format!("id: {name}/0\nretry: 1000\ndata:\n\n"));
        Ok(events.into_response(name, 0, opening))
    }

    fn keep(&self, posted: &Posted<'_>, key: (String, String), mut events: Events) {
        self.lock().insert(key.clone(), events.clone());
        let streams = self.clone();
        let share = posted.caller.share.clone();
        let memory = posted.site.memory.clone();
        tokio::spawn(async move {
            events.end().await;
            let size = BOOKKEEPING_BYTES
                + events.0.borrow().events.iter().map(|(_, event)| event.len()).sum::<usize>();
            if let Some(_share) = share.try_take(Kind::KeptBytes, size)
                && let Ok(_memory) = memory.take(size)
            {
                tokio::time::sleep(KEPT_FOR).await;
            }
            streams.lock().remove(&key);
        });
    }

    pub(super) fn resume(&self, session: &str, last_event: &str) -> Reply {
        let found = last_event.split_once('/').and_then(|(name, number)| {
            let events = self.lock().get(&(session.to_owned(), name.to_owned()))?.clone();
            Some((events, name, number.parse::<u64>().ok()?))
        });
        // Not 404, which would tell the client that its session has gone.
        let gone = || {
            Refusal::new(
                StatusCode::GONE,
                Failure::new(Code::NotFound, "that stream can no longer be resumed here"),
            )
        };
        let (events, name, last) = found.ok_or_else(gone)?;
        if events.has_ended() && events.0.borrow().events.iter().all(|(number, _)| *number <= last)
        {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        Ok(events.into_response(name.to_owned(), last, None))
    }
}
