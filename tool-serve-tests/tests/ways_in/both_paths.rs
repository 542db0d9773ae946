//! The MCP shortcuts change nothing that a client can see.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tool_core::{Account, Limits, Registry};
use tool_serve::http::Server;
use tool_serve::mcp::rmcp::ServiceExt;
use tool_serve::mcp::{Handler, serve_lines};

use crate::clients::{call, list, modern};
use crate::mounted::serving;

fn registry() -> Registry {
    Registry::new(tool_serve_tests::tools()).expect("sound tools")
}

fn writer() -> Account {
    Account::named("wri").grant(["read", "write"])
}

fn requests() -> Vec<Value> {
    let calls = [
        ("whoami", json!({})),
        (
            "echo",
            json!({"value": {"text": "\"é\u{2028}\n", "numbers": [1, -2.5, 1e300, u64::MAX]}}),
        ),
        ("read_note", json!({"id": "3"})),
        ("read_note", json!({"id": 0, "other": null})),
        ("edit_note", json!({"note": 2})),
        ("for_rea", json!({})),
        ("wait", json!({"millis": 1})),
        ("block", json!({"millis": 10})),
        ("fail", json!({"how": "later"})),
        ("print_page", json!({})),
        ("test_multiple_content_types", json!({})),
        ("erase_note", json!({"id": 4})),
        ("nothing", json!({})),
    ];
    let mut requests: Vec<_> =
        (1..).zip(calls).map(|(id, (tool, arguments))| call(id, tool, arguments)).collect();
    let mut keyed = call(20, "whoami", json!({}));
    keyed["params"]["_meta"] = json!({"tool-core/idempotency-key": "k"});
    let mut stale = call(21, "erase_note", json!({"id": 4}));
    stale["params"]["requestState"] = "stale".into();
    let bare = json!({"jsonrpc": "2.0", "id": "text", "method": "tools/call", "params": {"name": "whoami"}});
    requests.extend([keyed, stale, bare, list(22)]);
    requests.into_iter().map(modern).collect()
}

/// Without the one part that is random.
fn comparable(mut answer: Value) -> Value {
    if let Some(state) = answer.pointer_mut("/result/requestState") {
        state.take();
    }
    answer
}

async fn answers_on_a_stream(has_shortcuts: bool) -> std::io::Result<Vec<Value>> {
    let (client, server) = tokio::io::duplex(1 << 20);
    let (input, output) = tokio::io::split(server);
    let handler = Handler::new(registry(), writer());
    tokio::spawn(async move {
        if has_shortcuts {
            drop(
                serve_lines(handler, input, output, &Limits::default(), std::future::pending())
                    .await,
            );
        } else if let Ok(running) = handler.serve((input, output)).await {
            drop(running.waiting().await);
        }
    });
    let mut client = BufReader::new(client);
    let mut answers = Vec::new();
    for request in requests() {
        client.write_all(format!("{request}\n").as_bytes()).await?;
        let mut line = String::new();
        client.read_line(&mut line).await?;
        answers.push(comparable(serde_json::from_str(&line)?));
    }
    Ok(answers)
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_requests_get_the_same_answers_with_and_without_the_shortcuts() {
    let from_rmcp_alone = answers_on_a_stream(false).await.unwrap();
    assert_eq!(from_rmcp_alone[2]["result"]["structuredContent"], json!({"result": 3}));
    let on_stdio = answers_on_a_stream(true).await.unwrap();

    let client = serving(Server::new(registry()).anonymous(writer()).router()).await;
    for ((request, expected), on_stdio) in requests().iter().zip(from_rmcp_alone).zip(on_stdio) {
        assert_eq!(on_stdio, expected, "on stdio: {request}");
        // Only the first spelling takes the shortcut.
        for accepted in
            ["application/json, text/event-stream", "text/event-stream, application/json"]
        {
            let answer = client.mirroring(request).with("accept", accepted).send(
                "POST",
                "/mcp",
                request.to_string().as_bytes(),
            );
            assert_eq!(
                comparable(answer.json()),
                expected,
                "over HTTP, accepting {accepted}: {request}"
            );
        }
    }
}
