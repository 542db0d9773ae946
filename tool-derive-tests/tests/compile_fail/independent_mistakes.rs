use tool_core::{tool, tools};

#[tool(id = "a b", permision = "a")]
fn greet(name: &str) -> String {
    name.into()
}

fn main() {
    greet("Ada");
    let _ = tools![greet];
}
