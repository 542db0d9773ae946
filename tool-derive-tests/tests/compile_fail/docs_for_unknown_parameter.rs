use tool_core::{tool, tools};

/// Greets.
///
/// # Arguments
/// * `nmae` - Whom to greet.
#[tool(operation = Read, public)]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
