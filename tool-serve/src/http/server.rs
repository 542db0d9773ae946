//! A server's settings, and its routes.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::map_request_with_state;
use axum::routing::{get, post};
use tokio::net::TcpListener;
use tool_core::{Account, Policy};

use super::auth::{Authenticator, Callers};
use super::body::Bodies;
use super::form::Form;
use super::guard::Allowed;
use super::limiter::Limiter;
use super::reply::Refusal;
use super::site::{Shared, Site};
use super::{api, call, explorer, linger, listener};
use crate::call::host::Host;

/// How long the last answers have to leave a server that is stopping.
const LAST_WRITES: Duration = Duration::from_secs(3);

/// Tools over HTTP. By default it answers only to loopback names, and every caller is anonymous.
#[must_use]
pub struct Server(Site);

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("host", &self.0.host).finish_non_exhaustive()
    }
}

impl Server {
    /// A server of a [`Registry`](tool_core::Registry) or a [`Host`].
    pub fn new(host: impl Into<Host>) -> Self {
        Self(Site {
            host: Arc::new(host.into()),
            callers: Callers::default(),
            allowed: Allowed::default(),
            limiter: Limiter::new(1000),
            bodies: Bodies::default(),
            policy: None,
            forms: HashMap::new(),
            max_sessions: 1000,
        })
    }

    fn with(mut self, change: impl FnOnce(&mut Site)) -> Self {
        change(&mut self.0);
        self
    }

    /// Adds a way to learn who is calling. They are asked in order until one knows.
    pub fn authenticator(self, authenticator: impl Authenticator) -> Self {
        self.with(|site| site.callers.add(authenticator))
    }

    /// Lets the policy's tokens sign in, gives anonymous callers its `anonymous` role, and shows
    /// administrators its roles.
    pub fn policy(self, policy: Policy) -> Self {
        let server = if tool_core::server::has_tokens(&policy) {
            self.authenticator(super::auth::Tokens::new(policy.clone()))
        } else {
            self
        };
        server.anonymous(policy.anonymous()).with(|site| site.policy = Some(policy))
    }

    /// Sets the account of callers who bring no credentials.
    pub fn anonymous(self, account: Account) -> Self {
        self.with(|site| site.callers.anonymous = account)
    }

    /// Completes each account that has signed in, as with [`Account::with_user`].
    pub fn identify(self, identify: impl Fn(Account) -> Account + Send + Sync + 'static) -> Self {
        self.with(|site| site.callers.identify = Some(Box::new(identify)))
    }

    /// Also answers to this `Host`: a name, or a name and a port.
    pub fn allow_host(self, host: impl Into<String>) -> Self {
        self.with(|site| site.allowed.hosts.push(host.into()))
    }

    /// Also answers web pages of this origin, such as `https://app.example`.
    pub fn allow_origin(self, origin: impl Into<String>) -> Self {
        self.with(|site| {
            site.allowed.origins.push(origin.into().trim_end_matches('/').to_ascii_lowercase());
        })
    }

    /// Limits the calls a second of each account, and of each address among anonymous callers.
    /// The default is 1,000, and 0 is no limit.
    pub fn rate_limit(self, calls_per_second: u32) -> Self {
        self.with(|site| site.limiter.set_rate(calls_per_second))
    }

    /// Counts calls for the rate limit in Redis. Give the registry the same one as its store.
    #[cfg(feature = "redis")]
    pub fn redis(self, redis: super::Redis) -> Self {
        self.with(|site| site.limiter.redis = Some(redis))
    }

    /// How long a client may take over a request's headers, and again over its body: 30 seconds.
    pub fn read_timeout(self, timeout: Duration) -> Self {
        self.with(|site| site.bodies.timeout = timeout)
    }

    /// How many MCP sessions are kept in memory: 1,000. Idle ones make way, and are restored from
    /// the store when they are next used.
    pub fn max_sessions(self, max_sessions: usize) -> Self {
        self.with(|site| site.max_sessions = max_sessions)
    }

    /// Provides a form that tools name in `forms(...)`.
    pub fn form(self, name: impl Into<String>, form: Form) -> Self {
        self.with(|site| site.forms.extend([(name.into(), form)]))
    }

    /// Whether anyone but this machine's own anonymous users can be a caller.
    #[cfg(feature = "cli")]
    pub(crate) fn expects_others(&self) -> bool {
        self.0.callers.has_authenticator()
            || !self.0.allowed.hosts.is_empty()
            || !self.0.allowed.origins.is_empty()
    }

    /// The routes, to serve or to mount. Limits on connections are then the application's to set.
    pub fn router(self) -> Router {
        let cors = self.0.allowed.cors();
        let site = Arc::new(self.0);
        let router = Router::new()
            .route("/tools", get(api::list))
            .route("/tools/{id}", get(api::describe).post(call::call))
            .route("/tools/{id}/schema", post(api::refined_schema))
            .route("/tools/{id}/preset", post(api::preset))
            .route("/openapi.json", get(api::openapi))
            .route("/healthz", get(async || "ok"))
            .route("/.well-known/oauth-protected-resource", get(api::protected_resource))
            .route("/.well-known/oauth-protected-resource/{*path}", get(api::protected_resource))
            .merge(explorer::routes());
        #[cfg(feature = "mcp")]
        let router = router.route("/mcp", super::mcp::route(&site));
        let router = match cors {
            Some(cors) => router.layer(cors),
            None => router,
        };
        router.layer(map_request_with_state(site.clone(), receive)).with_state(site)
    }

    /// Serves until `stop` ends, and then finishes the calls in flight.
    pub async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> std::io::Result<()> {
        let host = self.0.host.clone();
        let read_timeout = self.0.bodies.timeout;
        let address = listener.local_addr()?;
        let server =
            if address.ip().is_unspecified() { self } else { self.allow_host(address.to_string()) };
        let connections = listener::serve(server.router(), listener, read_timeout, stop).await;
        // Once the calls are answered, what stays open is a stream or a question that waits for ever.
        let answered = async {
            host.drained().await;
            tokio::time::sleep(LAST_WRITES).await;
        };
        tokio::select! {
            () = connections.shutdown() => {}
            () = answered => {}
        }
        host.drained().await;
        Ok(())
    }
}

/// What every request passes first.
async fn receive(State(site): Shared, request: Request) -> Result<Request, Refusal> {
    let request = request.map(linger::lingering);
    site.allowed.check(&request)?;
    Ok(request)
}
