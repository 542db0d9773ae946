//! `/healthz` and `/readyz`.

use rustix::process::Signal;
use serde_json::json;

use crate::clients::{Served, call, eventually, read_all};

#[test]
fn both_answer_whatever_the_host_and_the_token() {
    let server = Served::bare("--rate-limit 1");
    let balancer = server.with("host", "10.1.2.3:8080").bearing("wrong");
    for path in ["/healthz", "/readyz"].repeat(3) {
        assert_eq!(balancer.get(path).text, "ok");
    }
}

#[test]
fn a_server_is_not_ready_while_every_place_is_held_by_a_call_that_timed_out() {
    let server = Served::bare("--max-calls 2 --calls-per-caller 2");
    assert_eq!(server.call("hang", json!({"millis": 5000})).status, 504);
    let awaited = server.begin("/tools/wait", json!({"millis": 200}));
    assert_eq!(server.get("/readyz").status, 200);
    read_all(awaited);
    assert_eq!(server.call("hang", json!({"millis": 5000})).status, 504);
    assert_eq!([server.get("/readyz").status, server.get("/healthz").status], [503, 200]);
    eventually(|| server.get("/readyz").status == 200);
}

#[test]
fn a_server_that_is_stopping_is_not_ready_finishes_its_calls_and_begins_none() {
    let mut server = Served::bare("");
    let session = server.session();
    let _slow = session.for_mcp().begin("/mcp", call(7, "wait", json!({"millis": 50_000})));
    let finishing = server.begin("/tools/wait", json!({"millis": 1500}));
    eventually(|| server.counts()[0] == 2);
    server.process.signal(Signal::TERM);
    eventually(|| server.call("whoami", "").status == 503);
    assert_eq!([server.get("/readyz").status, server.get("/healthz").status], [503, 200]);
    assert!(read_all(finishing).starts_with("HTTP/1.1 200"));
    let cancellation =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    assert_eq!(session.mcp(cancellation).status, 202);
    eventually(|| server.process.0.try_wait().unwrap().is_some_and(|end| end.success()));
}

#[test]
fn during_the_shutdown_delay_calls_are_still_served() {
    let server = Served::bare("--shutdown-delay 60");
    server.process.signal(Signal::TERM);
    eventually(|| server.get("/readyz").status == 503);
    assert_eq!(server.call("whoami", "").status, 200);
}

#[test]
fn a_stopping_server_waits_for_a_slow_reader_and_ends_an_open_question_with_an_answer() {
    let mut server = Served::start("");
    let download = server.begin("/tools/export_text", json!({"bytes": 8_000_000, "millis": 0}));
    let asking = server
        .as_("wri")
        .session()
        .for_mcp()
        .begin("/mcp", call(1, "erase_note", json!({"id": 1})));
    for stream in [&download, &asking] {
        stream.peek(&mut [0]).unwrap();
    }
    server.process.signal(Signal::TERM);
    assert!(read_all(asking).contains("no answer came"));
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert!(read_all(download).len() > 8_000_000);
    assert!(server.process.0.wait().unwrap().success());
}
