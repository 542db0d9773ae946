//! Ways past the slow parts of rmcp, for the plain `tools/call` that is most of the traffic.
//!
//! | Module | Saves |
//! |---|---|
//! | `envelope` | Decoding the arguments into a tree, which the gate would only read again |
//! | `encode` | Building a tree of the outputs or the tools, which are text already |
//! | `eager` | On stdio, a task and a channel for each call |
//! | `direct` | Over HTTP, a server with three tasks for each call |
//!
//! A shortcut decides nothing. Whatever is unusual is left to rmcp, and a client must not be able to
//! tell which path its request took. The test `both_paths` sends the same requests down each.

#[cfg(feature = "http")]
pub(crate) mod direct;
pub(super) mod eager;
pub(crate) mod encode;
pub(crate) mod envelope;
