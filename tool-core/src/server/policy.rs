//! What a server asks of a policy.

use crate::access::{Account, Permission, Policy, PolicyError};

/// Whether any account has a token.
pub fn has_tokens(policy: &Policy) -> bool {
    policy.has_tokens()
}

/// The account whose token has this hash.
pub fn account_with_token(policy: &Policy, hash: &str) -> Option<Account> {
    policy.account_with_token(hash)
}

/// Fails, naming the nearest permission, if this one is not defined.
pub fn require_permission(policy: &Policy, name: &str) -> Result<(), PolicyError> {
    policy.require_permission(name)
}

/// An error for each name in the expression that is not defined.
pub fn undefined_permissions(policy: &Policy, permission: &Permission) -> Vec<PolicyError> {
    policy.undefined_in(permission)
}
