//! Reads the arguments: presets, conversion and validation, then entities and refiners.

use serde_json::Value;

use super::arguments::Checked;
use super::entities;
use super::look_up::Found;
use super::open::Opened;
use super::refine::Refining;
use super::rulings::Rulings;
use crate::call::Call;
use crate::check::Reading;
use crate::result::Failure;

/// Where a call's arguments are read into. The caller of [`read`] owns it, because handing back
/// something this large through a future would cost a small call a tenth of its time.
#[derive(Default)]
pub(super) struct Desk<'a> {
    arguments: Checked<'a>,
    rulings: Rulings,
}

/// Arguments that have been checked as far as they can be.
///
/// They may have violations. Those are reported by the next phase, together with what the
/// parameters' own types object to, so that one retry can fix everything.
#[derive(Clone, Copy)]
pub(super) struct Read<'a> {
    found: &'a Found<'a>,
    desk: &'a Desk<'a>,
}

impl<'a> Read<'a> {
    #[inline]
    pub(super) fn found(self) -> &'a Found<'a> {
        self.found
    }

    #[inline]
    pub(super) fn arguments(self) -> &'a Checked<'a> {
        &self.desk.arguments
    }

    /// The rules that had to be decided before a refiner ran.
    #[inline]
    pub(super) fn rulings(self) -> &'a Rulings {
        &self.desk.rulings
    }

    #[inline]
    pub(super) fn as_call(self) -> Call<'a> {
        self.arguments().as_call(&self.found.context, self.found.entry)
    }
}

#[inline]
pub(super) async fn read<'d, 'a>(
    opened: Opened<'a>,
    desk: &'d mut Desk<'a>,
) -> Result<Read<'d>, Failure> {
    let found = opened.found();
    read_as_declared(found, &mut desk.arguments)?;
    if !found.entry.stages.is_empty() {
        Box::pin(load_and_refine(found, desk)).await?;
        stop_if_conversion_was_cut_short(found, &desk.arguments)?;
    }
    Ok(Read { found, desk })
}

/// Reads arguments that may be incomplete, and gives the input schema as the refiners narrow it.
/// Until every rule can be decided, that is the declared schema.
pub(super) async fn read_so_far(opened: Opened<'_>) -> Result<Value, Failure> {
    let found = opened.found();
    let Desk { mut arguments, mut rulings } = Desk::default();
    read_as_declared(found, &mut arguments)?;
    let mut schema = found.entry.definition.input_schema.clone();
    if found.entry.stages.refiners.is_empty() {
        return Ok(schema);
    }
    load_entities(found, &mut arguments).await?;
    let mut refining = Refining { found, arguments: &mut arguments };
    if refining.pass_rules(&mut rulings).await? {
        refining.narrow(&mut schema).await?;
    }

    // What is missing, or wrong in an input that no refiner reads, can still be put right later.
    let dependencies = refining.dependencies();
    let given: Vec<_> = dependencies.filter(|input| arguments.value_of(input).is_some()).collect();
    let mut violations = std::mem::take(&mut arguments.unchecked.violations);
    violations.retain(|violation| given.iter().any(|input| violation.concerns(input)));
    if !violations.is_empty() {
        return Err(Failure::invalid(violations));
    }
    match rulings.denial {
        Some(denial) => Err(denial),
        None => Ok(schema),
    }
}

#[inline(always)]
fn read_as_declared<'a>(found: &'a Found<'a>, arguments: &mut Checked<'a>) -> Result<(), Failure> {
    let settings = found.settings();
    let reading = Reading {
        exact: found.options.exact,
        conceals: found.context.is_nested(),
        depth: settings.limits.depth(),
        deadline: found.context.deadline(),
    };
    arguments.read(settings, found.entry, found.arguments, reading)?;
    stop_if_conversion_was_cut_short(found, arguments)
}

/// Past the deadline, a violation may only mean that conversion did not get that far.
#[inline(always)]
fn stop_if_conversion_was_cut_short(
    found: &Found<'_>,
    arguments: &Checked<'_>,
) -> Result<(), Failure> {
    if arguments.unchecked.violations.is_empty() {
        return Ok(());
    }
    found.context.controls.check_interruption()
}

async fn load_and_refine<'a>(found: &'a Found<'a>, desk: &mut Desk<'a>) -> Result<(), Failure> {
    let Desk { arguments, rulings } = desk;
    load_entities(found, arguments).await?;
    if arguments.unchecked.unrefined.is_empty() {
        return Ok(());
    }
    let mut refining = Refining { found, arguments };
    if found.entry.definition.access.depends_on_input()
        && !Box::pin(refining.pass_rules(rulings)).await?
    {
        return Ok(());
    }
    refining.check_the_rest().await
}

/// Loads those that wait for no refiner.
async fn load_entities<'a>(
    found: &'a Found<'a>,
    arguments: &mut Checked<'a>,
) -> Result<(), Failure> {
    let stages = &found.entry.stages;
    for stage in &stages.refiners {
        if arguments.value_of(&stage.input).is_some() {
            arguments.unchecked.unrefined.push(&stage.input);
        }
    }
    for stage in &stages.entities {
        Box::pin(entities::load(found, stage, arguments)).await?;
    }
    Ok(())
}
