use rustix::process::Signal;
use serde_json::json;

use crate::clients::{Served, eventually, fixture, names, read_all};

#[test]
fn each_outcome_has_its_status() {
    let server = Served::start("--timeout 1");
    let rows = [
        ("rea", "read_note", r#"{"id": "3"}"#, 200, None),
        ("rea", "whoami", "", 200, None),
        ("rea", "read_note", "\u{feff}{\"id\": 3}\r\n", 200, None),
        ("rea", "read_note", "{broken", 400, Some("malformed_json")),
        ("nobody", "read_note", "{broken", 401, Some("denied")),
        ("rea", "edit_note", "{broken", 403, Some("denied")),
        ("rea", "nothing", "{}", 404, Some("unknown_tool")),
        ("rea", "fail", r#"{"how": "not found"}"#, 404, Some("not_found")),
        ("rea", "fail", r#"{"how": "conflict"}"#, 409, Some("conflict")),
        ("rea", "read_note", r#"{"id": 0}"#, 422, Some("invalid_input")),
        ("wri", "erase_note", r#"{"id": 1}"#, 428, Some("needs_confirmation")),
        ("rea", "fail", r#"{"how": "later"}"#, 429, Some("retry_later")),
        ("rea", "fail", r#"{"how": "panic"}"#, 500, Some("internal")),
        ("rea", "fail", r#"{"how": "error"}"#, 500, Some("internal")),
        ("rea", "print_page", "{}", 503, Some("unavailable")),
        ("rea", "wait", r#"{"millis": 50000}"#, 504, Some("timeout")),
        ("rea", "block", r#"{"millis": 50000}"#, 504, Some("timeout")),
    ];
    for (caller, tool, body, status, code) in rows {
        let answer = server.as_(caller).call(tool, body);
        assert_eq!((answer.status, answer.json()["code"].as_str()), (status, code), "{answer:?}");
        assert!(!answer.text.contains("hunter2"));
    }
    assert_eq!(server.with("content-type", "text/plain").call("whoami", "{}").status, 415);
    assert_eq!(server.call("read_note", "{}").header("www-authenticate"), "Bearer");
    assert_eq!(server.call("fail", json!({"how": "later"})).header("retry-after"), "2");
    assert_eq!(
        server.with("idempotency-key", "k1").call("whoami", "").json()["outputs"]["result"][2],
        "k1"
    );
}

#[test]
fn every_listing_is_the_callers_own() {
    let server = Served::start("");
    assert_eq!(names(&server.get("/tools?tag=notes").json()), ["broken_rule", "whoami"]);
    assert_eq!(
        names(&server.as_("wri").get("/tools?q=note&operation=write").json()),
        ["edit_note", "erase_note"]
    );
    assert_eq!(
        ["nobody", "rea", "wri"].map(|name| server.as_(name).get("/tools/edit_note").status),
        [401, 403, 200]
    );
    for path in ["/openapi.json", "/"] {
        assert_eq!(
            ["rea", "wri"].map(|name| server.as_(name).get(path).text.contains("edit_note")),
            [false, true]
        );
    }
    assert_eq!(server.as_("rea").call("edit_note/schema", "{}").status, 403);
    assert_eq!(server.as_("rea").call("edit_note/preset", "{}").status, 403);
}

#[test]
fn host_and_origin_are_checked_on_every_route() {
    let server = Served::bare("--allow-host tools.example --allow-origin https://app.example");
    for path in [
        "/",
        "/tools",
        "/tools/whoami",
        "/openapi.json",
        "/mcp",
        "/explorer/assets/page.js",
        "/absent",
    ] {
        for (header, value, setting) in [
            ("host", "other.example", "--allow-host"),
            ("host", "localhost.other.example", "--allow-host"),
            ("origin", "https://other.example", "--allow-origin"),
            ("origin", "http://127.0.0.1:1", "--allow-origin"),
            ("origin", "null", "--allow-origin"),
        ] {
            let answer = server.with(header, value).get(path);
            assert!(
                answer.status == 403 && answer.text.contains(setting),
                "{path} {value}: {answer:?}"
            );
        }
    }
    for host in ["TOOLS.example:8443", "[::1]:80", "[::1]", "localhost"] {
        assert_eq!(
            server
                .with("host", host)
                .with("origin", &format!("http://{host}"))
                .get("/tools")
                .status,
            200
        );
    }
    let preflight =
        server.with("origin", "https://app.example").with("access-control-request-method", "POST");
    assert_eq!(
        preflight.send("OPTIONS", "/tools/whoami", b"").header("access-control-allow-origin"),
        "https://app.example"
    );
}

#[test]
fn a_body_is_capped_while_it_is_read() {
    let server = Served::bare("--max-input-bytes 1024");
    let unending = format!("transfer-encoding: chunked\r\n\r\n800\r\n{}\r\n", " ".repeat(2048));
    assert!(read_all(server.raw("/tools/whoami", &unending)).starts_with("HTTP/1.1 413"));
    for path in ["/tools/whoami", "/mcp"] {
        assert!(
            read_all(server.raw(path, "content-length: 99999999999\r\n\r\n"))
                .starts_with("HTTP/1.1 413")
        );
    }
    assert_eq!(server.call("whoami", " ".repeat(8 << 20)).status, 413);
    assert_eq!(server.call("whoami", format!("{:1024}", "{}")).status, 200);
    assert_eq!(
        Served::bare("").call("echo", json!({"value": "é".repeat(1 << 20)})).json()["outputs"]["value"],
        "é".repeat(1 << 20)
    );
}

#[test]
fn a_slow_client_is_let_go() {
    let server = Served::bare("--read-timeout 1");
    let headers = server.raw("/tools/whoami", "");
    let body = server.raw("/tools/whoami", "content-length: 9\r\n\r\n{");
    assert!(!read_all(headers).contains("200 OK"));
    assert!(read_all(body).starts_with("HTTP/1.1 408"));
}

#[test]
fn the_rate_limit_is_each_accounts_own_and_covers_mcp() {
    let server = Served::start("--rate-limit 2");
    eventually(|| server.as_("rea").call("whoami", "").status == 429);
    assert_eq!(
        [server.as_("wri").call("whoami", "").status, server.call("whoami", "").status],
        [200; 2]
    );
    eventually(|| server.modern(crate::clients::call(1, "whoami", json!({}))).status == 429);
    eventually(|| server.as_("rea").call("whoami", "").status == 200);
}

#[test]
fn a_disconnect_cancels_the_call() {
    let server = Served::bare("");
    for tool in ["wait", "block"] {
        let connection = server.begin(&format!("/tools/{tool}"), json!({"millis": 50_000}));
        eventually(|| server.counts() == json!([1, 0]));
        drop(connection);
        eventually(|| server.counts() == json!([0, 0]));
    }
}

#[test]
fn calls_in_flight_are_limited() {
    let server = Served::bare("--rate-limit 0");
    let mut connections: Vec<_> =
        (0..500).map(|_| server.begin("/tools/wait", json!({"millis": 50_000}))).collect();
    // A probe may take a place that one of those wanted.
    eventually(|| {
        connections.push(server.begin("/tools/wait", json!({"millis": 50_000})));
        server.call("whoami", "").status == 429
    });
    drop(connections);
    eventually(|| server.counts() == json!([0, 0]));
}

#[test]
fn progress_is_streamed_on_request() {
    let answer =
        Served::bare("").with("accept", "text/event-stream").call("wait", json!({"millis": 300}));
    assert!(
        answer.text.starts_with(
            "event: progress\ndata: {\"done\":1,\"total\":2,\"message\":\"half way\"}"
        ),
        "{answer:?}"
    );
    assert_eq!(answer.json()["success"], true);
}

#[test]
fn sigterm_finishes_the_calls_in_flight() {
    let mut server = Served::bare("");
    let connection = server.begin("/tools/block", json!({"millis": 1000}));
    eventually(|| server.session().counts() != json!([0, 0]));
    server.process.signal(Signal::TERM);
    assert!(read_all(connection).starts_with("HTTP/1.1 200"));
    assert!(server.process.0.wait().unwrap().success());
}

#[test]
fn sigterm_finishes_a_long_call_behind_a_searchable_view() {
    let mut server = Served::bare("--searchable --timeout 1");
    // Longer than the waits of a shutdown that knew only the server's own timeout.
    let connection = server
        .begin("/tools/call_tool", json!({"tool": "wait_long", "arguments": {"millis": 9000}}));
    eventually(|| {
        server.call("call_tool", json!({"tool": "counts"})).json()["outputs"]["result"][0] == 1
    });
    server.process.signal(Signal::TERM);
    assert!(read_all(connection).starts_with("HTTP/1.1 200"));
    assert!(server.process.0.wait().unwrap().success());
}

#[test]
fn a_local_caller_is_taken_only_where_nobody_else_can_call() {
    assert_eq!(Served::bare("--as rea").call("read_note", json!({"id": 1})).status, 200);
    let hash = tool_serve::http::Token::mint().hash;
    let policy = crate::clients::file_of(format!("[accounts.rea]\ntokens = [\"{hash}\"]"));
    let with_tokens = format!("--as rea --policy {}", policy.path().display());
    for flags in [
        "--grant read --allow-host a.example",
        "--as rea --allow-origin https://a.example",
        &with_tokens,
    ] {
        assert_eq!(
            fixture(&format!("serve --bind 127.0.0.1:0 {flags}")).output().unwrap().status.code(),
            Some(2),
            "{flags}"
        );
    }
    let ended = fixture("serve --as rea --bind 0.0.0.0:0").output().unwrap();
    assert!(String::from_utf8_lossy(&ended.stderr).contains("loopback"));
}
