//! serde and a loop, or bare axum: no protocol, and no check.

use std::io::{BufRead, BufReader, BufWriter, Write};

use axum::body::Bytes;
use axum::extract::Path;
use serde::Deserialize;
use serde_json::value::RawValue;
use workloads::tools::*;

fn call(tool: &str, arguments: &[u8]) -> Vec<u8> {
    let (arguments, mut answer) = (str::from_utf8(arguments).unwrap(), Vec::with_capacity(128));
    macro_rules! dispatch {
        ($($tool:ident $input:ident $output:ident),*) => {
            match tool {
                $(stringify!($tool) => serde_json::to_writer(&mut answer, &$tool(serde_json::from_str(arguments).unwrap())),)*
                _ => panic!("no such tool"),
            }
        };
    }
    workloads::with_each_tool!(dispatch).unwrap();
    answer
}

#[derive(Deserialize)]
struct Request<'a> {
    id: Option<u64>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    name: Option<&'a str>,
    arguments: Option<&'a RawValue>,
}

fn stdio() -> std::io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, std::io::stdin().lock());
    let (mut output, mut line) = (BufWriter::new(std::io::stdout().lock()), String::new());
    while input.read_line(&mut line)? > 0 {
        if let Request { id: Some(id), params: Some(params) } = serde_json::from_str(&line)? {
            write!(output, r#"{{"jsonrpc":"2.0","id":{id},"result":"#)?;
            let answer = params
                .name
                .zip(params.arguments)
                .map(|(tool, arguments)| call(tool, arguments.get().as_bytes()));
            output.write_all(answer.as_deref().unwrap_or(b"{}"))?;
            output.write_all(b"}\n")?;
        }
        line.clear();
        if input.buffer().is_empty() {
            output.flush()?;
        }
    }
    Ok(())
}

#[tokio::main]
async fn http(address: &str) -> std::io::Result<()> {
    let handler = async |Path(tool): Path<String>, body: Bytes| {
        ([("content-type", "application/json")], call(&tool, &body))
    };
    let router = axum::Router::new().route("/tools/{tool}", axum::routing::post(handler));
    axum::serve(tokio::net::TcpListener::bind(address).await?, router).await
}

fn main() {
    match &*std::env::args().nth(1).unwrap() {
        "in-process" => workloads::timing::in_process(call),
        "stdio" => stdio().unwrap(),
        address => http(address).unwrap(),
    }
}
