use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, permision = "a")]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
