//! One tool for each kind of access rule.

use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tool_core::{Access, Account, Context, Entity, Handle, Handled, ToolError, tool};

static ERASED: AtomicU32 = AtomicU32::new(0);

/// Note 1 is `wri`'s, note 2 is `root`'s, and note 3 is `root`'s and hidden.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Note {
    id: u32,
}

impl Entity for Note {
    type Id = u32;
    const KIND: &str = "note";

    fn id(&self) -> Option<u32> {
        Some(self.id)
    }

    async fn load(ids: &[u32], _: &Context) -> Result<Vec<Self>, ToolError> {
        Ok(ids.iter().copied().filter(|id| (1..=3).contains(id)).map(|id| Self { id }).collect())
    }

    async fn access(&self, operation: &str, context: &Context) -> Result<Access, ToolError> {
        let is_owner = context.account().is(if self.id == 1 { "wri" } else { "root" });
        Ok((is_owner || (operation == "view" && self.id != 3)).into())
    }
}

impl Handled for Note {
    fn revision(&self) -> u64 {
        0
    }

    fn hint(&self) -> String {
        format!("note {}", self.id)
    }
}

/// Gives a handle to a note.
#[tool(operation = Read, permission = "read", output = "note")]
fn hold_note(#[input(entity(op = "view"))] note: Handle<Note>) -> Handle<Note> {
    note
}

/// Names the caller.
#[tool(operation = Explain, public, tags = ["notes"])]
async fn whoami(#[context] caller: &Account, #[context] context: &Context) -> [Option<String>; 3] {
    [caller.name(), caller.tenant(), context.idempotency_key()].map(|text| text.map(str::to_owned))
}

/// Reads a note.
#[tool(operation = Read, permission = "read", tags = ["notes"])]
async fn read_note(#[input(range(min = 1))] id: u32) -> u32 {
    id
}

/// Changes a note.
#[tool(operation = Write, destructive = false, permission = "write", tags = ["notes"])]
fn edit_note(#[input(entity(op = "update"))] note: Note) -> u32 {
    note.id
}

/// Reads one's own diary.
#[tool(operation = Read, permission = "read", access = |caller| caller.is(owner), tags = ["notes"])]
fn diary(owner: &str) {
    let _ = owner;
}

/// Is for one account.
#[tool(operation = Read, gate = |caller| caller.is("rea"), tags = ["notes"])]
fn for_rea() {}

/// Has a rule that panics.
#[tool(operation = Read, access = |caller| caller.name().is_some_and(|name| name.as_bytes()[9] > 0), tags = ["notes"])]
fn broken_rule() {}

/// Erases a note, and tells how many have been erased.
#[tool(operation = Write, confirm, permission = "write", tags = ["notes"])]
fn erase_note(id: u32, #[input(secret)] password: Option<&str>) -> u32 {
    let _ = (id, password);
    ERASED.fetch_add(1, Ordering::SeqCst) + 1
}

/// Is destructive, and not marked `confirm`.
#[tool(operation = Write, permission = "write")]
fn wipe() {}

/// Calls another tool, and claims to destroy nothing.
#[tool(operation = Write, destructive = false, public)]
async fn relay(
    #[context] context: &Context,
    tool: &str,
    arguments: Value,
) -> Result<Value, ToolError> {
    Ok(context.call_id_async(tool, arguments).await?.outputs.to_value())
}

/// Calls another tool, and gives its result whatever it is.
#[tool(operation = Write, destructive = false, public, output = "result")]
async fn attempt(
    #[context] context: &Context,
    tool: &str,
    arguments: Value,
) -> serde_json::Result<Value> {
    serde_json::from_str(&tool_core::result_json(&context.call_id_async(tool, arguments).await))
}
