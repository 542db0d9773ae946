use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tool_core::{Call, Context, Hook, Registry, ToolError, tool, tools};
use tool_serve::http::Server;

use crate::clients::{Piped, Served, call, eventually, modern, read_all};
use crate::mounted::serving;

fn erase(id: u32) -> Value {
    call(id, "erase_note", json!({"id": 4, "password": "hunter2"}))
}

fn erased(answer: &Value) -> &Value {
    &answer["result"]["structuredContent"]["result"]
}

fn answer(question: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": question["id"], "result": result})
}

#[test]
fn an_earlier_client_is_asked_in_the_middle_of_the_call() {
    let mut client = Piped::legacy("--as wri", json!({"elicitation": {}}));
    let refusals = [
        json!({"action": "decline"}),
        json!({"action": "cancel"}),
        json!({"action": "accept", "content": {"confirm": false}}),
        json!({}),
    ];
    for refusal in refusals {
        let question = client.ask(erase(1));
        assert_eq!(
            question["params"]["message"],
            "`erase_note` needs confirmation. Go ahead?\nid: 4\npassword: (not shown)"
        );
        assert_eq!(client.ask(answer(&question, refusal))["result"]["isError"], true);
    }
    let question = client.ask(erase(2));
    assert_eq!(
        erased(
            &client
                .ask(answer(&question, json!({"action": "accept", "content": {"confirm": true}})))
        ),
        1
    );
    client.ask(erase(3));
    assert_eq!(client.finish().0[0]["result"]["isError"], true);
}

#[test]
fn with_nobody_to_ask_there_is_no_call() {
    for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
        let refused = Piped::legacy("--as wri", capabilities).ask(erase(1));
        assert_eq!(refused["result"]["_meta"]["tool-core/failure"]["code"], "needs_confirmation");
    }
    let is_error = |flags| {
        Piped::legacy(flags, json!({})).ask(call(1, "wipe", json!({})))["result"]["isError"].take()
    };
    assert_eq!(
        (is_error("--as wri"), is_error("--as wri --confirm destructive")),
        (json!(false), json!(true))
    );
}

#[test]
fn a_modern_client_repeats_the_call_with_a_state_that_works_once() {
    let mut client = Piped::start("--as wri");
    let mut again = |mut request: Value, state: &Value, action: &str| {
        request["params"]["inputResponses"] = json!({"confirm": {"action": action}});
        if !state.is_null() {
            request["params"]["requestState"] = state.clone();
        }
        client.ask(modern(request))
    };
    let unprompted = again(erase(1), &Value::Null, "accept");
    assert_eq!(unprompted["result"]["inputRequests"]["confirm"]["method"], "elicitation/create");
    let state = &unprompted["result"]["requestState"];
    assert_eq!(
        again(call(2, "erase_note", json!({"id": 5})), state, "accept")["error"]["code"],
        -32602
    );
    assert_eq!(again(erase(3), &json!("forged"), "accept")["error"]["code"], -32602);
    assert_eq!(
        erased(&again(
            call(4, "erase_note", json!({"password": "hunter2", "id": 4})),
            state,
            "accept"
        )),
        1
    );
    assert_eq!(again(erase(5), state, "accept")["error"]["code"], -32602);
    let state = again(erase(6), &Value::Null, "accept")["result"]["requestState"].take();
    assert_eq!(again(erase(7), &state, "decline")["result"]["isError"], true);
    assert_eq!(again(erase(8), &state, "accept")["error"]["code"], -32602);
}

#[test]
fn over_http_an_approval_is_for_one_account_tool_and_arguments() {
    let server = Served::start("--confirm destructive");
    let wri = server.as_("wri");
    let arguments = json!({"id": 4});
    let asked = wri.call("erase_note", &arguments);
    let approved = wri.with("tool-approval", asked.header("tool-approval"));
    let others = [
        asked.status,
        approved.call("erase_note", json!({"id": 5})).status,
        approved.as_("root").call("erase_note", &arguments).status,
    ];
    assert_eq!(others, [428; 3]);
    let for_wipe = wri.with("tool-approval", wri.call("wipe", "{}").header("tool-approval"));
    assert_eq!(for_wipe.call("test_streaming_elicitation", "{}").status, 428);
    let statuses: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8)
            .map(|_| scope.spawn(|| approved.call("erase_note", &arguments).status))
            .collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(statuses.iter().filter(|status| **status == 200).count(), 1);
}

#[test]
fn no_approval_is_offered_for_a_nested_call() {
    let relayed = Served::start("")
        .as_("wri")
        .call("relay", json!({"tool": "erase_note", "arguments": {"id": 4}}));
    assert_eq!((relayed.status, relayed.header("tool-approval")), (403, ""));
}

#[test]
fn only_the_sessions_owner_can_answer_its_question() {
    let server = Served::start("");
    let session = server.as_("wri").session();
    let stream = session
        .for_mcp()
        .open("POST", "/mcp", erase(1).to_string().as_bytes())
        .into_body()
        .into_reader();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let mut events =
        lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    let yes = answer(&events.next().unwrap(), json!({"action": "accept"}));
    assert_eq!((session.as_("root").mcp(&yes).status, session.mcp(&yes).status), (404, 202));
    assert_eq!(erased(&events.next().unwrap()), 1);
}

#[tokio::test]
async fn an_agent_does_not_run_a_tool_again_for_what_its_nested_call_lacks() {
    use tool_core::providers::{Agent, Provider};
    let registry = tool_core::Registry::new(tool_serve_tests::tools()).unwrap();
    let agent = Agent::new(
        Provider::Anthropic,
        registry,
        tool_core::Account::named("wri").grant(["write"]),
    );
    let input = json!({"tool": "erase_note", "arguments": {"id": 4}});
    let reply = json!({"stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "1", "name": "relay", "input": input}]});
    let messages = agent
        .ask_before_destructive(async |_| panic!("nothing can be approved"))
        .answer(&reply)
        .await;
    assert_eq!(messages.unwrap()[0]["content"][0]["is_error"], true);
}

#[test]
fn the_user_sees_the_arguments_however_they_were_sent_and_never_a_secret() {
    let mut client = Piped::legacy("--as wri --searchable", json!({"elicitation": {}}));
    let through = |id, arguments: &str| {
        call(id, "call_tool", json!({"tool": "erase_note", "arguments": arguments}))
    };
    let cut_short = client.ask(through(1, r#"{"id":4,"password":"hunter2""#));
    assert!(
        cut_short["result"]["isError"] == true && !cut_short.to_string().contains("hunter2"),
        "{cut_short}"
    );
    let question = client.ask(through(2, r#"{"id":"4","password":"hunter2"}"#));
    assert_eq!(
        question["params"]["message"],
        "`erase_note` needs confirmation. Go ahead?\nid: 4\npassword: (not shown)"
    );
}

#[test]
fn answers_are_read_even_when_every_place_is_taken_by_a_question() {
    let mut client = Piped::legacy("--as wri", json!({"elicitation": {}}));
    for id in 0..300 {
        client.send(erase(id));
    }
    let question =
        std::iter::from_fn(|| client.next()).find(|message| message["method"].is_string()).unwrap();
    client.send(answer(&question, json!({"action": "accept"})));
    assert!(std::iter::from_fn(|| client.next()).any(|message| erased(&message) == 1));
}

#[test]
fn a_428_shows_the_same_lines_as_every_other_way_in() {
    let asked =
        Served::start("").as_("wri").call("erase_note", json!({"id": "4", "password": "hunter2"}));
    let lines = ["id: 4", "password: (not shown)"];
    assert_eq!(
        asked.json()["question"],
        json!({"kind": "approval", "tool": "erase_note", "lines": lines})
    );
}

#[test]
fn a_no_is_declined_in_both_eras() {
    let code = |answer: Value| answer["result"]["_meta"]["tool-core/failure"]["code"].clone();
    let mut earlier = Piped::legacy("--as wri", json!({"elicitation": {}}));
    let question = earlier.ask(erase(1));
    assert_eq!(code(earlier.ask(answer(&question, json!({"action": "decline"})))), "declined");

    let mut later = Piped::start("--as wri");
    let mut again = modern(erase(2));
    again["params"]["requestState"] = later.ask(modern(erase(1)))["result"]["requestState"].take();
    again["params"]["inputResponses"] = json!({"confirm": {"action": "decline"}});
    assert_eq!(code(later.ask(again)), "declined");
}

/// Takes the next of its turns, each of which ends as the test says.
#[tool(operation = Write, public, confirm, max_in_flight = 1)]
async fn scarce(#[context] turns: &Turns) -> Result<(), ToolError> {
    turns.started.fetch_add(1, Ordering::SeqCst);
    let is_busy = turns.endings.lock().await.recv().await;
    if is_busy == Some(true) { Err(ToolError::retry_later("busy", Duration::ZERO)) } else { Ok(()) }
}

struct Turns {
    started: AtomicU32,
    endings: tokio::sync::Mutex<UnboundedReceiver<bool>>,
}

#[tokio::test(flavor = "multi_thread")]
async fn a_429_does_not_spend_the_approval() {
    let (end_turn, endings) = unbounded_channel();
    let turns = Arc::new(Turns { started: 0.into(), endings: endings.into() });
    let registry = Registry::new(tools![scarce].shared_state(turns.clone())).unwrap();
    let client = serving(Server::new(registry).router()).await;
    let [first, second] = [(); 2]
        .map(|()| client.with("tool-approval", client.call("scarce", "").header("tool-approval")));

    let holding = first.begin("/tools/scarce", "{}");
    eventually(|| turns.started.load(Ordering::SeqCst) == 1);
    assert_eq!(second.call("scarce", "").status, 429, "the gate's own");
    for is_busy in [false, true, false] {
        end_turn.send(is_busy).unwrap();
    }
    assert!(read_all(holding).starts_with("HTTP/1.1 200"));
    assert_eq!([(); 3].map(|()| second.call("scarce", "").status), [429, 200, 428]);
}

/// Is always busy.
#[tool(operation = Read, public, max_in_flight = 0)]
fn busy() {}

/// Does something, and then meets a busy tool.
#[tool(operation = Write, public, confirm)]
fn half_way(#[context] context: &Context) -> Result<(), ToolError> {
    context.call(busy, json!({}))?;
    Ok(())
}

struct RefusesOnce(AtomicU32);

impl Hook for RefusesOnce {
    fn before(&self, _: &Call<'_>) -> Result<(), ToolError> {
        if self.0.fetch_add(1, Ordering::SeqCst) == 0 {
            Err(ToolError::conflict("not now"))
        } else {
            Ok(())
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_outlasts_a_hooks_refusal_and_not_a_tool_that_got_half_way() {
    let registry =
        Registry::builder(tools![busy, half_way]).hook(RefusesOnce(0.into())).build().unwrap();
    let client = serving(Server::new(registry).router()).await;
    let approved =
        client.with("tool-approval", client.call("half_way", "").header("tool-approval"));
    assert_eq!([(); 3].map(|()| approved.call("half_way", "").status), [409, 429, 428]);
}
