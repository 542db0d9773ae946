//! The flags of `serve` that limit all callers together, and each by itself.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use clap::Args;

use crate::call::host::Host;
use crate::http::Server;

#[derive(Args, Debug)]
#[command(next_help_heading = "Limits (a caller is an account, or an address if anonymous)")]
pub(super) struct LimitFlags {
    /// Believe the X-Forwarded-For of this address or network; repeatable
    #[arg(long, value_name = "ADDRESS")]
    trust_proxy: Vec<String>,
    /// Requests a second for one caller; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 1000)]
    rate_limit: u32,
    /// Calls in flight [default: 500]
    #[arg(long, value_name = "N")]
    max_calls: Option<NonZeroU32>,
    /// Calls in flight for one caller [default: 64, of which 16 of plain functions]
    #[arg(long, value_name = "N")]
    calls_per_caller: Option<NonZeroUsize>,
    /// Open connections [default: 4096]
    #[arg(long, value_name = "N")]
    max_connections: Option<NonZeroUsize>,
    /// Open connections for one address; a caller has half as many open requests [default: 512]
    #[arg(long, value_name = "N")]
    connections_per_caller: Option<NonZeroUsize>,
    /// Memory for bodies and answers [default: 1024]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<NonZeroUsize>,
    /// Memory for one caller's bodies and answers [default: 256]
    #[arg(long, value_name = "MIB")]
    memory_per_caller: Option<NonZeroUsize>,
    /// MCP sessions in memory [default: 1000]
    #[arg(long, value_name = "N")]
    max_sessions: Option<NonZeroUsize>,
    /// How long a client may take to send its headers, and its body
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    read_timeout: u64,
}

pub(super) fn bytes(mebibytes: usize) -> usize {
    mebibytes.saturating_mul(1 << 20)
}

impl LimitFlags {
    pub(super) fn server(&self, mut host: Host) -> Server {
        if let Some(calls) = self.max_calls {
            host = host.max_in_flight(calls.get());
        }
        let mut server = Server::new(host)
            .rate_limit(self.rate_limit)
            .read_timeout(Duration::from_secs(self.read_timeout));
        for proxy in &self.trust_proxy {
            server = server.trust_proxy(proxy);
        }
        if let Some(calls) = self.calls_per_caller {
            server = server.calls_per_caller(calls.get());
        }
        if let Some(connections) = self.max_connections {
            server = server.max_connections(connections.get());
        }
        if let Some(connections) = self.connections_per_caller {
            server = server.connections_per_caller(connections.get());
        }
        if let Some(mebibytes) = self.max_memory {
            server = server.max_memory(bytes(mebibytes.get()));
        }
        if let Some(mebibytes) = self.memory_per_caller {
            server = server.memory_per_caller(bytes(mebibytes.get()));
        }
        if let Some(sessions) = self.max_sessions {
            server = server.max_sessions(sessions.get());
        }
        server
    }
}
