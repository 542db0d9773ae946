//! A server's settings, and its routes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::map_request_with_state;
use axum::routing::{get, post};
use tokio::net::TcpListener;
use tool_core::{Account, Policy};

use super::auth::{Authenticator, Callers};
use super::body::Bodies;
use super::explorer::{self, Form};
use super::guard::{self, Allowed};
use super::limiter::Limiter;
use super::{api, listener};
use crate::host::Host;

/// How long the last answers have to leave a server that is stopping.
const LAST_WRITES: Duration = Duration::from_secs(3);

/// Tools over HTTP. By default it answers only to loopback names, and every caller is anonymous.
#[must_use]
pub struct Server {
    pub(super) host: Arc<Host>,
    pub(super) callers: Callers,
    pub(super) allowed: Allowed,
    pub(super) limiter: Limiter,
    pub(super) bodies: Bodies,
    pub(super) policy: Option<Policy>,
    pub(super) forms: HashMap<String, Form>,
    pub(super) max_sessions: usize,
}

pub(super) type Shared = axum::extract::State<Arc<Server>>;

impl Server {
    /// A server of a [`Registry`](tool_core::Registry) or a [`Host`].
    pub fn new(host: impl Into<Host>) -> Self {
        Self {
            host: Arc::new(host.into()),
            callers: Callers::default(),
            allowed: Allowed::default(),
            limiter: Limiter::new(1000),
            bodies: Bodies::default(),
            policy: None,
            forms: HashMap::new(),
            max_sessions: 1000,
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Adds a way to learn who is calling. They are asked in order until one knows.
    pub fn authenticator(self, authenticator: impl Authenticator) -> Self {
        self.with(|server| server.callers.add(authenticator))
    }

    /// Lets the policy's tokens sign in, gives anonymous callers its `anonymous` role, and shows
    /// administrators its roles.
    pub fn policy(self, policy: Policy) -> Self {
        let server = match policy.has_tokens() {
            true => self.authenticator(super::auth::Tokens::new(policy.clone())),
            false => self,
        };
        server.anonymous(policy.anonymous()).with(|server| server.policy = Some(policy))
    }

    /// Sets the account of callers who bring no credentials.
    pub fn anonymous(self, account: Account) -> Self {
        self.with(|server| server.callers.anonymous = account)
    }

    /// Completes each account that has signed in, as with [`Account::with_user`].
    pub fn identify(self, identify: impl Fn(Account) -> Account + Send + Sync + 'static) -> Self {
        self.with(|server| server.callers.identify = Some(Box::new(identify)))
    }

    /// Also answers to this `Host`: a name, or a name and a port.
    pub fn allow_host(self, host: impl Into<String>) -> Self {
        self.with(|server| server.allowed.hosts.push(host.into()))
    }

    /// Also answers web pages of this origin, such as `https://app.example`.
    pub fn allow_origin(self, origin: impl Into<String>) -> Self {
        self.with(|server| {
            server.allowed.origins.push(origin.into().trim_end_matches('/').to_ascii_lowercase())
        })
    }

    /// Limits the calls a second of each account, and of each address among anonymous callers.
    /// The default is 1,000, and 0 is no limit.
    pub fn rate_limit(self, calls_per_second: u32) -> Self {
        self.with(|server| server.limiter.set_rate(calls_per_second))
    }

    /// Counts calls for the rate limit in Redis. Give the registry the same one as its store.
    #[cfg(feature = "redis")]
    pub fn redis(self, redis: super::Redis) -> Self {
        self.with(|server| server.limiter.redis = Some(redis))
    }

    /// How long a client may take over a request's headers, and again over its body: 30 seconds.
    pub fn read_timeout(self, timeout: Duration) -> Self {
        self.with(|server| server.bodies.timeout = timeout)
    }

    /// How many MCP sessions are kept in memory: 1,000. Idle ones make way, and are restored from
    /// the store when they are next used.
    pub fn max_sessions(self, max_sessions: usize) -> Self {
        Self { max_sessions, ..self }
    }

    /// Provides a form that tools name in `forms(...)`.
    pub fn form(self, name: impl Into<String>, form: Form) -> Self {
        self.with(|server| server.forms.extend([(name.into(), form)]))
    }

    /// Whether anyone but this machine's own anonymous users can be a caller.
    #[cfg(feature = "cli")]
    pub(crate) fn expects_others(&self) -> bool {
        self.callers.has_authenticator()
            || !self.allowed.hosts.is_empty()
            || !self.allowed.origins.is_empty()
    }

    /// The routes, to serve or to mount. Limits on connections are then the application's to set.
    pub fn router(self) -> Router {
        let cors = self.allowed.cors();
        let server = Arc::new(self);
        let router = Router::new()
            .route("/tools", get(api::list))
            .route("/tools/{id}", get(api::describe).post(api::call))
            .route("/tools/{id}/schema", post(api::refined_schema))
            .route("/tools/{id}/preset", post(api::preset))
            .route("/openapi.json", get(api::openapi))
            .route("/healthz", get(async || "ok"))
            .route("/.well-known/oauth-protected-resource", get(api::protected_resource))
            .route("/.well-known/oauth-protected-resource/{*path}", get(api::protected_resource))
            .merge(explorer::routes());
        #[cfg(feature = "mcp")]
        let router = router.route("/mcp", super::mcp::route(&server));
        let router = cors.into_iter().fold(router, Router::layer);
        router.layer(map_request_with_state(server.clone(), guard::check)).with_state(server)
    }

    /// Serves until `stop` ends, and then finishes the calls in flight.
    pub async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> std::io::Result<()> {
        let (host, read_timeout, address) =
            (self.host.clone(), self.bodies.timeout, listener.local_addr()?);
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
