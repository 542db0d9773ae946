//! The ways in to a [`tool_core::Registry`]: a command line, MCP and HTTP.
//!
//! ```no_run
//! use tool_core::{tool, tools};
//!
//! /// Tells the time.
//! #[tool(operation = Read, public)]
//! fn clock() -> u64 { 1200 }
//!
//! fn main() -> std::process::ExitCode {
//!     tool_serve::main(tools![clock])
//! }
//! ```

#[cfg(feature = "cli")]
pub mod cli;
pub mod export;
mod files;
mod host;
mod icons;
mod invocation;
mod listing;
mod schema_table;
mod shell;

#[cfg(feature = "cli")]
pub use clap;

#[cfg(feature = "cli")]
pub use crate::cli::{App, main};
pub use crate::files::read_text;
pub use crate::host::Host;
pub use crate::icons::Icons;
