//! Decides the rules over the inputs: entity operations first, then the tool's own. All must allow.
//!
//! The parameters are decoded here too, since a type may refuse a value that fits its schema, and
//! such input is reported as bad input rather than as a denial.

use super::look_up::{Found, missing_state};
use super::read::Read;
use super::rulings::no_entity;
use crate::call::Call;
use crate::check::Violation;
use crate::result::Failure;
use crate::tool::{Prepared, Run, Step};

/// A call that every rule allows, with its tool ready to start.
pub(super) struct Authorized<'c> {
    pub(super) read: Read<'c>,
    pub(super) call: &'c Call<'c>,
    body: Option<Run<'c>>,
}

impl<'c> Authorized<'c> {
    #[inline]
    pub(super) fn found(&self) -> &'c Found<'c> {
        self.read.found()
    }

    /// It can be taken once.
    #[inline]
    pub(super) fn take_body(&mut self) -> Option<Run<'c>> {
        self.body.take()
    }
}

#[inline]
pub(super) async fn authorize<'c>(
    read: Read<'c>,
    call: &'c Call<'c>,
) -> Result<Authorized<'c>, Failure> {
    let found = read.found();
    let entry = found.entry;

    let mut denial = read.rulings().denial.clone();
    if denial.is_none() && call.is_sound() && !entry.stages.entities.is_empty() {
        denial =
            Box::pin(read.rulings().decide_entities(found, &read.arguments().entities)).await.err();
    }
    if denial.is_some() {
        call.note_denial();
    }

    let prepared = match (entry.prepare)(call) {
        Step::Ready(prepared) => prepared,
        Step::Pending(prepared) => prepared.await,
    };
    let Some(Prepared { answer, run: body }) = prepared else {
        return Err(why_unprepared(read, call, denial));
    };
    if let Some(denial) = denial {
        return Err(denial);
    }
    if entry.has_rule_in_prepare {
        found.require(answer.into_verdict())?;
    }
    if !entry.rules.is_empty() {
        Box::pin(read.rulings().decide_rules(found, call)).await?;
    }
    Ok(Authorized { read, call, body: Some(body) })
}

/// Why the tool could not be given its parameters.
#[cold]
fn why_unprepared(read: Read<'_>, call: &Call<'_>, denial: Option<Failure>) -> Failure {
    let arguments = read.arguments();
    let objections = call.take_objections();
    let is_ours =
        |objection: &&Violation| arguments.filled_in.iter().any(|input| objection.concerns(input));
    if let Some(objection) = objections.iter().find(is_ours) {
        return Failure::internal(format!(
            "a default or preset is refused by its own type: {objection}"
        ));
    }
    let violations = [arguments.unchecked.violations.clone(), objections].concat();
    if !violations.is_empty() {
        return Failure::invalid(violations);
    }
    match denial {
        Some(denial) => denial,
        // With no violation and no denial, only this keeps a refiner from running.
        None if !arguments.unchecked.unrefined.is_empty() => no_entity(),
        None => missing_state(),
    }
}
