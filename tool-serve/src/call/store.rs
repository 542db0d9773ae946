//! What a caller is told when the registry's store fails.

use tool_core::{Code, Failure};

/// The cause may hold an address or a password, so only the log has it.
pub(crate) fn unreachable_store(cause: impl std::fmt::Display) -> Failure {
    tracing::error!(target: "tool_serve", %cause, "the shared store failed");
    Failure::new(Code::Unavailable, "the server's shared store cannot be reached; try again later")
}
