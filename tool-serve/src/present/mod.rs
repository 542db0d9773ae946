//! Tools as people see them, the same in the terminal and on the web.

pub(crate) mod icons;
#[cfg(any(feature = "cli", feature = "http"))]
pub(crate) mod listing;
#[cfg(any(feature = "cli", feature = "http"))]
pub(crate) mod schema_table;
#[cfg(any(feature = "cli", feature = "http"))]
#[cfg(any(feature = "cli", feature = "http"))]
pub(crate) mod shell;
