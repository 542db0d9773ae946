use tool_core::{Tool, tool, tools};

/// Tells a secret.
#[tool(operation = Read, permission = "know secrets")]
fn secret() -> u8 {
    7
}

fn main() {
    let _ = tools![secret];
    let _ = |tool: Tool| tool.prepare;
}
