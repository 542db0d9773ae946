//! Approvals: each is for one account, tool and set of arguments, expires, and works once.

use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};
use tool_core::{Failure, StoreKey};

use crate::invocation::Invocation;
use crate::store::unreachable_store;

/// How long somebody has to answer.
pub(crate) const LIFETIME: Duration = Duration::from_secs(300);

/// Gives the token with which the same call can be sent again, approved.
pub(crate) async fn issue(call: &Invocation) -> Result<String, Failure> {
    let token = uuid::Uuid::new_v4().simple().to_string();
    swap(call, &token, None, Some(&digest(call))).await?;
    Ok(token)
}

/// Spends the token, if it was issued for this very call.
pub(crate) async fn redeem(call: &Invocation, token: &str) -> Result<bool, Failure> {
    // The caller may yet be denied, so the arguments are read only for a token that they were given.
    let key = StoreKey { owner: &call.account.key_or_shared(), name: &name(token) };
    let is_known = call.host.registry.store().get(key).await.map_err(unreachable_store)?.is_some();
    Ok(is_known && swap(call, token, Some(&digest(call)), None).await?)
}

fn name(token: &str) -> String {
    format!("approval:{token}")
}

async fn swap(
    call: &Invocation,
    token: &str,
    expected: Option<&[u8]>,
    new: Option<&[u8]>,
) -> Result<bool, Failure> {
    let key = StoreKey { owner: &call.account.key_or_shared(), name: &name(token) };
    call.host.registry.store().swap(key, expected, new, LIFETIME).await.map_err(unreachable_store)
}

/// A client may space and order the arguments anew when it sends them again.
fn digest(call: &Invocation) -> [u8; 32] {
    let tool = call.host.registry.definition(&call.tool).map_or(&call.tool, |tool| &tool.id);
    let digest = Sha256::new().chain_update(tool).chain_update([0]);
    let text = if call.arguments.is_empty() { b"{}" } else { &*call.arguments };
    match serde_json::from_slice::<Value>(text) {
        Ok(mut arguments) => {
            arguments.sort_all_objects();
            digest.chain_update(arguments.to_string())
        }
        Err(_) => digest.chain_update(text),
    }
    .finalize()
    .into()
}
