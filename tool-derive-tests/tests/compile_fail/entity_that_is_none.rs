use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read)]
fn greet(#[input(entity(op = "view"))] name: String) -> String {
    name
}

fn main() {
    let _ = tools![greet];
}
