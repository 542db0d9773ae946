use tool_core::{tool, tools};

#[tool(operation = Read, public)]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
