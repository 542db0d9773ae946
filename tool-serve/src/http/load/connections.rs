//! The open connections, and which of them makes way for a new one.
//!
//! Who is on a connection is unknown until it sends a request, and many callers may have one address.
//! So at a limit it is not the newcomer who loses, but the connection that has been idle longest.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::task::{AbortHandle, Id, JoinError, JoinSet};

use super::Proxies;
use super::address::customer;
use crate::call::alarm::Alarm;

/// Travels with each request of a connection.
#[derive(Clone)]
pub(in crate::http) struct Connection(Arc<Mutex<Activity>>);

struct Activity {
    /// The requests that count against a caller's share, which bounds them instead.
    admitted: usize,
    idle_since: Instant,
    has_served: bool,
    is_closing: bool,
}

/// While it lives, its connection does not make way.
pub(in crate::http) struct Busy(Connection);

impl Connection {
    pub(in crate::http) fn new() -> Self {
        Self(Arc::new(Mutex::new(Activity {
            admitted: 0,
            idle_since: Instant::now(),
            has_served: false,
            is_closing: false,
        })))
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if it has just been chosen to make way, so that no call may begin on it.
    pub(in crate::http) fn occupy(&self) -> Option<Busy> {
        let mut activity = self.activity();
        if activity.is_closing {
            return None;
        }
        activity.admitted += 1;
        activity.has_served = true;
        Some(Busy(self.clone()))
    }

    /// Also whether it has ever served a caller.
    fn idle_since(&self) -> Option<(Instant, bool)> {
        let activity = self.activity();
        (activity.admitted == 0).then_some((activity.idle_since, activity.has_served))
    }

    fn close_if_idle(&self) -> bool {
        let mut activity = self.activity();
        activity.is_closing = activity.admitted == 0;
        activity.is_closing
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut activity = self.0.activity();
        activity.admitted -= 1;
        activity.idle_since = Instant::now();
    }
}

struct Open {
    address: IpAddr,
    connection: Connection,
    task: AbortHandle,
}

/// Dropping it closes them all.
pub(in crate::http) struct Connections {
    total: usize,
    share: usize,
    proxies: Proxies,
    tasks: JoinSet<()>,
    open: HashMap<Id, Open>,
    by_address: HashMap<IpAddr, usize>,
}

impl Connections {
    pub(in crate::http) fn new(total: usize, share: usize, proxies: Proxies) -> Self {
        Self {
            total,
            share,
            proxies,
            tasks: JoinSet::new(),
            open: HashMap::new(),
            by_address: HashMap::new(),
        }
    }

    pub(in crate::http) fn add(
        &mut self,
        peer: IpAddr,
        connection: Connection,
        serve: impl Future<Output = ()> + Send + 'static,
    ) {
        let address = customer(peer);
        let task = self.tasks.spawn(serve);
        *self.by_address.entry(address).or_default() += 1;
        self.open.insert(task.id(), Open { address, connection, task });
    }

    /// Gives whether there is room for one more from this peer.
    pub(in crate::http) async fn make_room(&mut self, peer: IpAddr) -> bool {
        static SHARE_USED_UP: Alarm = Alarm::new();
        static FULL: Alarm = Alarm::new();
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.forget(ended);
        }
        let address = customer(peer);
        if self.count_of(address) >= self.share && !self.proxies.contains(peer) {
            SHARE_USED_UP.raise(format_args!(
                "{address} has its share of {} connections, so its idle ones are closed, or else its new ones (`--connections-per-caller`, or `--trust-proxy` if it is one)",
                self.share
            ));
            return self.close_idlest(Some(address)).await;
        }
        if self.open.len() >= self.total {
            FULL.raise(format_args!(
                "all {} connections are in use, so idle ones are closed, or else new ones (`--max-connections`, and `ulimit -n`)",
                self.total
            ));
            return self.close_idlest(None).await;
        }
        true
    }

    /// Of one address, or else of the address that has most. Gives whether any was idle.
    pub(in crate::http) async fn close_idlest(&mut self, address: Option<IpAddr>) -> bool {
        let closing = loop {
            let Some(open) = self.idlest(address) else { return false };
            if open.connection.close_if_idle() {
                break &open.task;
            }
        };
        closing.abort();
        // Its file descriptor is free only once its task has ended.
        let closing = closing.id();
        while self.open.contains_key(&closing)
            && let Some(ended) = self.tasks.join_next_with_id().await
        {
            self.forget(ended);
        }
        true
    }

    pub(in crate::http) fn close_all_idle(&self) {
        for open in self.open.values().filter(|open| open.connection.close_if_idle()) {
            open.task.abort();
        }
    }

    fn idlest(&self, address: Option<IpAddr>) -> Option<&Open> {
        let candidates =
            self.open.values().filter(|open| address.is_none_or(|address| open.address == address));
        let mut idle: Vec<_> =
            candidates.filter_map(|open| Some((open, open.connection.idle_since()?))).collect();
        // A flood of bare sockets turns over in milliseconds, and would take a working client's
        // connection with it. While they are few, though, they are newcomers about to send a request.
        if idle.iter().filter(|(_, (_, has_served))| !has_served).count() * 2 >= idle.len() {
            idle.retain(|(_, (_, has_served))| !has_served);
        }
        let idlest = idle
            .into_iter()
            .min_by_key(|(open, (since, _))| (Reverse(self.count_of(open.address)), *since));
        Some(idlest?.0)
    }

    fn count_of(&self, address: IpAddr) -> usize {
        self.by_address.get(&address).copied().unwrap_or(0)
    }

    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        let id = ended.map_or_else(|error| error.id(), |(id, ())| id);
        if let Some(Open { address, .. }) = self.open.remove(&id)
            && let Some(count @ 2..) = self.by_address.remove(&address)
        {
            self.by_address.insert(address, count - 1);
        }
    }
}
