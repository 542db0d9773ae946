//! What keeps one caller from using up the server.
//!
//! Each thing that callers have in common has a total, and a share for one caller. Both are counted
//! where the thing is used: connections by the listener, memory in `body` and `answer`, and calls
//! when they begin.

mod address;
mod answer;
mod body;
mod connections;
mod limiter;
mod memory;
mod shares;
mod tree_size;

pub(super) use self::address::Proxies;
pub(super) use self::answer::{FailureEvent, Origin, deliver};
pub(super) use self::body::{Received, read_json};
pub(super) use self::connections::{Busy, Connection, Connections};
pub(super) use self::limiter::{Counted, Limiter};
pub(super) use self::memory::Memory;
pub(super) use self::shares::{CallerId, Capacity, Shares};
#[cfg(feature = "mcp")]
pub(super) use self::{
    answer::{AlreadyCounted, count_unread},
    memory::charged,
};
