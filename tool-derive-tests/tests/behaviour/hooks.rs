//! Hooks, the audit event and the span.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::providers::{Agent, Provider};
use tool_core::{
    Account, AuditEvent, Call, Code, Hook, Outputs, Registry, ToolError, json, tool, tools,
};

use crate::{code, holder, outputs};

#[derive(Serialize, JsonSchema)]
struct Person {
    name: String,
    salary: u32,
}

/// Looks somebody up.
#[tool(operation = Read, permission = "people")]
async fn person(name: String) -> Person {
    if name == "slow" {
        std::future::pending::<()>().await;
    }
    Person { name, salary: 100 }
}

#[derive(Clone, Default)]
struct Watcher(Arc<Mutex<Vec<String>>>);

impl Hook for Watcher {
    fn before(&self, call: &Call<'_>) -> Result<(), ToolError> {
        if call.get::<&str>("name")? == "boss" {
            Err(ToolError::access("not the boss"))
        } else {
            Ok(())
        }
    }

    fn redact(&self, call: &Call<'_>, outputs: &mut Outputs) {
        let masked =
            if call.get::<&str>("name").unwrap() == "sloppy" { json!("***") } else { json!(0) };
        outputs.edit(|fields| fields["salary"] = masked);
    }

    fn audit(&self, event: &AuditEvent<'_>) {
        self.0.lock().unwrap().push(format!(
            "{:?} {} {} {:?}",
            event.account.tenant(),
            event.tool,
            event.decision,
            event.code
        ));
        assert!(event.code.is_some(), "a hook that panics here changes nothing");
    }
}

#[tokio::test]
async fn a_hook_observes_refuses_and_redacts_but_never_grants() {
    let watcher = Watcher::default();
    let registry = Registry::builder(tools![person]).hook(watcher.clone()).build().unwrap();
    let ada = holder(&["people"]).in_tenant("north");
    let anonymous = Account::anonymous();
    let ask = |account, name| registry.call_async(account, "person", json!({"name": name}));
    assert_eq!(outputs(ask(&ada, json!("bob")).await), json!({"name": "bob", "salary": 0}));
    assert_eq!(code(ask(&ada, json!("boss")).await), Some(Code::Denied));
    assert_eq!(code(ask(&anonymous, json!("bob")).await), Some(Code::Denied));
    assert_eq!(code(ask(&ada, json!("sloppy")).await), Some(Code::Internal));
    assert_eq!(code(ask(&ada, json!([])).await), Some(Code::InvalidInput));
    assert_eq!(code(registry.call(&anonymous, "other", ())), Some(Code::UnknownTool));
    tokio::time::timeout(std::time::Duration::ZERO, ask(&ada, json!("slow"))).await.unwrap_err();
    let expected = [
        r#"Some("north") person allowed None"#,
        r#"Some("north") person denied Some(Denied)"#,
        "None person denied Some(Denied)",
        r#"Some("north") person allowed Some(Internal)"#,
        r#"Some("north") person refused Some(InvalidInput)"#,
        "None other refused Some(UnknownTool)",
        r#"Some("north") person allowed Some(Cancelled)"#,
    ];
    assert_eq!(*watcher.0.lock().unwrap(), expected);
}

/// Asks first.
#[tool(operation = Write, permission = "people", confirm)]
fn dismiss(#[input(refine(|_| json!({"enum": ["bob"]})))] name: &str) {
    let _ = name;
}

#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Hook for Journal {
    fn before(&self, _: &Call<'_>) -> Result<(), ToolError> {
        self.0.lock().unwrap().push("before".into());
        Ok(())
    }

    fn audit(&self, event: &AuditEvent<'_>) {
        let code = event.code.map_or("-", Code::as_str);
        self.0.lock().unwrap().push(format!("{} {} {code}", event.action.as_str(), event.decision));
    }
}

#[tokio::test]
async fn a_confirmed_call_is_audited_as_asked_and_then_allowed_and_meets_the_hook_once() {
    for (answer, ending) in
        [(true, &["before", "call allowed -"][..]), (false, &["call denied declined"])]
    {
        let journal = Journal::default();
        let registry = Registry::builder(tools![dismiss]).hook(journal.clone()).build().unwrap();
        let agent = Agent::new(Provider::Anthropic, registry, holder(&["people"]));
        let call =
            json!({"type": "tool_use", "id": "1", "name": "dismiss", "input": {"name": "bob"}});
        let agent = agent.ask_before_destructive(move |_| async move { answer });
        agent.answer(json!({"stop_reason": "tool_use", "content": [call]})).await.unwrap();
        assert_eq!(
            *journal.0.lock().unwrap(),
            [&["call asked needs_confirmation"], ending].concat()
        );
    }
}

#[tokio::test]
async fn refining_deciding_and_describing_are_audited_and_a_listing_is_not() {
    let journal = Journal::default();
    let registry = Registry::builder(tools![dismiss]).hook(journal.clone()).build().unwrap();
    for caller in [holder(&["people"]), holder(&[])] {
        let request = || registry.request(&caller, "dismiss", json!({"name": "bob"}));
        drop(request().refined_schema().await);
        drop(request().decide().await);
        drop(registry.describe(&caller, "dismiss").await);
        registry.list_async(&caller).await;
    }
    let expected = [
        "refine allowed -",
        "before",
        "decide allowed -",
        "describe allowed -",
        "refine denied denied",
        "decide denied denied",
        "describe denied denied",
    ];
    assert_eq!(*journal.0.lock().unwrap(), expected);
}
