//! What an application has said about its program, before any flag is read.

use clap::Args;
use tool_core::{BoxFuture, Policy, RegistryBuilder};

use super::args::Commands;
use crate::call::identify::Identify;
#[cfg(feature = "http")]
use crate::http::Server;
use crate::present::icons::Icons;

type Setup =
    Box<dyn FnOnce(RegistryBuilder) -> BoxFuture<'static, anyhow::Result<RegistryBuilder>> + Send>;

pub(super) struct Settings {
    pub(super) registry: RegistryBuilder,
    pub(super) setup: Option<Setup>,
    pub(super) policy: Option<Policy>,
    pub(super) identify: Option<Identify>,
    pub(super) name: String,
    pub(super) version: String,
    pub(super) description: Option<String>,
    pub(super) icons: Icons,
    pub(super) command_line: Option<clap::Command>,
    #[cfg(feature = "http")]
    pub(super) server: Option<Box<dyn FnOnce(Server) -> Server + Send>>,
}

impl Settings {
    pub(super) fn new(registry: RegistryBuilder) -> Self {
        let program = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
        Self {
            registry,
            setup: None,
            policy: None,
            identify: None,
            name: program
                .file_stem()
                .map_or("tools".into(), |stem| stem.to_string_lossy().into_owned()),
            version: "0.0.0".into(),
            description: None,
            icons: Icons::default(),
            command_line: None,
            #[cfg(feature = "http")]
            server: None,
        }
    }

    pub(super) fn clap_command(&self) -> clap::Command {
        if let Some(own) = &self.command_line {
            return own.clone();
        }
        let about =
            self.description.as_deref().unwrap_or("Lists, runs and serves this program's tools");
        Commands::augment_args(clap::Command::new(self.name.clone()))
            .version(self.version.clone())
            .about(about.to_owned())
            .long_about(None)
    }
}
