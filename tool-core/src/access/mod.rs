//! Who is calling, and what they may do.

mod account;
mod decision;
mod permission;
mod policy;

pub use account::Account;
pub use decision::Access;
pub(crate) use permission::{Joint, parse_joint};
pub use permission::{Permission, PermissionError};
pub use policy::{Policy, PolicyError};
