use tool_core::{tool, tools};

#[derive(schemars::JsonSchema)]
struct Ticket;

/// Greets.
#[tool(operation = Read, public)]
fn greet() -> Ticket {
    Ticket
}

fn main() {
    greet();
    let _ = tools![greet];
}
