use tool_core::Context;

fn main() {
    let _ = |context: &mut Context| context.account = context.account().clone().administrator();
}
