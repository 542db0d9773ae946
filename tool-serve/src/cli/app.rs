//! A program's tools, policy and state.

use std::fmt;
use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use tool_core::{Account, Policy, Registry, RegistryBuilder, ToolError, Tools};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::args::{Command, Commands, Options};
use super::exit::{Ended, Exit, Stop};
use super::program::Program;
use super::settings::Settings;
use super::{browse, contract, run, terminal};
use crate::call::identify::Identify;
#[cfg(feature = "http")]
use crate::http::Server;
use crate::present::icons::Icons;

/// A program built on tools. [`main`](super::main) makes one from plain [`Tools`].
#[must_use]
pub struct App(pub(super) Settings);

impl fmt::Debug for App {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("App")
            .field("name", &self.0.name)
            .field("registry", &self.0.registry)
            .finish_non_exhaustive()
    }
}

impl From<RegistryBuilder> for App {
    fn from(registry: RegistryBuilder) -> Self {
        Self(Settings::new(registry))
    }
}

impl From<Tools> for App {
    fn from(tools: Tools) -> Self {
        Registry::builder(tools).into()
    }
}

impl App {
    /// A program of [`Tools`], or of a [`RegistryBuilder`] that has settings.
    pub fn new(tools: impl Into<Self>) -> Self {
        tools.into()
    }

    /// Names the program to clients. The default is the executable's name.
    pub fn named(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self(Settings { name: name.into(), version: version.into(), ..self.0 })
    }

    /// Says what the program is for, in `--help` and to models.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self(Settings { description: Some(description.into()), ..self.0 })
    }

    /// Sets the policy that applies unless `--policy` names another.
    pub fn policy(self, policy: Policy) -> Self {
        Self(Settings { policy: Some(policy), ..self.0 })
    }

    /// Provides the icon packs that tools refer to.
    pub fn icons(self, icons: Icons) -> Self {
        Self(Settings { icons, ..self.0 })
    }

    /// Provides state, such as a database pool, only for the commands that need it.
    ///
    /// `schema`, `check`, `diff` and `access` never call this, so declare tools, resources and
    /// presets beforehand and give only instances here.
    pub fn setup<F>(self, setup: impl FnOnce(RegistryBuilder) -> F + Send + 'static) -> Self
    where
        F: Future<Output = anyhow::Result<RegistryBuilder>> + Send + 'static,
    {
        Self(Settings { setup: Some(Box::new(|registry| Box::pin(setup(registry)))), ..self.0 })
    }

    /// Completes each account that comes from `--as` or a token, as with [`Account::with_user`].
    pub fn identify(self, identify: impl Fn(Account) -> Account + Send + Sync + 'static) -> Self {
        Self(Settings { identify: Some(Identify::AtOnce(Arc::new(identify))), ..self.0 })
    }

    /// In place of [`identify`](Self::identify), for code that waits or can fail. It has ten seconds,
    /// and finds what [`setup`](Self::setup) has provided in [`Registry::state`].
    pub fn identify_async<F>(
        self,
        identify: impl Fn(Account, Registry) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Account, ToolError>> + Send + 'static,
    {
        Self(Settings { identify: Some(Identify::waiting(identify)), ..self.0 })
    }

    /// Gives the application's own clap command, so that `completions` covers all of it.
    pub fn command_line(self, command: clap::Command) -> Self {
        Self(Settings { command_line: Some(command), ..self.0 })
    }

    /// Changes the server of `serve` once its flags are applied, as to add an authenticator.
    #[cfg(feature = "http")]
    pub fn server(self, change: impl FnOnce(Server) -> Server + Send + 'static) -> Self {
        Self(Settings { server: Some(Box::new(change)), ..self.0 })
    }

    /// Runs a command on a runtime of its own.
    pub fn run(self, commands: Commands) -> ExitCode {
        if tokio::runtime::Handle::try_current().is_ok() {
            let remedy = "remove `#[tokio::main]`, or await `App::run_async`";
            return exit_code(Err(Stop(
                Exit::Failure,
                format!("this program runs tokio already; {remedy}"),
            )));
        }
        let mut runtime = if commands.command.wants_every_core() {
            tokio::runtime::Builder::new_multi_thread()
        } else {
            tokio::runtime::Builder::new_current_thread()
        };
        let runtime = match runtime.enable_all().build() {
            Ok(runtime) => runtime,
            Err(error) => return exit_code(Err(Stop::failure(error))),
        };
        let code = runtime.block_on(self.run_async(commands));
        // A plain tool that has timed out must not keep the process alive.
        runtime.shutdown_background();
        code
    }

    /// Runs a command on the tokio runtime that the application has already.
    pub async fn run_async(self, Commands { options, command }: Commands) -> ExitCode {
        log_to_stderr(options.verbose);
        exit_code(self.dispatch(options, command).await)
    }

    async fn dispatch(self, options: Options, command: Command) -> Ended {
        let program = Program::load(self.0, options)?;
        match command {
            Command::List(list) => browse::list(program, &list, "").await,
            Command::Search(search) => {
                browse::list(program, &search.list, &search.words.join(" ")).await
            }
            Command::Info(info) => browse::info(program, &info).await,
            Command::Run(arguments) => run::run(program, arguments).await,
            Command::Schema(schema) => contract::schema(program, &schema).await,
            Command::Check(check) => contract::check(&program, &check),
            Command::Diff(diff) => contract::diff(&program, &diff),
            Command::Access(access) => contract::access(&program, &access),
            #[cfg(feature = "mcp")]
            Command::Mcp(hosting) => super::mcp::mcp(program, &hosting).await,
            #[cfg(feature = "http")]
            Command::Serve(flags) => super::serve::serve(program, *flags).await,
            #[cfg(feature = "http")]
            Command::Token(mint) => super::serve::token(&program, &mint),
            Command::Completions(completions) => {
                let mut command = program.app.clap_command();
                let mut script = Vec::new();
                let name = command.get_name().to_owned();
                clap_complete::generate(completions.shell, &mut command, name, &mut script);
                terminal::print_data(String::from_utf8_lossy(&script).trim_end())?;
                Ok(Exit::Success)
            }
        }
    }
}

fn exit_code(ended: Ended) -> ExitCode {
    ExitCode::from(ended.unwrap_or_else(|Stop(exit, message)| {
        terminal::error(&message);
        exit
    }) as u8)
}

/// An application that has installed a subscriber keeps its own.
fn log_to_stderr(verbosity: u8) {
    let level = [Level::WARN, Level::INFO, Level::DEBUG][usize::from(verbosity).min(2)];
    let from_environment =
        std::env::var("RUST_LOG").ok().and_then(|directives| directives.parse::<Targets>().ok());
    // rmcp logs whole messages, and with them secret arguments, at its finer levels.
    let filter = from_environment
        .unwrap_or_else(|| Targets::new().with_default(level))
        .with_target("rmcp", Level::ERROR);
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    let _ = tracing_subscriber::registry()
        .with(layer.log_internal_errors(false))
        .with(filter)
        .try_init();
}
