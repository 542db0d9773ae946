use tool_core::{Account, tool, tools};

struct Mailer;

/// Sends mail.
#[tool(operation = Write, permission = "send mail")]
impl Mailer {
    fn invoke(&self, to: &str) {
        let _ = to;
    }
}

impl Mailer {
    pub fn check_access(&self, caller: &Account, to: &str) -> bool {
        caller.is(to)
    }
}

fn main() {
    let _ = tools![].with(Mailer);
}
