//! What servers keep in the registry's store.

use tool_core::{Account, Code, Failure};

/// Whose shelf a value goes on. Anonymous callers have one between them, under unguessable names.
pub(crate) fn owner(account: &Account) -> String {
    account.key().unwrap_or_else(|| ["anonymous:", account.tenant().unwrap_or("")].concat())
}

/// The cause may hold an address or a password, so only the log has it.
pub(crate) fn unreachable_store(cause: impl std::fmt::Display) -> Failure {
    tracing::error!(target: "tool_serve", %cause, "the shared store failed");
    Failure::new(Code::Unavailable, "the server's shared store cannot be reached; try again later")
}
