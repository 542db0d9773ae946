//! The ways in, driven from outside the process.

#![cfg(unix)]

mod abuse;
mod approvals;
mod blocking;
mod both_paths;
mod clients;
mod explorer;
mod http;
mod identify;
mod issuers;
mod keys;
mod mcp_clients;
mod mcp_http;
mod mounted;
mod one_decision;
mod own_server;
mod probes;
mod redis_faults;
mod redis_server;
mod replicas;
mod scopes;
mod shares;
mod soak;
mod stdio;
mod terminal;
mod tokens;
