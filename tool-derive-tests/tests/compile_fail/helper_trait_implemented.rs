use tool_core::{Access, ToolError, Verdict};

struct Maybe;

impl Verdict for Maybe {
    fn into_access(self) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

fn main() {}
