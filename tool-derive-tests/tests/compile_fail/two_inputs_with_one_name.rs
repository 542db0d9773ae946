use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(name: &str, #[input(rename = "name")] other: &str) -> String {
    format!("{name}{other}")
}

fn main() {
    let _ = tools![greet];
}
