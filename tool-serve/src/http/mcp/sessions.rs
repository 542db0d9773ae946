//! MCP sessions, which clients before 2026-07-28 open. Each belongs to the account that opened it.
//!
//! A session is kept in the registry's store, so any replica can take it up, and one that is idle
//! can leave memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{
    SessionId, SessionManager, SessionState, SessionStore, SessionStoreError,
};
use tool_core::{Failure, Store, StoreKey};

use crate::call::host::busy;
use crate::call::store::unreachable_store;

const LIFETIME: Duration = Duration::from_secs(24 * 3600);

tokio::task_local! {
    /// Whose request is being handled: rmcp gives its store only the session's id.
    pub(super) static OWNER: String;
}

/// Travels with a request. While one lives, its session is not idle.
#[derive(Clone, Default)]
pub(super) struct InUse(Arc<()>);

pub(super) struct Sessions {
    pub(super) live: Arc<LocalSessionManager>,
    store: Arc<dyn Store>,
    uses: Mutex<HashMap<SessionId, (Instant, InUse)>>,
    limit: usize,
}

impl Sessions {
    pub(super) fn new(store: Arc<dyn Store>, limit: usize) -> Self {
        Self { live: Arc::default(), store, uses: Mutex::default(), limit }
    }

    async fn stored(&self, id: &str) -> Result<Option<Vec<u8>>, Failure> {
        self.store
            .get(StoreKey { owner: &OWNER.get(), name: &format!("session:{id}") })
            .await
            .map_err(unreachable_store)
    }

    async fn replace(
        &self,
        id: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
    ) -> Result<(), SessionStoreError> {
        let key = StoreKey { owner: &OWNER.get(), name: &format!("session:{id}") };
        Ok(self.store.swap(key, old, new, LIFETIME).await.map(drop).map_err(unreachable_store)?)
    }

    /// `None` unless the owner has a session of that id.
    pub(super) async fn enter(&self, id: &str) -> Result<Option<InUse>, Failure> {
        if self.stored(id).await?.is_none() {
            return Ok(None);
        }
        if !self.live.sessions.read().await.contains_key(id) {
            self.make_room().await?;
        }
        Ok(Some(self.note_use(id)))
    }

    pub(super) fn note_use(&self, id: &str) -> InUse {
        let mut uses = self.uses.lock().unwrap_or_else(PoisonError::into_inner);
        let (last, in_use) =
            uses.entry(id.into()).or_insert_with(|| (Instant::now(), InUse::default()));
        *last = Instant::now();
        in_use.clone()
    }

    /// At the limit, takes the session that has been idle longest out of memory.
    pub(super) async fn make_room(&self) -> Result<(), Failure> {
        let idlest = {
            let live = self.live.sessions.read().await;
            let mut uses = self.uses.lock().unwrap_or_else(PoisonError::into_inner);
            let is_idle = |in_use: &InUse| Arc::strong_count(&in_use.0) == 1;
            if uses.len() >= self.limit {
                uses.retain(|id, (_, in_use)| live.contains_key(id) || !is_idle(in_use));
            }
            if live.len() < self.limit {
                return Ok(());
            }
            let idle = uses.iter().filter(|(_, (_, in_use))| is_idle(in_use));
            let id = idle.min_by_key(|(_, (last, _))| *last).ok_or_else(busy)?.0.clone();
            uses.remove(&id);
            id
        };
        self.live.close_session(&idlest).await.map_err(Failure::internal)
    }
}

#[async_trait::async_trait]
impl SessionStore for Sessions {
    async fn load(&self, id: &str) -> Result<Option<SessionState>, SessionStoreError> {
        Ok(self.stored(id).await?.map(|state| serde_json::from_slice(&state)).transpose()?)
    }

    async fn store(&self, id: &str, state: &SessionState) -> Result<(), SessionStoreError> {
        self.replace(id, None, Some(&serde_json::to_vec(state)?)).await
    }

    async fn delete(&self, id: &str) -> Result<(), SessionStoreError> {
        self.replace(id, self.stored(id).await?.as_deref(), None).await
    }
}
