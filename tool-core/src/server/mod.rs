//! What only a server needs: the pieces from which `tool-serve` builds its ways in.
//!
//! To declare tools and call them, nothing here is needed. None of it is a way around the gate.

mod conversation;
mod policy;
mod preset;
mod target;

use std::sync::Arc;
use std::time::Duration;

pub use self::conversation::{Conversation, Ending, Reply, converse};
pub use self::policy::{
    account_with_token, has_apart_from_scopes, has_tokens, require_permission,
    undefined_permissions, under_token_of,
};
pub use self::preset::check_preset;
pub use self::target::Target;
use crate::access::Account;
use crate::call::AuditAction;
pub use crate::context::BlockingPool;
use crate::definition::Definition;
use crate::gate::{self, Audited, GRACE, Request, View};
pub use crate::gate::{Answers, Consent, Hosting};
use crate::listing::Listed;
use crate::registry::Registry;
use crate::result::{Approval, Code, Failure, ToolError};
pub use crate::schema::map_references;
use crate::store::Store;
pub use crate::text::nearest;

/// The request with what its server adds.
pub fn hosted<'a>(mut request: Request<'a>, hosting: Hosting<'a>) -> Request<'a> {
    request.0.host(hosting);
    request
}

/// Takes a call only as far as its permission or gate, for a server that must know before it reads
/// the arguments. A refusal is audited as that of the call, so do not send the call after one.
pub async fn screen(request: Request<'_>) -> Result<Listed, Failure> {
    gate::describe_tool(request.0, Audited::IfRefused(AuditAction::Call)).await
}

/// Up to `count` tools of [`Registry::list_async`], from after the one with that id.
pub async fn list_page(
    registry: &Registry,
    account: &Account,
    after: Option<&str>,
    count: usize,
) -> Vec<Listed> {
    gate::list(&registry.0, account, after, count).await
}

/// Every tool with the state of its requirements, for an operator: `account` hides nothing.
pub async fn list_all(registry: &Registry, account: &Account) -> Vec<Listed> {
    gate::list_all(&registry.0, account).await
}

/// Whether the gate demands an approval for each call of this tool, by its own mark or by the view.
pub fn demands_approval(registry: &Registry, tool: &str) -> bool {
    let view = &registry.0;
    view.index_of(tool).is_some_and(|index| view.demands_approval(&view.entries[index]))
}

/// The longest that a call can take, with its rollback, if tools without a timeout of their own get
/// `default`. Those behind a searchable view count too.
pub fn longest_call(registry: &Registry, default: Duration) -> Duration {
    let timeouts = views(registry).flat_map(|view| &view.entries).filter_map(|entry| entry.timeout);
    timeouts.fold(default, Duration::max).saturating_add(GRACE)
}

/// Every tool that a call can reach, also through a searchable view.
pub fn reachable_tools(registry: &Registry) -> impl Iterator<Item = &Definition> {
    views(registry).flat_map(|view| &view.entries).map(|entry| &*entry.definition)
}

fn views(registry: &Registry) -> impl Iterator<Item = &Arc<View>> {
    std::iter::successors(Some(&registry.0), |view| view.behind.as_ref())
}

/// What a caller may know of an error in the application's code.
pub fn expose(registry: &Registry, error: &ToolError) -> Failure {
    error.to_failure(registry.0.settings.error_mapper.as_ref())
}

/// Where the registry keeps handles, and where a server keeps approvals and sessions.
pub fn store(registry: &Registry) -> &Arc<dyn Store> {
    &registry.0.settings.handles.store
}

/// The account's [`key`](Account::key), or else one that all anonymous callers of its tenant share.
pub fn key_or_shared(account: &Account) -> String {
    account.key_or_shared()
}

/// All that a yes covers, as bytes that are the same for the same call. They hold its secrets, so
/// store only a hash.
pub fn subject(approval: &Approval) -> &[u8] {
    &approval.subject
}

/// Whether the approval of a call that failed so should be good for another try: the tool never
/// started, or it has itself said to try again. A `retry_later` that it only passes on from a nested
/// call does not count, since what the tool did before that would be done twice.
pub fn keeps_approval(failure: &Failure) -> bool {
    !failure.started() || (failure.code() == Code::RetryLater && !failure.0.is_passed_on)
}

/// Marks a server's own failure as one that came when the tool may have started.
#[must_use]
pub fn after_start(failure: Failure) -> Failure {
    failure.with_started(true)
}

/// The same failure, with words after its message that say what to do on this way in.
#[must_use]
pub fn with_advice(mut failure: Failure, advice: &str) -> Failure {
    failure.0.message.push_str(advice);
    failure
}
