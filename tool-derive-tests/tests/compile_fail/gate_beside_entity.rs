use tool_core::{tool, tools};

#[derive(Clone)]
struct Note;

impl tool_core::Entity for Note {
    type Id = u32;
    const KIND: &str = "note";

    fn id(&self) -> Option<u32> {
        Some(1)
    }

    async fn load(_: &[u32], _: &tool_core::Context) -> Result<Vec<Self>, tool_core::ToolError> {
        Ok(vec![Self])
    }

    async fn access(&self, _: &str, _: &tool_core::Context) -> Result<tool_core::Access, tool_core::ToolError> {
        Ok(true.into())
    }
}

/// Greets.
#[tool(operation = Read, gate = |caller| caller.is("ada"))]
fn greet(#[input(entity(op = "view"))] note: Note) {
    let _ = note;
}

fn main() {
    let _ = tools![greet];
}
