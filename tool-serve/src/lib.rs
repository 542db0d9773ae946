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
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `cli` | yes | The command line |
//! | `mcp` | yes | The MCP handler, and MCP over stdio |
//! | `http` | yes | The HTTP API and the Explorer; with `mcp`, also MCP over HTTP |
//! | `jwt` | no | Callers who bring a JSON Web Token |
//! | `redis` | no | Handles, approvals, sessions and rate limits that replicas share |

// The ways in share helpers, of which each uses only some.
#![cfg_attr(not(all(feature = "cli", feature = "http", feature = "mcp")), allow(dead_code))]

mod call;
#[cfg(feature = "cli")]
pub mod cli;
pub mod export;
mod files;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "mcp")]
pub mod mcp;
mod present;

#[cfg(feature = "cli")]
pub use clap;

pub use crate::call::host::Host;
#[cfg(feature = "cli")]
pub use crate::cli::{App, main};
pub use crate::files::read_text;
pub use crate::present::icons::Icons;
