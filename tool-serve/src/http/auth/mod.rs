//! Who is calling.

#[cfg(feature = "jwt")]
mod jwt;
#[cfg(feature = "jwt")]
mod keys;
mod tokens;

use axum::http::StatusCode;
use axum::http::header::{ACCEPT_LANGUAGE, AUTHORIZATION};
use axum::http::request::Parts;
use tool_core::{Account, BoxFuture, Code, Definition, Failure};

pub use self::tokens::Token;
pub(super) use self::tokens::Tokens;
#[cfg(feature = "jwt")]
pub use self::{jwt::Jwt, keys::JwtKeys};
use super::reply::Refusal;

/// Learns from a request who is calling. A closure from `&Parts` to `Option<Account>` is one.
///
/// A request with an `Authorization` header that no authenticator knows gets 401.
pub trait Authenticator: Send + Sync + 'static {
    /// The caller, or `None` to leave the request to others. A [`Code::Denied`] becomes 401.
    fn authenticate(
        &self,
        request: &Parts,
    ) -> impl Future<Output = Result<Option<Account>, Failure>> + Send;

    /// Where clients get tokens. With this, `/mcp` demands one, which is what starts their sign-in.
    fn protected_resource(&self) -> Option<ProtectedResource> {
        None
    }
}

impl<F: Fn(&Parts) -> Option<Account> + Send + Sync + 'static> Authenticator for F {
    async fn authenticate(&self, request: &Parts) -> Result<Option<Account>, Failure> {
        Ok(self(request))
    }
}

/// What RFC 9728 has a server publish.
#[derive(Clone, Debug)]
pub struct ProtectedResource {
    /// This server's URL, which is the audience of its tokens.
    pub resource: String,
    /// The URL of whoever issues them.
    pub issuer: String,
    /// Each scope with the permissions that it gives.
    pub scopes: Vec<(String, Vec<String>)>,
}

/// The token of an `Authorization: Bearer` header.
pub fn bearer(request: &Parts) -> Option<&str> {
    let (scheme, token) = request.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

trait Boxed: Send + Sync {
    fn ask<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Option<Account>, Failure>>;
}

impl<A: Authenticator> Boxed for A {
    fn ask<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Option<Account>, Failure>> {
        Box::pin(self.authenticate(request))
    }
}

#[derive(Default)]
pub(super) struct Callers {
    authenticators: Vec<Box<dyn Boxed>>,
    pub(super) anonymous: Account,
    pub(super) identify: Option<Box<dyn Fn(Account) -> Account + Send + Sync>>,
    pub(super) resource: Option<ProtectedResource>,
}

impl Callers {
    pub(super) fn add(&mut self, authenticator: impl Authenticator) {
        self.resource = self.resource.take().or(authenticator.protected_resource());
        self.authenticators.push(Box::new(authenticator));
    }

    pub(super) fn has_authenticator(&self) -> bool {
        !self.authenticators.is_empty()
    }

    pub(super) async fn of(&self, request: &Parts) -> Result<Account, Refusal> {
        let account = self.authenticate(request).await.map_err(|failure| match failure.code() {
            Code::Denied => self.unauthorized(failure, &[("error", "invalid_token")]),
            _ => failure.into(),
        })?;
        let account = match &self.identify {
            Some(identify) if !account.is_anonymous() => identify(account),
            _ => account,
        };
        let language = request
            .headers
            .get(ACCEPT_LANGUAGE)
            .and_then(|list| list.to_str().ok()?.split([',', ';']).next());
        Ok(match language {
            Some(language) if account.locale().is_none() => account.with_locale(language.trim()),
            _ => account,
        })
    }

    async fn authenticate(&self, request: &Parts) -> Result<Account, Failure> {
        let credentials = request.headers.get_all(AUTHORIZATION).iter().count();
        if credentials > 1 {
            return Err(Failure::new(Code::Denied, "the request has two `Authorization` headers"));
        }
        for authenticator in &self.authenticators {
            if let Some(account) = authenticator.ask(request).await? {
                return Ok(account);
            }
        }
        match credentials {
            0 => Ok(self.anonymous.clone()),
            _ => Err(Failure::new(Code::Denied, "the token is not valid")),
        }
    }

    /// A failure of the gate as a response: a denial says how to sign in, or which scopes would help.
    pub(super) fn refusal(
        &self,
        failure: Failure,
        caller: &Account,
        tool: Option<&Definition>,
    ) -> Refusal {
        if failure.code() != Code::Denied {
            return failure.into();
        }
        let scope = self.missing_scopes(caller, tool);
        match (caller.is_anonymous(), scope) {
            (true, None) => self.unauthorized(failure, &[]),
            (true, Some(scope)) => self.unauthorized(failure, &[("scope", &scope)]),
            (false, None) => failure.into(),
            (false, Some(scope)) => Refusal::from(failure)
                .challenging(self.challenge(&[("error", "insufficient_scope"), ("scope", &scope)])),
        }
    }

    pub(super) fn missing_scopes(
        &self,
        caller: &Account,
        tool: Option<&Definition>,
    ) -> Option<String> {
        let wanted =
            tool?.access.permission.as_ref().filter(|wanted| !wanted.is_held_by(caller))?;
        let scopes = &self.resource.as_ref()?.scopes;
        let giving = |permission: &String| {
            scopes.iter().find(|(_, given)| given.contains(permission)).map(|(scope, _)| &**scope)
        };
        let names = wanted.names().iter().filter_map(giving).take(if wanted.needs_all() {
            usize::MAX
        } else {
            1
        });
        let names = Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>());
        (!names.is_empty()).then(|| names.join(" "))
    }

    fn unauthorized(&self, failure: Failure, parameters: &[(&str, &str)]) -> Refusal {
        Refusal::new(StatusCode::UNAUTHORIZED, failure).challenging(self.challenge(parameters))
    }

    fn challenge(&self, parameters: &[(&str, &str)]) -> String {
        let metadata = self.resource.as_ref().and_then(|resource| {
            let uri: axum::http::Uri = resource.resource.parse().ok()?;
            let path = uri.path().trim_end_matches('/');
            Some(format!(
                "{}://{}/.well-known/oauth-protected-resource{path}",
                uri.scheme()?,
                uri.authority()?
            ))
        });
        let all = parameters
            .iter()
            .copied()
            .chain(metadata.as_deref().map(|url| ("resource_metadata", url)));
        let quoted: Vec<_> =
            all.map(|(name, value)| format!("{name}={}", serde_json::Value::from(value))).collect();
        format!("Bearer {}", quoted.join(", ")).trim_end().to_owned()
    }
}
