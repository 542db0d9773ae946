//! Whether the call can be made now, and what it holds while it lasts. It comes after admission, so
//! that a denied caller costs no transaction and takes nobody's place.

use super::admit::Admitted;
use super::answers::Answer;
use super::in_flight::Holder;
use super::look_up::Found;
use super::standing::denied;
use crate::result::{Code, Failure};

/// A call whose tool is available, and which has its place in flight and its resources.
pub(super) struct Opened<'a>(&'a Found<'a>);

impl<'a> Opened<'a> {
    #[inline]
    pub(super) fn found(&self) -> &'a Found<'a> {
        self.0
    }
}

#[inline]
pub(super) async fn open(admitted: Admitted<'_>) -> Result<Opened<'_>, Failure> {
    let found = admitted.found();
    check_availability(found)?;
    take_place(found)?;
    if !found.entry.resources.is_empty() {
        Box::pin(open_resources(found)).await?;
    }
    Ok(Opened(found))
}

#[inline]
fn check_availability(found: &Found<'_>) -> Result<(), Failure> {
    let entry = found.entry;
    let id = &entry.definition.id;
    // A no ends the call whatever has changed since the question, and opens nothing.
    if matches!(found.options.answers.approval, Answer::No) {
        return Err(Failure::new(
            Code::Declined,
            "the user did not approve the call, so it was not made",
        ));
    }
    if !entry.requirements.is_empty()
        && let Some(reason) = found.unmet_requirement()
    {
        return Err(Failure::new(Code::Unavailable, format!("`{id}` is not available: {reason}")));
    }
    if entry.waits && found.options.is_blocking {
        return Err(Failure::new(
            Code::Failed,
            format!("`{id}` is async; call it with `call_async`, from `async` code"),
        ));
    }
    if entry.returns.has_handles && found.context.account().key().is_none() {
        return Err(denied("this tool gives a handle, which needs an owner; sign in first"));
    }
    Ok(())
}

#[inline]
fn take_place(found: &Found<'_>) -> Result<(), Failure> {
    let settings = found.settings();
    let mut limits = Vec::new();
    if let Some(limit) = found.entry.max_in_flight {
        limits.push((Holder::Tool(found.entry.definition.id.clone()), limit));
    }
    // A nested call runs in the place that the account has already.
    if let Some(limit) = settings.limits.calls_per_account
        && !found.context.is_nested()
    {
        limits.push((Holder::Account(found.context.account().key_or_shared()), limit));
    }
    if !limits.is_empty() {
        let place = settings.in_flight.enter(limits)?;
        found.place.get_or_init(|| place);
    }
    Ok(())
}

async fn open_resources(found: &Found<'_>) -> Result<(), Failure> {
    for &resource in &found.entry.resources {
        found.context.open_resource(resource).await.map_err(|error| found.expose(error))?;
    }
    Ok(())
}
