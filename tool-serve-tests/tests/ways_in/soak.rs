//! The server under a long mixed load, under one abusive client, and under a memory cap.

#![cfg(target_os = "linux")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::abuse;
use crate::clients::{Client, Served, call, eventually, read_all};
use crate::redis_server::RedisServer;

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

fn length() -> Duration {
    Duration::from_secs(
        std::env::var("SOAK_SECONDS").map_or(600, |seconds| seconds.parse().expect("a number")),
    )
}

#[test]
#[ignore = "takes ten minutes"]
fn every_request_is_answered_or_cancelled_and_memory_stays_flat() {
    let server = Served::start("--rate-limit 0");
    let load = |round: u64| {
        let end = Instant::now() + length() / 10;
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
        println!("round {round}: {requests} requests, {} KiB resident", server.memory_kib("VmRSS"));
        server.memory_kib("VmRSS")
    };
    let sizes: Vec<_> = (0..10).map(load).collect();
    assert!(sizes[9] < sizes[2] + 8192, "{sizes:?}");
}

type Abuse = fn(&Client) -> abuse::Held;

const ABUSES: [(&str, Abuse); 12] = [
    ("slow calls", abuse::slow_calls),
    ("slow calls in a deleted session", |client| {
        let session = client.session();
        drop(abuse::slow_calls_in_a_session(&session));
        eventually(|| {
            session.with("connection", "close").send("DELETE", "/mcp", b"").status == 204
        });
        Vec::new()
    }),
    ("stalled uploads", abuse::stalled_uploads),
    ("idle sockets", |client| abuse::idle_sockets(client, 4096)),
    ("large initializations", |client| {
        abuse::large_initializations(client, 116);
        Vec::new()
    }),
    ("reads in a session", |client| {
        abuse::reads_in_a_session(&client.session(), 5000);
        Vec::new()
    }),
    ("unread answers", abuse::unread_answers),
    ("drafts", |client| {
        abuse::drafts(client, 1400);
        Vec::new()
    }),
    ("listings", |client| abuse::listings(client, 200)),
    ("wrong choices", |client| abuse::slow_checks(client, "choose", 20)),
    ("slow checks", |client| abuse::slow_checks(client, "choose_many", 4)),
    ("dense arguments", |client| abuse::dense_arguments(client, 6)),
];

/// Gives how long each call took, in order of length. Each must succeed.
fn ordinary_calls(address: &str, is_over: &AtomicBool) -> Vec<Duration> {
    let root = Client::new(address.to_owned()).as_("root");
    let session = root.session();
    let article = json!({"value": "a".repeat(90_000)});
    let mut times = Vec::new();
    while !is_over.load(Ordering::SeqCst) {
        let start = Instant::now();
        let answer = match times.len() % 5 {
            0 => root.call("read_note", json!({"id": 1})),
            1 => root.call("echo", &article),
            2 => root.call("draft_letter", json!({"text": "Dear"})),
            3 => root.modern(call(1, "read_text", json!({"bytes": 1000}))),
            _ => session.mcp(call(1, "read_note", json!({"id": 1}))),
        };
        times.push(start.elapsed());
        assert!(answer.status == 200 && !answer.text.contains(r#""isError":true"#), "{answer:?}");
        std::thread::sleep(Duration::from_millis(5));
    }
    times.sort();
    times
}

#[test]
#[ignore = "takes ten minutes, and needs redis-server"]
fn one_client_does_its_worst_while_another_is_served() {
    let redis = RedisServer::start("--maxmemory 128mb");
    let server = Served::with_variables(
        &format!("--redis {}", redis.url()),
        &[("FIXTURE_IDLE_TOOLS", "10000")],
    );
    let calm: (&str, Abuse) = ("nothing", |_| Vec::new());
    let time_for_each = length() / (ABUSES.len() as u32 + 1);
    for (name, abuse) in [calm].into_iter().chain(ABUSES) {
        let is_over = AtomicBool::new(false);
        let times = std::thread::scope(|scope| {
            let other = scope.spawn(|| ordinary_calls(&server.address, &is_over));
            let abuser = scope.spawn(|| {
                let end = Instant::now() + time_for_each;
                while Instant::now() < end {
                    let client = Client::new(server.address.clone()).as_("wri");
                    eventually(|| {
                        client.with("connection", "close").call("whoami", "").status == 200
                    });
                    let _held = abuse(&client);
                    std::thread::sleep(Duration::from_secs(3));
                }
            });
            let abused = abuser.join();
            is_over.store(true, Ordering::SeqCst);
            abused.and(other.join()).unwrap()
        });
        let at = |percent: usize| times[(times.len() - 1) * percent / 100];
        let peak = server.memory_kib("VmHWM") >> 10;
        println!(
            "{name}: {} calls, median {:.1?}, 99% {:.1?}, longest {:.1?}; peak so far {peak} MiB",
            times.len(),
            at(50),
            at(99),
            at(100)
        );
        assert!(peak * (1 << 20) < 512_000_000);
    }
}

#[test]
fn under_a_memory_cap_oversized_and_overdeep_input_is_refused() {
    let server = Served::under_limit("-d 131072");
    assert!(
        read_all(server.raw("/tools/echo", "content-length: 1000000000\r\n\r\n"))
            .starts_with("HTTP/1.1 413")
    );
    let deep = format!("{{\"value\":{}{}}}", "[".repeat(300_000), "]".repeat(300_000));
    let request = crate::clients::modern(call(1, "echo", json!("HERE")));
    for answer in [
        server.call("echo", &deep),
        server.mirroring(&request).mcp(request.to_string().replace("\"HERE\"", &deep)),
    ] {
        assert!(answer.text.contains("limit of 64 levels"), "{answer:?}");
    }
    assert_eq!(server.call("whoami", "").status, 200);
}
