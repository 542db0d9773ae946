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

/// Whether the account would hold the permission, if its token had every scope.
pub fn has_apart_from_scopes(account: &Account, permission: &str) -> bool {
    account.has_apart_from_scopes(permission)
}

/// What an application has made of `bearer`, within the scopes of the bearer's token even if it is
/// a new account altogether.
#[must_use]
pub fn under_token_of(account: Account, bearer: &Account) -> Account {
    account.under_token_of(bearer)
}
