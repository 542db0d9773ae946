use tool_core::{tool, tools};

struct Mailer;

#[tool]
impl Mailer {
    /// Sends.
    #[tool(operation = Write, public)]
    fn send(&self) {}

    /// Sends again.
    #[tool(operation = Write, public, id = "send")]
    fn resend(&self) {}
}

fn main() {
    let _ = tools![].with(Mailer);
}
