//! Entities, handles, refiners and provider calls, at two sizes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tool_core::providers::{Agent, Provider};
use tool_core::{Access, Context, Entity, Handle, Handled, Registry, ToolError, tool, tools};
use workloads::timing::{ready, time};

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Note {
    id: Option<u32>,
    text: String,
}

impl Entity for Note {
    type Id = u32;
    const KIND: &str = "note";

    fn id(&self) -> Option<u32> {
        self.id
    }

    async fn load(ids: &[u32], _: &Context) -> Result<Vec<Self>, ToolError> {
        Ok(ids.iter().map(|id| Self { id: Some(*id), text: String::new() }).collect())
    }

    async fn access(&self, _: &str, context: &Context) -> Result<Access, ToolError> {
        Ok(context.account().has("shop").into())
    }
}

impl Handled for Note {
    fn revision(&self) -> u64 {
        0
    }

    fn hint(&self) -> String {
        "a note".into()
    }
}

/// Counts notes.
#[tool(operation = Read, permission = "shop")]
fn count(#[input(entity(op = "update"), length(max = 10_000))] notes: Vec<Note>) -> usize {
    notes.len()
}

/// Starts a note.
#[tool(operation = Transform, permission = "shop")]
fn draft(text: String) -> Handle<Note> {
    Handle::new(Note { id: None, text })
}

/// Changes a note.
#[tool(operation = Transform, permission = "shop")]
fn change(#[input(entity(op = "update"))] mut note: Handle<Note>) -> usize {
    note.text.make_ascii_uppercase();
    note.text.len()
}

/// Takes numbers up to a limit.
#[tool(operation = Read, permission = "shop")]
fn bounded(
    limit: usize,
    #[input(refine(|_, limit| json!({"items": {"maximum": limit}})))] values: Vec<usize>,
) -> usize {
    values.len().min(limit)
}

pub fn time_all() {
    let (registry, caller) = (
        Registry::new(tools![count, draft, change, bounded].with(crate::waiting::all())).unwrap(),
        crate::shopper(),
    );
    for size in [1_usize, 1000, 10_000] {
        let call = |feature: &str, tool: &str, arguments: String| {
            let outputs = || registry.call(&caller, tool, &arguments).unwrap().outputs;
            assert_eq!(outputs().get("result"), Some(size));
            time(&format!("{feature}, {size}"), outputs);
        };
        let numbers: Vec<_> = (0..size).collect();
        call("entities in a list", "count", json!({"notes": numbers}).to_string());
        let held = registry
            .call(&caller, "draft", json!({"text": "a".repeat(size)}))
            .unwrap()
            .outputs
            .to_value();
        let handle = held.get("result").unwrap_or(&held)["handle"].clone();
        call("bytes behind a handle", "change", json!({"note": handle}).to_string());
        call(
            "items in a refined list",
            "bounded",
            json!({"limit": size, "values": numbers}).to_string(),
        );

        let function = json!({"name": "greet", "arguments": r#"{"name":"Ada"}"#});
        let calls: Vec<_> = numbers
            .iter()
            .map(|id| json!({"id": id.to_string(), "type": "function", "function": function}))
            .collect();
        let reply = json!({"role": "assistant", "tool_calls": calls}).to_string();
        let agent = Agent::new(Provider::OpenAi, registry.clone(), caller.clone());
        let answer = || ready(agent.answer(&reply)).unwrap();
        assert!(answer()[size - 1]["content"].as_str().unwrap().contains("Hello, Ada!"));
        time(&format!("calls in a provider's reply, {size}"), answer);
    }
}
