use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public, name = "hello")]
fn greet(name: String) -> String {
    name
}

fn main() {
    let _ = tools![greet];
}
