//! The builder can say all that `#[tool]` can.

use tool_core::{
    Account, Code, Constraint, FaultKind, Handle, Input, Operation, Registry, Tool, ToolError,
    json, tool, tools,
};

use crate::entities::{Caller, Note, builder};
use crate::{code, outputs};

struct Member(&'static str);

/// Renames a note.
///
/// # Returns
///
/// Who did it.
#[tool(operation = Write, permission = "edit", access = async |_| note.text != "locked", output(name = "by", label = "Editor"))]
async fn rename(
    #[context] member: &Member,
    #[input(entity(op = "update"))] mut note: Handle<Note>,
    #[input(entity)] others: Option<Vec<Note>>,
    #[input(inner(length(max = 5)), refine(async |_, note| json!({"not": {"const": [note.text]}})))]
    words: Vec<String>,
) -> &'static str {
    drop(others);
    note.text = words.join(" ");
    member.0
}

fn built_rename() -> Tool {
    let words = Input::of::<Vec<String>>("words")
        .constraint_inside(1, Constraint::MaxLength(5))
        .refine_async(["note"], |call| {
            Box::pin(async move {
                Ok::<_, ToolError>(json!({"not": {"const": [call.entity::<Note>("note")?.text]}}))
            })
        });
    Tool::builder("rename", Operation::Write)
        .description("Renames a note.")
        .permission("edit")
        .access_async(|call| {
            Box::pin(async move { call.entity::<Note>("note").map(|note| note.text != "locked") })
        })
        .needs::<Member>()
        .input(Input::entity::<Handle<Note>>("note", ["update"]))
        .input(Input::entity_or_handle::<Option<Vec<Note>>>("others", []))
        .input(words)
        .output("by")
        .output_label("Editor")
        .output_description("Who did it.")
        .run_async(|call| {
            Box::pin(async move {
                call.entity::<Handle<Note>>("note")?.text =
                    call.get::<Vec<String>>("words")?.join(" ");
                Ok(call.data::<Member>()?.0)
            })
        })
}

#[tokio::test]
async fn a_built_tool_has_the_same_definition_and_decisions_as_an_annotated_one() {
    let registries = [builder().with(tools![rename]), builder().with(built_rename())]
        .map(|builder| builder.user::<Member>().build().unwrap());
    let [annotated, built] = registries.each_ref().map(|registry| {
        let mut definition = json!(registry.definition("rename"));
        definition["access"]["rule"].take();
        definition
    });
    assert_eq!(annotated, built);

    let stranger = Account::named("ada").grant(["edit"]);
    let ada = stranger.clone().with_user(Member("Ada"));
    for registry in registries {
        let caller = Caller(registry.clone(), ada.clone());
        let handle = outputs(caller.call("open", json!({"note": 1})))["handle"].take();
        let rows = [
            (&stranger, json!(1), "new", Some(Code::Denied)),
            (&ada, json!(3), "new", Some(Code::Denied)),
            (&ada, json!(4), "new", Some(Code::InvalidInput)),
            (&ada, json!(5), "new", Some(Code::Denied)),
            (&ada, json!(1), "one", Some(Code::InvalidInput)),
            (&ada, json!(1), "lengthy", Some(Code::InvalidInput)),
            (&ada, handle.clone(), "new", None),
        ];
        for (account, note, word, expected) in rows {
            let result = registry
                .call_async(account, "rename", json!({"note": note, "words": [word]}))
                .await;
            assert_eq!(code(result), expected, "{note} {word}");
        }
        assert_eq!(outputs(caller.call("open", json!({"note": handle})))["hint"], "new");
    }
}

#[tokio::test]
async fn an_async_gate_decides_listings_and_a_declared_need_fails_the_registry() {
    let tool = || {
        Tool::builder("guests", Operation::Read)
            .description("Is for guests.")
            .needs::<Vec<&str>>()
            .gate_async(|context| {
                Box::pin(async move {
                    tokio::task::yield_now().await;
                    context
                        .state::<Vec<&str>>()
                        .map(|guests| guests.iter().any(|guest| context.account().is(guest)))
                })
            })
            .run(|_| Ok(()))
    };
    let error = Registry::new(tool()).unwrap_err();
    let fault = &error.faults()[0];
    assert_eq!((fault.kind, fault.tool.as_deref()), (FaultKind::Context, Some("guests")));
    assert!(fault.location.unwrap().0.ends_with("built.rs"));

    let registry = Registry::builder(tool()).state(vec!["ada"]).build().unwrap();
    assert_eq!(registry.list_async(&Account::named("ada")).await.len(), 1);
    assert_eq!(registry.list_async(&Account::named("ben")).await.len(), 0);
}
