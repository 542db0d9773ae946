//! Build times, and the start of a server, for generated crates.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::stdio::Client;
use crate::{table, target, workspace};

const TOOLS: usize = 200;
const CLEAN_ROUNDS: usize = 3;
/// Ours is a path dependency here, which cargo would build incrementally, unlike a fetched one.
const AS_IF_FETCHED: &str = "[profile.dev.package.\"*\"]\nincremental = false\n";

struct Framework {
    name: &'static str,
    /// What a library needs, and what a server needs beside that.
    dependencies: [String; 2],
    library: fn(usize) -> String,
    main: &'static str,
    arguments: &'static [&'static str],
}

fn ours(tools: usize) -> String {
    let tool = |n| {
        format!(
            r#"/// Does task {n}.
#[tool_core::tool(operation = Read, permission = "work")]
async fn task_{n}(/** A name. */ name: String, /** A count. */ #[input(range(min = 1))] count: u32, /** A note. */ note: Option<String>) -> String {{
    format!("{{name}} {{count}} {{note:?}} {n}")
}}
"#
        )
    };
    (0..tools).map(tool).collect::<String>()
        + "pub fn all() -> tool_core::Tools { tool_core::discover!() }"
}

fn rmcp(tools: usize) -> String {
    let input = |n| {
        format!(
            "#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Input{n} {{ /** A name. */ name: String, /** A count. */ #[schemars(range(min = 1))] count: u32, /** A note. */ note: Option<String> }}\n"
        )
    };
    let tool = |n| {
        format!(
            r#"/// Does task {n}.
#[tool]
async fn task_{n}(&self, Parameters(Input{n} {{ name, count, note }}): Parameters<Input{n}>) -> String {{ format!("{{name}} {{count}} {{note:?}} {n}") }}
"#
        )
    };
    format!(
        "use rmcp::{{handler::server::{{tool::ToolRouter, wrapper::Parameters}}, schemars, tool}};
pub struct Server(ToolRouter<Self>);
pub fn server() -> Server {{ Server(Server::tool_router()) }}
#[rmcp::tool_handler(router = self.0)] impl rmcp::ServerHandler for Server {{}}
{}
#[rmcp::tool_router] impl Server {{ {} }}",
        (0..tools).map(input).collect::<String>(),
        (0..tools).map(tool).collect::<String>()
    )
}

fn local(name: &str) -> String {
    format!("{name} = {{ path = {:?} }}\n", workspace().join("..").join(name))
}

/// Ours, for a library whose tool takes a struct, and so needs the derive macros as rmcp's always does.
fn deriving() -> Framework {
    let derives = "serde = { version = \"1\", features = [\"derive\"] }\nschemars = \"1\"\n";
    Framework {
        name: "deriving",
        dependencies: [local("tool-core") + derives, String::new()],
        library: |tools| {
            ours(tools).replace("Option<String>", "Option<Note>")
                + "#[derive(Debug, serde::Deserialize, schemars::JsonSchema)] pub struct Note { pub text: String }"
        },
        main: "",
        arguments: &[],
    }
}

fn frameworks() -> [Framework; 2] {
    [
        Framework {
            name: "ours",
            dependencies: [local("tool-core"), local("tool-serve")],
            library: ours,
            main: "fn main() -> std::process::ExitCode { tool_serve::main(generated::all()) }",
            arguments: &["mcp", "--grant", "work"],
        },
        Framework {
            name: "rmcp",
            dependencies: [
                "serde = { version = \"1\", features = [\"derive\"] }\n[dependencies.rmcp]\nversion = \"=3.17.1\"\n".into(),
                "features = [\"transport-io\"]\n[dependencies.tokio]\nversion = \"1\"\nfeatures = [\"macros\", \"rt\"]".into(),
            ],
            library: rmcp,
            main: r#"#[tokio::main(flavor = "current_thread")] async fn main() {
                let transport = rmcp::transport::io::stdio_pipes();
                rmcp::ServiceExt::serve(generated::server(), transport).await.unwrap().waiting().await.unwrap();
            }"#,
            arguments: &[],
        },
    ]
}

impl Framework {
    fn folder(&self) -> PathBuf {
        target().join("generated").join(self.name)
    }

    /// Gives the nanoseconds that the build took.
    fn build(&self, tools: usize, is_server: bool) -> Result<f64> {
        let (folder, dependencies) =
            (self.folder(), self.dependencies[..=usize::from(is_server)].concat());
        drop((
            fs::remove_dir_all(folder.join("src")),
            fs::remove_dir_all(folder.join("target/debug/incremental")),
        ));
        fs::create_dir_all(folder.join("src"))?;
        let package = format!(
            "[workspace]\n[package]\nname = \"generated\"\nedition = \"2024\"\n{AS_IF_FETCHED}[dependencies]\n"
        );
        fs::write(folder.join("Cargo.toml"), format!("{package}{dependencies}"))?;
        fs::copy(workspace().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        fs::write(folder.join("src/lib.rs"), (self.library)(tools))?;
        if is_server {
            fs::write(folder.join("src/main.rs"), self.main)?;
        }
        let cargo = |words: &[&str]| {
            Command::new("cargo")
                .args(words)
                .current_dir(&folder)
                .env_remove("CARGO_TARGET_DIR")
                .status()
        };
        ensure!(cargo(&["fetch", "-q"])?.success());
        let start = Instant::now();
        ensure!(
            cargo(&["build", "-q", "--profile", if is_server { "release" } else { "dev" }])?
                .success()
        );
        Ok(start.elapsed().as_secs_f64() * 1e9)
    }

    fn first_list(&self) -> Result<f64> {
        let mut command = Command::new(self.folder().join("target/release/generated"));
        command.args(self.arguments);
        let start = Instant::now();
        let mut client = Client::start(command)?;
        let answer = client.ask(r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#)?;
        let elapsed = start.elapsed();
        ensure!(
            serde_json::from_slice::<serde_json::Value>(&answer)?["result"]["tools"]
                .as_array()
                .map(Vec::len)
                == Some(TOOLS)
        );
        Ok(elapsed.as_secs_f64() * 1e9)
    }
}

pub fn compare() -> Result<()> {
    let mut all = frameworks();
    table::heading("Building and starting", &["Work", "Ours", "rmcp"]);
    let clean = |framework: &Framework| {
        drop(fs::remove_dir_all(framework.folder().join("target/debug")));
        framework.build(1, false)
    };
    let [plain, deriving, rmcp] =
        table::best_of(CLEAN_ROUNDS, &mut [&all[0], &deriving(), &all[1]], |each| clean(each))?[..]
    else {
        unreachable!()
    };
    table::ratios("clean debug build, a library with one tool", &[plain, rmcp], table::duration);
    table::ratios("the same, if the tool takes a struct", &[deriving, rmcp], table::duration);
    let costs = table::best(&mut all, |framework| framework.build(TOOLS, false))?;
    table::ratios("first debug build of 200 tools", &costs, table::duration);
    all.iter().try_for_each(|framework| framework.build(TOOLS, true).map(drop))?;
    let costs = table::best(&mut all, |framework| {
        (0..10).try_fold(f64::INFINITY, |least, _| Ok(least.min(framework.first_list()?)))
    })?;
    table::ratios("spawn to the first list, 200 tools", &costs, table::duration);
    Ok(())
}
