//! The rules over a call's inputs: the operations on its entities, and the tool's own rules.
//!
//! Most calls have them decided all at once, when the arguments have been read. Beside a refiner
//! each is decided as soon as the inputs that it reads are checked, because what a refiner says is
//! only for a caller whom every rule allows.

use std::pin::pin;

use super::arguments::Checked;
use super::look_up::{Found, missing_state};
use super::standing::denied;
use crate::call::Call;
use crate::entity::LoadedInput;
use crate::result::Failure;
use crate::sync::catch_async;

/// The rules that have been decided, so that none is asked twice.
#[derive(Default)]
pub(super) struct Rulings {
    /// How many of the loaded inputs have had their operations allowed.
    allowed_inputs: usize,
    /// Which of the tool's rules have allowed.
    allowed_rules: Vec<usize>,
    /// It waits here, because input that breaks the declared schema is reported before a denial.
    pub(super) denial: Option<Failure>,
}

/// Where the rules stand while some inputs are unchecked.
pub(super) enum Standing {
    Allowed,
    /// Some rule reads these inputs, which are at fault or have yet to be refined.
    Waiting(Vec<String>),
    /// A rule has denied, or cannot be decided for these arguments.
    NotAllowed,
}

impl Rulings {
    /// Decides every rule whose inputs are checked.
    pub(super) async fn decide_early(
        &mut self,
        found: &Found<'_>,
        arguments: &mut Checked<'_>,
    ) -> Result<Standing, Failure> {
        if let Err(denial) =
            check_operations(found, &arguments.entities[self.allowed_inputs..]).await
        {
            self.denial = Some(denial);
            return Ok(Standing::NotAllowed);
        }
        self.allowed_inputs = arguments.entities.len();
        let entity_inputs = found.entry.stages.entities.iter().map(|stage| &stage.input);
        let mut wanted: Vec<_> =
            entity_inputs.filter(|input| arguments.unchecked.includes(input)).cloned().collect();

        for (index, rule) in found.entry.rules.iter().enumerate() {
            if self.allowed_rules.contains(&index) {
                continue;
            }
            arguments.unchecked.take_wanted();
            let call = arguments.as_call(&found.context, found.entry);
            let verdict = catch_async(pin!(async { rule(&call).value().await })).await;
            let objections = call.take_objections();
            let withheld = arguments.unchecked.take_wanted();
            if !withheld.is_empty() {
                // Whatever it said, or however it failed, it did so without those inputs.
                wanted.extend(withheld);
                continue;
            }
            let verdict = verdict
                .map_err(|panic| Failure::internal(format!("an access rule {}", panic.0)))?;
            if verdict.is_none() {
                if objections.is_empty() {
                    return Err(missing_state());
                }
                arguments.unchecked.violations.extend(objections);
                return Ok(Standing::NotAllowed);
            }
            if let Err(denial) = found.require(verdict) {
                self.denial = Some(denial);
                return Ok(Standing::NotAllowed);
            }
            self.allowed_rules.push(index);
        }

        Ok(if !wanted.is_empty() {
            Standing::Waiting(wanted)
        } else if lacks_the_entity_that_is_its_rule(found, &arguments.entities) {
            Standing::NotAllowed
        } else {
            Standing::Allowed
        })
    }

    /// Decides the operations that are left, once every entity is loaded.
    pub(super) async fn decide_entities(
        &self,
        found: &Found<'_>,
        inputs: &[LoadedInput<'_>],
    ) -> Result<(), Failure> {
        if lacks_the_entity_that_is_its_rule(found, inputs) {
            return Err(no_entity());
        }
        check_operations(found, &inputs[self.allowed_inputs..]).await
    }

    /// Decides the tool's rules that are left, once every input is checked.
    pub(super) async fn decide_rules<'c>(
        &self,
        found: &Found<'_>,
        call: &'c Call<'c>,
    ) -> Result<(), Failure> {
        for (index, rule) in found.entry.rules.iter().enumerate() {
            if !self.allowed_rules.contains(&index) {
                found.require(rule(call).value().await)?;
            }
        }
        Ok(())
    }
}

/// Where entities are the whole rule, a call that passes none would pass unchecked.
fn lacks_the_entity_that_is_its_rule(found: &Found<'_>, inputs: &[LoadedInput<'_>]) -> bool {
    let access = &found.entry.definition.access;
    let is_whole_rule =
        access.permission.is_none() && access.rule.is_none() && !access.entities.is_empty();
    is_whole_rule && inputs.iter().all(|input| input.entities.is_empty())
}

pub(super) fn no_entity() -> Failure {
    denied("access follows from an entity, and the call names none")
}

async fn check_operations(found: &Found<'_>, inputs: &[LoadedInput<'_>]) -> Result<(), Failure> {
    for LoadedInput { input, entities } in inputs {
        let stage = found.entry.stages.entity(input).ok_or_else(missing_state)?;
        for &operation in &stage.operations {
            // Loading has asked that already.
            if operation == "view" {
                continue;
            }
            for loaded in entities {
                let answer =
                    (stage.entity.access)(&loaded.authority, operation, &found.context).await;
                let access = answer.map_err(|error| found.expose(error))?;
                if !access.is_allowed() {
                    let usual = format!("you may not {operation} this {}", stage.entity.kind);
                    return Err(denied(access.reason().unwrap_or(&usual)));
                }
            }
        }
    }
    Ok(())
}
