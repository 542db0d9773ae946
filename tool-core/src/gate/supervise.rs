//! What surrounds the phases, whichever of them a request goes through: the deadline, the catching of
//! panics, the commit and the audit.

use std::pin::pin;
use std::sync::Arc;

use serde_json::Value;
use tracing::{Instrument, Span};

use super::attempt::Attempt;
use super::audit::{Audited, Pending};
use super::bounds::within_bounds;
use super::commit::{self, CommitError, pass_point_of_no_return};
use super::look_up::{Found, resolve};
use crate::context::Scope;
use crate::listing::Listed;
use crate::result::{Failure, Outputs, Success};

/// What some phases give.
pub(super) trait Ending: Sized {
    /// Whether it must fail if it comes after the deadline. A mere answer is as good late.
    const IS_VOID_IF_LATE: bool = false;

    /// What the caller should have even if the call fails after its commit.
    fn into_outputs(self) -> Option<Outputs> {
        None
    }
}

impl Ending for Success {
    const IS_VOID_IF_LATE: bool = true;

    fn into_outputs(self) -> Option<Outputs> {
        Some(self.outputs)
    }
}

impl Ending for () {}
impl Ending for Value {}
impl Ending for Listed {}

#[expect(
    clippy::manual_async_fn,
    reason = "an `async fn` would copy the attempt once more, in every call"
)]
pub(super) fn supervise<T: Ending>(
    mut attempt: Attempt<'_>,
    audited: Audited,
    phases: impl AsyncFnOnce(&Found<'_>) -> Result<T, Failure>,
) -> impl Future<Output = Result<T, Failure>> {
    async move {
        let index = match resolve(&mut attempt) {
            Ok(index) => index,
            Err(failure) => return Err(audit_unresolved(&attempt, audited, failure)),
        };
        let id = &attempt.view.entries[index].definition.id;
        let span = tracing::info_span!(target: "tool_core", "tool_call", tool = id);
        let audit = Pending::begin(&attempt, id, audited);
        let mut found = Found::new(&mut attempt, index);

        let mut result = within_bounds(&found.context, &span, pin!(phases(&found))).await;
        if let Some(scope) = found.context.take_scope() {
            result = Box::pin(finish(&found, &span, scope, result).instrument(span.clone())).await;
        } else if T::IS_VOID_IF_LATE
            && result.is_ok()
            && let Err(too_late) = pass_point_of_no_return(&found)
        {
            result = Err(too_late);
        }

        if let Err(failure) = &mut result {
            failure.0.started = found.context.has_started();
            failure.0.nested_tool = found.context.is_nested().then(|| id.clone());
        }
        if let Some(mut audit) = audit {
            audit.end(result.as_ref().err());
        }
        result
    }
}

/// Records a request that never came to a tool.
#[cold]
pub(crate) fn audit_unresolved(
    attempt: &Attempt<'_>,
    audited: Audited,
    failure: Failure,
) -> Failure {
    if let Some(mut audit) = Pending::begin(attempt, attempt.tool, audited) {
        audit.end(Some(&failure));
    }
    failure
}

/// Commits or rolls back what a call has opened.
async fn finish<T: Ending>(
    found: &Found<'_>,
    span: &Span,
    scope: Arc<Scope>,
    result: Result<T, Failure>,
) -> Result<T, Failure> {
    if found.context.is_nested() {
        let result = result.and_then(|ending| pass_point_of_no_return(found).map(|()| ending));
        commit::end_nested(found, scope, result.is_err()).await;
        return result;
    }
    let ending = match result {
        Ok(ending) => ending,
        Err(failure) => {
            commit::roll_back(found, scope, &failure).await;
            return Err(failure);
        }
    };
    match commit::commit(found, span, scope).await {
        Ok(()) => Ok(ending),
        Err(CommitError::Failed(failure)) => Err(failure),
        Err(CommitError::HandlesNotStored(mut failure)) => {
            failure.0.outputs = ending.into_outputs();
            Err(failure)
        }
    }
}
