use tool_core::{Operation, Tool};

fn main() {
    let _ = Tool::builder("keep", Operation::Read).public().run(|call| {
        let kept: &'static tool_core::Context = call.context();
        Ok(kept.is_cancelled())
    });
}
