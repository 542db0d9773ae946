//! The command line: `list`, `search`, `info`, `run`, `schema`, `check`, `diff`, `access` and the
//! servers.
//!
//! [`main`] is a whole program. To mount the commands in an application's own clap command, embed
//! [`Commands`], or flatten [`Options`] and [`Command`] apart:
//!
//! ```no_run
//! use tool_serve::clap::{self, Parser};
//! use tool_serve::{App, cli::Commands};
//!
//! #[derive(Parser)]
//! enum Shop {
//!     /// Brings the database up to date.
//!     Migrate,
//!     /// Lists and runs the shop's tools.
//!     Tools(Commands),
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     match Shop::parse() {
//!         Shop::Migrate => std::process::ExitCode::SUCCESS,
//!         Shop::Tools(commands) => App::new(tool_core::discover!()).run(commands),
//!     }
//! }
//! ```

mod app;
mod args;
mod browse;
mod contract;
mod exit;
#[cfg(any(feature = "http", feature = "mcp"))]
mod hosting;
mod input;
#[cfg(feature = "jwt")]
mod jwt;
#[cfg(feature = "http")]
mod limits;
#[cfg(feature = "mcp")]
mod mcp;
mod program;
#[cfg(feature = "redis")]
mod redis;
mod run;
#[cfg(feature = "http")]
mod serve;
mod settings;
mod terminal;

use std::process::ExitCode;

use clap::FromArgMatches;

pub use self::app::App;
pub use self::args::{Command, Commands, Options};

/// Runs the command line of a program that is nothing but its tools.
pub fn main(app: impl Into<App>) -> ExitCode {
    let app = app.into();
    let matches = app.0.clap_command().get_matches();
    app.run(Commands::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}
