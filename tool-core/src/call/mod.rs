//! The checked arguments of a call, and the hooks that see them.

mod checked;
mod hook;
mod unchecked;

pub use self::checked::Call;
pub(crate) use self::checked::Signature;
pub use self::hook::{AuditAction, AuditEvent, Hook};
pub(crate) use self::unchecked::Unchecked;
