//! Entities: how they are loaded, and who may do what to them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tool_core::{
    Access, Account, CallResult, Code, Context, Entity, Handle, Handled, Registry, RegistryBuilder,
    ToolError, Value, json, tool, tools,
};

use crate::{code, outputs, violations};

#[derive(Clone, Deserialize, Serialize)]
pub struct Note {
    id: Option<u32>,
    owner: String,
    pub text: String,
    revision: u64,
}

#[derive(Default)]
pub struct Notes {
    rows: Mutex<BTreeMap<u32, Note>>,
    queries: Mutex<Vec<Vec<u32>>>,
}

impl Entity for Note {
    type Id = u32;
    const KIND: &str = "note";

    fn id(&self) -> Option<u32> {
        self.id
    }

    async fn load(ids: &[u32], context: &Context) -> Result<Vec<Self>, ToolError> {
        let notes = context.state::<Notes>()?;
        notes.queries.lock().unwrap().push(ids.to_vec());
        Ok(notes
            .rows
            .lock()
            .unwrap()
            .values()
            .filter(|note| ids.contains(&note.id.unwrap()))
            .cloned()
            .collect())
    }

    async fn access(&self, operation: &str, context: &Context) -> Result<Access, ToolError> {
        let caller = context.account();
        match (operation, &*self.text) {
            (_, "broken") => Err(ToolError::internal("the rule failed")),
            ("view", "loud") => Err(ToolError::access("this note exists, and is not yours")),
            ("view", text) => Ok((text != "private" || caller.is(&self.owner)).into()),
            ("create", _) => Ok(caller.has("create").into()),
            _ => Ok(caller.is(&self.owner).into()),
        }
    }
}

impl Handled for Note {
    fn revision(&self) -> u64 {
        self.revision
    }

    fn hint(&self) -> String {
        self.text.clone()
    }
}

/// Has only an entity for a rule.
#[tool(operation = Write)]
fn touch(
    #[input(entity(op = "update"))] one: Option<&Note>,
    #[input(entity(op = "update"), default = Vec::<u32>::new())] many: Vec<Note>,
) -> String {
    one.into_iter().chain(&many).map(|note| &*note.text).collect::<Vec<_>>().join(" ")
}

/// Has every kind of rule.
#[tool(operation = Write, permission = "edit", access = |caller| { assert!(caller.is(&note.owner), "asked too early"); note.text != "locked" })]
fn guarded(#[input(entity(op = "update"))] note: Note, address: Option<std::net::SocketAddr>) {
    drop((note, address));
}

/// Drafts a note.
#[tool(operation = Write, public)]
pub fn draft(#[context] caller: &Account) -> Handle<Note> {
    Handle::new(Note {
        id: None,
        owner: caller.name().unwrap_or("").into(),
        text: "new".into(),
        revision: 0,
    })
}

/// Gives a handle to a note.
#[tool(operation = Read)]
fn open(#[input(entity)] note: Handle<Note>) -> Handle<Note> {
    note
}

/// Changes a note without returning it.
#[tool(operation = Write)]
fn edit(
    #[input(entity(op = "view"))] mut note: Handle<Note>,
    text: String,
    owner: Option<String>,
) -> Result<(), ToolError> {
    note.text = text;
    note.owner = owner.unwrap_or(note.owner.clone());
    if note.text == "fail" { Err(ToolError::runtime("failed")) } else { Ok(()) }
}

/// Saves a note.
#[tool(operation = Write)]
fn save(#[context] notes: &Notes, #[input(entity(op = "update"))] mut note: Handle<Note>) -> u32 {
    let mut rows = notes.rows.lock().unwrap();
    let id = note.id.unwrap_or(rows.len() as u32 + 1);
    note.id = Some(id);
    note.revision += 1;
    rows.insert(id, note.clone());
    id
}

/// Changes a note through a nested call, and then fails.
#[tool(operation = Write, public)]
fn edit_and_fail(#[context] context: &Context, note: String) -> Result<(), ToolError> {
    context.call(edit, json!({"note": note, "text": "half done"}))?;
    Err(ToolError::runtime("failed"))
}

/// Counts the queries so far.
#[tool(operation = Read, public)]
fn queries(#[context] notes: &Notes) -> Vec<Vec<u32>> {
    notes.queries.lock().unwrap().clone()
}

pub fn builder() -> RegistryBuilder {
    let rows = [
        ("ada", "one"),
        ("ada", "two"),
        ("bob", "shared"),
        ("bob", "private"),
        ("ada", "locked"),
        ("ada", "broken"),
        ("bob", "loud"),
    ];
    let rows = (1..).zip(rows).map(|(id, (owner, text))| {
        (id, Note { id: Some(id), owner: owner.into(), text: text.into(), revision: 1 })
    });
    let notes = Notes { rows: Mutex::new(rows.collect()), ..Notes::default() };
    Registry::builder(tools![touch, guarded, draft, open, edit, save, edit_and_fail, queries])
        .state(notes)
}

pub struct Caller(pub Registry, pub Account);

impl Caller {
    pub fn ada() -> Self {
        Self(builder().build().unwrap(), Account::named("ada").grant(["edit", "create"]))
    }

    pub fn other(&self, account: Account) -> Self {
        Self(self.0.clone(), account)
    }

    pub fn call(&self, tool: &str, arguments: Value) -> CallResult {
        self.0.call(&self.1, tool, arguments)
    }
}

#[test]
fn an_id_gives_the_loaded_value_and_a_list_loads_in_one_query() {
    let ada = Caller::ada();
    assert_eq!(
        outputs(ada.call("touch", json!({"one": "2", "many": [2, 1, 2]})))["result"],
        "two two one two"
    );
    assert_eq!(outputs(ada.call("queries", json!({})))["result"], json!([[2], [2, 1]]));
}

#[test]
fn every_item_is_checked_and_passing_none_is_denied() {
    let ada = Caller::ada();
    assert_eq!(
        ada.call("touch", json!({"many": [1, 3]})).unwrap_err().message(),
        "access denied: you may not update this note"
    );
    for arguments in [json!({}), json!({"one": null, "many": []}), json!({"one": ""})] {
        assert_eq!(code(ada.call("touch", arguments)), Some(Code::Denied));
    }
    assert_eq!(
        code(ada.other(Account::named("root").administrator()).call("touch", json!({"one": 1}))),
        Some(Code::Denied)
    );
}

#[test]
fn what_may_not_be_viewed_cannot_be_told_from_what_does_not_exist() {
    let ada = Caller::ada();
    let reply = |id| tool_core::result_json(&ada.call("touch", json!({"many": [1, id]})));
    assert_eq!([reply(4), reply(7)], [reply(99), reply(99)]);
    assert_eq!(
        violations(ada.call("touch", json!({"many": [1, 4]}))),
        ["/many/1: is not the id of any note that you may view"]
    );
}

#[test]
fn operations_apply_on_top_of_the_permission_and_before_the_rule() {
    let ada = Caller::ada();
    let guarded = |caller: &Caller, note| code(caller.call("guarded", json!({"note": note})));
    assert_eq!(
        [1, 3, 5, 6].map(|note| guarded(&ada, note)),
        [None, Some(Code::Denied), Some(Code::Denied), Some(Code::Internal)]
    );
    assert_eq!(guarded(&ada.other(Account::named("ada")), 1), Some(Code::Denied));
    assert_eq!(
        code(ada.call("guarded", json!({"note": 3, "address": "x"}))),
        Some(Code::InvalidInput)
    );
}

/// Asks for an operation that notes lack.
#[tool(operation = Write)]
fn misspelt(#[input(entity(op = "updat"))] note: Note) {
    drop(note);
}

#[test]
fn a_misspelt_operation_fails_before_any_call() {
    assert!(
        Registry::new(tools![misspelt]).unwrap_err().faults()[0]
            .message
            .ends_with("a note has no operation `updat`; did you mean `update`?")
    );
}

#[test]
fn a_list_has_at_most_a_thousand_entities_unless_the_tool_says_otherwise() {
    /// Takes more.
    #[tool(operation = Read)]
    fn bulk(#[input(entity, length(max = 2000))] many: Option<Vec<Note>>) -> Option<usize> {
        many.map(|notes| notes.len())
    }
    let ada = Caller(builder().with(tools![bulk]).build().unwrap(), Account::named("ada"));
    let arguments = json!({"many": vec![1; 1001]});
    assert_eq!(
        violations(ada.call("touch", arguments.clone())),
        ["/many: must have at most 1000 items, got 1001"]
    );
    assert_eq!(outputs(ada.call("bulk", arguments))["result"], 1001);
}

#[derive(Clone)]
struct Cell(u8, u8);

impl Entity for Cell {
    type Id = (u8, u8);
    const KIND: &str = "cell";

    fn id(&self) -> Option<(u8, u8)> {
        Some((self.0, self.1))
    }

    async fn load(ids: &[(u8, u8)], _: &Context) -> Result<Vec<Self>, ToolError> {
        Ok(ids.iter().map(|(row, column)| Self(*row, *column)).collect())
    }

    async fn access(&self, _: &str, _: &Context) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

#[test]
fn an_id_may_be_a_list_itself() {
    /// Gives the columns.
    #[tool(operation = Read)]
    fn columns(#[input(entity)] one: Cell, #[input(entity)] many: Vec<Cell>) -> Vec<u8> {
        [one].iter().chain(&many).map(|cell| cell.1).collect()
    }
    let result = crate::call(
        &crate::registry(tools![columns]),
        "columns",
        json!({"one": [1, 2], "many": [[3, 4]]}),
    );
    assert_eq!(outputs(result)["result"], json!([2, 4]));
}

#[derive(Clone)]
struct Slug(String);

impl Entity for Slug {
    type Id = String;
    const KIND: &str = "slug";

    fn id(&self) -> Option<String> {
        Some(self.0.clone())
    }

    async fn load(ids: &[String], _: &Context) -> Result<Vec<Self>, ToolError> {
        Ok(ids.iter().cloned().map(Self).collect())
    }

    async fn access(&self, _: &str, _: &Context) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

#[test]
fn an_id_that_looks_like_a_handle_is_an_id_to_an_entity_that_has_none() {
    /// Gives it back.
    #[tool(operation = Read)]
    fn show(#[input(entity)] slug: Slug) -> String {
        slug.0
    }
    let result = crate::call(&crate::registry(tools![show]), "show", json!({"slug": "handle:a"}));
    assert_eq!(outputs(result)["result"], "handle:a");
}

#[test]
fn beside_another_rule_a_call_need_not_name_an_entity() {
    /// Has a permission.
    #[tool(operation = Read, permission = "edit")]
    fn permitted(#[input(entity)] _note: Option<Note>) {}
    /// Has a rule.
    #[tool(operation = Read, access = |_| true)]
    fn ruled(#[input(entity)] _note: Option<Note>) {}
    let ada = Caller(builder().with(tools![permitted, ruled]).build().unwrap(), Caller::ada().1);
    assert_eq!(["permitted", "ruled"].map(|tool| code(ada.call(tool, json!({})))), [None; 2]);
}

#[test]
fn nothing_is_asked_of_entities_past_the_fiftieth_violation() {
    let then_broken =
        |missing: u32| json!({"many": (100..100 + missing).chain([6]).collect::<Vec<u32>>()});
    assert_eq!(
        [50, 51].map(|missing| code(Caller::ada().call("touch", then_broken(missing)))),
        [Some(Code::Internal), Some(Code::InvalidInput)]
    );
}
