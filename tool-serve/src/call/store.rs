//! What a server keeps in the registry's store, beside the gate's handles.

use tool_core::{Account, Code, Failure};

use super::alarm::Alarm;
use super::share::Share;

const RANDOM_DIGITS: usize = 32;

/// A name that nobody can guess, for an approval or a session.
///
/// A store limits what each owner holds, and anonymous callers are all one account. So their names
/// begin with a mark of the address that asked, which counts as part of the owner. The name then
/// works from any address, and a flood from one pushes out only its own values.
pub(crate) fn new_name(share: Option<&Share>) -> String {
    format!("{}{}", share.map_or("", |share| &share.shelf), uuid::Uuid::new_v4().simple())
}

/// The owner of a name that a client has sent, which may be anything.
pub(crate) fn owner_of(account: &Account, name: &str) -> String {
    account.key().unwrap_or_else(|| {
        let shelf = name.get(..name.len().saturating_sub(RANDOM_DIGITS)).unwrap_or("");
        tool_core::server::key_or_shared(account) + shelf
    })
}

/// The cause may hold an address or a password, so only the log has it.
pub(crate) fn unreachable_store(cause: impl std::fmt::Display) -> Failure {
    static DOWN: Alarm = Alarm::new();
    if DOWN.is_due() {
        tracing::error!(target: "tool_serve", %cause, "the shared store failed");
    }
    Failure::new(Code::Unavailable, "the server's shared store cannot be used; try again later")
}
