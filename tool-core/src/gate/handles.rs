//! What a call reads through handles, and what it leaves in them for the commit.
//!
//! Each handle is filed under its owner, so nobody else can name it.

use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::arguments::Checked;
use super::look_up::Found;
use crate::entity::{AnyEntity, Decoded, EntityType, HandleCodec, Lease, LoadedInput};
use crate::json::Json;
use crate::result::{Code, Failure, Minted};
use crate::store::{Claim, Fate, HandleChange, StoreKey, note_secrets, split_secrets};
use crate::sync::lock;

/// Longer than any token that we mint.
const MAX_TOKEN_LEN: usize = 64;

/// What a handle holds.
pub(super) struct Held {
    decoded: Decoded,
    pub(super) lease: Arc<Lease>,
}

impl Held {
    pub(super) fn entity(&self) -> &AnyEntity {
        &self.decoded.entity
    }

    /// `None` while it is unsaved.
    pub(super) fn id(&self) -> Option<Json<'_>> {
        Some(self.decoded.id.as_ref()?.get(0))
    }
}

/// The kind is part of the name, so a handle cannot be read as another kind of entity.
fn name_in_store(kind: &str, token: &str) -> String {
    [token, ":", kind].concat()
}

pub(super) async fn fetch(
    found: &Found<'_>,
    entity: &EntityType,
    codec: HandleCodec,
    token: &str,
) -> Result<Option<Held>, Failure> {
    let Some(owner) = found.context.account().key() else { return Ok(None) };
    if token.len() > MAX_TOKEN_LEN {
        return Ok(None);
    }
    let name = name_in_store(entity.kind, token);
    let key = StoreKey { owner: &owner, name: &name };
    let stored = match staged(found, &name) {
        Some(staged) => Some(staged),
        None => found.settings().handles.read(key).await.map_err(|error| found.expose(error))?,
    };
    let Some(stored) = stored else { return Ok(None) };

    let mut value = &*stored;
    while let Some(claim) = Claim::read(value) {
        let fate = match found.settings().handles.fate_of(&claim) {
            Fate::Unknown => Box::pin(fate_by_records(found, entity, codec, &claim)).await?,
            known => known,
        };
        value = match fate {
            Fate::Committed => claim.after,
            Fate::NeverTried => claim.before,
            Fate::Unknown | Fate::UnderWay => {
                return Err(
                    Box::pin(warn_of_a_copy(found, entity, key, &stored, claim.before)).await
                );
            }
        };
    }
    let (secrets, json) = split_secrets(value);
    let Some(decoded) = (codec.decode)(json) else { return Ok(None) };
    let lease = Lease {
        kind: entity.kind,
        token: token.to_owned(),
        stored: stored.into(),
        secrets,
        changed: None.into(),
    };
    Ok(Some(Held { decoded, lease: Arc::new(lease) }))
}

/// What an earlier nested call has left in the handle.
fn staged(found: &Found<'_>, name: &str) -> Option<Vec<u8>> {
    let changes = lock(&found.context.used_scope()?.handle_changes);
    Some(changes.get(name)?.after.clone())
}

/// Whether a claim's commit happened, as far as the application's own records show.
///
/// Only a record that is exactly the claimed value proves it. Its id and revision would not do: after
/// a rollback, another save may have been given the same ones.
async fn fate_by_records(
    found: &Found<'_>,
    entity: &EntityType,
    codec: HandleCodec,
    claim: &Claim<'_>,
) -> Result<Fate, Failure> {
    let decode = |value| (codec.decode)(split_secrets(value).1);
    let Some(Decoded { entity: claimed, id: Some(id) }) = decode(claim.after) else {
        return Ok(Fate::NeverTried);
    };
    let records =
        (entity.load)(&[id.get(0)], &found.context).await.map_err(|error| found.expose(error))?;
    let Some(Some(record)) = records.first() else { return Ok(Fate::NeverTried) };
    if (codec.encode)(record).is_some_and(|saved| Some(saved) == (codec.encode)(&claimed)) {
        return Ok(Fate::Committed);
    }
    // The old value of a saved entity is safe to go on with, since its revision gives a conflict if
    // it is out of date. That of a draft has no such check.
    let was_draft = decode(claim.before).is_some_and(|before| before.id.is_none());
    Ok(if was_draft { Fate::Unknown } else { Fate::NeverTried })
}

/// The record with the draft's would-be id is either the draft, since changed, or someone else's.
/// Saving again could make a copy and refusing would lose the draft, so the caller is told once.
async fn warn_of_a_copy(
    found: &Found<'_>,
    entity: &EntityType,
    key: StoreKey<'_>,
    stored: &[u8],
    draft: &[u8],
) -> Failure {
    let change = HandleChange { before: Some(stored.to_vec()), after: draft.to_vec() };
    if let Err(error) = found.settings().handles.write(key, &change).await {
        return found.expose(error);
    }
    let message = format!(
        "an earlier save of this {} was interrupted, and may have gone through; look for it, and if it is not there, send this call again",
        entity.kind
    );
    Failure::new(Code::Conflict, message)
}

/// Notes the handles that a tool has made or changed, to be stored when the outermost call commits.
pub(super) fn stage(
    found: &Found<'_>,
    minted: Vec<Minted>,
    inputs: &[LoadedInput<'_>],
) -> Result<(), Failure> {
    let leases =
        inputs.iter().flat_map(|input| &input.entities).filter_map(|loaded| loaded.lease.as_ref());
    let mut own = Vec::new();
    for lease in leases {
        if let Some(changed) = lock(&lease.changed).take() {
            let after = changed.map_err(Failure::internal)?;
            let change =
                HandleChange { before: Some(std::mem::take(&mut lock(&lease.stored))), after };
            own.push((name_in_store(lease.kind, &lease.token), change));
        }
    }
    for Minted { kind, token, entity } in minted {
        own.push((name_in_store(kind, &token), HandleChange { before: None, after: entity }));
    }
    if own.is_empty() {
        return Ok(());
    }

    // All or none of them, since the tool around a nested call may go on after it has failed.
    let mut changes = lock(&found.context.scope().handle_changes);
    own.sort_by(|(left, _), (right, _)| left.cmp(right));
    let changes_one_twice = own.windows(2).any(|pair| pair[0].0 == pair[1].0);
    let is_overtaken = |(name, change): &(String, HandleChange)| {
        changes.get(name).is_some_and(|earlier| change.before.as_ref() != Some(&earlier.after))
    };
    if changes_one_twice || own.iter().any(is_overtaken) {
        let message = "the call changes one handle in two places, and one change would be lost";
        return Err(Failure::new(Code::Conflict, message));
    }
    for (name, change) in own {
        match changes.entry(name) {
            Entry::Occupied(earlier) => earlier.into_mut().after = change.after,
            Entry::Vacant(place) => _ = place.insert(change),
        }
    }
    Ok(())
}

/// Notes which of a call's secrets are in the handles that it or its nested calls have written, also
/// those that it got inside other handles.
pub(super) fn trace_secrets(found: &Found<'_>, arguments: &Checked<'_>) {
    let Some(scope) = found.context.used_scope() else { return };
    let mut changes = lock(&scope.handle_changes);
    if changes.is_empty() {
        return;
    }
    let mut secrets = found.entry.signature.inputs.secrets_in(arguments.all());
    for loaded in arguments.entities.iter().flat_map(|input| &input.entities) {
        secrets.extend(loaded.lease.iter().flat_map(|lease| &lease.secrets).cloned());
    }
    for change in changes.values_mut() {
        note_secrets(&mut change.after, &secrets);
    }
}
