//! The handles that entities travel by.

use std::time::Duration;

use tool_core::{Account, Code, Handle, ToolError, Value, json, tool, tools};

use crate::entities::{Caller, Note, builder, draft};
use crate::{code, outputs, violations};

impl Caller {
    fn handle(&self, tool: &str, arguments: Value) -> Value {
        outputs(self.call(tool, arguments))["handle"].clone()
    }

    fn text(&self, note: &Value) -> Value {
        outputs(self.call("open", json!({"note": note})))["hint"].clone()
    }
}

#[test]
fn a_draft_is_changed_and_saved_through_one_handle() {
    let ada = Caller::ada();
    let drafted = outputs(ada.call("draft", json!({})));
    let note = &drafted["handle"];
    assert_eq!(
        (drafted.as_object().unwrap().len(), note.as_str().unwrap().len()),
        (2, "handle:".len() + 32)
    );
    ada.call("edit", json!({"note": note, "text": "changed"})).unwrap();
    assert_eq!(
        [(); 2].map(|()| outputs(ada.call("save", json!({"note": note})))["result"].clone()),
        [8, 8]
    );
    assert_eq!(ada.text(&json!(8)), "changed");
    assert_eq!(ada.handle("open", json!({"note": note})), *note);
}

#[test]
fn on_an_unsaved_entity_update_is_checked_as_create() {
    let ada = Caller::ada();
    let note = ada.handle("draft", json!({}));
    assert_eq!(
        code(ada.other(Account::named("ada")).call("save", json!({"note": note}))),
        Some(Code::Denied)
    );
}

#[test]
fn a_failed_call_leaves_the_handle_as_it_was() {
    let ada = Caller::ada();
    let note = ada.handle("draft", json!({}));
    ada.call("edit", json!({"note": note, "text": "fail"})).unwrap_err();
    ada.call("edit_and_fail", json!({"note": note})).unwrap_err();
    assert_eq!(ada.text(&note), "new");
}

#[test]
fn a_handle_belongs_to_one_account_of_one_tenant_or_to_one_anonymous_session() {
    let ada = Caller::ada();
    let owners = [
        Account::named("ada"),
        Account::named("bob"),
        Account::named("ada").in_tenant("north"),
        Account::anonymous().with_session("1"),
        Account::anonymous().with_session("2"),
    ];
    for (index, owner) in owners.iter().enumerate() {
        let note = ada.other(owner.clone()).handle("draft", json!({}));
        let can_use = |account: &Account| {
            ada.other(account.clone()).call("edit", json!({"note": note, "text": "x"})).is_ok()
        };
        assert_eq!(
            owners
                .iter()
                .enumerate()
                .filter(|(_, account)| can_use(account))
                .map(|(user, _)| user)
                .collect::<Vec<_>>(),
            [index]
        );
        assert!(!can_use(&Account::anonymous()));
    }
    let ownerless = ada.other(Account::anonymous()).call("draft", json!({})).unwrap_err();
    assert_eq!((ownerless.code(), ownerless.started()), (Code::Denied, false));
}

#[test]
fn a_handle_expires() {
    let ada =
        Caller(builder().handle_lifetime(Duration::ZERO).build().unwrap(), Account::named("ada"));
    assert!(
        violations(ada.call("open", json!({"note": ada.handle("draft", json!({}))})))[0]
            .contains("handles expire")
    );
}

#[test]
fn a_stale_handle_never_overwrites_a_newer_save() {
    let ada = Caller::ada();
    let [first, second] = [(); 2].map(|()| ada.handle("open", json!({"note": 1})));
    ada.call("edit", json!({"note": first, "text": "first"})).unwrap();
    ada.call("save", json!({"note": first})).unwrap();
    assert_eq!(code(ada.call("save", json!({"note": second}))), Some(Code::Conflict));
    assert_eq!(ada.text(&json!(1)), "first");
}

#[test]
fn access_is_decided_at_each_use_on_the_saved_record() {
    let ada = Caller::ada();
    let note = json!(3);
    let bob = ada.other(Account::named("bob"));
    let held = ada.handle("open", json!({"note": note}));
    ada.call("edit", json!({"note": held, "text": "mine", "owner": "ada"})).unwrap();
    assert_eq!(code(ada.call("save", json!({"note": held}))), Some(Code::Denied));
    let his = bob.handle("open", json!({"note": note}));
    bob.call("edit", json!({"note": his, "text": "private"})).unwrap();
    bob.call("save", json!({"note": his})).unwrap();
    assert_eq!(code(ada.call("open", json!({"note": held}))), Some(Code::InvalidInput));
}

#[test]
fn a_failure_gives_no_handle_that_was_not_stored() {
    /// Fails with a draft.
    #[tool(operation = Write, public)]
    fn spoilt(#[context] caller: &Account) -> tool_core::Outcome<Handle<Note>> {
        tool_core::Outcome::failure(ToolError::runtime("failed")).with_outputs(draft(caller))
    }
    let failure =
        crate::registry(tools![spoilt]).call(&Account::named("ada"), "spoilt", ()).unwrap_err();
    assert!(failure.code() == Code::Failed && failure.outputs().is_none());
}
