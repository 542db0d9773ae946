//! The tools of the `fixture` program.

mod bulk;
mod conformance;
mod hazards;
#[cfg(doctest)]
mod manual;
mod notes;
mod shapes;

use tool_core::{FileError, Policy, Tools};

pub use self::bulk::idle_tools;

/// The text of [`policy`].
pub const POLICY: &str = include_str!("../policy.toml");

/// All of them.
pub fn tools() -> Tools {
    tool_core::discover!().with(conformance::written()).with(bulk::choosing())
}

/// A reader, a writer and an administrator.
pub fn policy() -> Result<Policy, FileError> {
    Policy::from_toml(POLICY)
}
