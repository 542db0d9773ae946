//! The span and the audit event. The subscriber is global, so this is a program of its own.
#![allow(clippy::unwrap_used)]

use tool_core::{Account, Registry, json, tool, tools};

/// Logs and fails.
#[tool(operation = Read, permission = "people")]
fn person(name: &str) -> Result<usize, &'static str> {
    tracing::info!("looking");
    Some(name.len()).filter(|length| *length > 10).ok_or("the disk is full")
}

#[test]
fn each_call_has_a_span_and_an_audit_event_without_argument_values() {
    let file = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(file.reopen().unwrap())
        .without_time()
        .init();
    let ada = Account::named("ada").grant(["people"]).in_tenant("north");
    let failure = Registry::new(tools![person])
        .unwrap()
        .call(&ada, "person", json!({"name": "hunter2"}))
        .unwrap_err();
    let log = std::fs::read_to_string(file.path()).unwrap();
    let expected = [
        r#"tool_call{tool="person"}: logging: looking"#,
        &format!(r#"reference="{}" cause="the disk is full""#, failure.reference().unwrap()),
        r#"tool_core::audit: account="ada" tenant="north" tool="person" decision="allowed" category="runtime" duration_us="#,
        r#"code="internal" action="call""#,
    ];
    assert!(expected.iter().all(|words| log.contains(words)) && !log.contains("hunter2"), "{log}");
}

#[test]
fn with_no_subscriber_the_cause_goes_to_stderr() {
    const THIS_TEST: &str = "with_no_subscriber_the_cause_goes_to_stderr";
    if std::env::var_os(THIS_TEST).is_some() {
        return drop(tool_core::Failure::internal("the disk is full"));
    }
    let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
    let ran = alone.args([THIS_TEST, "--nocapture"]).env(THIS_TEST, "1").output().unwrap();
    assert!(String::from_utf8_lossy(&ran.stderr).contains(r#": "the disk is full""#), "{ran:?}");
}
