//! Short-lived values that belong to one caller: handles and approvals.

mod claim;
mod handles;
mod interface;
mod memory;
mod secrets;

pub(crate) use self::claim::Claim;
pub(crate) use self::handles::{Fate, HandleChange, HandleChanges, Handles};
pub use self::interface::{Store, StoreKey};
pub use self::memory::MemoryStore;
pub(crate) use self::secrets::{note_secrets, split_secrets};
