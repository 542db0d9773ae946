//! The messages of a client.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use workloads::cases::{self, Case};

pub const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"compare","version":"1"}}}"#;
pub const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
pub const MODERN_META: &str = r#","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;

/// Ids count up from here, so all have one width.
pub const FIRST_ID: u64 = 1_000_000_000;

pub fn cases() -> Vec<Case> {
    cases::sizes().into_iter().chain([cases::large_output()]).collect()
}

pub fn call(case: &Case, meta: &str) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":{FIRST_ID},"method":"tools/call","params":{{"name":"{}","arguments":{}{meta}}}}}"#,
        case.tool, case.arguments
    )
}

/// A request whose id, if it has one, can be renewed without building it again.
pub struct Request {
    bytes: Vec<u8>,
    id_at: Option<usize>,
}

impl Request {
    pub fn new(text: String) -> Self {
        Self { id_at: text.find(&FIRST_ID.to_string()), bytes: text.into() }
    }

    pub fn with_id(&mut self, id: u64) -> &[u8] {
        if let Some(at) = self.id_at {
            self.bytes[at..at + 10].copy_from_slice(id.to_string().as_bytes());
        }
        &self.bytes
    }
}

pub fn check(case: &Case, answer: &[u8]) -> Result<()> {
    ensure!(
        memchr::memmem::find(answer, case.mark.as_bytes()).is_some(),
        "wrong answer: {:.300}",
        String::from_utf8_lossy(answer)
    );
    Ok(())
}

/// Nanoseconds for each call, where `batch` makes some calls and says how many.
pub fn pace(mut batch: impl FnMut() -> Result<usize>) -> Result<f64> {
    let (start, mut calls) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(250) {
        calls += batch()?;
    }
    Ok(start.elapsed().as_secs_f64() * 1e9 / calls as f64)
}
