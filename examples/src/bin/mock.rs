//! Serves a catalog, or an MCP tool list, without the service behind it.
//!
//! Each tool checks its arguments and returns them as the output `arguments`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::catalog::Catalog;
use tool_core::{Definition, Operation, Tool, ToolBuilder, Tools};
use tool_serve::clap::{self, CommandFactory, Parser};
use tool_serve::{App, cli::Commands, read_text};

/// Serves a catalog or an MCP tool list; each tool checks its arguments and returns them
#[derive(Parser)]
#[command(name = "mock", version)]
struct Mock {
    /// The output of `schema`, or an MCP {"tools": [...]} list
    file: PathBuf,
    #[command(flatten)]
    commands: Commands,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `tools`")]
struct ToolList {
    tools: Vec<McpTool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct McpTool {
    name: String,
    title: Option<String>,
    description: Option<String>,
    input_schema: Value,
    #[serde(default)]
    annotations: Value,
}

fn main() -> ExitCode {
    let Mock { file, commands } = Mock::parse();
    match load(&file) {
        Ok(tools) => App::new(tools)
            .named("mock", env!("CARGO_PKG_VERSION"))
            .command_line(Mock::command())
            .run(commands),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn load(path: &Path) -> anyhow::Result<Tools> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<u64>,
    }
    let text = read_text(path)?;
    let builders: Vec<_> =
        if serde_json::from_str::<Header>(&text).is_ok_and(|header| header.version.is_some()) {
            Catalog::from_json(&text)
                .with_context(|| path.display().to_string())?
                .tools
                .into_iter()
                .map(from_catalog)
                .collect()
        } else {
            let list = serde_json::from_str::<ToolList>(&text);
            let list = list.with_context(|| {
                format!("{} is neither a catalog nor an MCP tool list", path.display())
            })?;
            list.tools.into_iter().map(from_mcp).collect()
        };
    let echo =
        |tool: ToolBuilder| tool.output("arguments").output_schema(json!({"type": "object"}));
    let echoing = |tool| echo(tool).run_async(|call| Box::pin(async move { Ok(call.arguments()) }));
    Ok(builders.into_iter().map(echoing).collect())
}

fn from_mcp(tool: McpTool) -> ToolBuilder {
    let label = tool.title.or(tool.annotations["title"].as_str().map(str::to_owned));
    // MCP allows a tool without a description, and a registry does not.
    let description =
        tool.description.filter(|text| !text.trim().is_empty()).unwrap_or(tool.name.clone());
    let builder = Tool::builder(tool.name, Operation::Read).public().description(description);
    let builder = builder.input_schema(tool.input_schema);
    match label {
        Some(label) => builder.label(label),
        None => builder,
    }
}

fn from_catalog(tool: Definition) -> ToolBuilder {
    let access = tool.access;
    let mut builder = Tool::builder(tool.id, tool.operation)
        .label(tool.label)
        .description(tool.description)
        .destructive(tool.destructive)
        .idempotent(tool.idempotent)
        .confirm(tool.confirm)
        .input_schema(tool.input_schema);
    for tag in tool.tags {
        builder = builder.tag(tag);
    }
    if let Some(icon) = tool.icon {
        builder = builder.icon(icon);
    }
    if let Some(millis) = tool.timeout_ms {
        builder = builder.timeout(Duration::from_millis(millis));
    }
    // A catalog holds no code. Where code decides, signing in stands in for it.
    let needs_a_name = access.signed_in || access.needs_user || access.permission.is_none();
    match access.permission {
        _ if access.public => builder.public(),
        Some(permission) if needs_a_name => {
            builder.permission(permission.to_string()).access(|call| !call.account().is_anonymous())
        }
        Some(permission) => builder.permission(permission.to_string()),
        None => builder.gate(|caller| !caller.is_anonymous()),
    }
}
