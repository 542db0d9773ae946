//! What a call reads through handles, and what it leaves in them for the commit.
//!
//! Each handle is filed under its owner, so nobody else can name it.

use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::look_up::Found;
use crate::entity::{AnyEntity, Decoded, EntityType, HandleCodec, Lease, LoadedInput};
use crate::json::Json;
use crate::result::{Failure, Minted};
use crate::store::{Claim, HandleChange, StoreKey, changed_meanwhile};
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
    let stored = match staged(found, &name) {
        Some(staged) => Some(staged),
        None => {
            let read = found.settings().handles.read(StoreKey { owner: &owner, name: &name });
            read.await.map_err(|error| found.expose(error))?
        }
    };
    let Some(stored) = stored else { return Ok(None) };

    let mut value = &*stored;
    while let Some(abandoned) = Claim::read(value) {
        let was_committed = Box::pin(is_saved(found, entity, codec, abandoned.after)).await?;
        value = if was_committed { abandoned.after } else { abandoned.before };
    }
    let Some(decoded) = (codec.decode)(value) else { return Ok(None) };
    let lease = Lease {
        kind: entity.kind,
        token: token.to_owned(),
        stored: stored.into(),
        changed: None.into(),
    };
    Ok(Some(Held { decoded, lease: Arc::new(lease) }))
}

/// What an earlier nested call has left in the handle.
fn staged(found: &Found<'_>, name: &str) -> Option<Vec<u8>> {
    let changes = lock(&found.context.used_scope()?.handle_changes);
    Some(changes.get(name)?.after.clone())
}

/// Whether the application's own records hold exactly this value. Its id and revision would not do:
/// after a rollback, another save may have been given the same ones.
async fn is_saved(
    found: &Found<'_>,
    entity: &EntityType,
    codec: HandleCodec,
    value: &[u8],
) -> Result<bool, Failure> {
    let Some(Decoded { entity: claimed, id: Some(id) }) = (codec.decode)(value) else {
        return Ok(false);
    };
    let records =
        (entity.load)(&[id.get(0)], &found.context).await.map_err(|error| found.expose(error))?;
    let saved = records.first().and_then(|record| (codec.encode)(record.as_ref()?));
    Ok(saved.is_some() && saved == (codec.encode)(&claimed))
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
            let change = HandleChange {
                before: Some(std::mem::take(&mut lock(&lease.stored))),
                after: changed.map_err(Failure::internal)?,
            };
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
        return Err(found.expose(changed_meanwhile()));
    }
    for (name, change) in own {
        match changes.entry(name) {
            Entry::Occupied(earlier) => earlier.into_mut().after = change.after,
            Entry::Vacant(place) => _ = place.insert(change),
        }
    }
    Ok(())
}
