use tool_core::{tool, tools};

/// Greets.
#[tool(operation = Read, public)]
async fn greet() -> u8 {
    let count = std::rc::Rc::new(1);
    std::future::ready(()).await;
    *count
}

fn main() {
    drop(greet());
    let _ = tools![greet];
}
