//! Subsets of a registry, and the three tools that can stand for one.

use tool_core::{Account, Code, Registry, json, search, tool, tools};

use crate::{code, holder, outputs, registry};

/// Reads the notes.
#[tool(operation = Read, permission = "read", tags = ["notes"])]
fn read_note(id: u8) -> u8 {
    id
}

/// Erases a note for good.
#[tool(operation = Write, permission = "write", tags("notes", "danger"))]
fn erase_note() {}

/// Reads the clock, and takes note of nothing.
#[tool(operation = Read, permission = "read")]
fn clock() {}

fn notes() -> Registry {
    registry(tools![read_note, erase_note, clock])
}

fn ids(tools: Vec<tool_core::Listed>) -> Vec<String> {
    tools.iter().map(|tool| tool.id.clone()).collect()
}

#[tokio::test]
async fn a_view_binds_calls_as_well_as_listings() {
    let root = Account::named("root").administrator();
    assert_eq!(ids(notes().tagged(&["notes", "other"]).list(&root)), ["erase_note", "read_note"]);
    assert_eq!(ids(notes().read_only().tagged(&["notes"]).list(&root)), ["read_note"]);
    assert_eq!(code(notes().read_only().call(&root, "erase_note", ())), Some(Code::UnknownTool));
    let confirming = notes().confirming_destructive().tagged(&["notes"]);
    assert_eq!(
        [
            code(confirming.call(&root, "erase_note", ())),
            code(confirming.call(&root, "read_note", json!({"id": 1})))
        ],
        [Some(Code::NeedsConfirmation), None]
    );
    assert_eq!(ids(notes().list_page(&root, Some("clock"), 1).await), ["erase_note"]);
}

#[test]
fn search_ranks_names_above_prose_and_suggestions_hide_what_listings_hide() {
    let found = |words| ids(search(notes().list(&Account::named("root").administrator()), words));
    assert_eq!(found("NOTES"), ["erase_note", "read_note", "clock"]);
    assert_eq!(found("erase my note"), ["erase_note"]);
    assert!(found("zebra").is_empty());
    assert_eq!(
        notes().call(&holder(&["read"]), "erase_not", ()).unwrap_err().message(),
        "there is no tool `erase_not`"
    );
}

#[tokio::test]
async fn a_searchable_view_keeps_each_targets_gate_and_confirmation() {
    let (view, reader, writer) =
        (notes().searchable().confirming_destructive(), holder(&["read"]), holder(&["write"]));
    assert_eq!(ids(view.list(&reader)), ["call_tool", "describe_tool", "search_tools"]);
    let found = outputs(
        view.call_async(&reader, "search_tools", json!({"query": "note", "limit": 5})).await,
    );
    assert_eq!(
        found["tools"].as_array().unwrap().iter().map(|tool| &tool["id"]).collect::<Vec<_>>(),
        ["read_note", "clock"]
    );
    assert_eq!(
        outputs(view.call_async(&reader, "describe_tool", json!({"tool": "read_note"})).await)["input_schema"]
            ["required"],
        json!(["id"])
    );
    assert!(
        view.call_async(&reader, "describe_tool", json!({"tool": "erase_note"})).await.is_err()
    );
    assert_eq!(
        outputs(view.call(
            &reader,
            "call_tool",
            json!({"tool": "read_note", "arguments": r#"{"id": "3"}"#})
        )),
        json!({"result": 3})
    );
    let erase = |view: &Registry, account, confirmed| {
        code(
            view.request(account, "call_tool", json!({"tool": "erase_note"}))
                .confirmed(confirmed)
                .send(),
        )
    };
    assert_eq!(
        [erase(&view, &reader, true), erase(&view, &writer, false), erase(&view, &writer, true)],
        [Some(Code::Denied), Some(Code::NeedsConfirmation), None]
    );
    assert_eq!(erase(&view.read_only(), &writer, true), Some(Code::UnknownTool));
    assert_eq!(
        code(view.call(&reader, "call_tool", r#"{"tool": "clock", "tool": "erase_note"}"#)),
        Some(Code::InvalidInput)
    );
    assert_eq!(code(view.call(&reader, "clock", ())), Some(Code::UnknownTool));
}
