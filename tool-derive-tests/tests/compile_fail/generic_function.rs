use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet<T: ToString>(name: T) -> String {
    name.to_string()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
