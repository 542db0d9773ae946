use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(#[input(default = true)] times: u8) -> u8 {
    times
}

fn main() {
    greet(1);
    let _ = tools![greet];
}
