use tool_core::{tool, tools};

#[derive(schemars::JsonSchema)]
struct Seat;

/// Greets.
#[tool(operation = Read, public)]
fn greet(seat: Seat) {
    let _ = seat;
}

fn main() {
    greet(Seat);
    let _ = tools![greet];
}
