//! Who counts as one caller, and how large a share each has.

use std::collections::HashMap;
use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::request::Parts;
use sha2::{Digest, Sha256};
use tool_core::Account;

use super::Proxies;
use crate::call::share::{Share, Sizes};

const CALLS_PER_CALLER: usize = 64;
const THREADS_PER_CALLER: usize = 16;
const CONNECTIONS: usize = 4096;
const CONNECTIONS_PER_CALLER: usize = 512;
const MEMORY: usize = 1 << 30;
const MEMORY_PER_CALLER: usize = 256 << 20;

/// The totals and shares that the operator has set.
#[derive(Default)]
pub(in crate::http) struct Capacity {
    pub(in crate::http) calls_per_caller: Option<usize>,
    pub(in crate::http) connections: Option<usize>,
    pub(in crate::http) connections_per_caller: Option<usize>,
    pub(in crate::http) memory: Option<usize>,
    pub(in crate::http) memory_per_caller: Option<usize>,
}

/// Unless it was set, a share leaves at least half of a small total to others.
fn share_of(total: usize, chosen: Option<usize>, default: usize) -> usize {
    chosen.unwrap_or(default.min(total / 2)).max(1)
}

impl Capacity {
    /// A quarter of the files that the process may open is left to the tools.
    pub(in crate::http) fn connections(&self) -> usize {
        self.connections.unwrap_or(CONNECTIONS).min(open_files_allowed() / 4 * 3).max(1)
    }

    pub(in crate::http) fn connections_per_caller(&self) -> usize {
        share_of(self.connections(), self.connections_per_caller, CONNECTIONS_PER_CALLER)
    }

    pub(in crate::http) fn memory(&self) -> usize {
        self.memory.unwrap_or(MEMORY)
    }

    pub(in crate::http) fn sizes(&self, calls_in_all: usize) -> Sizes {
        Sizes {
            // Half, so that another account at the same address can still connect.
            requests: self.connections_per_caller() / 2,
            calls: share_of(calls_in_all, self.calls_per_caller, CALLS_PER_CALLER),
            threads: share_of(calls_in_all, self.calls_per_caller, THREADS_PER_CALLER),
            memory: share_of(self.memory(), self.memory_per_caller, MEMORY_PER_CALLER),
        }
    }
}

fn open_files_allowed() -> usize {
    cfg_select! {
        unix => {
            let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
            limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
        }
        _ => { usize::MAX }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::http) enum CallerId {
    Account(Arc<str>),
    Address(IpAddr),
}

impl CallerId {
    /// An anonymous session does not count, since a client can have as many as it likes.
    pub(in crate::http) fn of(account: &Account, request: &Parts, proxies: &Proxies) -> Self {
        if account.is_anonymous()
            && let Some(address) = proxies.client_of(request)
        {
            return Self::Address(address);
        }
        Self::Account(tool_core::server::key_or_shared(account).into())
    }

    fn shelf(&self) -> String {
        let Self::Address(address) = self else { return String::new() };
        Sha256::digest(address.to_string())[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl fmt::Display for CallerId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(key) => formatter.write_str(key),
            Self::Address(address) => write!(formatter, "address:{address}"),
        }
    }
}

/// The share of each caller who has been here lately.
pub(in crate::http) struct Shares {
    sizes: Sizes,
    known: Mutex<HashMap<CallerId, Arc<Share>>>,
}

impl Shares {
    pub(in crate::http) fn new(sizes: Sizes) -> Self {
        Self { sizes, known: Mutex::default() }
    }

    pub(in crate::http) fn of(&self, caller: &CallerId) -> Arc<Share> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = known.get(caller) {
            return share.clone();
        }
        // Before the map would grow, it forgets those who hold nothing.
        if known.len() == known.capacity() {
            known.retain(|_, share| Arc::strong_count(share) > 1);
            let room = known.len().max(64);
            known.reserve(room);
        }
        let share = Arc::new(Share::new(caller.to_string(), caller.shelf(), self.sizes));
        known.insert(caller.clone(), share.clone());
        share
    }
}
