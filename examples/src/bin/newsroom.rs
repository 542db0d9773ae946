//! A small newsroom on SQLite: articles, pages and the people who write them.

use std::path::PathBuf;
use std::process::ExitCode;

use tool_examples::newsroom::{self, Database, ExportFolder};
use tool_serve::clap::{self, CommandFactory, Parser};
use tool_serve::http::Redis;
use tool_serve::{App, cli::Commands};

const ABOUT: &str = "A small newsroom: draft, edit, publish and search articles and pages.";

#[derive(Parser)]
#[command(name = "newsroom", version, about = ABOUT)]
#[command(
    after_help = "Accounts for --as: ada and ben (authors), eve (editor), root (administrator)"
)]
struct Newsroom {
    /// The SQLite file, created and seeded on first use
    #[arg(
        long,
        value_name = "FILE",
        env = "NEWSROOM_DATABASE",
        default_value = "newsroom.db",
        global = true
    )]
    database: PathBuf,
    /// The folder that export_content writes to
    #[arg(long, value_name = "FOLDER", env = "NEWSROOM_EXPORT_DIR", global = true)]
    export_dir: Option<PathBuf>,
    /// Keep unsaved drafts in this Redis, so that their handles outlast the process
    #[arg(
        long,
        value_name = "URL",
        env = "NEWSROOM_DRAFTS",
        hide_env_values = true,
        global = true
    )]
    drafts: Option<String>,
    #[command(flatten)]
    commands: Commands,
}

fn main() -> anyhow::Result<ExitCode> {
    let Newsroom { database, export_dir, drafts, commands } = Newsroom::parse();
    let app = App::new(newsroom::registry())
        .named("newsroom", env!("CARGO_PKG_VERSION"))
        .description(ABOUT)
        .policy(newsroom::policy()?)
        .icons(newsroom::icons())
        .command_line(Newsroom::command())
        .setup(async |registry| {
            let registry = registry.state(Database::at(database)).state(ExportFolder(export_dir));
            Ok(match drafts {
                Some(url) => registry.store(Redis::new(&url, "newsroom")?),
                None => registry,
            })
        });
    Ok(app.run(commands))
}
