//! The HTTP API, MCP over HTTP and the Explorer, on [`axum`].
//!
//! ```
//! use tool_core::{Account, Registry};
//! use tool_serve::http::Server;
//! use tool_serve::http::axum::{Router, http::request::Parts};
//!
//! /// What the application's own middleware has put into the request.
//! #[derive(Clone)]
//! struct Session {
//!     user: String,
//! }
//!
//! fn mount(app: Router, registry: Registry) -> Router {
//!     let caller = |request: &Parts| Some(Account::named(&request.extensions.get::<Session>()?.user));
//!     Server::new(registry).authenticator(caller).allow_host("shop.example").mount(app, "/api")
//! }
//! ```

mod accept;
mod admission;
mod api;
mod auth;
mod call;
mod explorer;
mod form;
mod guard;
mod linger;
mod listener;
mod load;
#[cfg(feature = "mcp")]
mod mcp;
mod probes;
#[cfg(feature = "redis")]
mod redis;
mod reply;
mod routes;
mod server;
mod site;

pub use axum;

pub use self::auth::{Authenticator, ProtectedResource, Token, bearer};
#[cfg(feature = "jwt")]
pub use self::auth::{Jwt, JwtKeys};
pub use self::form::Form;
#[cfg(feature = "redis")]
pub use self::redis::Redis;
pub use self::server::Server;
