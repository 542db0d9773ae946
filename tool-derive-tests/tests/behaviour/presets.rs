//! Configured and locked inputs.

use tool_core::catalog::{Catalog, diff};
use tool_core::{Account, Code, Preset, Registry, json, tool, tools};

use crate::{code, holder, outputs, violations};

/// Sends mail.
#[tool(operation = Trigger, permission = "mail", access = |_| to != "nobody@example.com")]
fn mail(
    #[input(email)] to: &str,
    #[input(default = "None")] subject: &str,
    #[input(default = 1)] copies: u8,
    #[input(secret)] key: Option<&str>,
) -> String {
    format!("{to} {subject} {copies} {key:?}")
}

fn with(presets: impl IntoIterator<Item = Preset>) -> Result<Registry, tool_core::BuildError> {
    Registry::builder(tools![mail]).presets(presets).build()
}

const FILE: &str = r#"version = 1

[[presets]]
tool = "mail"
publish_as = "mail_operations"
label = "Mail operations"
description = "Mails the operators."

[presets.set]
subject = "Status"

[presets.lock]
to = "ops@example.com"
"#;

#[test]
fn locked_wins_then_the_call_then_configuration_then_the_default() {
    let registry = with([Preset::of("mail")
        .set("to", "x@example.com")
        .lock("to", "ops@example.com")
        .set("subject", "Status")
        .set("key", "hunter2")])
    .unwrap();
    let sent = |arguments| registry.call(&holder(&["mail"]), "mail", arguments);
    assert_eq!(outputs(sent(json!({})))["result"], r#"ops@example.com Status 1 Some("hunter2")"#);
    assert_eq!(
        outputs(sent(json!({"subject": "Own", "copies": 2, "key": "own"})))["result"],
        r#"ops@example.com Own 2 Some("own")"#
    );
    assert_eq!(
        violations(sent(json!({"to": "ops@example.com"}))),
        ["/to: is locked, and cannot be given"]
    );
    assert_eq!(
        violations(sent(json!({"too": 1}))),
        ["/too: is not a known key; expected `subject`, `copies` or `key`"]
    );
    let published = registry.definition("mail").unwrap().input_schema.to_string();
    assert!(
        published.contains(r#""default":"Status""#)
            && !["\"to\"", "ops@", "hunter2"].iter().any(|hidden| published.contains(hidden)),
        "{published}"
    );
}

#[test]
fn a_published_preset_is_a_new_tool_with_the_same_rules_and_its_originals_locks() {
    let presets = Preset::from_toml(FILE).unwrap();
    assert_eq!(presets[0].to_toml().unwrap(), FILE);
    let nobody = Preset::of("mail").lock("to", "nobody@example.com").publish_as("mail_nobody");
    let registry =
        with(presets.into_iter().chain([nobody, Preset::of("mail").lock("copies", "3")])).unwrap();
    assert_eq!(
        outputs(registry.call(&holder(&["mail"]), "mail_operations", ()))["result"],
        "ops@example.com Status 3 None"
    );
    assert_eq!(
        code(registry.call(&Account::anonymous(), "mail_operations", ())),
        Some(Code::Denied)
    );
    assert_eq!(code(registry.call(&holder(&["mail"]), "mail_nobody", ())), Some(Code::Denied));
    assert!(registry.definition("mail").unwrap().requires("to"));
    assert_eq!(registry.definition("mail_operations").unwrap().description, "Mails the operators.");
}

#[test]
fn presets_are_checked_when_the_registry_is_built() {
    let mail = || Preset::of("mail");
    let rows = [
        (vec![Preset::of("mial")], "did you mean `mail`?"),
        (vec![mail().set("subjet", "x")], "did you mean `subject`?"),
        (vec![mail().lock("copies", 300)], "/copies: must be at most 255, got 300"),
        (
            vec![mail().lock("copies", 1), mail().lock("copies", 2).publish_as("other")],
            "locked already",
        ),
        (vec![mail().publish_as("mail")], "the same id"),
    ];
    for (presets, words) in rows {
        let error = with(presets).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(
        Preset::from_toml(&FILE.replace("presets.lock", "presets.locked")).unwrap_err().line(),
        12
    );
}

#[test]
fn a_lock_is_in_the_catalog_by_name_alone_and_dropping_it_weakens_access() {
    let locked = Catalog::of(&with([Preset::of("mail").lock("subject", "hunter2")]).unwrap());
    assert!(!locked.to_json().contains("hunter2"));
    let committed = Catalog::from_json(&locked.to_json()).unwrap();
    assert!(diff(&committed, &locked).changes.is_empty());
    let changes = diff(&committed, &Catalog::of(&with([]).unwrap()));
    assert!(
        !changes.is_safe()
            && changes.to_string().contains("mail /inputs/subject: the lock was dropped"),
        "{changes}"
    );
}
