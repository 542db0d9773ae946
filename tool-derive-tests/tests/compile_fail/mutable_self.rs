use tool_core::{tool, tools};

struct Mailer;

/// Sends mail.
#[tool(operation = Write, permission = "send mail")]
impl Mailer {
    fn invoke(&mut self) {}
}

fn main() {
    let _ = tools![].with(Mailer);
}
