use tool_core::Call;

fn main() {
    let _ = Call::new;
}
