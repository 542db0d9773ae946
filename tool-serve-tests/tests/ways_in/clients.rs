//! Starting the fixture, and talking to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tool_serve::http::Token;

pub const ACCOUNTS: [&str; 3] = ["rea", "wri", "root"];
pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";

static TOKENS: LazyLock<[Token; 3]> = LazyLock::new(|| ACCOUNTS.map(|_| Token::mint()));

pub fn token_of(name: &str) -> Option<&'static str> {
    Some(&TOKENS[ACCOUNTS.iter().position(|known| *known == name)?].secret)
}

pub fn file_of(text: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("a temporary file");
    file.write_all(text.as_ref()).expect("a writable file");
    file
}

pub fn fixture(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fixture"));
    command.args(shlex::split(line).expect("balanced quotes")).env_remove("RUST_LOG");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).expect("a live child");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

pub fn list(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": {}})
}

pub fn names(listing: &Value) -> Vec<&str> {
    let tools = listing["tools"].as_array().expect("a list of tools");
    tools.iter().filter_map(|tool| tool["name"].as_str().or(tool["id"].as_str())).collect()
}

/// The request as a client of 2026-07-28 that can ask its user sends it.
pub fn modern(mut request: Value) -> Value {
    let meta = &mut request["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
    request
}

pub fn initialize(capabilities: Value) -> Value {
    let params = json!({"protocolVersion": LEGACY, "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": params})
}

pub struct Piped {
    pub process: Process,
    pub input: Option<ChildStdin>,
    pub output: BufReader<ChildStdout>,
}

impl Piped {
    pub fn start(flags: &str) -> Self {
        let mut child = fixture(&format!("mcp {flags}"))
            .env("FIXTURE_PRINTS", "1")
            .spawn()
            .expect("the fixture starts");
        let input = child.stdin.take();
        let output = BufReader::new(child.stdout.take().expect("a pipe"));
        Self { process: Process(child), input, output }
    }

    pub fn legacy(flags: &str, capabilities: Value) -> Self {
        let mut client = Self::start(flags);
        assert_eq!(client.ask(initialize(capabilities))["result"]["protocolVersion"], LEGACY);
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.input
            .as_mut()
            .expect("open input")
            .write_all(format!("{line}\n").as_bytes())
            .expect("a reading server");
    }

    pub fn next(&mut self) -> Option<Value> {
        let line = (&mut self.output).lines().next()?.expect("text");
        Some(serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}")))
    }

    pub fn ask(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        self.next().expect("an answer")
    }

    /// Closes the input, and gives the remaining messages and stderr.
    pub fn finish(mut self) -> (Vec<Value>, String) {
        self.input = None;
        let rest = std::iter::from_fn(|| self.next()).collect();
        let log =
            std::io::read_to_string(self.process.0.stderr.take().expect("a pipe")).expect("text");
        assert!(self.process.0.wait().expect("an end").success(), "{log}");
        (rest, log)
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("")
    }

    /// The body, or the last event of a stream.
    pub fn json(&self) -> Value {
        let text = self
            .text
            .lines()
            .filter_map(|line| line.strip_prefix("data:"))
            .next_back()
            .unwrap_or(&self.text);
        serde_json::from_str(text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

/// Requests to one server, with some headers.
#[derive(Clone)]
pub struct Client {
    pub address: String,
    agent: ureq::Agent,
    headers: Vec<(String, String)>,
}

impl Client {
    pub fn new(address: String) -> Self {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
        Self { address, agent, headers: Vec::new() }.with("content-type", "application/json")
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(known, _)| known != name);
        client.headers.push((name.into(), value.into()));
        client
    }

    pub fn bearing(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    /// A name that is no account's stays anonymous.
    pub fn as_(&self, name: &str) -> Self {
        token_of(name).map_or_else(|| self.clone(), |token| self.bearing(token))
    }

    pub fn open(&self, method: &str, path: &str, body: &[u8]) -> ureq::http::Response<ureq::Body> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let sent = match method {
            "POST" => self.agent.run(request.body(body).expect("a request")),
            _ => self.agent.run(request.body(()).expect("a request")),
        };
        sent.expect("an answer")
    }

    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Answer {
        let (head, mut body) = self.open(method, path, body).into_parts();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.with_config().limit(u64::MAX).read_to_string().expect("text"),
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, b"")
    }

    pub fn call(&self, tool: &str, arguments: impl ToString) -> Answer {
        self.send("POST", &format!("/tools/{tool}"), arguments.to_string().as_bytes())
    }

    pub fn for_mcp(&self) -> Self {
        self.with("accept", "application/json, text/event-stream")
    }

    pub fn mcp(&self, message: impl ToString) -> Answer {
        self.for_mcp().send("POST", "/mcp", message.to_string().as_bytes())
    }

    pub fn mirroring(&self, request: &Value) -> Self {
        let client = self
            .with("mcp-protocol-version", MODERN)
            .with("mcp-method", request["method"].as_str().unwrap_or(""));
        request["params"]["name"]
            .as_str()
            .map_or(client.clone(), |name| client.with("mcp-name", name))
    }

    pub fn modern(&self, request: Value) -> Answer {
        self.mirroring(&request).mcp(modern(request))
    }

    pub fn session(&self) -> Self {
        self.session_in(LEGACY)
    }

    pub fn session_in(&self, version: &str) -> Self {
        let mut hello = initialize(json!({"elicitation": {}}));
        hello["params"]["protocolVersion"] = version.into();
        let opened = self.mcp(hello);
        let client = self
            .with("mcp-session-id", opened.header("mcp-session-id"))
            .with("mcp-protocol-version", version);
        assert_eq!(
            client.mcp(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).status,
            202
        );
        client
    }

    /// A connection on which a POST has been begun, with `rest` after these headers.
    pub fn raw(&self, path: &str, rest: &str) -> TcpStream {
        self.raw_request("POST", path, rest)
    }

    pub fn raw_request(&self, method: &str, path: &str, rest: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).expect("a listening server");
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!(
            "{method} {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{headers}{rest}"
        );
        stream.write_all(head.as_bytes()).expect("a reading server");
        stream
    }

    pub fn begin(&self, path: &str, body: impl ToString) -> TcpStream {
        let body = body.to_string();
        self.raw(path, &format!("content-length: {}\r\n\r\n{body}", body.len()))
    }

    /// How many slow calls are running, and how many ran to their end.
    pub fn counts(&self) -> Value {
        self.call("counts", "{}").json()["outputs"]["result"].take()
    }
}

pub fn read_all(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream
        .set_read_timeout(Some(Duration::from_secs(30)))
        .and_then(|()| stream.read_to_string(&mut text))
        .expect("an end");
    text
}

pub struct Served {
    pub process: Process,
    client: Client,
    log: Arc<Mutex<String>>,
}

/// The policy with a token for each account.
pub fn with_tokens(policy: &str) -> NamedTempFile {
    let with_token = |policy: String, (name, token): (&str, &Token)| {
        let table = format!("[accounts.{name}]");
        policy.replace(&table, &format!("{table}\ntokens = [\"{}\"]", token.hash))
    };
    file_of(ACCOUNTS.into_iter().zip(&*TOKENS).fold(policy.to_owned(), with_token))
}

impl Served {
    /// With a token for each account.
    pub fn start(flags: &str) -> Self {
        Self::with_variables(flags, &[])
    }

    pub fn with_variables(flags: &str, variables: &[(&str, &str)]) -> Self {
        let policy = with_tokens(tool_serve_tests::POLICY);
        let mut command = fixture(&format!(
            "serve --bind 127.0.0.1:0 --policy {} {flags}",
            policy.path().display()
        ));
        command.envs(variables.iter().copied());
        Self::of(command)
    }

    pub fn bare(flags: &str) -> Self {
        Self::of(fixture(&format!("serve --bind 127.0.0.1:0 {flags}")))
    }

    /// Under a limit of the shell's `ulimit`, such as `-n 1024`.
    pub fn under_limit(limit: &str) -> Self {
        let mut command = Command::new("sh");
        let script = format!("ulimit {limit}; exec \"$0\" serve --bind 127.0.0.1:0");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_fixture")]);
        command.env("TOKIO_WORKER_THREADS", "2").env_remove("RUST_LOG").stderr(Stdio::piped());
        Self::of(command)
    }

    pub fn of(mut command: Command) -> Self {
        let mut process = Process(command.spawn().expect("the fixture starts"));
        let mut lines =
            BufReader::new(process.0.stderr.take().expect("a pipe")).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(String::new()));
        let note = {
            let log = log.clone();
            move |line: &str| log.lock().expect("no panic").push_str(&format!("{line}\n"))
        };
        let address = lines.find_map(|line| {
            note(&line);
            Some(line.split_once("listening on http://")?.1.to_owned())
        });
        std::thread::spawn(move || lines.map(|line| note(&line)).count());
        let address = address.unwrap_or_else(|| panic!("the server did not start: {log:?}"));
        Self { process, client: Client::new(address), log }
    }

    pub fn log(&self) -> String {
        self.log.lock().expect("no panic").clone()
    }

    /// A line of Linux's status of the process, such as `VmRSS` or the peak `VmHWM`.
    #[cfg(target_os = "linux")]
    pub fn memory_kib(&self, line: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))
            .expect("a live server");
        let size =
            |text: &str| text.strip_prefix(line)?[1..].trim().strip_suffix(" kB")?.parse().ok();
        status.lines().find_map(size).expect("a size")
    }
}

/// What `serve` says when it refuses to start.
pub fn refusal_to_serve(flags: &str) -> String {
    let mut process = Process(
        fixture(&format!("serve --bind 127.0.0.1:0 {flags}")).spawn().expect("the fixture starts"),
    );
    eventually(|| process.0.try_wait().expect("a child").is_some());
    assert_eq!(process.0.wait().expect("an end").code(), Some(2));
    std::io::read_to_string(process.0.stderr.take().expect("a pipe")).expect("text")
}

impl std::ops::Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
