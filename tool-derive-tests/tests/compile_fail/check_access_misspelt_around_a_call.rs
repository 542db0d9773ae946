use tool_core::{Account, tool, tools};

struct Rules;

impl Rules {
    fn check_access(&self, caller: &Account) -> bool {
        caller.is("ada")
    }
}

struct Mailer(Rules);

/// Sends mail.
#[tool(operation = Write, permission = "send mail")]
impl Mailer {
    fn invoke(&self) {}

    pub fn check_acces(&self, caller: &Account) -> bool {
        self.0.check_access(caller)
    }
}

fn main() {
    let _ = tools![].with(Mailer(Rules));
}
