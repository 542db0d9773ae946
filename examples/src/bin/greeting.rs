//! A whole program: a command line, an MCP server, an HTTP API and a web page.

use tool_core::{tool, tools};

/// Generates a greeting message.
#[tool(operation = Transform, permission = "access content", output = "message")]
fn greeting_tool(
    /// The name to greet.
    #[input(length(min = 1, max = 80))]
    name: &str,
    /// The greeting to use.
    greeting: Option<&str>,
) -> String {
    format!("{}, {name}!", greeting.unwrap_or("Hello"))
}

fn main() -> std::process::ExitCode {
    tool_serve::main(tools![greeting_tool])
}
