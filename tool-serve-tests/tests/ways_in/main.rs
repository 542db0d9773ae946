//! The ways in, driven from outside the process.

#![cfg(unix)]

mod approvals;
mod blocking;
mod both_paths;
mod clients;
mod explorer;
mod http;
mod mcp_http;
mod mounted;
mod one_decision;
mod own_server;
mod replicas;
mod soak;
mod stdio;
mod terminal;
mod tokens;
