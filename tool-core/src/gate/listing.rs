//! Which tools a caller is shown. It is admission that decides, so what is hidden cannot be called.

use std::sync::Arc;
use std::time::Instant;

use super::attempt::Attempt;
use super::audit::Audited;
use super::given::Given;
use super::look_up::Found;
use super::standing::check_standing;
use super::supervise::supervise;
use super::view::View;
use crate::access::Account;
use crate::call::AuditAction;
use crate::compile::Entry;
use crate::listing::Listed;
use crate::result::{Code, Failure};
use crate::sync::{BoxFuture, join_all, now};

const LISTING: Audited = Audited::IfBroken(AuditAction::List);

/// One tool, or the failure that a call would have had by the time it was admitted.
pub(crate) fn describe_tool<'a>(
    attempt: Attempt<'a>,
    audited: Audited,
) -> impl Future<Output = Result<Listed, Failure>> + Send + 'a {
    supervise(Attempt { arguments: Given::Nothing, ..attempt }, audited, super::describe)
}

/// A request for a tool's definition, whose gate has only so long to answer.
pub(crate) fn enquiry<'a>(view: &'a Arc<View>, account: &'a Account, tool: &'a str) -> Attempt<'a> {
    let mut attempt = Attempt::new(view, account, tool, Given::Nothing);
    attempt.controls.deadline = Instant::now().checked_add(view.settings.limits.listing_time);
    attempt
}

/// One tool as a listing would decide on it.
pub(crate) async fn is_listed(
    view: &Arc<View>,
    account: &Account,
    tool: &str,
) -> Result<Listed, Failure> {
    let listed = describe_tool(enquiry(view, account, tool), LISTING).await;
    if listed.as_ref().is_err_and(|failure| failure.code() == Code::Timeout) {
        tracing::warn!(target: "tool_core", tool, "a gate took too long, so its tool is left out of a listing");
    }
    listed
}

/// How one tool stands in a listing, before any waiting.
enum Candidate<'a> {
    Hidden,
    Shown(Listed),
    Undecided(BoxFuture<'a, Option<Listed>>),
}

fn candidate<'a>(view: &'a Arc<View>, account: &'a Account, entry: &'a Entry) -> Candidate<'a> {
    // Most tools have no code to ask, and a listing of thousands should not pay for supervising it.
    if check_standing(entry, account).is_err() {
        return Candidate::Hidden;
    }
    if entry.gates.is_empty() && entry.requirements.is_empty() {
        return Candidate::Shown(view.listed(entry, account, None));
    }
    let mut asking: BoxFuture<'a, _> =
        Box::pin(async { is_listed(view, account, &entry.definition.id).await.ok() });
    match now(&mut asking) {
        Some(Some(listed)) => Candidate::Shown(listed),
        Some(None) => Candidate::Hidden,
        None => Candidate::Undecided(asking),
    }
}

/// Up to `count` tools, from after the one with that id.
pub(crate) async fn list(
    view: &Arc<View>,
    account: &Account,
    after: Option<&str>,
    count: usize,
) -> Vec<Listed> {
    let start = view.entries.partition_point(|entry| Some(&*entry.definition.id) <= after);
    let mut shown = Vec::new();
    let mut undecided = Vec::new();
    for entry in &view.entries[start..] {
        if shown.len() == count {
            break;
        }
        match candidate(view, account, entry) {
            Candidate::Hidden => {}
            Candidate::Shown(listed) => shown.push(listed),
            Candidate::Undecided(asking) => undecided.push(asking),
        }
    }
    if !undecided.is_empty() {
        // Together, so that gates which hang cost one wait between them.
        shown.extend(join_all(undecided).await.into_iter().flatten());
        shown.sort_by(|left, right| left.id.cmp(&right.id));
        shown.truncate(count);
    }
    shown
}

/// Like [`list`], without the tools whose gate would have to wait.
pub(crate) fn list_at_once(view: &Arc<View>, account: &Account) -> Vec<Listed> {
    let shown = |entry| match candidate(view, account, entry) {
        Candidate::Shown(listed) => Some(listed),
        Candidate::Hidden | Candidate::Undecided(_) => None,
    };
    view.entries.iter().map(Arc::as_ref).filter_map(shown).collect()
}

/// Every tool with the state of its requirements. Nobody is admitted, so it is only for an operator.
pub(crate) async fn list_all(view: &Arc<View>, account: &Account) -> Vec<Listed> {
    async fn as_listed(found: &Found<'_>) -> Result<Listed, Failure> {
        Ok(found.listed())
    }

    let mut all = Vec::with_capacity(view.entries.len());
    for entry in &view.entries {
        if entry.requirements.is_empty() {
            all.push(view.listed(entry, account, None));
            continue;
        }
        let checked =
            supervise(enquiry(view, account, &entry.definition.id), LISTING, as_listed).await;
        all.push(
            checked
                .unwrap_or_else(|failure| view.listed(entry, account, Some(failure.to_string()))),
        );
    }
    all
}
