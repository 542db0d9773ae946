//! `Host` and `Origin`, which keep other sites' web pages away from a local server.

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use tool_core::{Code, Failure};
use tower_http::cors::{AllowHeaders, AllowMethods, Any, CorsLayer};

use super::reply::Refusal;

const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

#[derive(Default)]
pub(super) struct Allowed {
    pub(super) hosts: Vec<String>,
    pub(super) origins: Vec<String>,
}

impl Allowed {
    pub(super) fn cors(&self) -> Option<CorsLayer> {
        let origins: Vec<HeaderValue> =
            self.origins.iter().filter_map(|origin| origin.parse().ok()).collect();
        let layer = CorsLayer::new()
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request());
        (!origins.is_empty()).then(|| layer.expose_headers(Any).allow_origin(origins))
    }

    fn has_host(&self, host: &str) -> bool {
        let is_port = |port: &str| port.bytes().all(|digit| digit.is_ascii_digit());
        let name =
            host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(name, _)| name);
        let mut allowed = LOOPBACK.into_iter().chain(self.hosts.iter().map(String::as_str));
        allowed
            .any(|allowed| allowed.eq_ignore_ascii_case(name) || allowed.eq_ignore_ascii_case(host))
    }

    fn has_origin(&self, origin: &str, host: &str) -> bool {
        let authority = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
        authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host))
            || self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
    }

    pub(super) fn check(&self, request: &Request) -> Result<(), Refusal> {
        let refusal = |what: &str, setting: &str| {
            let message = format!(
                "this {what} is not allowed; name it with `--allow-{setting}`, or `Server::allow_{setting}`"
            );
            Refusal::new(StatusCode::FORBIDDEN, Failure::new(Code::Denied, message))
        };
        let host = request.headers().get(HOST).map(|host| host.to_str().unwrap_or(""));
        let host = host.or(request.uri().authority().map(Authority::as_str)).unwrap_or("");
        if !self.has_host(host) {
            return Err(refusal("Host", "host"));
        }
        let is_allowed =
            |origin: &HeaderValue| self.has_origin(origin.to_str().unwrap_or(""), host);
        if !request.headers().get_all(ORIGIN).iter().all(is_allowed) {
            return Err(refusal("Origin", "origin"));
        }
        Ok(())
    }
}
