//! The server under a long mixed load, and under a memory cap.

#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::clients::{Client, Served, call, eventually, read_all};

fn resident_kib(server: &Served) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.0.id()))
        .expect("a live server");
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse().ok())
        .expect("a size")
}

fn one_request(server: &Client, random: &mut fastrand::Rng) {
    let rea = server.as_("rea");
    let slow = ["wait", "block"][random.usize(..2)];
    let (tool, arguments, status) = match random.u8(..12) {
        0 => ("read_note", json!({"id": 0}), 422),
        1 => ("edit_note", json!({"note": 1}), 403),
        2 => ("fail", json!({"how": "panic"}), 500),
        3 => (slow, json!({"millis": random.u8(..30)}), 200),
        4 => ("echo", json!({"value": "a".repeat(random.usize(..200_000))}), 200),
        5 => {
            let abandoned = rea.begin(&format!("/tools/{slow}"), json!({"millis": 50_000}));
            std::thread::sleep(Duration::from_millis(random.u64(..5)));
            return drop(abandoned);
        }
        _ => ("read_note", json!({"id": 1}), 200),
    };
    let by_mcp = |answer: crate::clients::Answer| {
        assert_eq!(answer.json()["result"]["isError"], status != 200, "{answer:?}");
    };
    match random.u8(..20) {
        0 => {
            let session = rea.session();
            by_mcp(session.mcp(call(1, tool, arguments)));
            assert_eq!(session.send("DELETE", "/mcp", b"").status, 204);
        }
        1..10 => by_mcp(rea.modern(call(1, tool, arguments))),
        _ => assert_eq!(rea.call(tool, arguments).status, status),
    }
}

/// `SOAK_SECONDS` sets the length.
#[test]
#[ignore = "takes ten minutes"]
fn every_request_is_answered_or_cancelled_and_memory_stays_flat() {
    let seconds = std::env::var("SOAK_SECONDS").map_or(600, |seconds| seconds.parse().unwrap());
    let server = Served::start("--rate-limit 0");
    let load = |round: u64| {
        let end = Instant::now() + Duration::from_secs(seconds) / 10;
        let client: &Client = &server;
        let worker = move |seed| {
            let mut random = fastrand::Rng::with_seed(round * 4 + seed);
            std::iter::from_fn(|| (Instant::now() < end).then(|| one_request(client, &mut random)))
                .count()
        };
        let requests: usize = std::thread::scope(|scope| {
            [0, 1, 2, 3]
                .map(|seed| scope.spawn(move || worker(seed)))
                .map(|worker| worker.join().unwrap())
        })
        .iter()
        .sum();
        eventually(|| server.counts()[0] == 0);
        println!("round {round}: {requests} requests, {} KiB resident", resident_kib(&server));
        resident_kib(&server)
    };
    let sizes: Vec<_> = (0..10).map(load).collect();
    assert!(sizes[9] < sizes[2] + 8192, "{sizes:?}");
}

#[test]
fn under_a_memory_cap_oversized_and_overdeep_input_is_refused() {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "ulimit -d 131072; exec \"$0\" serve --bind 127.0.0.1:0",
        env!("CARGO_BIN_EXE_fixture"),
    ]);
    command.env("TOKIO_WORKER_THREADS", "2").stderr(Stdio::piped());
    let server = Served::of(command);
    assert!(
        read_all(server.raw("/tools/echo", "content-length: 1000000000\r\n\r\n"))
            .starts_with("HTTP/1.1 413")
    );
    let deep = format!("{{\"value\":{}{}}}", "[".repeat(2_000_000), "]".repeat(2_000_000));
    let request = crate::clients::modern(call(1, "echo", json!("HERE")));
    for answer in [
        server.call("echo", &deep),
        server.mirroring(&request).mcp(request.to_string().replace("\"HERE\"", &deep)),
    ] {
        assert!(answer.text.contains("limit of 64 levels"), "{answer:?}");
    }
    assert_eq!(server.call("whoami", "").status, 200);
}
