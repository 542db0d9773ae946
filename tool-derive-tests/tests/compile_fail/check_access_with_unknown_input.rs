use tool_core::{Account, tool, tools};

struct Mailer;

/// Sends mail.
#[tool(operation = Write, permission = "send mail")]
impl Mailer {
    fn invoke(&self, to: &str) {
        let _ = to;
    }

    pub fn check_access(&self, caller: &Account, too: &str) -> bool {
        caller.is(too)
    }
}

fn main() {
    let _ = tools![].with(Mailer);
}
