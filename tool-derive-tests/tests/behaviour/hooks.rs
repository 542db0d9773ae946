//! Hooks, the audit event and the span.

use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Serialize;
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
    let (ada, anonymous) = (holder(&["people"]).in_tenant("north"), Account::anonymous());
    let ask = |account, name| registry.call_async(account, "person", json!({"name": name}));
    assert_eq!(outputs(ask(&ada, json!("bob")).await), json!({"name": "bob", "salary": 0}));
    assert_eq!(code(ask(&ada, json!("boss")).await), Some(Code::Denied));
    assert_eq!(code(ask(&anonymous, json!("bob")).await), Some(Code::Denied));
    assert_eq!(code(ask(&ada, json!("sloppy")).await), Some(Code::Internal));
    assert_eq!(code(ask(&ada, json!([])).await), Some(Code::InvalidInput));
    assert_eq!(code(registry.call(&anonymous, "other", ())), Some(Code::UnknownTool));
    registry.request(&ada, "person", json!({"name": "bob"})).decide().await.unwrap();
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
