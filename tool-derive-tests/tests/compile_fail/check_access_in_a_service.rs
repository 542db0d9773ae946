use tool_core::{Account, tool, tools};

struct Mailer;

#[tool]
impl Mailer {
    /// Sends.
    #[tool(operation = Write, permission = "send mail")]
    fn send(&self, to: &str) {
        let _ = to;
    }

    pub fn check_access(&self, caller: &Account, to: &str) -> bool {
        caller.is(to)
    }
}

fn main() {
    let _ = tools![].with(Mailer);
}
