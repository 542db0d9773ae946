//! A server's settings.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use axum::routing::any_service;
use tokio::net::TcpListener;
use tool_core::{Account, Policy, Registry, ToolError};

use super::auth::{Authenticator, Callers};
use super::form::Form;
use super::guard::Allowed;
use super::load::{Capacity, Limiter, Proxies};
use super::site::{Settings, Site};
use super::{listener, routes};
use crate::call::host::Host;
use crate::call::identify::Identify;

/// Tools over HTTP. By default it answers only to loopback names, and every caller is anonymous.
///
/// Each limit has a share for one caller, which is an account, or an address if anonymous.
#[must_use]
pub struct Server {
    host: Host,
    settings: Settings,
    /// The first setting that could not be read.
    fault: Option<anyhow::Error>,
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("host", &self.host).finish_non_exhaustive()
    }
}

impl Server {
    /// A server of a [`Registry`] or a [`Host`].
    pub fn new(host: impl Into<Host>) -> Self {
        let settings = Settings {
            callers: Callers::default(),
            identify: None,
            allowed: Allowed::default(),
            proxies: Proxies::default(),
            limiter: Limiter::new(1000),
            capacity: Capacity::default(),
            max_sessions: 1000,
            read_timeout: Duration::from_secs(30),
            shutdown_delay: Duration::ZERO,
            policy: None,
            forms: HashMap::new(),
        };
        Self { host: host.into(), settings, fault: None }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Adds a way to learn who is calling. They are asked in order until one knows.
    pub fn authenticator(self, authenticator: impl Authenticator) -> Self {
        self.with(|settings| settings.callers.add(authenticator))
    }

    /// Sets the scopes, separated by spaces, that a client is told to ask for when it first signs in.
    /// The default is the one scope that opens the fewest tools which modify state.
    pub fn first_scope(self, scope: impl Into<String>) -> Self {
        self.with(|settings| settings.callers.first_scope = Some(scope.into()))
    }

    /// Lets the policy's tokens sign in, gives anonymous callers its `anonymous` role, and shows
    /// administrators its roles.
    pub fn policy(self, policy: Policy) -> Self {
        let server = if tool_core::server::has_tokens(&policy) {
            self.authenticator(super::auth::Tokens::new(policy.clone()))
        } else {
            self
        };
        server.anonymous(policy.anonymous()).with(|settings| settings.policy = Some(policy))
    }

    /// Sets the account of callers who bring no credentials.
    pub fn anonymous(self, account: Account) -> Self {
        self.with(|settings| settings.callers.anonymous = account)
    }

    /// Completes each account that has signed in, as with [`Account::with_user`]. It can read
    /// [`Account::claims`]. What it grants stays within the scopes of the caller's token.
    pub fn identify(self, identify: impl Fn(Account) -> Account + Send + Sync + 'static) -> Self {
        self.identify_by(Some(Identify::AtOnce(Arc::new(identify))))
    }

    /// In place of [`identify`](Self::identify), for code that waits or can fail. It runs for each
    /// request, has ten seconds, and finds a database in [`Registry::state`]. An error fails the
    /// request; use [`ToolError::access`] to turn a user away.
    pub fn identify_async<F>(
        self,
        identify: impl Fn(Account, Registry) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Account, ToolError>> + Send + 'static,
    {
        self.identify_by(Some(Identify::waiting(identify)))
    }

    pub(crate) fn identify_by(self, identify: Option<Identify>) -> Self {
        self.with(|settings| settings.identify = identify)
    }

    /// Also answers to this `Host`: a name, or a name and a port.
    pub fn allow_host(self, host: impl Into<String>) -> Self {
        self.with(|settings| settings.allowed.hosts.push(host.into()))
    }

    /// Also answers web pages of this origin, such as `https://app.example`.
    pub fn allow_origin(self, origin: impl Into<String>) -> Self {
        let origin = origin.into().trim_end_matches('/').to_ascii_lowercase();
        self.with(|settings| settings.allowed.origins.push(origin))
    }

    /// Believes the `X-Forwarded-For` of a proxy at this address, or in a network like `10.0.0.0/8`,
    /// and lets it have any number of the connections.
    pub fn trust_proxy(mut self, proxy: &str) -> Self {
        self.fault = self.fault.or(self.settings.proxies.add(proxy).err());
        self
    }

    /// Limits the requests a second of one caller. The default is 1,000, and 0 is no limit.
    pub fn rate_limit(self, requests_per_second: u32) -> Self {
        self.with(|settings| settings.limiter.set_rate(requests_per_second))
    }

    /// Counts calls for the rate limit in Redis. Give the registry the same one as its store.
    #[cfg(feature = "redis")]
    pub fn redis(self, redis: super::Redis) -> Self {
        self.with(|settings| settings.limiter.redis = Some(redis))
    }

    /// One caller's share of [`Host::max_in_flight`]. By default it is 64, of which 16 may be of
    /// plain functions, and at most half of the total.
    pub fn calls_per_caller(self, calls: usize) -> Self {
        self.with(|settings| settings.capacity.calls_per_caller = Some(calls))
    }

    /// Limits the open connections: 4,096, and never more than three quarters of the files that the
    /// process may open.
    pub fn max_connections(self, connections: usize) -> Self {
        self.with(|settings| settings.capacity.connections = Some(connections))
    }

    /// One address's share of the connections: 512, and at most half of them. A caller can have half
    /// as many requests open.
    pub fn connections_per_caller(self, connections: usize) -> Self {
        self.with(|settings| settings.capacity.connections_per_caller = Some(connections))
    }

    /// Limits the bytes that bodies and answers take, of all callers together: 1 GiB.
    pub fn max_memory(self, bytes: usize) -> Self {
        self.with(|settings| settings.capacity.memory = Some(bytes))
    }

    /// One caller's share of [`max_memory`](Self::max_memory): 256 MiB, and at most half of it.
    pub fn memory_per_caller(self, bytes: usize) -> Self {
        self.with(|settings| settings.capacity.memory_per_caller = Some(bytes))
    }

    /// How many MCP sessions are kept in memory: 1,000. Idle ones make way, and are restored from
    /// the store when they are next used. One caller can keep half of them busy.
    pub fn max_sessions(self, max_sessions: usize) -> Self {
        self.with(|settings| settings.max_sessions = max_sessions)
    }

    /// How long a client may take over a request's headers, and again over its body: 30 seconds.
    pub fn read_timeout(self, timeout: Duration) -> Self {
        self.with(|settings| settings.read_timeout = timeout)
    }

    /// How long a server that was told to stop goes on taking requests while `/readyz` fails, so that
    /// a load balancer has time to notice. The default is not at all.
    pub fn shutdown_delay(self, delay: Duration) -> Self {
        self.with(|settings| settings.shutdown_delay = delay)
    }

    /// Provides a form that tools name in `forms(...)`.
    pub fn form(self, name: impl Into<String>, form: Form) -> Self {
        self.with(|settings| settings.forms.extend([(name.into(), form)]))
    }

    /// Whether anyone but this machine's own anonymous users can be a caller.
    #[cfg(feature = "cli")]
    pub(crate) fn expects_others(&self) -> bool {
        let Settings { callers, allowed, .. } = &self.settings;
        callers.has_authenticator() || !allowed.hosts.is_empty() || !allowed.origins.is_empty()
    }

    /// Fails if a proxy is no address, or if OAuth clients would reject what the server publishes.
    pub fn check(&self) -> anyhow::Result<()> {
        if let Some(fault) = &self.fault {
            anyhow::bail!("{fault}");
        }
        self.settings.callers.check()
    }

    /// The routes, to serve with axum. Limits on connections are then the application's to set. Give
    /// them `ConnectInfo<SocketAddr>`, or all anonymous callers count as one.
    ///
    /// # Panics
    ///
    /// If [`check`](Self::check) fails.
    pub fn router(self) -> Router {
        if let Err(fault) = self.check() {
            panic!("{fault:#}");
        }
        routes::router(Arc::new(Site::new(self.host, self.settings)))
    }

    /// Adds [the routes](Self::router) to an application, under a path such as `/api`.
    ///
    /// Unlike axum's `nest`, it also answers at `/api/`, and publishes the OAuth metadata at the
    /// root, where clients look for it.
    ///
    /// # Panics
    ///
    /// If [`check`](Self::check) fails, or axum refuses the path.
    pub fn mount<S: Clone + Send + Sync + 'static>(self, app: Router<S>, path: &str) -> Router<S> {
        let metadata_path = self.settings.callers.metadata_path();
        let router = self.router();
        let app = match metadata_path {
            Some(metadata_path) => app.route(&metadata_path, any_service(router.clone())),
            None => app,
        };
        app.nest_service(path, router)
    }

    /// Serves until `stop` ends, and then finishes the calls in flight. Fails at once if
    /// [`check`](Self::check) does.
    pub async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        self.check()
            .map_err(|fault| io::Error::new(io::ErrorKind::InvalidInput, format!("{fault:#}")))?;
        let address = listener.local_addr()?;
        let server =
            if address.ip().is_unspecified() { self } else { self.allow_host(address.to_string()) };
        let site = Arc::new(Site::new(server.host, server.settings));
        listener::serve(&site, routes::router(site.clone()), listener, stop).await
    }
}
