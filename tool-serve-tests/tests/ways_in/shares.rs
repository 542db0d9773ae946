//! One caller cannot use up the server, or keep another from being served.
//!
//! The other caller comes from the same address, which is the hardest case.

use std::io::Read;

use serde_json::json;

use crate::abuse;
use crate::clients::{Client, Served, call, eventually, list, read_all};

/// On a new connection, since an idle one may have had to make way.
#[track_caller]
fn assert_serves_another(server: &Served) {
    let root = Client::new(server.address.clone()).as_("root");
    let article = json!({"value": "a".repeat(90_000)});
    assert_eq!(root.get("/healthz").status, 200);
    assert_eq!(root.call("echo", &article).status, 200);
    assert_eq!(root.call("read_text", json!({"bytes": 100_000})).status, 200);
    assert_eq!(root.session().mcp(call(1, "echo", article)).json()["result"]["isError"], false);
}

#[track_caller]
fn assert_peak_below(server: &Served, mebibytes: u64) {
    #[cfg(target_os = "linux")]
    assert!(server.memory_kib("VmHWM") >> 10 < mebibytes, "{} KiB", server.memory_kib("VmHWM"));
}

fn running(server: &Served) -> u64 {
    server.as_("root").counts()[0].as_u64().expect("a count")
}

#[test]
fn slow_calls_take_only_their_callers_places() {
    let server = Served::start("");
    let mut held = abuse::slow_calls(&server);
    eventually(|| running(&server) == 64);
    assert_serves_another(&server);
    let refused = read_all(held.remove(200));
    assert!(
        refused.starts_with("HTTP/1.1 429") && refused.contains("you have too many"),
        "{refused}"
    );
    assert_eq!(running(&server), 64);
    eventually(|| server.log().contains("address:127.0.0.1"));
}

#[test]
fn slow_calls_in_a_session_take_no_more_and_end_with_it() {
    let server = Served::start("");
    let session = server.session();
    let held = abuse::slow_calls_in_a_session(&session);
    eventually(|| running(&server) == 64);
    drop(held);
    assert_serves_another(&server);
    assert_eq!(running(&server), 64);
    eventually(|| session.with("connection", "close").send("DELETE", "/mcp", b"").status == 204);
    eventually(|| running(&server) == 0);
}

#[test]
fn a_burst_past_the_share_waits_its_turn_and_a_small_total_is_shared_too() {
    let server = Served::start("--max-calls 4");
    let burst: Vec<_> =
        (0..8).map(|_| server.begin("/tools/wait", json!({"millis": 20}))).collect();
    assert!(burst.into_iter().all(|stream| read_all(stream).starts_with("HTTP/1.1 200")));
    let _held = [(); 4].map(|()| server.begin("/tools/wait", json!({"millis": 50_000})));
    eventually(|| running(&server) == 2);
    assert_serves_another(&server);
}

#[test]
fn stalled_uploads_take_only_their_callers_memory() {
    let server = Served::start("--max-memory 256");
    let _held = abuse::stalled_uploads(&server);
    assert_serves_another(&server);
    assert_peak_below(&server, 160);
}

#[test]
fn idle_sockets_make_way_and_that_is_logged() {
    for (server, count) in [(Served::bare(""), 4096), (Served::under_limit("-n 1024"), 1030)] {
        let busy = server.begin("/tools/wait", json!({"millis": 50_000}));
        eventually(|| server.counts()[0] == 1);
        let _held = abuse::idle_sockets(&server, count);
        let newcomer = Client::new(server.address.clone());
        assert_eq!(newcomer.get("/healthz").status, 200);
        assert_eq!(newcomer.counts()[0], 1, "a connection with a call does not make way");
        assert!(server.log().contains("127.0.0.1 has its share of"), "{}", server.log());
        drop(busy);
    }
}

#[test]
fn a_flood_of_bare_sockets_spares_a_connection_that_has_served() {
    let server = Served::bare("--connections-per-caller 32");
    let mut kept_alive = std::net::TcpStream::connect(&server.address).unwrap();
    let mut ask = || {
        std::io::Write::write_all(
            &mut kept_alive,
            b"HEAD /tools/whoami HTTP/1.1\r\nhost: localhost\r\n\r\n",
        )
        .unwrap();
        let mut answer = [0; 4096];
        kept_alive.read(&mut answer).unwrap() > 0 && answer.starts_with(b"HTTP/1.1 200")
    };
    assert!(ask());
    let _held = abuse::idle_sockets(&server, 200);
    assert_eq!(server.get("/healthz").status, 200);
    assert!(ask());
}

#[test]
fn a_proxy_has_no_share_of_the_connections_but_its_idle_ones_make_way_at_the_total() {
    let server = Served::start("--trust-proxy 127.0.0.0/8 --max-connections 64");
    let _held = abuse::idle_sockets(&server, 200);
    assert_serves_another(&server);
    assert!(server.log().contains("all 64 connections") && !server.log().contains("its share"));
}

#[test]
fn a_forwarded_address_counts_only_from_a_proxy_that_was_named() {
    for (flags, others_status) in
        [("--trust-proxy 127.0.0.1 --trust-proxy 10.0.0.0/8", 200), ("", 429)]
    {
        let server = Served::start(&format!("--calls-per-caller 1 {flags}"));
        let from = |hops| server.with("x-forwarded-for", hops);
        let _held = from("2001:db8::1, 10.1.1.1").begin("/tools/wait", json!({"millis": 50_000}));
        eventually(|| running(&server) == 1);
        assert_eq!(from("192.0.2.2:4711").call("whoami", "").status, others_status);
        // The same customer, who has put another address first.
        assert_eq!(from("192.0.2.9, 2001:db8::2").call("whoami", "").status, 429);
    }
}

#[test]
fn a_session_keeps_nothing_of_a_large_initialize() {
    let server = Served::start("");
    abuse::large_initializations(&server, 30);
    assert_serves_another(&server);
    assert_peak_below(&server, 256);
}

#[test]
fn a_session_keeps_no_answer_that_was_sent_whole() {
    let server = Served::start("");
    abuse::reads_in_a_session(&server.session(), 1500);
    assert_peak_below(&server, 100);
}

#[test]
fn one_caller_keeps_only_half_of_the_sessions_busy() {
    let server = Served::start("--max-sessions 4");
    let slow =
        || server.session().for_mcp().begin("/mcp", call(1, "wait", json!({"millis": 50_000})));
    let _held = [slow(), slow()];
    eventually(|| running(&server) == 2);
    assert_eq!(server.session().mcp(list(1)).status, 429);
    assert_serves_another(&server);
}

#[test]
fn unread_answers_stop_only_their_callers_further_calls_of_that_tool() {
    let server = Served::start("");
    let _held = abuse::unread_answers(&server);
    let same_caller = || Client::new(server.address.clone());
    eventually(|| {
        same_caller().call("read_text", json!({"bytes": 1})).text.contains("answers unread")
    });
    assert_eq!(same_caller().call("whoami", "").status, 200);
    assert_serves_another(&server);
    assert_peak_below(&server, 400);
}

#[test]
fn a_dropped_answer_in_a_session_is_an_error_that_says_that_the_call_has_run() {
    let server = Served::start("--memory-per-caller 16");
    let session = server.session().for_mcp();
    let export = |id| {
        session.begin("/mcp", call(id, "export_text", json!({"bytes": 2_500_000, "millis": 1300})))
    };
    let held: Vec<_> = (0..7).map(export).collect();
    eventually(|| server.log().matches("its answer was dropped").count() == 3);
    let (dropped, kept): (Vec<_>, Vec<_>) =
        held.into_iter().map(read_all).partition(|text| text.contains("the call has run"));
    assert_eq!((kept.len(), dropped.len()), (4, 3));
    assert!(kept.iter().all(|text| text.contains(r#""isError":false"#)));
}

#[test]
fn marks_in_plain_text_are_no_structure_but_those_of_json_in_a_string_are() {
    let server = Served::start("");
    let status = |text: String| server.call("echo", json!({"value": text})).status;
    assert_eq!(status(format!("a \"quoted\" word{}", ",".repeat(3_500_000))), 200);
    assert_eq!(status(format!("\u{a0}\n[{}", "[],".repeat(1_200_000))), 413);
}

#[test]
fn abandoned_questions_make_way_and_one_that_is_still_shown_does_not() {
    let server = Served::start("--connections-per-caller 12");
    let session = server.as_("wri").session();
    let ask = |id| {
        let mut stream = session.for_mcp().begin("/mcp", call(id, "erase_note", json!({"id": 1})));
        let mut text = Vec::new();
        while !String::from_utf8_lossy(&text).contains("elicitation/create") {
            let mut byte = [0];
            stream.read_exact(&mut byte).unwrap();
            text.extend(byte);
        }
        stream
    };
    let shown = ask(0);
    for id in 1..3 {
        drop(ask(id));
    }
    eventually(|| session.mcp(list(9)).status == 200);
    session.mcp(json!({"jsonrpc": "2.0", "id": 0, "result": {"action": "accept"}}));
    assert!(read_all(shown).contains(r#""isError":false"#));
}

#[test]
fn an_answer_that_cannot_be_had_again_is_dropped_last_and_says_so() {
    let server = Served::start("--memory-per-caller 16");
    let held: Vec<_> = (0..6)
        .map(|_| server.begin("/tools/export_text", json!({"bytes": 5_000_000, "millis": 1000})))
        .collect();
    let start = |mut stream: &std::net::TcpStream| {
        let mut start = [0; 512];
        let length = stream.read(&mut start).unwrap();
        String::from_utf8_lossy(&start[..length]).into_owned()
    };
    let (kept, dropped): (Vec<_>, Vec<_>) =
        held.iter().map(start).partition(|text| text.starts_with("HTTP/1.1 200"));
    assert_eq!((kept.len(), dropped.len()), (3, 3));
    assert!(
        dropped[0].contains("its answer was dropped") && dropped[0].contains(r#""started":true"#),
        "{}",
        dropped[0]
    );
}

#[test]
fn listings_count_against_the_rate_limit() {
    let server = Served::start("--rate-limit 1");
    for path in ["/openapi.json", "/tools", "/tools/echo", "/", "/explorer/tools/echo"] {
        eventually(|| server.get(path).status == 429);
    }
    eventually(|| server.modern(list(1)).status == 429);
    assert_eq!(server.as_("root").get("/tools").status, 200);
}

#[test]
fn listings_of_many_tools_hold_up_nobody_else() {
    let server = Served::with_variables(
        "",
        &[("FIXTURE_IDLE_TOOLS", "10000"), ("TOKIO_WORKER_THREADS", "1")],
    );
    let held = abuse::listings(&server, 100);
    assert_serves_another(&server);
    let has_answer = |stream: &std::net::TcpStream| {
        stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0])).is_ok()
    };
    assert!(!held.iter().all(has_answer), "it was served only after them all");
    eventually(|| held.iter().any(has_answer));
    assert_peak_below(&server, 200);
}

#[test]
fn a_slow_check_holds_up_nobody_else() {
    let server = Served::with_variables("--timeout 0", &[("TOKIO_WORKER_THREADS", "1")]);
    assert!(server.call("choose", abuse::wrong_choices()).text.contains("at most 10 items"));
    let held = abuse::slow_checks(&server, "choose_many", 1);
    for _ in 0..5 {
        assert_serves_another(&server);
    }
    held[0].set_nonblocking(true).unwrap();
    assert!(held[0].peek(&mut [0]).is_err(), "it was served only after the check");
}

#[test]
fn a_caller_whose_check_held_up_the_executor_does_not_do_so_again() {
    let server = Served::with_variables("--timeout 0", &[("TOKIO_WORKER_THREADS", "1")]);
    let choices = |count| json!({"regions": vec!["éé"; count]});
    assert_eq!(server.call("choose_many", choices(6000)).status, 422);
    let held = server.begin("/tools/choose_many", choices(150_000));
    for _ in 0..5 {
        assert_serves_another(&server);
    }
    held.set_nonblocking(true).unwrap();
    assert!(held.peek(&mut [0]).is_err(), "it was served only after the check");
}

#[test]
fn dense_arguments_take_their_memory_once_and_too_dense_ones_are_refused() {
    let server = Served::start("");
    for _ in 0..4 {
        assert_eq!(server.call("echo", abuse::dense_value()).status, 200);
    }
    let nested = format!("{{\"value\":[{}0]}}", "[[[[0]]]],".repeat(400_000));
    assert_eq!(server.call("echo", nested).status, 413);
    assert_peak_below(&server, 400);
}

#[test]
fn one_anonymous_client_pushes_out_only_its_own_sessions_and_approvals() {
    use tool_core::{MemoryStore, Registry};

    let registry =
        Registry::builder(tool_serve_tests::tools()).store(MemoryStore::with_capacity(20_000));
    let server = tool_serve::http::Server::new(registry.build().unwrap()).trust_proxy("127.0.0.1");
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let client = Client::new(listener.local_addr().unwrap().to_string());
    runtime.spawn(server.serve(listener, std::future::pending()));

    let [quiet, loud] =
        ["192.0.2.1", "192.0.2.2"].map(|address| client.with("x-forwarded-for", address));
    let session = quiet.session();
    let asked = quiet.call("test_streaming_elicitation", "");
    for _ in 0..100 {
        loud.session();
        assert_eq!(loud.call("test_streaming_elicitation", "").status, 428);
    }
    // Both also work from wherever their client has moved to.
    assert_eq!(session.with("x-forwarded-for", "192.0.2.3").mcp(list(1)).status, 200);
    assert_eq!(
        client
            .with("tool-approval", asked.header("tool-approval"))
            .call("test_streaming_elicitation", "")
            .status,
        200
    );
}
