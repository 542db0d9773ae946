//! Builds every contender, runs them in turn and prints the tables as Markdown.
//!
//! `cargo run --release -- [in-process] [stdio] [http] [features] [builds]`; all by default.

mod builds;
mod http;
mod in_process;
mod mcp;
mod stdio;
mod table;

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Result, bail, ensure};

/// Each contender has a turn in each round, and its best round counts.
const ROUNDS: usize = 5;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace().join("target"), PathBuf::from)
}

/// A program with its arguments, such as `ours mcp`. `plain` is `ours` with plain functions.
struct Contender(PathBuf, Vec<String>, bool);

impl Contender {
    fn build(line: &str) -> Result<Self> {
        let mut words = line.split(' ').map(str::to_owned);
        let name = words.next().unwrap_or_default();
        let package = if name == "plain" { "ours" } else { &name };
        ensure!(
            Command::new("cargo")
                .args(["build", "-q", "--release", "-p", package])
                .current_dir(workspace())
                .status()?
                .success()
        );
        Ok(Self(target().join("release").join(package), words.collect(), name == "plain"))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command.args(&self.1).envs(self.2.then_some(("PLAIN", "1")));
        command
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

fn main() -> Result<()> {
    let mut parts: Vec<_> = std::env::args().skip(1).collect();
    if parts.is_empty() {
        parts = ["in-process", "stdio", "http", "features", "builds"].map(String::from).into();
    }
    parts.iter().try_for_each(|part| match &**part {
        "in-process" => in_process::calls(),
        "stdio" => stdio::calls(),
        "http" => http::calls(),
        "features" => in_process::features(),
        "builds" => builds::compare(),
        _ => bail!(
            "`{part}` is not a part; choose from in-process, stdio, http, features and builds"
        ),
    })
}
