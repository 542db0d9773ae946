use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(name: impl ToString) -> String {
    name.to_string()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
