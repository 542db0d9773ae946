//! The ways in which one client can try to use up a server. Each gives the connections that it holds.

use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::clients::{Client, call, initialize};

pub type Held = Vec<TcpStream>;

/// Many systems allow a process only 1,024 open files until it asks for more.
pub fn allow_many_sockets() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(10_240);
    if current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
            .expect("a limit within the maximum");
    }
}

/// Sends as much of the body as the server will take at once.
fn post(client: &Client, path: &str, length: usize, body: &[u8]) -> TcpStream {
    allow_many_sockets();
    let mut stream = client.raw(path, &format!("content-length: {length}\r\n\r\n"));
    drop(stream.set_write_timeout(Some(Duration::from_millis(20))));
    drop(stream.write_all(body));
    stream
}

fn unread_posts(client: &Client, path: &str, count: usize, body: impl ToString) -> Held {
    let body = body.to_string();
    (0..count).map(|_| post(client, path, body.len(), body.as_bytes())).collect()
}

pub fn slow_calls(client: &Client) -> Held {
    unread_posts(client, "/tools/wait", 500, json!({"millis": 50_000}))
}

/// A call in a session goes on without its connection.
pub fn slow_calls_in_a_session(session: &Client) -> Held {
    let message = |id| call(id, "wait", json!({"millis": 50_000})).to_string();
    let session = session.for_mcp();
    (0..500).map(message).map(|body| post(&session, "/mcp", body.len(), body.as_bytes())).collect()
}

pub fn stalled_uploads(client: &Client) -> Held {
    let most_of_it = vec![b' '; 3 << 20];
    (0..121).map(|_| post(client, "/tools/absent", 4 << 20, &most_of_it)).collect()
}

pub fn idle_sockets(client: &Client, count: usize) -> Held {
    allow_many_sockets();
    (0..count).map(|_| TcpStream::connect(&client.address).expect("a listening server")).collect()
}

pub fn large_initializations(client: &Client, count: usize) {
    let hello =
        initialize(json!({"experimental": {"padding": {"zeros": vec![0; 125_000]}}})).to_string();
    for _ in 0..count {
        let status = client.mcp(&hello).status;
        assert!(matches!(status, 200 | 429), "{status}");
    }
}

pub fn reads_in_a_session(session: &Client, count: u32) {
    for id in 0..count {
        let status = session.mcp(call(id, "read_text", json!({"bytes": 100_000}))).status;
        assert!(matches!(status, 200 | 429), "{status}");
    }
}

pub fn unread_answers(client: &Client) -> Held {
    unread_posts(client, "/tools/read_text", 300, json!({"bytes": 4_000_000}))
}

pub fn drafts(client: &Client, count: usize) {
    let draft = json!({"text": "a".repeat(100_000)}).to_string();
    for _ in 0..count {
        let status = client.call("draft_letter", &draft).status;
        assert!(matches!(status, 200 | 429), "{status}");
    }
}

pub fn listings(client: &Client, count: usize) -> Held {
    allow_many_sockets();
    (0..count).map(|_| client.raw_request("GET", "/openapi.json", "\r\n")).collect()
}

/// 3.6 MB of them.
pub fn wrong_choices() -> String {
    json!({"regions": vec!["éé"; 515_000]}).to_string()
}

pub fn slow_checks(client: &Client, tool: &str, count: usize) -> Held {
    let body = wrong_choices();
    let send = |_| {
        let mut stream = client
            .raw(&format!("/tools/{tool}"), &format!("content-length: {}\r\n\r\n", body.len()));
        drop(stream.write_all(body.as_bytes()));
        stream
    };
    (0..count).map(send).collect()
}

/// 4 MB with nearly as many objects as a body may have.
pub fn dense_value() -> String {
    format!("{{\"value\":[{}0]}}", r#"{"a":"01234567"},"#.repeat(244_000))
}

pub fn dense_arguments(client: &Client, count: usize) -> Held {
    let body = dense_value();
    (0..count).map(|_| client.begin("/tools/echo", &body)).collect()
}
