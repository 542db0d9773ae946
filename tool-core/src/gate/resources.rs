//! Opens a call's resources after step 2, and finishes them after step 8.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::handles;
use crate::call::{Context, Scope};
use crate::result::{CallResult, Code, Failure};
use crate::sync::catch_async;

pub(super) async fn open(context: &Context) -> Result<(), Failure> {
    for index in &context.entry().resources {
        context.open_resource(*index).await.map_err(|error| context.expose(error))?;
    }
    Ok(())
}

pub(super) async fn finish(context: &mut Context, mut result: CallResult) -> CallResult {
    if context.is_nested() {
        context.scope.take().filter(|_| result.is_err()).inspect(|scope| spoil(context, scope));
        return result;
    }
    let Some(scope) = context.scope.take() else { return result };
    let Some(mut scope) = Arc::into_inner(scope) else {
        return Err(Failure::internal("a nested call outlived the call around it"));
    };
    if result.is_ok() && *scope.is_spoilt.get_mut() {
        result = Err(Failure::new(
            Code::Failed,
            "a step of the call failed half way, so nothing was saved",
        ));
    }
    let resources = std::mem::take(&mut scope.resources)
        .into_iter()
        .zip(&context.registry.settings().resources);
    for (resource, kind) in resources.rev().collect::<Vec<_>>() {
        let Some(resource) = resource.into_inner() else { continue };
        let finished = {
            let finishing = async { (kind.finish)(resource, result.as_ref().map(drop)).await };
            catch_async(pin!(finishing)).await
        };
        let failure = match finished {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => context.expose(error),
            Err(panic) => Failure::internal(panic.0),
        };
        result = result.and(Err(failure));
    }
    if result.is_err() {
        handles::undo(context, &scope).await;
    }
    result
}

/// A nested call's partial writes are in the outer call's transaction, where nothing can pick them out.
fn spoil(context: &Context, scope: &Scope) {
    let has_open_resource = scope.resources.iter().any(|resource| resource.get().is_some());
    let may_have_written =
        context.started.load(Ordering::Relaxed) && context.definition().operation.modifies_state();
    if may_have_written && has_open_resource {
        scope.is_spoilt.store(true, Ordering::SeqCst);
    }
}

/// A context that still has its scope was dropped unfinished, as by a `select!` around a nested call.
impl Drop for Context {
    #[inline]
    fn drop(&mut self) {
        self.scope.get().inspect(|scope| spoil(self, scope));
    }
}
