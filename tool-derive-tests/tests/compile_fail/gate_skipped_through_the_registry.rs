use tool_core::{Registry, tool, tools};

/// Tells a secret.
#[tool(operation = Read, permission = "know secrets")]
fn secret() -> u8 {
    7
}

fn main() {
    let registry = Registry::new(tools![secret]).unwrap();
    let _ = registry.0;
}
