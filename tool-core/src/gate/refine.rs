//! The rest of step 4: inputs whose schema depends on others, and entities, in dependency order.

use serde_json::Value;

use super::arguments::Read;
use super::entities::{self, Entities};
use super::{admission, outputs};
use crate::call::{Call, Context};
use crate::check::{Compiled, compile};
use crate::registry::Stage;
use crate::result::{CallResult, Failure};
use crate::schema;
use crate::tool::Refiner;

/// Refines and loads every input that is sound and has sound dependencies.
pub(super) async fn resolve_stages(
    context: &Context,
    read: &mut Read<'_>,
) -> Result<Entities, Failure> {
    let mut progress = Progress::default();
    for stage in &context.entry().stages {
        if progress.can_reach(stage, read) && read.position_of(&stage.input).is_some() {
            let schema = progress.refinement(context, stage, read).await?;
            progress.resolve(context, stage, schema, read).await?;
        }
    }
    Ok(progress.entities)
}

/// The input schema with every refinement that the arguments so far allow.
pub(super) async fn refined_schema(context: &Context, mut read: Read<'_>) -> CallResult {
    let entry = context.entry();
    let mut refiners = entry.stages.iter().filter_map(|stage| stage.refiner.as_ref());
    let depended_on: Vec<_> = refiners.by_ref().flat_map(|refiner| &refiner.depends_on).collect();
    let mut published = entry.definition.input_schema.clone();
    let mut progress = Progress::default();
    for stage in &entry.stages {
        if !progress.has_dependencies(stage, &read) {
            continue;
        }
        let schema = progress.refinement(context, stage, &mut read).await?;
        if let (Some(declared), Some(narrower)) =
            (published["properties"].get_mut(&stage.input), &schema)
        {
            schema::intersect(declared, schema::embed_written(narrower.clone(), &stage.input));
        }
        if depended_on.contains(&&stage.input) && !read.is_at_fault(&stage.input) {
            progress.resolve(context, stage, schema, &mut read).await?;
        }
    }
    // What is missing, or wrong in an input that no refiner reads, can still be put right later.
    let given: Vec<_> =
        depended_on.into_iter().filter(|input| read.position_of(input).is_some()).collect();
    read.violations.retain(|violation| given.iter().any(|input| violation.concerns(input)));
    if !read.violations.is_empty() {
        return Err(Failure::invalid(read.violations));
    }
    entities::check_operations(context, &progress.entities).await?;
    outputs::of_value(&published)
}

#[derive(Default)]
struct Progress<'e> {
    entities: Entities,
    /// Inputs that could not be checked, because one that they depend on is at fault.
    unreached: Vec<&'e str>,
}

impl<'e> Progress<'e> {
    fn has_dependencies(&mut self, stage: &'e Stage, read: &Read<'_>) -> bool {
        let mut dependencies = stage.refiner.iter().flat_map(|refiner| &refiner.depends_on);
        let has_all = dependencies
            .all(|input| !read.is_at_fault(input) && !self.unreached.contains(&&**input));
        // A full list of violations may have been cut before the one that matters.
        let has_all = has_all && read.violations.len() < crate::check::MAX_VIOLATIONS;
        if !has_all {
            self.unreached.push(&stage.input);
        }
        has_all
    }

    fn can_reach(&mut self, stage: &'e Stage, read: &Read<'_>) -> bool {
        self.has_dependencies(stage, read) && !read.is_at_fault(&stage.input)
    }

    async fn refinement(
        &mut self,
        context: &Context,
        stage: &'e Stage,
        read: &mut Read<'_>,
    ) -> Result<Option<Value>, Failure> {
        let Some(Refiner { refine, .. }) = &stage.refiner else { return Ok(None) };
        let call = Call::new(context, Some(read.tape.get(read.root)), &self.entities, Vec::new());
        let refined = refine(&call).value().await;
        let objections = call.take_violations();
        match refined {
            Some(Ok(schema)) => Ok(Some(schema)),
            // Always masked: the caller's input is not what failed.
            Some(Err(error)) => {
                Err(Failure::internal(format!("the refiner of `{}` failed: {error}", stage.input)))
            }
            None if objections.is_empty() => Err(admission::unprepared(&call)),
            None => {
                read.violations.extend(objections);
                self.unreached.push(&stage.input);
                Ok(None)
            }
        }
    }

    async fn resolve(
        &mut self,
        context: &Context,
        stage: &Stage,
        refined: Option<Value>,
        read: &mut Read<'_>,
    ) -> Result<(), Failure> {
        if let Some(schema) = refined {
            check_refined(context, &stage.input, schema, read)?;
        }
        let is_sound = !read.is_at_fault(&stage.input) && !self.unreached.contains(&&*stage.input);
        if let (Some(entity), Some(at), true) =
            (stage.entity, read.position_of(&stage.input), is_sound)
        {
            match entities::load(context, entity, &stage.input, read.tape.get(at)).await? {
                Ok(loaded) => self.entities.push((stage.input.clone(), loaded)),
                Err(violations) => read.violations.extend(violations),
            }
        }
        Ok(())
    }
}

fn check_refined(
    context: &Context,
    input: &str,
    mut schema: Value,
    read: &mut Read<'_>,
) -> Result<(), Failure> {
    let entry = context.entry();
    let (Some(at), Some(declared)) = (read.position_of(input), entry.inputs.property(input)) else {
        return Ok(());
    };
    if entry.inputs.holds_secret(input) && schema.is_object() {
        schema["writeOnly"] = true.into();
    }
    let refined = compile(&schema)
        .map_err(|cause| Failure::internal(format!("the refined schema of `{input}`: {cause}")))?;
    let is_optional = !entry.definition.requires(input)
        && !entry.fallbacks.iter().any(|each| each.input == input);
    if is_optional && !read.reading.exact && refined.means_absent(Compiled::ROOT, read.tape.get(at))
    {
        read.remove(input);
        return Ok(());
    }
    let reading =
        crate::check::Reading { depth: read.reading.depth.saturating_sub(1), ..read.reading };
    let mut violations = refined.check(Compiled::ROOT, &mut read.tape, at, reading);
    if violations.is_empty() {
        // Conversion may have changed the value, and a refiner can only narrow.
        violations = entry.inputs.violations(declared, read.tape.get(at), reading);
    }
    read.violations.extend(violations.into_iter().map(|violation| violation.within(input)));
    Ok(())
}
