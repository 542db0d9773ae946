use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
fn greet(#[context] context: &tool_core::Context) -> bool {
    context.call(old_name, tool_core::json!({})).is_ok()
}

fn main() {
    let _ = tools![greet];
}
