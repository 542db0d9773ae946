use serde_json::json;

use crate::clients::{Served, call, eventually, list, modern, names};

#[test]
fn a_session_never_outranks_the_token() {
    let server = Served::start("");
    let session = server.as_("wri").session();
    let request = call(1, "edit_note", json!({"note": 1}));
    assert_eq!(session.mcp(&request).json()["result"]["isError"], false);
    assert_eq!(session.as_("rea").mcp(&request).status, 404);
    assert_eq!(session.bearing("stolen").mcp(&request).status, 401);
    let anonymous = server.with(
        "mcp-session-id",
        server.as_("wri").mcp(crate::clients::initialize(json!({}))).header("mcp-session-id"),
    );
    assert_eq!(
        (anonymous.mcp(&request).status, anonymous.send("DELETE", "/mcp", b"").status),
        (404, 404)
    );
    assert_eq!(anonymous.modern(request.clone()).json()["result"]["isError"], true);
    assert_eq!(session.send("DELETE", "/mcp", b"").status, 204);
    assert_eq!(session.mcp(&request).status, 404);
}

#[test]
fn sessions_past_the_limit_leave_memory_and_come_back() {
    let server = Served::start("--max-sessions 8");
    let idle = server.as_("rea").session();
    let busy = server.session();
    let waiting = busy.for_mcp().begin("/mcp", call(1, "wait", json!({"millis": 2000})));
    eventually(|| server.counts() != json!([0, 0]));
    for _ in 0..20 {
        assert_eq!(server.session().mcp(list(1)).status, 200);
    }
    assert!(names(&idle.mcp(list(1)).json()["result"]).contains(&"read_note"));
    assert!(crate::clients::read_all(waiting).contains(r#""isError":false"#));
}

#[test]
fn a_disconnect_cancels_only_a_modern_call() {
    let server = Served::bare("");
    let request = call(1, "wait", json!({"millis": 50_000}));
    let connection = server.mirroring(&request).for_mcp().begin("/mcp", modern(request));
    eventually(|| server.counts() == json!([1, 0]));
    drop(connection);
    eventually(|| server.counts() == json!([0, 0]));
    let connection =
        server.session().for_mcp().begin("/mcp", call(1, "wait", json!({"millis": 500})));
    eventually(|| server.counts() != json!([0, 0]));
    drop(connection);
    eventually(|| server.counts() == json!([0, 1]));
}

#[test]
fn lifting_hides_nothing_that_rmcp_checks() {
    let server = Served::bare("--as rea");
    let request = call(1, "mirrored", json!({"region": "north"}));
    let status = |region| server.with("mcp-param-region", region).modern(request.clone()).status;
    assert_eq!(
        [status("north"), status("south"), server.modern(request.clone()).status],
        [200, 400, 400]
    );
    assert_eq!(server.mirroring(&request).mcp(modern(call(1, "whoami", json!({})))).status, 400);
    let request = modern(call(1, "read_note", json!({"id": 1})));
    let send = |from: &str, to: &str| {
        server.mirroring(&request).mcp(request.to_string().replace(from, to)).json()
    };
    assert!(send(r#""arguments""#, r#""arguments":{"id":2},"arguments""#)["error"].is_object());
    assert_eq!(send(r#"{"id":1}"#, r#"{"id":1,"id":2}"#)["result"]["isError"], true);
    assert_eq!(
        send(r#"{"id":1}"#, r#" "{\"id\":3}" "#)["result"]["structuredContent"],
        json!({"result": 3})
    );
}

#[test]
fn a_plain_call_gets_what_rmcps_service_would_have_given() {
    let server = Served::start("");
    let calls = [
        ("echo", json!({"value": {"a": "é\"\n"}})),
        ("read_note", json!({"id": 0})),
        ("wipe", json!({})),
        ("test_image_content", json!({})),
        ("absent", json!({})),
    ];
    let mut requests = calls.map(|(tool, arguments)| modern(call(1, tool, arguments))).to_vec();
    for (key, value) in [
        ("protocolVersion", json!("2025-11-25")),
        ("protocolVersion", json!(null)),
        ("clientCapabilities", json!(7)),
    ] {
        requests.push(requests[0].clone());
        requests.last_mut().unwrap()["params"]["_meta"][format!("io.modelcontextprotocol/{key}")] =
            value;
    }
    for request in requests {
        let client = server.as_("rea").mirroring(&request);
        // The types in another order are unusual enough.
        let theirs = client.with("accept", "text/event-stream, application/json").send(
            "POST",
            "/mcp",
            request.to_string().as_bytes(),
        );
        let ours = client.mcp(&request);
        assert_eq!((ours.status, ours.json()), (theirs.status, theirs.json()), "{request}");
    }
}

#[test]
fn opening_a_session_counts_against_the_rate_limit_in_any_version() {
    let server = Served::bare("--rate-limit 2");
    let mut request = crate::clients::initialize(json!({}));
    request["params"]["protocolVersion"] = crate::clients::MODERN.into();
    eventually(|| server.mirroring(&request).mcp(&request).status == 429);
}

#[test]
fn an_open_stream_does_not_keep_the_server_from_stopping() {
    let mut server = Served::start("");
    let asking = call(1, "erase_note", json!({"id": 1})).to_string();
    let _question = server.as_("wri").session().for_mcp().open("POST", "/mcp", asking.as_bytes());
    server.process.signal(rustix::process::Signal::TERM);
    eventually(|| server.process.0.try_wait().unwrap().is_some());
}
