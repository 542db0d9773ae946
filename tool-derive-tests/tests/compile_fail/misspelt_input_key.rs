use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(#[input(lenght(max = 8))] name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
