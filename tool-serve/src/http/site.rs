//! What the routes of one server share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use tool_core::{AuditAction, Failure, Listed, Policy};

use super::admission::Caller;
use super::auth::Callers;
use super::form::Form;
use super::guard::Allowed;
use super::load::{self, Capacity, Limiter, Memory, Proxies, Received, Shares};
use super::probes::Readiness;
use super::reply::{Refusal, Reply};
use crate::call::host::Host;
use crate::call::identify::Identify;
use crate::call::invocation::Invocation;
use crate::call::share::{Charge, Kind};
use crate::call::threads::on_blocking_pool;
use crate::call::unread::Source;

/// What the application has chosen.
pub(super) struct Settings {
    pub(super) callers: Callers,
    pub(super) identify: Option<Identify>,
    pub(super) allowed: Allowed,
    pub(super) proxies: Proxies,
    pub(super) limiter: Limiter,
    pub(super) capacity: Capacity,
    pub(super) max_sessions: usize,
    pub(super) read_timeout: Duration,
    pub(super) shutdown_delay: Duration,
    pub(super) policy: Option<Policy>,
    pub(super) forms: HashMap<String, Form>,
}

pub(super) struct Site {
    pub(super) host: Arc<Host>,
    pub(super) settings: Settings,
    pub(super) shares: Shares,
    pub(super) memory: Memory,
    pub(super) readiness: Readiness,
    /// Set when the server is stopping and begins nothing new.
    pub(super) is_closed: AtomicBool,
    /// Cancelled once its calls have ended, so that no question waits any longer.
    #[cfg(feature = "mcp")]
    pub(super) end_of_sessions: tokio_util::sync::CancellationToken,
}

pub(super) type Shared = State<Arc<Site>>;

impl Site {
    pub(super) fn new(host: Host, mut settings: Settings) -> Self {
        settings.callers.choose_first_scope(&host.registry);
        settings.allowed.hosts.extend(settings.callers.public_host());
        Self {
            shares: Shares::new(settings.capacity.sizes(host.places.count as usize)),
            memory: Memory::new(settings.capacity.memory()),
            readiness: Readiness::default(),
            is_closed: AtomicBool::new(false),
            #[cfg(feature = "mcp")]
            end_of_sessions: Default::default(),
            host: Arc::new(host),
            settings,
        }
    }

    pub(super) async fn described(&self, caller: &Caller, tool: &str) -> Result<Listed, Refusal> {
        let registry = &self.host.registry;
        let described = registry.describe(caller, tool).await;
        described.map_err(|failure| {
            self.settings.callers.refusal(failure, &caller.signed_in, registry.definition(tool))
        })
    }

    pub(super) async fn read_json(
        &self,
        caller: &Caller,
        headers: &HeaderMap,
        body: Body,
        limit: usize,
    ) -> Result<Received, Refusal> {
        load::read_json(
            headers,
            body,
            limit,
            self.settings.read_timeout,
            &caller.share,
            &self.memory,
        )
        .await
    }

    /// Reads a request's body as a tool's arguments.
    pub(super) async fn read_call(
        &self,
        caller: &Caller,
        tool: &str,
        headers: &HeaderMap,
        body: Body,
        action: AuditAction,
    ) -> Result<Invocation, Refusal> {
        let limit = self.host.registry.limits().argument_bytes;
        let Received { bytes, charge } = self.read_json(caller, headers, body, limit).await?;
        let mut call = Invocation::new(
            self.host.clone(),
            caller.signed_in.account.clone(),
            tool,
            bytes,
            action,
        )?;
        call.charge =
            Some(Charge { source: Source::of_tool(&call.target.definition().id), ..charge });
        Ok(call)
    }
}

/// Work that grows with the number of tools. It runs off the executor, and few at a time for a caller.
pub(super) async fn listing(
    caller: &Caller,
    work: impl Future<Output = Reply> + Send + 'static,
) -> Reply {
    let turn = caller.share.take(Kind::Listings, 1).await?;
    caller.share.room_for_answer(Source::default()).await?;
    let listed = on_blocking_pool(async move {
        let _turn = turn;
        work.await
    });
    listed.await.map_err(Failure::internal)?
}
