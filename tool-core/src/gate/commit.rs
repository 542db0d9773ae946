//! Ends a call: its resources commit or roll back, and its handles follow them.
//!
//! Up to the commit a call can be interrupted, and undoing it gets little time, so that a failure is
//! answered promptly. A commit that has begun is awaited to its end, since giving up on it would
//! report as undone what may yet take effect.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tracing::Span;

use super::bounds::within_bounds;
use super::look_up::Found;
use crate::context::{AnyResource, ResourceType, Scope};
use crate::result::{Code, Failure, ToolError};
use crate::store::{HandleChanges, StoreKey};
use crate::sync::{catch_async, lock, until};

/// How long past its deadline a call may spend on winding up. With it, a failure is answered within
/// two seconds of the deadline.
pub(crate) const GRACE: Duration = Duration::from_millis(1500);

/// Why a call whose phases all passed has failed after all.
pub(super) enum CommitError {
    Failed(Failure),
    /// Its resources have committed, so its outputs still hold.
    HandlesNotStored(Failure),
}

impl From<Failure> for CommitError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// The last look at the deadline. After it the call counts as done, however long that takes.
#[inline]
pub(super) fn pass_point_of_no_return(found: &Found<'_>) -> Result<(), Failure> {
    // Set first: a host that finds it unset at the deadline knows that the look below will fail.
    if let Some(flag) = found.options.commit_flag {
        flag.store(true, Ordering::SeqCst);
    }
    found.context.controls.check_interruption()
}

/// Ends a nested call, whose resources and handles are the outer call's to commit.
pub(super) async fn end_nested(found: &Found<'_>, scope: Arc<Scope>, has_failed: bool) {
    if has_failed && found.context.may_have_written() {
        scope.spoil();
    }
    // This undoes something only if the call ran on after the outer one had given up and ended.
    let abandoned = Failure::new(Code::Cancelled, "the call was cancelled");
    roll_back(found, scope, &abandoned).await;
}

pub(super) async fn roll_back(found: &Found<'_>, scope: Arc<Scope>, failure: &Failure) {
    // If a nested call on another thread still holds them, it rolls them back when it ends.
    if let Some(scope) = Arc::into_inner(scope) {
        roll_back_each(found, open_resources(found, scope), failure, wind_up_limit(found)).await;
    }
}

pub(super) async fn commit(
    found: &Found<'_>,
    span: &Span,
    scope: Arc<Scope>,
) -> Result<(), CommitError> {
    let changes = std::mem::take(&mut *lock(&scope.handle_changes));
    if changes.len() <= 1 && !scope.has_open_resource() {
        pass_point_of_no_return(found)?;
        return Ok(write_handle_at_once(found, &changes).await?);
    }

    let owner = owner(found, &changes);
    let mut handles = found.settings().handles.begin(owner.as_deref().unwrap_or(""), &changes);
    let prepared = {
        let preparing = pin!(async {
            owner.as_ref().map_err(Failure::clone)?;
            wait_for_stragglers(&scope).await;
            if scope.is_spoilt() {
                let message = "a step of the call failed half way, so nothing was saved";
                return Err(Failure::new(Code::Failed, message));
            }
            handles.claim().await.map_err(|error| found.expose(error))
        });
        within_bounds(&found.context, span, preparing).await
    };
    if let Err(failure) = prepared.and_then(|()| pass_point_of_no_return(found)) {
        let limit = wind_up_limit(found);
        roll_back(found, scope, &failure).await;
        if let Err(cause) = store_within(found, limit, handles.release()).await {
            tracing::warn!(target: "tool_core", %cause, "a handle's claim is left to lapse");
        }
        return Err(failure.into());
    }

    // If a commit fails, the claims stay. Only its answer may have been lost, and the next reader of
    // each handle finds out from the records.
    let mut resources = Vec::new();
    if scope.has_open_resource() {
        let outlived = || Failure::internal("a nested call outlived the call around it");
        resources = open_resources(found, Arc::into_inner(scope).ok_or_else(outlived)?);
    }
    handles.hold_during(commit_each(found, resources)).await?;
    store_within(found, wind_up_limit(found), handles.complete()).await.map_err(|cause| {
        let message = format!(
            "what the call saved was committed, but its handle could not be stored, and may have lost changes that were not saved: {cause}"
        );
        CommitError::HandlesNotStored(Failure::new(Code::Failed, message))
    })
}

fn owner(found: &Found<'_>, changes: &HandleChanges) -> Result<String, Failure> {
    if changes.is_empty() {
        return Ok(String::new());
    }
    found.context.account().key().ok_or_else(|| Failure::internal("a handle needs an owner"))
}

/// With no transaction to roll back and no second handle to keep in step, the write is the commit.
async fn write_handle_at_once(found: &Found<'_>, changes: &HandleChanges) -> Result<(), Failure> {
    let Some((name, change)) = changes.first_key_value() else { return Ok(()) };
    let key = StoreKey { owner: &owner(found, changes)?, name };
    store_within(found, wind_up_limit(found), found.settings().handles.write(key, change)).await
}

/// A nested call that was given up may still be using the resources, on another thread.
async fn wait_for_stragglers(scope: &Scope) {
    while scope.has_open_resource() {
        let Some(straggler) = lock(&scope.stragglers).pop() else { return };
        straggler.raised().await;
    }
}

/// When to stop waiting for a rollback or for the store.
fn wind_up_limit(found: &Found<'_>) -> Option<Instant> {
    let controls = &found.context.controls;
    if controls.deadline.is_none() && controls.cancellation.is_none() {
        return None;
    }
    let start =
        if controls.check_interruption().is_err() { Instant::now() } else { controls.deadline? };
    start.checked_add(GRACE)
}

async fn store_within(
    found: &Found<'_>,
    limit: Option<Instant>,
    work: impl Future<Output = Result<(), ToolError>>,
) -> Result<(), Failure> {
    match until(limit, catch_async(pin!(work))).await {
        Some(Ok(written)) => written.map_err(|error| found.expose(error)),
        Some(Err(panic)) => Err(Failure::internal(format!("the store {}", panic.0))),
        None => Err(Failure::new(Code::Timeout, "the store did not answer in time")),
    }
}

type Open = Vec<(ResourceType, AnyResource)>;

/// In the order in which they were declared. They finish from the end.
fn open_resources(found: &Found<'_>, scope: Scope) -> Open {
    let cells = found.settings().resources.iter().zip(scope.resources);
    cells.filter_map(|(kind, cell)| Some((*kind, cell.into_inner()?))).collect()
}

/// After one has failed, the rest roll back.
async fn commit_each(found: &Found<'_>, mut resources: Open) -> Result<(), Failure> {
    while let Some((kind, resource)) = resources.pop() {
        if let Err(failure) = finish(found, kind, resource, Ok(())).await {
            roll_back_each(found, resources, &failure, wind_up_limit(found)).await;
            return Err(failure);
        }
    }
    Ok(())
}

/// One that is not done by `limit` is dropped, which must roll it back too.
async fn roll_back_each(
    found: &Found<'_>,
    mut resources: Open,
    failure: &Failure,
    limit: Option<Instant>,
) {
    while let Some((kind, resource)) = resources.pop() {
        // The caller hears of the first failure. A masked error of the rollback has been logged.
        if until(limit, finish(found, kind, resource, Err(failure))).await.is_none() {
            let tool = &found.entry.definition.id;
            tracing::warn!(target: "tool_core", tool, "a rollback took too long, so its resource was dropped");
        }
    }
}

async fn finish(
    found: &Found<'_>,
    kind: ResourceType,
    resource: AnyResource,
    outcome: Result<(), &Failure>,
) -> Result<(), Failure> {
    match catch_async(pin!(async { (kind.finish)(resource, outcome).await })).await {
        Ok(finished) => finished.map_err(|error| found.expose(error)),
        Err(panic) => Err(Failure::internal(format!("a resource {}", panic.0))),
    }
}
