use tool_core::{tool, tools};

const MIXED: &str = "a, b+c";

/// Greets.
#[tool(operation = Read, permission = MIXED)]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
