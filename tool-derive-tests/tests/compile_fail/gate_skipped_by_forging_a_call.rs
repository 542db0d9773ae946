use tool_core::{Call, Context};

fn main() {
    let _ = |context: &Context| drop(Call::without_arguments(context));
}
