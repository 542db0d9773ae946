use tool_core::{tool, tools};

struct Mailer;

#[tool(operation = Write, permission = "send mail")]
impl Mailer {
    fn invoke(&self, to: &str) {
        let _ = to;
    }
}

fn main() {
    let _ = tools![].with(Mailer);
}
