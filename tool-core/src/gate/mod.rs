//! The gate: the one path from a request to a tool.

pub(crate) mod admission;
mod arguments;
mod audit;
mod bounds;
mod confirmation;
mod entities;
mod given;
mod handles;
mod nested;
mod outputs;
mod refine;
mod request;
mod resources;

use std::pin::pin;
use std::sync::atomic::Ordering;

use self::arguments::Read;
pub use self::given::Arguments;
pub use self::request::Request;
use self::request::{Goal, Options};
use crate::call::{Call, Context};
use crate::result::CallResult;
use crate::tool::{Prepared, Run, Step};

/// Step 1, and what surrounds the others: the deadline, panics, resources and the audit.
async fn pass(mut request: Request<'_>) -> CallResult {
    let (registry, index) =
        request.look_up().map_err(|failure| audit::unknown_tool(&request, failure))?;
    let mut context =
        Context::new(registry, index, request.account, std::mem::take(&mut request.controls));
    request.complete(&mut context);
    let span =
        tracing::info_span!(target: "tool_core", "tool_call", tool = context.definition().id);
    let audit = audit::Pending::begin(&request, &context);
    let mut slot = None;
    let mut result = {
        let steps = pin!(steps(&context, &request.arguments.0, &request.options, &mut slot));
        bounds::within_bounds(&context, &span, request.has_returned, steps).await
    };
    if context.scope.get().is_some() {
        result = Box::pin(resources::finish(&mut context, result)).await;
    }
    drop(slot);
    let started = *context.started.get_mut();
    if let Err(failure) = &mut result {
        failure.0.started = started;
        failure.0.nested_tool = context.is_nested().then(|| context.definition().id.clone());
    }
    audit.into_iter().for_each(|audit| audit.end(&result, started));
    result
}

/// Steps 2 to 8, in the documented order.
async fn steps(
    context: &Context,
    arguments: &[u8],
    options: &Options,
    slot: &mut Option<bounds::Slot>,
) -> CallResult {
    let entry = context.entry();

    // 2. Permission or gate.
    admission::check_standing(entry, context.account()).map_err(|refusal| refusal.explain())?;
    if entry.gate.is_some() {
        Box::pin(admission::check_gate(context)).await?;
    }

    // 3. Requirements.
    admission::check_requirements(context, options)?;
    *slot = bounds::take_slot(context)?;
    if !entry.resources.is_empty() {
        Box::pin(resources::open(context)).await?;
    }

    // 4. Arguments: presets, then each input refined, converted, validated and loaded.
    let mut read = Read::new(context, arguments, options.exact)?;
    read.check(context)?;
    if options.goal == Goal::RefinedSchema {
        return Box::pin(refine::refined_schema(context, read)).await;
    }
    let mut entities = Vec::new();
    if !entry.stages.is_empty() {
        entities = Box::pin(refine::resolve_stages(context, &mut read)).await?;
    }

    // 5. Entity operations, then the tool's rule. Both wait for a parameter type's own objections,
    // since bad input is never a denial.
    let mut call = Call::new(context, Some(read.tape.get(read.root)), &entities, read.violations);
    let mut entity_verdict = Ok(());
    if call.is_sound() && !entry.definition.access.entities.is_empty() {
        entity_verdict = Box::pin(entities::authorize(context, &entities)).await;
        call.is_denied = entity_verdict.is_err();
    }
    let prepared = match (entry.prepare)(&call) {
        Step::Ready(prepared) => prepared,
        Step::Pending(prepared) => prepared.await,
    };
    let Prepared { verdict, run } = prepared.ok_or_else(|| admission::unprepared(&call))?;
    entity_verdict?;
    if entry.definition.access.rule.is_some() {
        admission::require(context, verdict)?;
    }
    audit::before(&call)?;
    if options.goal == Goal::Decision {
        return Ok(outputs::none());
    }

    // 6. Confirmation.
    if confirmation::is_demanded(context, options) && !options.confirmed {
        return Err(confirmation::wanted(&call));
    }

    // 7. Run.
    context.interruption().map_or(Ok(()), Err)?;
    context.started.store(true, Ordering::Relaxed);
    let mut produced = match run {
        Run::Plain(run) => run(),
        Run::Async(run) => run.await,
    };

    // 8. Outputs.
    let success = outputs::check(&call, &mut produced)?;
    let minted = produced.take_extra(|extras| &mut extras.handles);
    if !(minted.is_empty() && entities.is_empty()) {
        Box::pin(handles::keep(context, minted, &entities)).await?;
    }
    Ok(success)
}
