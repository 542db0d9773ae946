use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(field: &str, #[input(refine(|_, feild| tool_core::json!({})))] value: u8) -> String {
    format!("{field}{value}")
}

fn main() {
    let _ = tools![greet];
}
