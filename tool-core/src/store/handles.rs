//! Keeps handles in step with a transaction that the store is no part of.
//!
//! If a handle were written before the commit, a rollback would leave it holding an id or a revision
//! that the database is free to give to someone else. If it were written only after, two calls could
//! both save one draft. So a change takes two writes, with the commit between them:
//!
//! 1. A [`Claim`] takes the value's place. It shuts out other calls, and shows them nothing new.
//! 2. The new value takes the claim's place.
//!
//! Whatever is lost or killed in between leaves a claim, which the next reader finds abandoned. It
//! then takes the old value, unless the database shows that the new one was saved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use super::claim::Claim;
use super::interface::{Store, StoreKey};
use crate::result::ToolError;
use crate::sync::{lock, sleep_until};

/// How long a reader waits for a commit. Another replica's claim then counts as abandoned.
const COMMIT_TIME: Duration = Duration::from_secs(5);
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
    under_way: BTreeSet<u64>,
}

pub(crate) fn changed_meanwhile() -> ToolError {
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
                !lock(&self.commits).under_way.contains(&claim.number)
            } else {
                // Its age cannot be told if the other replica's clock is ahead.
                claim.made_at.elapsed().unwrap_or(waited) >= COMMIT_TIME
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
        commits.under_way.insert(number);
        HandleCommit { handles: self, number, owner, changes, claims: Vec::new() }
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

    /// The second write, once the transaction has committed.
    pub(crate) async fn complete(&self) -> Result<(), ToolError> {
        for SentClaim { key, change, bytes } in &self.claims {
            self.handles.insist(*key, Some(bytes), &change.after).await?;
        }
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
        lock(&self.handles.commits).under_way.remove(&self.number);
    }
}
