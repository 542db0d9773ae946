//! One caller's share of what all callers have in common.
//!
//! A caller who has used up its share waits a little for its own earlier requests to end, and is
//! then refused. So a burst is smoothed, and a flood hurts only whoever sends it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore};
use tool_core::{Code, Failure};

use super::alarm::Alarm;
use super::threads::OwnThread;

const BRIEFLY: Duration = Duration::from_secs(2);
/// For what ends by itself at the pace of the network or the processor.
const PATIENTLY: Duration = Duration::from_secs(10);
/// Each keeps a core busy, and with thousands of tools takes much memory.
const LISTINGS: usize = 2;

/// What a caller can hold some of.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// From their headers until their answer has left.
    Requests,
    /// These outlive their connection. They get half as many, so that the client can always send an
    /// answer or a cancellation.
    SessionRequests,
    Calls,
    /// The calls of plain functions, which all build their answers at the same time.
    Threads,
    /// The one for dense arguments.
    OwnThread,
    Listings,
    /// The bodies that are being read.
    UploadBytes,
    /// The bodies that are being worked on, by what they may take once decoded.
    ArgumentBytes,
    /// The answers that wait for a client to resume its stream.
    KeptBytes,
}

const KINDS: [Kind; 9] = [
    Kind::Requests,
    Kind::SessionRequests,
    Kind::Calls,
    Kind::Threads,
    Kind::OwnThread,
    Kind::Listings,
    Kind::UploadBytes,
    Kind::ArgumentBytes,
    Kind::KeptBytes,
];

/// How large each caller's share is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    pub(crate) requests: usize,
    pub(crate) calls: usize,
    pub(crate) threads: usize,
    pub(crate) memory: usize,
}

impl Sizes {
    fn of(self, kind: Kind) -> u32 {
        let size = match kind {
            Kind::Requests => self.requests,
            Kind::SessionRequests => self.requests / 2,
            Kind::Calls => self.calls,
            Kind::Threads => self.threads,
            Kind::OwnThread => 1,
            Kind::Listings => LISTINGS,
            Kind::UploadBytes | Kind::KeptBytes => self.memory / 8,
            Kind::ArgumentBytes => self.memory / 8 * 3,
        };
        // The most that a semaphore holds on every platform.
        size.clamp(1, (u32::MAX >> 3) as usize) as u32
    }

    /// The part of the memory for answers that the caller has not read.
    pub(crate) fn unread(self) -> usize {
        self.memory / 4
    }
}

#[derive(Debug)]
pub(crate) struct Share {
    /// Whose it is, for the log.
    holder: String,
    /// For an anonymous caller, what sets its part of the store apart. Otherwise empty.
    pub(crate) shelf: String,
    pub(crate) sizes: Sizes,
    free: [Semaphore; KINDS.len()],
    unread_bytes: AtomicUsize,
    was_read: Notify,
    pub(super) own_thread: OwnThread,
}

/// A part of a share, until it is dropped.
#[derive(Debug)]
pub(crate) struct Lease {
    share: Arc<Share>,
    kind: Kind,
    amount: u32,
}

#[derive(Debug)]
pub(crate) struct CallersPlace {
    _call: Lease,
    _thread: Option<Lease>,
}

/// An answer that its caller has not read, until it is dropped.
pub(crate) struct Unread {
    share: Arc<Share>,
    bytes: usize,
}

impl Share {
    pub(crate) fn new(holder: String, shelf: String, sizes: Sizes) -> Self {
        Self {
            holder,
            shelf,
            sizes,
            free: KINDS.map(|kind| Semaphore::new(sizes.of(kind) as usize)),
            unread_bytes: AtomicUsize::new(0),
            was_read: Notify::new(),
            own_thread: OwnThread::default(),
        }
    }

    /// Something larger than the whole share takes all of it, so that it can still pass alone.
    fn within(&self, kind: Kind, amount: usize) -> u32 {
        u32::try_from(amount).unwrap_or(u32::MAX).min(self.sizes.of(kind))
    }

    pub(crate) fn try_take(self: &Arc<Self>, kind: Kind, amount: usize) -> Option<Lease> {
        let amount = self.within(kind, amount);
        self.free[kind as usize].try_acquire_many(amount).ok()?.forget();
        Some(Lease { share: self.clone(), kind, amount })
    }

    pub(crate) async fn take(
        self: &Arc<Self>,
        kind: Kind,
        amount: usize,
    ) -> Result<Lease, Failure> {
        match self.try_take(kind, amount) {
            Some(lease) => Ok(lease),
            None => Box::pin(self.wait_for(kind, self.within(kind, amount))).await,
        }
    }

    async fn wait_for(self: &Arc<Self>, kind: Kind, amount: u32) -> Result<Lease, Failure> {
        const MEMORY: &str = "--memory-per-caller";
        let (patience, what, flag) = match kind {
            // Each one that waited would hold a connection.
            Kind::Requests | Kind::SessionRequests => {
                (Duration::ZERO, "requests open", "--connections-per-caller")
            }
            Kind::Calls | Kind::Threads => (BRIEFLY, "calls in flight", "--calls-per-caller"),
            Kind::Listings => (PATIENTLY, "listings under way", "two at a time"),
            Kind::UploadBytes => (PATIENTLY, "large uploads under way", MEMORY),
            Kind::OwnThread | Kind::ArgumentBytes | Kind::KeptBytes => {
                (PATIENTLY, "large calls in flight", MEMORY)
            }
        };
        match tokio::time::timeout(patience, self.free[kind as usize].acquire_many(amount)).await {
            Ok(Ok(permit)) => permit.forget(),
            _ => return Err(self.used_up(what, flag)),
        }
        Ok(Lease { share: self.clone(), kind, amount })
    }

    /// A place for a call. How large its answer will be is unknown, so none begins while the caller
    /// leaves much unread.
    pub(crate) async fn place_for_call(
        self: &Arc<Self>,
        blocks: bool,
        bulk: Bulk,
    ) -> Result<CallersPlace, Failure> {
        let thread = match bulk {
            Bulk::Dense => Some(self.take(Kind::OwnThread, 1).await?),
            _ if blocks => Some(self.take(Kind::Threads, 1).await?),
            _ => None,
        };
        let call = self.take(Kind::Calls, 1).await?;
        self.room_for_answer().await?;
        Ok(CallersPlace { _call: call, _thread: thread })
    }

    pub(crate) async fn room_for_answer(&self) -> Result<(), Failure> {
        let has_room = || self.unread_bytes.load(Ordering::SeqCst) <= self.sizes.unread() / 4;
        if has_room() {
            return Ok(());
        }
        let room = async {
            loop {
                let was_read = self.was_read.notified();
                if has_room() {
                    return;
                }
                was_read.await;
            }
        };
        Box::pin(tokio::time::timeout(PATIENTLY, room)).await.map_err(|_| self.too_much_unread())
    }

    /// Counts an answer, unless that would bring the unread ones past `most`. One alone always fits.
    pub(crate) fn count_unread(
        self: &Arc<Self>,
        bytes: usize,
        most: usize,
    ) -> Result<Unread, Failure> {
        let before = self.unread_bytes.fetch_add(bytes, Ordering::SeqCst);
        let unread = Unread { share: self.clone(), bytes };
        if before > 0 && before + bytes > most { Err(self.too_much_unread()) } else { Ok(unread) }
    }

    fn too_much_unread(&self) -> Failure {
        self.used_up("large answers unread", "--memory-per-caller")
    }

    pub(crate) fn used_up(&self, what: &str, flag: &str) -> Failure {
        static USED_UP: Alarm = Alarm::new();
        USED_UP
            .raise(format_args!("{:?} is refused: it has too many {what} ({flag})", self.holder));
        Failure::new(Code::RetryLater, format!("you have too many {what}; try again shortly"))
            .with_retry_after(Duration::from_secs(1))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.share.free[self.kind as usize].add_permits(self.amount as usize);
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.share.unread_bytes.fetch_sub(self.bytes, Ordering::SeqCst);
        self.share.was_read.notify_waiters();
    }
}

/// The share that a call counts against.
#[derive(Clone)]
pub(crate) struct Charge {
    pub(crate) share: Arc<Share>,
    pub(crate) bulk: Bulk,
}

/// What a call's arguments demand of the thread that checks and decodes them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bulk {
    Light,
    /// Enough time to hold up other callers.
    Heavy,
    /// Also very many small allocations.
    Dense,
}
