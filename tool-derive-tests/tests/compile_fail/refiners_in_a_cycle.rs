use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(
    #[input(refine(|_, b| tool_core::json!({"maximum": b})))] a: u8,
    #[input(refine(|_, a| tool_core::json!({"minimum": a})))] b: u8,
) -> u8 {
    b - a
}

fn main() {
    let _ = tools![greet];
}
