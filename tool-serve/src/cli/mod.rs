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
#[cfg(any(feature = "http", feature = "mcp"))]
mod hosting;
mod input;
#[cfg(feature = "mcp")]
mod mcp;
mod program;
mod run;
#[cfg(feature = "http")]
mod serve;
mod terminal;

use std::process::ExitCode;

use clap::{Args, FromArgMatches};
use tool_core::{Category, Code, Failure};

pub use self::app::App;
pub use self::args::{Command, Commands, Options};

/// Runs the command line of a program that is nothing but its tools.
pub fn main(app: impl Into<App>) -> ExitCode {
    let app = app.into();
    let matches = app.clap_command().get_matches();
    app.run(Commands::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}

impl App {
    fn clap_command(&self) -> clap::Command {
        let about = self
            .description
            .clone()
            .unwrap_or_else(|| "Lists, runs and serves this program's tools".into());
        let own = || {
            Commands::augment_args(clap::Command::new(self.name.clone()))
                .version(self.version.clone())
                .about(about)
                .long_about(None)
        };
        self.command_line.clone().unwrap_or_else(own)
    }
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Success = 0,
    /// A runtime failure, or a check that did not pass.
    Failure = 1,
    Usage = 2,
    Denied = 3,
    UnknownTool = 4,
}

impl Exit {
    fn of(failure: &Failure) -> Self {
        match (failure.code(), failure.category()) {
            (Code::UnknownTool, _) => Self::UnknownTool,
            (_, Category::Input) => Self::Usage,
            (_, Category::Access) => Self::Denied,
            (_, Category::Runtime) => Self::Failure,
        }
    }

    fn unless(has_failed: bool) -> Self {
        if has_failed { Self::Failure } else { Self::Success }
    }
}

/// Ends a command early, with a message for stderr.
struct Stop(Exit, String);

/// Most of what stops a command is a wrong flag or file.
impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self(Exit::Usage, format!("{:#}", error.into()))
    }
}

impl Stop {
    fn failure(error: impl Into<anyhow::Error>) -> Self {
        Self(Exit::Failure, format!("{:#}", error.into()))
    }
}

type Ended = Result<Exit, Stop>;
