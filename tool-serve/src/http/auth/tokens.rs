//! Bearer tokens, of which a policy holds only the hashes.

use axum::http::request::Parts;
use sha2::{Digest, Sha256};
use tool_core::server::account_with_token;
use tool_core::{Account, Failure, Policy};
use uuid::Uuid;

use super::{Authenticator, bearer};

/// A new token.
pub struct Token {
    /// For its holder.
    pub secret: String,
    /// For the account's `tokens` in the policy.
    pub hash: String,
}

/// Leaves out the secret.
impl std::fmt::Debug for Token {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Token").field("hash", &self.hash).finish_non_exhaustive()
    }
}

impl Token {
    /// Makes one of 244 random bits, too many to guess even from an unsalted hash.
    pub fn mint() -> Self {
        let secret = format!("tool_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        Self { hash: hash(&secret), secret }
    }
}

fn hash(token: &str) -> String {
    let digits = Sha256::digest(token).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    "sha256:".chars().chain(digits.filter_map(|digit| char::from_digit(digit.into(), 16))).collect()
}

/// Signs in the holders of a policy's tokens.
pub(crate) struct Tokens(Policy);

impl Tokens {
    /// Of this policy.
    pub(crate) fn new(policy: Policy) -> Self {
        Self(policy)
    }
}

impl Authenticator for Tokens {
    async fn authenticate(&self, request: &Parts) -> Result<Option<Account>, Failure> {
        Ok(bearer(request).and_then(|token| account_with_token(&self.0, &hash(token))))
    }
}
