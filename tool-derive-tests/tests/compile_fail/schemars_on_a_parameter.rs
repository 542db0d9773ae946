use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(#[schemars(length(max = 9))] name: String) -> String {
    name
}

fn main() {
    let _ = tools![greet];
}
