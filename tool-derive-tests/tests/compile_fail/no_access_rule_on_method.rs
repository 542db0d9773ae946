use tool_core::{tool, tools};

struct Mailer;

#[tool]
impl Mailer {
    /// Sends mail.
    #[tool(operation = Write)]
    fn send(&self) {}
}

fn main() {
    let _ = tools![].with(Mailer);
}
