use tool_core::{tool, tools};

#[derive(serde::Serialize)]
struct Ticket;

/// Greets.
#[tool(operation = Read, public)]
fn greet() -> Result<Ticket, std::io::Error> {
    Ok(Ticket)
}

fn main() {
    let _ = greet();
    let _ = tools![greet];
}
