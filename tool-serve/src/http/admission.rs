//! What a request passes before its route has it: sign-in, the caller's share, the rate limit, and
//! the application's `identify`, in that order. Only MCP's notifications and answers reach
//! `identify` without passing the rate limit.

use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::Method;
use axum::http::header::{ACCEPT_LANGUAGE, CONNECTION};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::FutureExt;
use tool_core::{Account, Code, Failure};

use super::auth::SignedIn;
use super::load::{Busy, CallerId, Connection, Counted, deliver};
use super::reply::{Refusal, Reply};
use super::site::{Shared, Site};
use crate::call::identify::Identify;
use crate::call::share::{Kind, Lease, Share};

/// Whom a request is from.
#[derive(Clone)]
pub(super) struct Caller {
    pub(super) signed_in: SignedIn,
    pub(super) share: Arc<Share>,
    id: CallerId,
    visit: Arc<Visit>,
}

/// What an open request holds.
struct Visit {
    _place: Lease,
    _connection: Option<Busy>,
}

impl Deref for Caller {
    type Target = Account;

    fn deref(&self) -> &Account {
        &self.signed_in.account
    }
}

/// The middleware of most routes. Those for calls take the same steps themselves: a layer would
/// slow a small call, and `/mcp` must read its message between them.
pub(super) async fn admit(State(site): Shared, request: Request, next: Next) -> Reply {
    let (mut request, body) = request.into_parts();
    let caller = Caller::admitted(&site, &request).await?;
    request.extensions.insert(caller.clone());
    let response = next.run(Request::from_parts(request, body)).await;
    caller.deliver(&site, response).await
}

impl Caller {
    pub(super) async fn admitted(site: &Site, request: &Parts) -> Result<Self, Refusal> {
        let mut caller = Self::sign_in(site, request).await?;
        let counted =
            if request.method == Method::POST { Counted::AcrossReplicas } else { Counted::Here };
        caller.count_request(site, counted).await?;
        caller.identify(site, request).await?;
        Ok(caller)
    }

    pub(super) async fn sign_in(site: &Site, request: &Parts) -> Result<Self, Refusal> {
        let signed_in = site.settings.callers.sign_in(request).await?;
        let id = CallerId::of(&signed_in.account, request, &site.settings.proxies);
        let share = site.shares.of(&id);
        let place = share.take(Kind::Requests, 1).await?;
        let connection = match request.extensions.get::<Connection>() {
            Some(connection) => Some(connection.occupy().ok_or_else(crate::call::places::busy)?),
            None => None,
        };
        Ok(Self {
            signed_in,
            share,
            id,
            visit: Arc::new(Visit { _place: place, _connection: connection }),
        })
    }

    /// For a request that begins new work.
    pub(super) async fn count_request(&self, site: &Site, counted: Counted) -> Result<(), Refusal> {
        if site.is_closed.load(Ordering::Relaxed) {
            let failure = Failure::new(Code::Unavailable, "the server is shutting down; try again");
            return Err(Refusal::from(failure.with_retry_after(Duration::from_secs(1)))
                .with_header(CONNECTION, "close".into()));
        }
        Ok(site.settings.limiter.count(&self.id, counted).await?)
    }

    pub(super) async fn identify(&mut self, site: &Site, request: &Parts) -> Result<(), Failure> {
        if let Some(identify) = &site.settings.identify
            && !self.is_anonymous()
        {
            self.signed_in.account = Box::pin(self.completed_by(identify, site)).await?;
        }
        let languages = request.headers.get(ACCEPT_LANGUAGE).and_then(|list| list.to_str().ok());
        if let Some(language) = languages.and_then(|list| list.split([',', ';']).next())
            && self.locale().is_none()
        {
            self.signed_in.account = self.signed_in.account.clone().with_locale(language.trim());
        }
        Ok(())
    }

    async fn completed_by(&self, identify: &Identify, site: &Site) -> Result<Account, Failure> {
        let completed =
            AssertUnwindSafe(identify.complete(self, &site.host.registry)).catch_unwind();
        completed.await.unwrap_or_else(|_| Err(Failure::internal("`identify` panicked")))
    }

    pub(super) async fn deliver(self, site: &Site, response: Response) -> Reply {
        Ok(deliver(response, self.share, &site.memory, self.visit).await?)
    }
}

impl FromRequestParts<Arc<Site>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &Arc<Site>) -> Result<Self, Refusal> {
        request
            .extensions
            .remove()
            .ok_or_else(|| Failure::internal("a route skipped admission").into())
    }
}
