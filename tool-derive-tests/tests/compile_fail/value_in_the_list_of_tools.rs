use tool_core::{tool, tools};

#[derive(Default)]
struct Clock;

/// Tells the time.
#[tool(operation = Read, public)]
impl Clock {
    fn invoke(&self) {}
}

fn main() {
    let _ = tools![Clock::default()];
}
