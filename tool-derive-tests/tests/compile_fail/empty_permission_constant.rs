use tool_core::{tool, tools};

const NONE: &str = "";

/// Greets.
#[tool(operation = Read, permission = NONE)]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
