//! Subsets of a registry, and the three tools that can stand for one.

use tool_core::providers::{Agent, Provider};
use tool_core::server::{Target, list_all, list_page};
use tool_core::{Account, AuditAction, Code, Registry, json, search, tool, tools};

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
    assert_eq!(ids(list_page(&notes(), &root, Some("clock"), 1).await), ["erase_note"]);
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
    let view = notes().searchable().confirming_destructive();
    let reader = holder(&["read"]);
    let writer = holder(&["write"]);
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

#[test]
fn a_demand_for_confirmation_survives_every_order_of_views() {
    let steps: [fn(&Registry) -> Registry; 3] =
        [Registry::confirming_destructive, Registry::searchable, |view| view.tagged(&["notes"])];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let view = order.iter().fold(notes(), |view, step| steps[*step](&view));
        let erased = view.call(&holder(&["write"]), "call_tool", json!({"tool": "erase_note"}));
        assert_eq!(code(erased), Some(Code::NeedsConfirmation), "{order:?}");
    }
}

#[tokio::test]
async fn an_agents_approver_is_shown_the_tool_behind_a_searchable_view() {
    let agent = Agent::new(Provider::Anthropic, notes().searchable(), holder(&["write"]));
    let agent = agent.ask_before_destructive(async |approval| {
        (&*approval.tool.id, &*approval.arguments) != ("erase_note", "{}")
    });
    let call = json!({"type": "tool_use", "id": "1", "name": "call_tool", "input": {"tool": "erase_note", "arguments": {}}});
    let messages =
        agent.answer(json!({"stop_reason": "tool_use", "content": [call]})).await.unwrap();
    assert!(messages[0].to_string().contains("did not approve"), "{messages:?}");
}

#[test]
fn a_tool_that_loses_a_tag_leaves_a_view_and_so_breaks_its_callers() {
    let tagged = tool_core::catalog::Catalog::of(&notes());
    let mut plain = tagged.clone();
    for tool in &mut plain.tools {
        tool.tags.clear();
    }
    assert_eq!(
        [(&tagged, &plain), (&plain, &tagged)]
            .map(|(old, new)| tool_core::catalog::diff(old, new).is_safe()),
        [false, true]
    );
}

#[test]
fn the_target_of_a_request_is_the_tool_that_would_run() {
    let view = notes().searchable();
    let nobody = Account::anonymous();
    let target = |tool, named| {
        let request = view.request(&nobody, tool, json!({"tool": named}));
        Some(Target::of(request, AuditAction::Call).ok()?.definition().id.clone())
    };
    assert_eq!(
        [
            target("call_tool", "clock"),
            target("describe_tool", "clock"),
            target("call_tool", "other")
        ],
        [Some("clock".into()), Some("describe_tool".into()), None]
    );
}

#[tokio::test]
async fn an_operators_list_hides_nothing() {
    assert_eq!(
        ids(list_all(&notes(), &Account::anonymous()).await),
        ["clock", "erase_note", "read_note"]
    );
}
