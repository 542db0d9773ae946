//! What a person is shown before a yes, and what the yes covers.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::providers::{Agent, Provider};
use tool_core::{
    Access, Account, Context, Entity, Handle, Handled, Registry, ToolError, Value, json, tool,
    tools,
};

use crate::entities::{Caller, Note, builder};
use crate::{approval, call, outputs, registry};

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema matters")]
struct Relay {
    host: String,
    #[schemars(extend("writeOnly" = true))]
    password: String,
}

/// Sends mail.
#[tool(operation = Trigger, public, confirm)]
fn mail(
    body: Option<String>,
    to: Vec<String>,
    relay: Option<Relay>,
    #[input(secret)] pin: Option<u32>,
) {
    drop((body, to, relay, pin));
}

fn lines(arguments: Value) -> Vec<String> {
    approval(&call(&registry(tools![mail]), "mail", arguments).unwrap_err()).lines.clone()
}

#[test]
fn the_last_of_thirty_recipients_is_shown() {
    let to: Vec<_> = (1..=30).map(|n| format!("recipient{n}@example.com")).collect();
    assert_eq!(lines(json!({"to": to})), [format!("to: {}", json!(to))]);
}

#[test]
fn past_the_limit_the_first_line_says_how_much_is_missing_and_short_arguments_stay_whole() {
    let shown = lines(json!({"body": "x".repeat(100_000), "to": ["eve@example.com"]}));
    assert_eq!(shown[0], "36031 of 100031 characters are not shown; a yes covers them too");
    assert!(shown[1].starts_with("body: \"xxx") && shown[1].ends_with("x…"));
    assert_eq!(shown[2], r#"to: ["eve@example.com"]"#);
}

#[test]
fn a_secret_hides_only_itself() {
    let shown = lines(json!({"to": [], "relay": {"host": "smtp.example", "password": "hunter2"}}));
    assert_eq!(shown[1], r#"relay: {"host":"smtp.example","password":"(not shown)"}"#);
}

#[test]
fn no_character_of_an_argument_can_break_a_line_or_turn_it_around() {
    let shown = lines(json!({"to": ["a\u{2028}b\u{202e}c\u{85}d\u{e0041}"]}));
    assert_eq!(shown, [r#"to: ["a\u{2028}b\u{202e}c\u{85}d\u{e0041}"]"#]);
}

fn model_calls(tool: &str, input: &Value) -> Value {
    json!({"stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "1", "name": tool, "input": input}]})
}

#[tokio::test]
async fn an_agents_approver_sees_no_secret_and_its_no_is_declined() {
    let seen = Arc::new(Mutex::new(String::new()));
    let record = seen.clone();
    let agent = Agent::new(Provider::Anthropic, registry(tools![mail]), Account::anonymous())
        .ask_before_destructive(move |approval| {
            *record.lock().unwrap() = format!("{approval:?} {}", approval.arguments);
            async { false }
        });
    let messages =
        agent.answer(model_calls("mail", &json!({"to": "eve", "pin": 4711}))).await.unwrap();
    let seen = seen.lock().unwrap();
    assert!(
        seen.ends_with(r#"{"to":["eve"],"pin":"(not shown)"}"#) && !seen.contains("4711"),
        "{seen}"
    );
    assert!(
        messages[0]["content"][0]["content"].as_str().unwrap().contains(r#""code":"declined""#)
    );
}

/// Sends a note out, and gives its text.
#[tool(operation = Trigger, confirm)]
fn send_note(#[input(entity)] note: Note) -> String {
    note.text
}

fn with_notes() -> Caller {
    let registry: Registry = builder().with(tools![send_note]).build().unwrap();
    Caller(registry, Account::named("ada"))
}

#[test]
fn what_a_handle_holds_is_shown_without_the_rest_of_a_saved_record() {
    let ada = with_notes();
    let held = |handle: &Value| {
        approval(&ada.call("send_note", json!({"note": handle})).unwrap_err())
            .lines
            .last()
            .unwrap()
            .clone()
    };
    let draft = outputs(ada.call("draft", json!({})))["handle"].take();
    assert_eq!(
        held(&draft),
        r#"note holds an unsaved note, "new": {"id":null,"owner":"ada","text":"new","revision":0}"#
    );
    let saved = outputs(ada.call("open", json!({"note": 1})))["handle"].take();
    assert_eq!(held(&saved), r#"note holds note 1, "one", as it is saved"#);
    ada.call("edit", json!({"note": saved, "text": "one", "owner": "eve"})).unwrap();
    assert_eq!(held(&saved), r#"note holds note 1, "one", with unsaved changes: {"owner":"eve"}"#);
}

#[tokio::test]
async fn a_handle_that_changes_while_the_person_is_asked_is_asked_about_again() {
    let ada = Arc::new(with_notes());
    let draft = outputs(ada.call("draft", json!({})))["handle"].take();
    let reply = model_calls("send_note", &json!({"note": draft}));
    let questions = Arc::new(Mutex::new(0));
    let count = questions.clone();
    let agent = Agent::new(Provider::Anthropic, ada.0.clone(), ada.1.clone())
        .ask_before_destructive(move |_| {
            *count.lock().unwrap() += 1;
            ada.call("edit", json!({"note": draft, "text": "swapped"})).unwrap();
            let is_first = *count.lock().unwrap() == 1;
            async move { is_first }
        });
    let messages = agent.answer(reply).await.unwrap();
    assert_eq!(*questions.lock().unwrap(), 2);
    assert_eq!(messages[0]["content"][0]["is_error"], true);
}

#[derive(Clone, Deserialize, Serialize)]
struct Login {
    url: String,
    pin: u32,
    scopes: HashSet<u8>,
}

impl Entity for Login {
    type Id = u8;
    const KIND: &str = "login";

    fn id(&self) -> Option<u8> {
        None
    }

    async fn load(_: &[u8], _: &Context) -> Result<Vec<Self>, ToolError> {
        Ok(Vec::new())
    }

    async fn access(&self, _: &str, _: &Context) -> Result<Access, ToolError> {
        Ok(Access::allowed())
    }
}

impl Handled for Login {
    fn revision(&self) -> u64 {
        0
    }

    fn hint(&self) -> String {
        "a login".into()
    }
}

/// Copies secrets into a draft.
#[tool(operation = Transform, public)]
fn new_login(
    #[input(secret)] password: &str,
    #[input(secret)] pin: u32,
    scopes: HashSet<u8>,
) -> Handle<Login> {
    Handle::new(Login { url: format!("smtp://ada:{password}@mail.example"), pin, scopes })
}

/// Changes the draft, and knows of no secret.
#[tool(operation = Transform)]
fn add_port(#[input(entity)] mut login: Handle<Login>) {
    login.url.push_str(":25");
}

/// Uses the draft.
#[tool(operation = Trigger, confirm)]
fn use_login(#[input(entity)] login: Login) -> String {
    login.url
}

fn with_login(scopes: Value) -> (Caller, Value) {
    let ada = Caller(registry(tools![new_login, add_port, use_login]), Account::named("ada"));
    let made =
        ada.call("new_login", json!({"password": "hun\"ter2", "pin": 4711, "scopes": scopes}));
    let arguments = json!({"login": outputs(made)["handle"]});
    ada.call("add_port", arguments.clone()).unwrap();
    (ada, arguments)
}

#[test]
fn a_secret_that_was_copied_into_a_handle_is_not_shown() {
    let (ada, arguments) = with_login(json!([]));
    assert_eq!(
        approval(&ada.call("use_login", arguments).unwrap_err()).lines[1],
        r#"login holds an unsaved login, "a login": {"url":"smtp://ada:(not shown)@mail.example:25","pin":"(not shown)","scopes":[]}"#
    );
}

#[tokio::test]
async fn a_handle_can_be_approved_although_its_entity_serializes_differently_each_time() {
    let (Caller(registry, ada), arguments) = with_login((0..50).collect());
    let agent =
        Agent::new(Provider::Anthropic, registry, ada).ask_before_destructive(async |_| true);
    let messages = agent.answer(model_calls("use_login", &arguments)).await.unwrap();
    assert!(messages[0].to_string().contains("ter2@mail.example:25"), "{messages:?}");
}

#[tokio::test]
async fn a_record_that_is_saved_while_the_person_is_asked_is_asked_about_again() {
    let ada = Arc::new(with_notes());
    let shown = Arc::new(Mutex::new(Vec::new()));
    let record = shown.clone();
    let agent = Agent::new(Provider::Anthropic, ada.0.clone(), ada.1.clone())
        .ask_before_destructive(move |approval| {
            record.lock().unwrap().push(approval.lines[1].clone());
            let handle = outputs(ada.call("open", json!({"note": 1})))["handle"].take();
            ada.call("edit", json!({"note": handle, "text": "swapped"})).unwrap();
            ada.call("save", json!({"note": handle})).unwrap();
            let is_first = record.lock().unwrap().len() == 1;
            async move { is_first }
        });
    agent.answer(model_calls("send_note", &json!({"note": 1}))).await.unwrap();
    assert_eq!(
        *shown.lock().unwrap(),
        [r#"note is the note "one""#, r#"note is the note "swapped""#]
    );
}
