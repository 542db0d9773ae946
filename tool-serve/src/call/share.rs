//! One caller's share of what all callers have in common.
//!
//! A caller who has used up its share waits a little for its own earlier requests to end, and is
//! then refused. So a burst is smoothed, and a flood hurts only whoever sends it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tool_core::{Code, Failure};

use super::alarm::Alarm;
use super::threads::{LastStall, OwnThread};
use super::unread::{Source, Unread};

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
}

#[derive(Debug)]
pub(crate) struct Share {
    /// Whose it is, for the log.
    holder: String,
    /// For an anonymous caller, what sets its part of the store apart. Otherwise empty.
    pub(crate) shelf: String,
    pub(crate) sizes: Sizes,
    free: [Semaphore; KINDS.len()],
    pub(crate) unread: Unread,
    pub(super) own_thread: OwnThread,
    pub(super) last_stall: LastStall,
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

impl Share {
    pub(crate) fn new(holder: String, shelf: String, sizes: Sizes) -> Self {
        Self {
            holder,
            shelf,
            sizes,
            free: KINDS.map(|kind| Semaphore::new(sizes.of(kind) as usize)),
            unread: Unread::default(),
            own_thread: OwnThread::default(),
            last_stall: LastStall::default(),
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
            Kind::SessionRequests => {
                (BRIEFLY, "requests open in sessions", "--connections-per-caller")
            }
            // Each one that waited would hold a connection.
            Kind::Requests => (Duration::ZERO, "requests open", "--connections-per-caller"),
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

    /// A place for a call. `blocks` says whether it is of a plain function.
    async fn place_for_call(
        self: &Arc<Self>,
        blocks: bool,
        bulk: Bulk,
    ) -> Result<CallersPlace, Failure> {
        let thread = match bulk {
            Bulk::Dense => Some(self.take(Kind::OwnThread, 1).await?),
            _ if blocks => Some(self.take(Kind::Threads, 1).await?),
            _ => None,
        };
        Ok(CallersPlace { _call: self.take(Kind::Calls, 1).await?, _thread: thread })
    }

    /// How large an answer will be is unknown. So while the caller leaves much unread, whatever gave
    /// those answers is not asked for more.
    pub(crate) async fn room_for_answer(&self, source: Source) -> Result<(), Failure> {
        if self.has_room_for_answer(source) {
            return Ok(());
        }
        let room = self.unread.wait_until(|| self.has_room_for_answer(source));
        Box::pin(tokio::time::timeout(PATIENTLY, room)).await.map_err(|_| self.too_much_unread())
    }

    fn has_room_for_answer(&self, source: Source) -> bool {
        !self.unread.is_over(self.sizes.memory / 8, source)
    }

    pub(crate) fn too_much_unread(&self) -> Failure {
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

/// The share that a call counts against.
#[derive(Clone)]
pub(crate) struct Charge {
    pub(crate) share: Arc<Share>,
    pub(crate) bulk: Bulk,
    pub(crate) source: Source,
}

impl Charge {
    pub(super) async fn place(&self, blocks: bool) -> Result<CallersPlace, Failure> {
        // A call that waits for a reader keeps no place from the caller's other calls.
        loop {
            self.share.room_for_answer(self.source).await?;
            let place = self.share.place_for_call(blocks, self.bulk).await?;
            if self.share.has_room_for_answer(self.source) {
                return Ok(place);
            }
        }
    }
}

/// What a call's arguments demand of the thread that checks and decodes them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bulk {
    Light,
    /// Perhaps enough time to hold up other callers.
    Heavy,
    /// Also very many small allocations.
    Dense,
}
