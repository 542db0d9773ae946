//! The response to a request in a session.
//!
//! A quick answer is sent whole and forgotten. Anything else is a stream of events with ids, which a
//! client that has lost its connection can resume.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tool_core::server::after_start;
use tool_core::{Code, Failure};

use super::{Posted, respond};
use crate::call::share::{Kind, Lease, Share};
use crate::http::load::{Memory, Origin, charged, count_unread};
use crate::http::reply::{Refusal, Reply};
use rmcp::model::RequestId;

const QUICK: Duration = Duration::from_secs(1);
/// Proxies close a connection that is silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// How long after its end a stream can be resumed, if its caller's share has room for it.
const KEPT_FOR: Duration = Duration::from_mins(1);
const BOOKKEEPING_BYTES: usize = 2048;
/// Only progress is ever pushed out, and later progress makes up for it.
const EVENTS_KEPT: usize = 8;
/// An answer that is larger, and has been read to its end, has hardly been lost on the way.
const KEPT_THOUGH_READ: usize = 256 << 10;

#[derive(Default)]
struct Log {
    /// Numbered from 1.
    events: VecDeque<(u64, Bytes)>,
    /// Whether the last event is the answer.
    is_answered: bool,
    /// Whether the caller's share has room to keep that answer for a later resumption.
    is_kept: bool,
}

/// Takes the messages about one request. Dropping it ends the stream.
pub(super) struct Outlet {
    log: watch::Sender<Log>,
    listeners: Arc<()>,
    share: Arc<Share>,
    memory: Memory,
    origin: Origin,
    /// It waits here between the task that made it, and rmcp's word that it may leave.
    answer: Option<Bytes>,
    _place: Lease,
}

#[derive(Clone)]
pub(super) struct Events {
    log: watch::Receiver<Log>,
    /// Each response that reads the events holds it.
    listeners: Weak<()>,
    was_read_to_its_end: Arc<Notify>,
}

pub(super) fn channel(posted: &Posted<'_>, place: Lease) -> (Outlet, Events) {
    let (sender, log) = watch::channel(Log::default());
    let listeners = Arc::new(());
    let events =
        Events { log, listeners: Arc::downgrade(&listeners), was_read_to_its_end: Arc::default() };
    let outlet = Outlet {
        log: sender,
        listeners,
        share: posted.caller.share.clone(),
        memory: posted.site.memory.clone(),
        origin: posted.origin,
        answer: None,
        _place: place,
    };
    (outlet, events)
}

impl Outlet {
    pub(super) fn has_listener(&self) -> bool {
        Arc::strong_count(&self.listeners) > 1
    }

    pub(super) fn send(&self, message: Vec<u8>) {
        self.push(message.into(), false);
    }

    /// Counts the answer against the caller's share. If there is no room, an error takes its place.
    pub(super) fn set_answer(&mut self, id: &RequestId, answer: Vec<u8>) {
        let size = answer.len() + BOOKKEEPING_BYTES;
        let room_to_keep = self
            .share
            .try_take(Kind::KeptBytes, size)
            .and_then(|lease| Some((lease, self.memory.take(size).ok()?)));
        self.log.send_if_modified(|log| {
            log.is_kept = room_to_keep.is_some();
            false
        });
        self.answer = Some(match room_to_keep {
            Some(room) => charged(answer.into(), room),
            None => count_unread(answer.into(), self.origin, &self.share, &self.memory)
                .unwrap_or_else(|failure| {
                    respond::refusal_text(&failure.into(), Some(id.clone())).into()
                }),
        });
    }

    pub(super) fn has_answer(&self) -> bool {
        self.answer.is_some()
    }

    pub(super) fn finish(mut self) {
        if let Some(answer) = self.answer.take() {
            self.push(answer, true);
        }
    }

    fn push(&self, message: Bytes, is_answer: bool) {
        self.log.send_modify(|log| {
            let number = log.events.back().map_or(1, |(last, _)| last + 1);
            if log.events.len() == EVENTS_KEPT {
                log.events.pop_front();
            }
            log.events.push_back((number, message));
            log.is_answered = is_answer;
        });
    }
}

impl Events {
    /// `None` once the stream has ended without another.
    async fn after(&mut self, last: u64) -> Option<(u64, Bytes)> {
        let next = |log: &Log| log.events.iter().find(|(number, _)| *number > last).cloned();
        next(&*self.log.wait_for(|log| next(log).is_some()).await.ok()?)
    }

    async fn end(&mut self) {
        while self.log.changed().await.is_ok() {}
    }

    fn has_ended(&self) -> bool {
        self.log.has_changed().is_err()
    }

    fn answer(&self) -> Option<Bytes> {
        let log = self.log.borrow();
        log.events.back().filter(|_| log.is_answered).map(|(_, answer)| answer.clone())
    }

    /// The events after number `last`. Each has the id `NAME/NUMBER`.
    fn into_response(self, name: String, last: u64, opening: Option<String>) -> Response {
        let listener = self.listeners.upgrade();
        let events = stream::unfold((self, name, last), async |(mut events, name, last)| {
            let Ok(event) = timeout(KEEP_ALIVE, events.after(last)).await else {
                return Some((vec![":\n\n".into()], (events, name, last)));
            };
            let Some((number, message)) = event else {
                events.was_read_to_its_end.notify_one();
                return None;
            };
            let parts = vec![format!("id: {name}/{number}\ndata: ").into(), message, "\n\n".into()];
            Some((parts, (events, name, number)))
        });
        let parts = stream::iter(opening.map(Bytes::from)).chain(events.flat_map(stream::iter));
        respond::event_stream(Body::from_stream(parts.map(move |part| {
            let _listener = &listener;
            Ok::<Bytes, !>(part)
        })))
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
        let _listener = events.listeners.upgrade();
        if !posted.accepted.takes_stream() {
            events.end().await;
            let cancelled = || after_start(Failure::new(Code::Cancelled, "the call was cancelled"));
            return Ok(respond::answer(events.answer().ok_or_else(cancelled)?, posted.accepted));
        }
        drop(timeout(QUICK, events.after(0)).await);
        if let Some(answer) = events.answer().filter(|_| events.log.borrow().events.len() == 1) {
            return Ok(respond::answer(answer, posted.accepted));
        }
        let name = uuid::Uuid::new_v4().simple().to_string();
        self.keep((session.to_owned(), name.clone()), events.clone());
        // It gives the client an id to resume from, before there is anything to say.
        let opening = (takes_empty_events && !events.has_ended())
            .then(|| format!("id: {name}/0\nretry: 1000\ndata:\n\n"));
        Ok(events.into_response(name, 0, opening))
    }

    fn keep(&self, key: (String, String), mut events: Events) {
        self.lock().insert(key.clone(), events.clone());
        let streams = self.clone();
        tokio::spawn(async move {
            events.end().await;
            let is_kept = events.log.borrow().is_kept;
            let is_large = events.answer().is_some_and(|answer| answer.len() > KEPT_THOUGH_READ);
            if is_kept && is_large {
                drop(timeout(KEPT_FOR, events.was_read_to_its_end.notified()).await);
            } else if is_kept {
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
        if events.has_ended()
            && events.log.borrow().events.iter().all(|(number, _)| *number <= last)
        {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        Ok(events.into_response(name.to_owned(), last, None))
    }
}
