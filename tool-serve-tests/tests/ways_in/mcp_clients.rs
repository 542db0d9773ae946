//! What real MCP clients send over HTTP, and what they can read.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::clients::{Client, LEGACY, Served, call, eventually, initialize, list, modern};

fn with_progress(mut request: Value) -> Value {
    request["params"]["_meta"]["progressToken"] = "p".into();
    request
}

fn post(client: &Client, message: &Value) -> crate::clients::Answer {
    client.send("POST", "/mcp/", message.to_string().as_bytes())
}

#[test]
fn any_accept_that_has_one_of_our_types_is_served_in_such_a_type_also_with_a_slash() {
    const JSON: &str = "application/json";
    const STREAM: &str = "text/event-stream";
    let server = Served::bare("");
    let slow = with_progress(call(1, "wait", json!({"millis": 100})));
    let quick = call(1, "whoami", json!({}));
    for (accept, quick_type, slow_type) in [
        ("*/*", JSON, STREAM),
        ("", JSON, STREAM),
        ("text/html, *; q=.2, */*; q=.2", JSON, STREAM),
        ("Application/JSON; charset=utf-8", JSON, JSON),
        ("*/*, text/event-stream;q=0", JSON, JSON),
        ("text/event-stream", STREAM, STREAM),
    ] {
        let hello = post(&server.with("accept", accept), &initialize(json!({})));
        assert_eq!((hello.status, hello.header("content-type")), (200, quick_type), "{accept}");
        let session = server.with("mcp-session-id", hello.header("mcp-session-id"));
        for (request, kind) in [(&quick, quick_type), (&slow, slow_type)] {
            for (client, request) in [
                (session.clone(), request.clone()),
                (server.mirroring(request), modern(request.clone())),
            ] {
                let answer = post(&client.with("accept", accept), &request);
                assert_eq!(
                    (answer.header("content-type"), &answer.json()["result"]["isError"]),
                    (kind, &json!(false)),
                    "{accept}"
                );
            }
        }
    }
    assert_eq!(post(&server.with("accept", "text/html"), &initialize(json!({}))).status, 406);
}

#[test]
fn the_apis_own_accept_is_parsed() {
    let server = Served::bare("");
    for (accept, is_stream) in [
        ("application/json, text/event-stream", true),
        ("application/json;q=0.5, TEXT/EVENT-STREAM", true),
        ("text/event-stream;q=0, application/json", false),
        ("text/event-stream;q=0.1, */*", false),
        ("text/event-streamer", false),
        ("*/*", false),
    ] {
        let answer = server.with("accept", accept).call("wait", json!({"millis": 100}));
        assert_eq!(answer.header("content-type") == "text/event-stream", is_stream, "{accept}");
    }
}

#[test]
fn only_clients_since_2025_11_25_get_an_event_without_data() {
    let server = Served::bare("");
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY] {
        let stream = server
            .session_in(version)
            .mcp(with_progress(call(1, "wait", json!({"millis": 100}))))
            .text;
        assert_eq!(
            stream.lines().any(|line| line.trim() == "data:"),
            version == LEGACY,
            "{stream}"
        );
        assert!(stream.contains("half way") && stream.contains(r#""isError":false"#));
    }
}

#[test]
fn refusals_are_json_rpc_errors() {
    let server = Served::bare("--rate-limit 1 --max-input-bytes 10");
    let mut limited = server.modern(list(7));
    eventually(|| {
        limited = server.modern(list(7));
        limited.status == 429
    });
    let too_large = server.mcp(call(8, "echo", json!({"value": "a".repeat(300_000)})));
    let elsewhere = server.with("host", "other.example").mcp(list(9));
    for (answer, id, status, words) in [
        (limited, json!(7), 429, "requests a second"),
        (too_large, json!(null), 413, "larger than the limit"),
        (elsewhere, json!(null), 403, "--allow-host"),
    ] {
        let message = answer.json();
        assert_eq!(
            (answer.status, message.get("id"), &message["error"]["code"]),
            (status, Some(&id), &json!(status))
        );
        assert!(
            message["jsonrpc"] == "2.0"
                && message["error"]["message"].as_str().unwrap().contains(words)
        );
    }
}

#[test]
fn a_malformed_notification_gets_no_message_and_a_malformed_request_an_error() {
    let server = Served::bare("");
    let session = server.session();
    let notification =
        session.mcp(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 7}));
    assert_eq!((notification.status, &*notification.text), (400, ""));
    let request =
        session.mcp(json!({"jsonrpc": "2.0", "id": 3, "method": "tools/list", "params": 7}));
    assert_eq!((request.status, &request.json()["id"]), (400, &json!(3)));
    assert_eq!(session.mcp("{").json()["error"]["code"], -32700);
    assert_eq!(
        [
            server.mcp(list(1)).status,
            session.with("mcp-protocol-version", "1999-01-01").mcp(list(1)).status
        ],
        [400; 2]
    );
}

/// The lines of a response, as they come.
fn stream_of(session: &Client, request: Value) -> impl Iterator<Item = String> + use<> {
    let response = session.for_mcp().open("POST", "/mcp", request.to_string().as_bytes());
    BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok)
}

fn message_in(line: String) -> Option<Value> {
    serde_json::from_str(line.strip_prefix("data:")?).ok()
}

#[test]
fn cancelling_a_call_withdraws_its_question_and_ends_its_stream() {
    let server = Served::start("");
    let session = server.as_("wri").session();
    let mut messages =
        stream_of(&session, call(1, "erase_note", json!({"id": 1}))).filter_map(message_in);
    let question = messages.next().unwrap();
    assert_eq!(session.mcp(call(1, "whoami", json!({}))).status, 400, "its id is in use");
    session.mcp(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
    );
    let rest: Vec<_> = messages
        .map(|mut message| (message["method"].take(), message["params"]["requestId"].take()))
        .collect();
    assert_eq!(rest, [(json!("notifications/cancelled"), question["id"].clone())]);
}

#[test]
fn a_client_that_takes_no_stream_is_told_that_it_cannot_be_asked() {
    let server = Served::start("");
    let session = server.as_("wri").session().with("accept", "application/json");
    assert!(
        post(&session, &call(1, "erase_note", json!({"id": 1}))).text.contains("cannot be asked")
    );
}

#[test]
fn an_answer_can_be_fetched_after_a_lost_connection_by_its_session_alone() {
    let server = Served::start("");
    let session = server.as_("rea").session();
    let first_id = stream_of(&session, with_progress(call(1, "wait", json!({"millis": 300}))))
        .find_map(|line| Some(line.strip_prefix("id: ")?.to_owned()));
    eventually(|| server.counts() == json!([0, 1]));
    let resume =
        |session: &Client, id: &str| session.for_mcp().with("last-event-id", id).get("/mcp");
    let first_id = first_id.unwrap();
    let resumed = resume(&session, &first_id);
    assert_eq!(resumed.json()["result"]["isError"], false);

    let last_id =
        resumed.text.lines().filter_map(|line| line.strip_prefix("id: ")).next_back().unwrap();
    assert_eq!(resume(&session, last_id).status, 204);
    assert_eq!(resume(&server.as_("rea").session(), &first_id).status, 410);
    assert_eq!(resume(&session.as_("wri"), &first_id).status, 404);
}
