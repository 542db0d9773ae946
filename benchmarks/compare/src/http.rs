//! HTTP, with the server on one core and this client on another.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use workloads::cases::Case;

use crate::mcp::{self, Request};
use crate::{Contender, Running, table};

const CONNECTIONS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Api,
    Modern,
    Session,
}

struct Client {
    _server: Running,
    address: String,
    style: Style,
    session: String,
    last_id: u64,
}

fn post(path: &str, headers: &str, body: &str) -> String {
    let accept = "accept: application/json, text/event-stream\r\ncontent-type: application/json";
    format!(
        "POST {path} HTTP/1.1\r\nhost: localhost\r\n{accept}\r\n{headers}content-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// The session's id, if the response has one, and the body.
fn response(stream: &mut BufReader<TcpStream>) -> Result<(String, Vec<u8>)> {
    let mut head = Vec::with_capacity(512);
    while stream.read_until(b'\n', &mut head)? > 2 {}
    let mut headers = [httparse::EMPTY_HEADER; 24];
    httparse::Response::new(&mut headers).parse(&head)?;
    let header = |name: &str| {
        str::from_utf8(headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value)
            .ok()
    };
    let mut body = Vec::new();
    if let Some(length) = header("content-length") {
        body.resize(length.parse()?, 0);
        stream.read_exact(&mut body)?;
    }
    while header("transfer-encoding").is_some() {
        let mut line = String::new();
        stream.read_line(&mut line)?;
        let size = u64::from_str_radix(line.trim(), 16)?;
        stream.take(size).read_to_end(&mut body)?;
        stream.read_line(&mut line)?;
        if size == 0 {
            break;
        }
    }
    Ok((header("mcp-session-id").unwrap_or("").to_owned(), body))
}

impl Client {
    fn start(contender: &Contender, style: Style) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut command = Command::new("taskset");
        command
            .args(["-c", "0"])
            .arg(&contender.0)
            .args(&contender.1)
            .arg(&address)
            .envs(contender.2.then_some(("PLAIN", "1")));
        let server = Running(command.stderr(Stdio::null()).spawn()?);
        let mut client = Self {
            _server: server,
            address,
            style,
            session: String::new(),
            last_id: mcp::FIRST_ID,
        };
        (0..500)
            .find(|_| {
                client
                    .connect()
                    .inspect_err(|_| std::thread::sleep(Duration::from_millis(10)))
                    .is_ok()
            })
            .context("no server")?;
        if style == Style::Session {
            let id = client.ask(&post("/mcp", "", mcp::INITIALIZE))?.0;
            client.session =
                format!("mcp-session-id: {id}\r\nmcp-protocol-version: 2025-11-25\r\n");
            client.ask(&post("/mcp", &client.session, mcp::INITIALIZED))?;
        }
        Ok(client)
    }

    fn connect(&self) -> Result<BufReader<TcpStream>> {
        let stream = TcpStream::connect(&self.address)?;
        stream.set_nodelay(true)?;
        Ok(BufReader::new(stream))
    }

    fn ask(&self, request: &str) -> Result<(String, Vec<u8>)> {
        let mut stream = self.connect()?;
        stream.get_mut().write_all(request.as_bytes())?;
        response(&mut stream)
    }

    fn request(&self, case: &Case) -> String {
        let mirrors = format!(
            "mcp-protocol-version: 2026-07-28\r\nmcp-method: tools/call\r\nmcp-name: {}\r\n",
            case.tool
        );
        match self.style {
            Style::Api => post(&format!("/tools/{}", case.tool), "", &case.arguments),
            Style::Modern => post("/mcp", &mirrors, &mcp::call(case, mcp::MODERN_META)),
            Style::Session => post("/mcp", &self.session, &mcp::call(case, "")),
        }
    }

    fn cost(&mut self, case: &Case) -> Result<f64> {
        let mut request = Request::new(self.request(case));
        let mut streams = (0..CONNECTIONS).map(|_| self.connect()).collect::<Result<Vec<_>>>()?;
        let mut send = |stream: &mut BufReader<TcpStream>| {
            self.last_id += 1;
            stream.get_mut().write_all(request.with_id(self.last_id))
        };
        streams.iter_mut().try_for_each(&mut send)?;
        let mut round = || {
            streams.iter_mut().try_for_each(|stream| {
                mcp::check(case, &response(stream)?.1).and_then(|()| Ok(send(stream)?))
            })?;
            Ok(CONNECTIONS)
        };
        round()?;
        let cost = mcp::pace(round);
        streams.iter_mut().try_for_each(|stream| response(stream).map(drop))?;
        cost
    }
}

fn pin(cores: &str) -> Result<()> {
    Command::new("taskset")
        .args(["-pc", cores, &std::process::id().to_string()])
        .output()
        .map(drop)
        .context("taskset")
}

pub fn calls() -> Result<()> {
    // The limiter runs, with a rate that is never reached.
    let [ours, plain] = ["ours", "plain"]
        .map(|name| format!("{name} serve --grant shop --rate-limit 100000000 --bind"));
    let lines = [
        (&*ours, Style::Modern),
        ("peer-rmcp", Style::Modern),
        ("peer-tower", Style::Session),
        ("peer-turbo", Style::Session),
        (&ours, Style::Api),
        (&plain, Style::Api),
        ("floor", Style::Api),
    ];
    let mut clients = lines
        .iter()
        .map(|(line, style)| Client::start(&Contender::build(line)?, *style))
        .collect::<Result<Vec<_>>>()?;
    let cores = std::thread::available_parallelism()?.get();
    pin("1")?;
    let mut rows = Vec::new();
    for case in workloads::cases::sizes() {
        for client in &clients {
            let body = String::from_utf8(client.ask(&client.request(&case))?.1)?;
            case.verify(
                body.lines()
                    .filter_map(|line| line.strip_prefix("data:"))
                    .next_back()
                    .unwrap_or(&body)
                    .as_bytes(),
            );
        }
        rows.push((case.name, table::best(&mut clients, |client| client.cost(&case))?));
    }
    table::heading("MCP over HTTP", &["Call", "Ours", "rmcp", "tower-mcp", "turbomcp"]);
    for (name, costs) in &rows {
        table::ratios(name, &costs[..4], table::rate);
    }
    table::heading(
        "`POST /tools/{id}`",
        &["Call", "Ours", "Our plain `fn`", "The fastest peer's MCP", "Bare axum"],
    );
    for (name, costs) in &rows {
        table::ratios(
            name,
            &[costs[4], costs[5], costs[1].min(costs[2]).min(costs[3]), costs[6]],
            table::rate,
        );
    }
    pin(&format!("0-{}", cores - 1))
}
