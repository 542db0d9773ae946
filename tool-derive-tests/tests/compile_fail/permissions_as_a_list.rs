use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, permission = ["a", "b"])]
fn greet(name: String) -> String {
    name
}

fn main() {
    let _ = tools![greet];
}
