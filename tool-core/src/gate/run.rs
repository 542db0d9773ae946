//! The last phase: the tool runs, and its outputs are checked.

use super::authorize::Authorized;
use super::confirm::Confirmed;
use super::look_up::Found;
use super::{handles, outputs};
use crate::call::Call;
use crate::json::{BoxedTape, EncodeError};
use crate::result::{CallResult, Extras, Failure, Success, ToolError};
use crate::tool::Run;

#[inline]
pub(super) async fn run(authorized: &mut Authorized<'_>, _: Confirmed) -> CallResult {
    let found = authorized.found();
    let call = authorized.call;
    let entities = &authorized.read.arguments().entities;

    found.context.controls.check_interruption()?;
    found.context.note_start();
    let mut produced = match authorized.take_body() {
        Some(Run::Plain(body)) => body(),
        Some(Run::Async(body)) => body.await,
        None => return Err(Failure::internal("the tool has run already")),
    };

    if let Some(extras) = &mut produced.extras
        && let Some(error) = extras.error.take()
    {
        // A call that fails stores no handle, so outputs with a new one would name nothing.
        let value = produced.value.filter(|_| extras.handles.is_empty());
        return Err(failed(found, call, error, value));
    }
    let value = produced
        .value
        .ok_or_else(|| Failure::internal("the tool gave neither outputs nor an error"))?;
    let outputs = outputs::checked(found, call, value)?;
    let is_content = found.entry.definition.returns_content;
    if produced.extras.is_none() && entities.is_empty() && found.context.used_scope().is_none() {
        return Ok(Success { outputs, message: None, is_content });
    }
    let Extras { message, handles: minted, .. } =
        produced.extras.map(|extras| *extras).unwrap_or_default();
    handles::stage(found, minted, entities)?;
    handles::trace_secrets(found, authorized.read.arguments());
    Ok(Success { outputs, message, is_content })
}

#[cold]
fn failed(
    found: &Found<'_>,
    call: &Call<'_>,
    error: ToolError,
    value: Option<Result<BoxedTape, EncodeError>>,
) -> Failure {
    let mut failure = found.expose(error);
    match value.map(|value| outputs::checked(found, call, value)) {
        Some(Ok(outputs)) => failure.0.outputs = Some(outputs),
        Some(Err(bad_outputs)) => return bad_outputs,
        None => {}
    }
    failure
}
