//! tool-core through its public API, without the macro.
#![allow(clippy::unwrap_used)]

mod builder;
mod checker;
mod conversion;
mod diff;
mod generate;
mod keywords;
mod limits;
mod oracle;
mod outside_data;
mod permissions;
mod policy;
mod providers;
mod store;
mod text;

use tool_core::{Account, CallResult, Operation, Registry, Tool, ToolBuilder, Value};

fn public_tool(id: &str) -> ToolBuilder {
    Tool::builder(id, Operation::Read).description("A tool.").public()
}

/// A tool that gives its checked arguments back.
fn echo_tool(builder: ToolBuilder) -> Tool {
    builder.output("arguments").run(|call| Ok(call.arguments()))
}

fn echo(schema: Value) -> Registry {
    Registry::new(echo_tool(public_tool("echo").input_schema(schema))).unwrap()
}

fn call(registry: &Registry, arguments: &str) -> CallResult {
    registry.call(&Account::anonymous(), "echo", arguments)
}

/// How many cases a property test tries: `quick`, times `PROPERTY_FACTOR` if that is set.
fn cases(quick: u64) -> std::ops::Range<u64> {
    0..quick * std::env::var("PROPERTY_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}
