//! Who is calling.

mod callers;
#[cfg(feature = "jwt")]
mod claims;
#[cfg(feature = "jwt")]
mod jwt;
#[cfg(feature = "jwt")]
mod keys;
mod resource;
mod scopes;
mod tokens;

use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use tool_core::{Account, Failure};

pub(super) use self::callers::{Callers, SignedIn};
pub(super) use self::resource::METADATA_PATH;
pub use self::resource::ProtectedResource;
pub use self::tokens::Token;
pub(super) use self::tokens::Tokens;
#[cfg(feature = "jwt")]
pub use self::{jwt::Jwt, keys::JwtKeys};

/// Learns from a request who is calling. A closure from `&Parts` to `Option<Account>` is one.
///
/// A request with an `Authorization` header that no authenticator knows gets 401.
pub trait Authenticator: Send + Sync + 'static {
    /// The caller, or `None` to leave the request to others. A denial becomes 401.
    fn authenticate(
        &self,
        request: &Parts,
    ) -> impl Future<Output = Result<Option<Account>, Failure>> + Send;

    /// Where clients get tokens. With this, `/mcp` demands one, which is what starts their sign-in.
    fn protected_resource(&self) -> Option<ProtectedResource> {
        None
    }

    /// Whether a scope is enough to get its permissions. If not, a client is told to ask for one only
    /// when its user has the right already, and the account is [scoped](Account::scoped_to) too narrowly.
    fn trusts_scopes(&self) -> bool {
        true
    }
}

impl<F: Fn(&Parts) -> Option<Account> + Send + Sync + 'static> Authenticator for F {
    async fn authenticate(&self, request: &Parts) -> Result<Option<Account>, Failure> {
        Ok(self(request))
    }
}

/// The token of an `Authorization: Bearer` header.
pub fn bearer(request: &Parts) -> Option<&str> {
    let (scheme, token) = request.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
