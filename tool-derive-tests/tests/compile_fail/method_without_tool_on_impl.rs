use tool_core::tool;

struct Mailer;

impl Mailer {
    /// Sends mail.
    #[tool(operation = Write, public)]
    fn send(&self) {}
}

fn main() {
    Mailer.send();
}
