//! MCP sessions, which clients before 2026-07-28 open. Each belongs to the account that opened it.
//!
//! A session is a few bytes in the registry's store, so any replica can take it up. It is in memory
//! only while it is in use, or there is room. rmcp's own sessions would keep each client's whole
//! `initialize`, and every answer for a minute, with no share for one caller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Extension;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rmcp::ErrorData;
use rmcp::model::{
    ClientCapabilities, ClientJsonRpcMessage, Implementation, InitializeRequestParams,
    JsonRpcMessage, ProtocolVersion,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tool_core::{Code, Failure, Store, StoreKey};

use super::live::Live;
use super::streams::{Streams, channel};
use super::{Posted, session_id};
use crate::call::places::busy;
use crate::call::share::Kind;
use crate::call::store::{new_name, owner_of, unreachable_store};
use crate::http::admission::Caller;
use crate::http::load::AlreadyCounted;
use crate::http::reply::Reply;
use crate::mcp::Handler;
use crate::mcp::elicitation::has_forms;

const LIFETIME: Duration = Duration::from_hours(24);

/// All that a later request needs to know of `initialize`.
#[derive(Deserialize, Serialize)]
pub(super) struct Record {
    version: ProtocolVersion,
    has_forms: bool,
}

impl Record {
    pub(super) fn of(hello: &InitializeRequestParams) -> Self {
        Self { version: hello.protocol_version.clone(), has_forms: has_forms(&hello.capabilities) }
    }

    /// With the version that the server chose. `None` if it refused.
    pub(super) fn settled_by(self, answer: &[u8]) -> Option<Self> {
        let answer: Value = serde_json::from_slice(answer).ok()?;
        Some(Self {
            version: ProtocolVersion::deserialize(&answer["result"]["protocolVersion"]).ok()?,
            ..self
        })
    }

    fn client(&self) -> InitializeRequestParams {
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = self.has_forms.then(Default::default);
        InitializeRequestParams::new(capabilities, Implementation::new("", ""))
            .with_protocol_version(self.version.clone())
    }
}

/// Where a session is stored.
struct Place {
    owner: String,
    name: String,
}

impl Place {
    fn of(caller: &Caller, id: &str) -> Self {
        // Under an owner of their own, so that a client which reconnects in a loop pushes out none of
        // its user's drafts. The digit is the version of the record.
        Self {
            owner: format!("sessions:{}", owner_of(caller, id)),
            name: format!("session:2:{id}"),
        }
    }

    fn key(&self) -> StoreKey<'_> {
        StoreKey { owner: &self.owner, name: &self.name }
    }
}

struct InMemory {
    session: Arc<Live>,
    owner: String,
    last_use: Instant,
}

impl InMemory {
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.session) == 1 && self.session.is_idle()
    }
}

pub(super) struct Sessions {
    handler: Handler,
    store: Arc<dyn Store>,
    limit: usize,
    in_memory: Mutex<HashMap<String, InMemory>>,
    streams: Streams,
}

impl Sessions {
    pub(super) fn new(handler: Handler, store: Arc<dyn Store>, limit: usize) -> Self {
        Self { handler, store, limit, in_memory: Mutex::default(), streams: Streams::default() }
    }

    fn in_memory(&self) -> MutexGuard<'_, HashMap<String, InMemory>> {
        self.in_memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the new session's id.
    pub(super) async fn open(&self, caller: &Caller, record: &Record) -> Result<String, Failure> {
        let id = new_name(Some(&caller.share));
        let record = serde_json::to_vec(record).map_err(Failure::internal)?;
        match self.store.swap(Place::of(caller, &id).key(), None, Some(&record), LIFETIME).await {
            Ok(true) => Ok(id),
            Ok(false) => Err(unreachable_store("it has a value under a name that is new")),
            Err(error) => Err(unreachable_store(error)),
        }
    }

    /// Fails unless the caller has a session there.
    async fn stored(&self, place: &Place) -> Result<Vec<u8>, Failure> {
        let stored = self.store.get(place.key()).await.map_err(unreachable_store)?;
        stored.ok_or_else(|| {
            Failure::new(Code::NotFound, "there is no such session; initialize a new one")
        })
    }

    /// Its calls are cancelled.
    pub(super) async fn delete(&self, caller: &Caller, id: &str) -> Result<(), Failure> {
        let place = Place::of(caller, id);
        let record = self.stored(&place).await?;
        self.store
            .swap(place.key(), Some(&record), None, LIFETIME)
            .await
            .map_err(unreachable_store)?;
        if let Some(deleted) = self.in_memory().remove(id) {
            deleted.session.end();
        }
        Ok(())
    }

    pub(super) async fn resume(&self, caller: &Caller, id: &str, last_event: &str) -> Reply {
        self.stored(&Place::of(caller, id)).await?;
        Ok((Extension(AlreadyCounted), self.streams.resume(id, last_event)?).into_response())
    }

    pub(super) async fn pass_on(&self, posted: Posted<'_>, message: ClientJsonRpcMessage) -> Reply {
        let caller = posted.caller;
        let id = session_id(&posted.request)?;
        let place = Place::of(caller, id);
        let record: Record =
            serde_json::from_slice(&self.stored(&place).await?).map_err(Failure::internal)?;
        let JsonRpcMessage::Request(request) = message else {
            // In a session that is not in memory, nothing waits for an answer or can be cancelled.
            let session = self.in_memory().get(id).map(|known| known.session.clone());
            if let Some(session) = session {
                session.tell(message).await;
            }
            return Ok(StatusCode::ACCEPTED.into_response());
        };
        let turn = match caller.share.try_take(Kind::SessionRequests, 1) {
            Some(turn) => turn,
            None => {
                self.give_up_an_abandoned_question(&place.owner).await;
                caller.share.take(Kind::SessionRequests, 1).await?
            }
        };
        let (outlet, events) = channel(&posted, turn);
        self.wake(&posted, id, place.owner, &record)?.ask(request, outlet).await?;
        // Earlier clients take an event without data for a broken message.
        let takes_empty_events = record.version >= ProtocolVersion::V_2025_11_25;
        let response = self.streams.respond(&posted, id, events, takes_empty_events).await?;
        Ok((Extension(AlreadyCounted), response).into_response())
    }

    /// Each would otherwise keep its place for minutes after its client had gone.
    async fn give_up_an_abandoned_question(&self, owner: &str) {
        let abandoned =
            self.in_memory().values().filter(|known| known.owner == owner).find_map(|known| {
                Some((known.session.abandoned_question()?, known.session.clone()))
            });
        if let Some((question, session)) = abandoned {
            let error = ErrorData::internal_error("the client has gone", None);
            session.tell(JsonRpcMessage::error(error, Some(question))).await;
        }
    }

    /// Brings a session into memory. At the limit, the one that has been idle longest makes way.
    fn wake(
        &self,
        Posted { site, caller, .. }: &Posted<'_>,
        id: &str,
        owner: String,
        record: &Record,
    ) -> Result<Arc<Live>, Failure> {
        let mut in_memory = self.in_memory();
        let share = (self.limit / 2).max(1);
        let is_theirs_and_busy = |other: &&InMemory| other.owner == owner && !other.is_idle();
        // Mostly a caller cannot have that many requests open, which saves counting.
        if share < caller.share.sizes.requests
            && in_memory.get(id).is_none_or(InMemory::is_idle)
            && in_memory.values().filter(is_theirs_and_busy).count() >= share
        {
            return Err(caller.share.used_up("sessions in use", "--max-sessions"));
        }
        if let Some(known) = in_memory.get_mut(id) {
            known.last_use = Instant::now();
            return Ok(known.session.clone());
        }
        if in_memory.len() >= self.limit {
            let idle = in_memory.iter().filter(|(_, other)| other.is_idle());
            let idlest = idle.min_by_key(|(_, other)| other.last_use).ok_or_else(busy)?.0.clone();
            in_memory.remove(&idlest);
        }
        let session = Arc::new(Live::start(
            self.handler.clone(),
            record.client(),
            site.end_of_sessions.child_token(),
        ));
        in_memory.insert(
            id.to_owned(),
            InMemory { session: session.clone(), owner, last_use: Instant::now() },
        );
        Ok(session)
    }
}
