use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Reed, public)]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
