//! Running a call on tokio, the same for every way in.

pub(crate) mod alarm;
#[cfg(any(feature = "cli", feature = "http", feature = "mcp"))]
pub(crate) mod approval;
pub(crate) mod host;
pub(crate) mod identify;
#[cfg(any(feature = "cli", feature = "http", feature = "mcp"))]
pub(crate) mod invocation;
pub(crate) mod places;
#[cfg(any(feature = "http", feature = "mcp"))]
pub(crate) mod progress;
pub(crate) mod share;
pub(crate) mod store;
pub(crate) mod threads;
pub(crate) mod unread;
