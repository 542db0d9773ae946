//! What the routes of one server share.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use bytes::Bytes;
use tool_core::{Account, Failure, Listed, Policy};

use super::auth::Callers;
use super::body::Bodies;
use super::form::Form;
use super::guard::Allowed;
use super::limiter::Limiter;
use super::reply::Refusal;
use crate::call::host::Host;

pub(super) struct Site {
    pub(super) host: Arc<Host>,
    pub(super) callers: Callers,
    pub(super) allowed: Allowed,
    pub(super) limiter: Limiter,
    pub(super) bodies: Bodies,
    pub(super) policy: Option<Policy>,
    pub(super) forms: HashMap<String, Form>,
    pub(super) max_sessions: usize,
}

pub(super) type Shared = State<Arc<Site>>;

impl Site {
    pub(super) fn refusal(&self, failure: Failure, caller: &Account, tool: &str) -> Refusal {
        self.callers.refusal(failure, caller, self.host.registry.definition(tool))
    }

    pub(super) async fn described(&self, caller: &Account, tool: &str) -> Result<Listed, Refusal> {
        let described = self.host.registry.describe(caller, tool).await;
        described.map_err(|failure| self.refusal(failure, caller, tool))
    }

    /// Counts a request against the rate limit, and reads its body as a tool's arguments.
    pub(super) async fn read_call(
        &self,
        caller: &Account,
        request: Request,
    ) -> Result<(Parts, Bytes), Refusal> {
        let (request, body) = request.into_parts();
        self.limiter.count(caller, &request).await?;
        let limit = self.host.registry.limits().argument_bytes;
        let arguments = self.bodies.json(&request.headers, body, limit).await?;
        Ok((request, arguments))
    }
}

/// The account that a request is from.
pub(super) struct Caller(pub(super) Account);

impl FromRequestParts<Arc<Site>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, site: &Arc<Site>) -> Result<Self, Refusal> {
        site.callers.of(request).await.map(Self)
    }
}
