//! Short-lived values that belong to one caller: handles and approvals.

mod claim;
mod handles;
mod interface;
mod memory;

pub(crate) use self::claim::Claim;
pub(crate) use self::handles::{HandleChange, HandleChanges, Handles, changed_meanwhile};
pub use self::interface::{Store, StoreKey};
pub use self::memory::MemoryStore;
