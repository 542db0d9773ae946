use tool_core::{tool, tools};

#[derive(serde::Deserialize)]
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
