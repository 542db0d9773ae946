//! Keeps handles in step with a transaction that the store is no part of.
//!
//! If a handle were written before the commit, a rollback would leave it holding an id or a revision
//! that the database is free to give to someone else. If it were written only after, two calls could
//! both save one draft. So a change takes two writes, with the commit between them:
//!
//! 1. A [`Claim`] takes the value's place. It shuts out other calls, and shows them nothing new.
//! 2. The new value takes the claim's place.
//!
//! Whatever is lost or killed in between leaves a claim, which the next reader finds abandoned. If
//! this process made it, it mostly knows whether the commit happened. Otherwise the reader must tell
//! from the application's records.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use super::claim::{Claim, time_from_bytes, time_to_bytes};
use super::interface::{Store, StoreKey};
use crate::result::ToolError;
use crate::sync::{lock, sleep_until};

/// How long a reader waits for a commit. Another replica that has been silent for this long is taken
/// to have died.
const COMMIT_TIME: Duration = Duration::from_secs(5);
/// A commit that takes longer than this tells the other replicas that it is still going.
const BETWEEN_SIGNS_OF_LIFE: Duration = Duration::from_secs(1);
const REMEMBERED_COMMITS: usize = 10_000;
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// The wait before each further try of a write whose answer was an error.
const RETRY_DELAYS: [Duration; 2] = [Duration::ZERO, Duration::from_millis(100)];

/// By each handle's name in the store.
pub(crate) type HandleChanges = BTreeMap<String, HandleChange>;

pub(crate) struct HandleChange {
    /// What the store held when the call read it; `None` for a new handle.
    pub(crate) before: Option<Vec<u8>>,
    pub(crate) after: Vec<u8>,
}

pub(crate) struct Handles {
    pub(crate) store: Arc<dyn Store>,
    lifetime: Duration,
    /// Tells this registry's claims from those of other replicas, and of itself before a restart.
    identity: u128,
    commits: Mutex<Commits>,
}

#[derive(Default)]
struct Commits {
    begun: u64,
    /// Those that are under way, and those that ended and may have left a claim.
    fates: BTreeMap<u64, Fate>,
}

/// What became of the commit that a claim was made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    UnderWay,
    NeverTried,
    Committed,
    Unknown,
}

fn changed_meanwhile() -> ToolError {
    ToolError::conflict("the handle changed or expired during the call; try again")
}

impl Handles {
    pub(crate) fn new(store: Arc<dyn Store>, lifetime: Duration) -> Self {
        Self {
            store,
            lifetime,
            identity: uuid::Uuid::new_v4().as_u128(),
            commits: Mutex::default(),
        }
    }

    /// A plain value or an abandoned claim. It waits for a commit that is under way.
    pub(crate) async fn read(&self, key: StoreKey<'_>) -> Result<Option<Vec<u8>>, ToolError> {
        let mut waiting_since = None;
        loop {
            let stored = self.store.get(key).await?;
            let Some(claim) = stored.as_deref().and_then(Claim::read) else { return Ok(stored) };
            let waited = waiting_since.get_or_insert_with(Instant::now).elapsed();
            let is_abandoned = if claim.maker == self.identity {
                self.fate_of(&claim) != Fate::UnderWay
            } else {
                let sign = self
                    .store
                    .get(StoreKey { name: &claim.name_of_its_sign_of_life(), ..key })
                    .await?;
                let last_heard = sign.as_deref().and_then(time_from_bytes).unwrap_or(claim.made_at);
                // How long ago that was cannot be told if the other replica's clock is ahead.
                last_heard.elapsed().unwrap_or(waited) >= COMMIT_TIME
            };
            if is_abandoned {
                return Ok(stored);
            }
            if waited > COMMIT_TIME + BETWEEN_LOOKS {
                let reason = "another call is still saving this handle";
                return Err(ToolError::retry_later(reason, Duration::from_secs(1)));
            }
            sleep_until(Instant::now() + BETWEEN_LOOKS).await;
        }
    }

    pub(crate) fn fate_of(&self, claim: &Claim<'_>) -> Fate {
        if claim.maker != self.identity {
            return Fate::Unknown;
        }
        lock(&self.commits).fates.get(&claim.number).copied().unwrap_or(Fate::Unknown)
    }

    /// Makes one change in one write, which is enough where no transaction could roll back.
    pub(crate) async fn write(
        &self,
        key: StoreKey<'_>,
        change: &HandleChange,
    ) -> Result<(), ToolError> {
        self.insist(key, change.before.as_deref(), &change.after).await
    }

    /// Swaps, and tries again after an error, which may have been only the loss of the answer.
    async fn insist(
        &self,
        key: StoreKey<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<(), ToolError> {
        let mut is_written = self.store.swap(key, old, Some(new), self.lifetime).await;
        for delay in RETRY_DELAYS {
            if is_written.is_ok() {
                break;
            }
            if !delay.is_zero() {
                sleep_until(Instant::now() + delay).await;
            }
            is_written = match self.store.swap(key, old, Some(new), self.lifetime).await {
                Ok(false) => self.store.get(key).await.map(|stored| stored.as_deref() == Some(new)),
                answer => answer,
            };
        }
        if is_written? { Ok(()) } else { Err(changed_meanwhile()) }
    }

    /// Begins the two writes of each change.
    pub(crate) fn begin<'a>(
        &'a self,
        owner: &'a str,
        changes: &'a HandleChanges,
    ) -> HandleCommit<'a> {
        let mut commits = lock(&self.commits);
        commits.begun += 1;
        let number = commits.begun;
        commits.fates.insert(number, Fate::UnderWay);
        HandleCommit {
            handles: self,
            number,
            owner,
            changes,
            claims: Vec::new(),
            fate: Fate::NeverTried,
        }
    }
}

/// One call's changes on their way into the store. Dropping it abandons its claims.
pub(crate) struct HandleCommit<'a> {
    handles: &'a Handles,
    number: u64,
    owner: &'a str,
    changes: &'a HandleChanges,
    /// The claims that were sent, whether or not they arrived.
    claims: Vec<SentClaim<'a>>,
    fate: Fate,
}

struct SentClaim<'a> {
    key: StoreKey<'a>,
    change: &'a HandleChange,
    bytes: Vec<u8>,
}

impl HandleCommit<'_> {
    /// The first write. Fails as a conflict if another call has changed one of the handles.
    pub(crate) async fn claim(&mut self) -> Result<(), ToolError> {
        let Handles { store, lifetime, identity, .. } = self.handles;
        for (name, change) in self.changes {
            let key = StoreKey { owner: self.owner, name };
            let claim = Claim {
                maker: *identity,
                number: self.number,
                made_at: SystemTime::now(),
                before: change.before.as_deref().unwrap_or_default(),
                after: &change.after,
            };
            let sent = self.claims.push_mut(SentClaim { key, change, bytes: claim.to_bytes() });
            if !store.swap(key, change.before.as_deref(), Some(&sent.bytes), *lifetime).await? {
                return Err(changed_meanwhile());
            }
        }
        Ok(())
    }

    /// Awaits the transaction's commit, and keeps the claims alive for as long as that takes.
    pub(crate) async fn hold_during<E>(
        &mut self,
        commit: impl Future<Output = Result<(), E>>,
    ) -> Result<(), E> {
        // An error may be only the loss of the answer.
        self.fate = Fate::Unknown;
        {
            let mut commit = pin!(commit);
            let mut signs = pin!(self.give_signs_of_life());
            poll_fn(|task| {
                let ended = commit.as_mut().poll(task);
                if ended.is_pending() {
                    let _ = signs.as_mut().poll(task);
                }
                ended
            })
            .await?;
        }
        self.fate = Fate::Committed;
        Ok(())
    }

    async fn give_signs_of_life(&self) -> ! {
        let Some(claim) = self.claims.first().and_then(|sent| Claim::read(&sent.bytes)) else {
            std::future::pending::<!>().await
        };
        let key = StoreKey { owner: self.owner, name: &claim.name_of_its_sign_of_life() };
        let store = &self.handles.store;
        loop {
            sleep_until(Instant::now() + BETWEEN_SIGNS_OF_LIFE).await;
            // One that fails is made up for by the next.
            if let Ok(last) = store.get(key).await {
                let now = time_to_bytes(SystemTime::now());
                drop(store.swap(key, last.as_deref(), Some(&now), 2 * COMMIT_TIME).await);
            }
        }
    }

    /// The second write, once the transaction has committed.
    pub(crate) async fn complete(&mut self) -> Result<(), ToolError> {
        for SentClaim { key, change, bytes } in &self.claims {
            self.handles.insist(*key, Some(bytes), &change.after).await?;
        }
        self.claims.clear();
        Ok(())
    }

    /// Puts the old values back when no commit was tried, which spares other replicas the wait.
    pub(crate) async fn release(&self) -> Result<(), ToolError> {
        let Handles { store, lifetime, .. } = self.handles;
        for SentClaim { key, change, bytes } in &self.claims {
            store.swap(*key, Some(bytes), change.before.as_deref(), *lifetime).await?;
        }
        Ok(())
    }
}

impl Drop for HandleCommit<'_> {
    fn drop(&mut self) {
        let fates = &mut lock(&self.handles.commits).fates;
        if self.claims.is_empty() {
            fates.remove(&self.number);
            return;
        }
        fates.insert(self.number, self.fate);
        // Forgetting one only makes its fate unknown.
        if fates.len() > REMEMBERED_COMMITS {
            fates.extract_if(.., |_, fate| *fate != Fate::UnderWay).next();
        }
    }
}
