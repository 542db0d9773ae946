//! The last phase: the tool runs, and its outputs are checked.

use super::confirm::Confirmed;
use super::look_up::Found;
use super::{handles, outputs};
use crate::call::Call;
use crate::json::{BoxedTape, EncodeError};
use crate::result::{CallResult, Extras, Failure, Produced, Success, ToolError};
use crate::tool::Run;

#[inline]
pub(super) async fn run(confirmed: Confirmed<'_>) -> CallResult {
    let authorized = confirmed.into_authorized();
    let found = authorized.found();
    let call = authorized.call;
    let entities = &authorized.read.arguments.entities;

    found.context.controls.check_interruption()?;
    found.context.note_start();
    let Produced { value, extras } = match authorized.into_body() {
        Run::Plain(body) => body(),
        Run::Async(body) => body.await,
    };

    let Extras { message, error, handles: minted } =
        extras.map(|extras| *extras).unwrap_or_default();
    if let Some(error) = error {
        // A call that fails stores no handle, so outputs with a new one would name nothing.
        return Err(failed(found, call, error, value.filter(|_| minted.is_empty())));
    }
    let value =
        value.ok_or_else(|| Failure::internal("the tool gave neither outputs nor an error"))?;
    let outputs = outputs::checked(found, call, value)?;
    if !(minted.is_empty() && entities.is_empty()) {
        handles::stage(found, minted, entities)?;
    }
    Ok(Success { outputs, message, is_content: found.entry.definition.returns_content })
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
