use tool_core::{tool, tools};

struct Mailer;

/// Sends mail.
#[tool(operation = Write, permission = "send mail")]
impl Mailer {
    pub fn invok(&self) {}
}

fn main() {
    let _ = tools![].with(Mailer);
}
