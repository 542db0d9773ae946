//! Has a person approve the call, where that is demanded, and then asks the hooks.
//!
//! The gate never waits for a person. It fails with the question, which closes the call's resources,
//! and the host sends the call again with the answer. So everything is checked afresh after a yes.

use super::answers::Answer;
use super::approval::approval_for;
use super::authorize::Authorized;
use super::read::Read;
use super::standing::denied;
use crate::result::{Code, Failure, Question};

/// Proof that an authorized call has every approval that it needs, and that no hook has refused it.
pub(super) struct Confirmed(());

/// It changes nothing. The borrow is `mut` only because the tool inside is not `Sync`.
#[inline]
pub(super) async fn confirm(authorized: &mut Authorized<'_>) -> Result<Confirmed, Failure> {
    let found = authorized.found();
    let is_demanded = found.view.demands_approval(found.entry)
        || (found.context.controls.asks_before_destructive && found.entry.definition.destructive);
    if matches!(found.options.answers.approval, Answer::YesUnseen) {
        found.context.note_approval();
    } else if is_demanded {
        Box::pin(demand_approval(authorized.read)).await?;
        found.context.note_approval();
    }
    ask_hooks(authorized)?;
    Ok(Confirmed(()))
}

async fn demand_approval(read: Read<'_>) -> Result<(), Failure> {
    let found = read.found();
    let mut failure = Failure::new(
        Code::NeedsConfirmation,
        format!("`{}` needs confirmation", found.entry.definition.id),
    );
    // The tool around a nested call has started, and cannot be sent again with an answer.
    if found.context.is_nested() {
        if !found.view.demands_approval(found.entry) {
            return Err(denied(&format!(
                "`{}` is destructive, and nobody was asked about the tool that calls it; mark that one destructive too",
                found.entry.definition.id
            )));
        }
        return Err(failure);
    }
    let approval = approval_for(found.entry, read.arguments());
    if let Answer::Yes(consent) = &found.options.answers.approval
        && consent.covers(&approval).await?
    {
        return Ok(());
    }
    failure.0.question = Some(Box::new(Question::Approval(approval)));
    Err(failure)
}

/// They come last, so that a call which is sent again with an answer meets them only once.
#[inline]
pub(super) fn ask_hooks(authorized: &Authorized<'_>) -> Result<(), Failure> {
    let found = authorized.found();
    for hook in &found.settings().hooks {
        hook.before(authorized.call).map_err(|error| found.expose(error))?;
    }
    Ok(())
}
