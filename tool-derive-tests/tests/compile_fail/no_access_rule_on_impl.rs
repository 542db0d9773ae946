use tool_core::{tool, tools};

struct Mailer;

/// Sends mail.
#[tool(operation = Write)]
impl Mailer {
    fn invoke(&self, to: &str) {
        let _ = to;
    }
}

fn main() {
    let _ = tools![].with(Mailer);
}
