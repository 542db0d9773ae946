//! Running a call on tokio, the same for every way in.

#[cfg(any(feature = "cli", feature = "http", feature = "mcp"))]
pub(crate) mod approval;
pub(crate) mod host;
#[cfg(any(feature = "cli", feature = "http", feature = "mcp"))]
pub(crate) mod invocation;
#[cfg(any(feature = "http", feature = "mcp"))]
pub(crate) mod progress;
pub(crate) mod store;
