//! Tokens by which a client approves a call in a request of its own. Each is for one account and one
//! call, expires, and works once.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tool_core::server::{self, Consent};
use tool_core::{Account, Approval, BoxFuture, Failure, Registry, Store, StoreKey};

use super::share::Share;
use super::store::{new_name, owner_of, unreachable_store};

/// How long somebody has to answer.
pub(crate) const LIFETIME: Duration = Duration::from_mins(5);

/// The store holds, under its name, the hash of what it approves and the second when it expires.
pub(crate) struct ApprovalToken {
    store: Arc<dyn Store>,
    owner: String,
    name: String,
    /// What the store held, once the gate has spent it.
    spent: OnceLock<Vec<u8>>,
}

impl ApprovalToken {
    /// A token as a client sent it. It may be anything.
    pub(crate) fn presented(registry: &Registry, account: &Account, text: &str) -> Self {
        Self {
            store: server::store(registry).clone(),
            owner: owner_of(account, text),
            // The digit is the version of what is stored under it.
            name: format!("approval:1:{text}"),
            spent: OnceLock::new(),
        }
    }

    /// Gives the text with which this call can be sent again, approved.
    pub(crate) async fn issue(
        registry: &Registry,
        account: &Account,
        share: Option<&Share>,
        approval: &Approval,
    ) -> Result<String, Failure> {
        let text = new_name(share);
        let expires = (since_epoch() + LIFETIME).as_secs();
        let record = [&digest(approval)[..], &expires.to_be_bytes()].concat();
        Self::presented(registry, account, &text).swap(None, Some(&record), LIFETIME).await?;
        Ok(text)
    }

    pub(crate) async fn exists(&self) -> Result<bool, Failure> {
        Ok(self.record().await?.is_some())
    }

    /// Ends it unused, as after a no.
    pub(crate) async fn discard(&self) -> Result<(), Failure> {
        if let Some(record) = self.record().await? {
            self.swap(Some(&record), None, LIFETIME).await?;
        }
        Ok(())
    }

    /// Makes it good again for the rest of its lifetime, if it was spent.
    pub(crate) async fn refund(&self) {
        let Some(record) = self.spent.get() else { return };
        let expires = record.last_chunk().map_or(0, |seconds| u64::from_be_bytes(*seconds));
        if let Some(time_left) = Duration::from_secs(expires).checked_sub(since_epoch()) {
            // If the store fails, that is logged and the client is simply asked again.
            drop(self.swap(None, Some(record), time_left).await);
        }
    }

    fn key(&self) -> StoreKey<'_> {
        StoreKey { owner: &self.owner, name: &self.name }
    }

    async fn record(&self) -> Result<Option<Vec<u8>>, Failure> {
        self.store.get(self.key()).await.map_err(unreachable_store)
    }

    async fn swap(
        &self,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> Result<bool, Failure> {
        self.store.swap(self.key(), old, new, lifetime).await.map_err(unreachable_store)
    }
}

/// It is spent only here, just before the tool starts, so nothing that refuses the call earlier
/// costs the approval.
impl Consent for ApprovalToken {
    fn covers<'a>(&'a self, approval: &'a Approval) -> BoxFuture<'a, Result<bool, Failure>> {
        Box::pin(async move {
            let record =
                self.record().await?.filter(|record| record.starts_with(&digest(approval)));
            let Some(record) = record else { return Ok(false) };
            let is_ours = self.swap(Some(&record), None, LIFETIME).await?;
            if is_ours {
                self.spent.get_or_init(|| record);
            }
            Ok(is_ours)
        })
    }
}

/// Leaves out the token.
impl fmt::Debug for ApprovalToken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ApprovalToken").field("owner", &self.owner).finish_non_exhaustive()
    }
}

fn digest(approval: &Approval) -> [u8; 32] {
    Sha256::digest(server::subject(approval)).into()
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
