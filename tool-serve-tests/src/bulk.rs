//! Tools that take much, give much, or are many.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tool_core::{
    Access, Context, Entity, Handle, Handled, Operation, Tool, ToolError, Tools, tool,
};

/// Gives a text of this length.
#[tool(operation = Read, public)]
fn read_text(#[input(range(max = 8_000_000))] bytes: usize) -> String {
    "a".repeat(bytes)
}

/// Gives a text of this length after a wait, and claims to have changed something.
#[tool(operation = Trigger, destructive = false, public)]
async fn export_text(#[input(range(max = 8_000_000))] bytes: usize, millis: u64) -> String {
    tokio::time::sleep(std::time::Duration::from_millis(millis)).await;
    "a".repeat(bytes)
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Letter {
    text: String,
}

impl Entity for Letter {
    type Id = u32;
    const KIND: &str = "letter";

    fn id(&self) -> Option<u32> {
        None
    }

    async fn load(_: &[u32], _: &Context) -> Result<Vec<Self>, ToolError> {
        Ok(Vec::new())
    }

    async fn access(&self, _: &str, _: &Context) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

impl Handled for Letter {
    fn revision(&self) -> u64 {
        0
    }

    fn hint(&self) -> String {
        "a letter".into()
    }
}

/// Starts a letter that is never saved.
#[tool(operation = Read, permission = "read", output = "letter")]
async fn draft_letter(text: String) -> Handle<Letter> {
    Handle::new(Letter { text })
}

/// Tells a letter's length.
#[tool(operation = Read, permission = "read")]
async fn measure_letter(#[input(entity(op = "view"))] letter: Handle<Letter>) -> usize {
    letter.text.len()
}

/// `choose` takes ten of 250 choices. `choose_many` takes any number, which are a branch each.
pub(crate) fn choosing() -> Tools {
    let choices: Vec<_> = (0..250).map(|index| format!("Région {index}")).collect();
    let branches: Vec<_> = choices.iter().map(|choice| json!({"const": choice})).collect();
    let lists = [
        ("choose", json!({"type": "array", "maxItems": 10, "items": {"enum": choices}})),
        ("choose_many", json!({"type": "array", "items": {"oneOf": branches}})),
    ];
    let tool = |(id, list)| {
        let tool = Tool::builder(id, Operation::Read).public().description("Takes regions.");
        tool.input_schema(json!({"type": "object", "properties": {"regions": list}}))
            .run_async(|_| Box::pin(async { Ok(()) }))
    };
    lists.into_iter().map(tool).collect()
}

/// `t0000`, `t0001` and so on.
pub fn idle_tools(count: usize) -> Tools {
    let tool = |index| {
        Tool::builder(format!("t{index:04}"), Operation::Read)
            .public()
            .description("Idles.")
            .run(|_| Ok(()))
    };
    (0..count).map(tool).collect()
}
