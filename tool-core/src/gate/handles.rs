//! Handles to and from the store. Each is filed under its owner, so nobody else can name it.

use std::sync::Arc;

use super::entities::Entities;
use crate::call::{Context, Scope};
use crate::entity::{AnyEntity, EntityType, Lease};
use crate::json::Tape;
use crate::result::{Code, Failure, Minted};
use crate::store::StoreKey;
use crate::sync::lock;

/// Longer than any token that we mint.
const MAX_TOKEN_LEN: usize = 64;

/// What a handle holds.
pub(super) struct Held {
    pub(super) value: AnyEntity,
    pub(super) id: Option<Tape<'static>>,
    pub(super) lease: Arc<Lease>,
}

/// The kind is part of the name, so a handle cannot be read as another kind of entity.
fn name_in_store(kind: &str, token: &str) -> String {
    format!("{token}:{kind}")
}

pub(super) async fn fetch(
    context: &Context,
    entity: EntityType,
    token: &str,
) -> Result<Option<Held>, Failure> {
    let (Some(owner), Some(codec), true) =
        (context.account().key(), entity.handles, token.len() <= MAX_TOKEN_LEN)
    else {
        return Ok(None);
    };
    let key = StoreKey { owner: &owner, name: &name_in_store(entity.kind, token) };
    let stored = context.registry.store().get(key).await.map_err(|error| context.expose(error))?;
    Ok(stored.and_then(|stored| {
        let (value, id) = (codec.decode)(&stored)?;
        let lease =
            Lease { kind: entity.kind, token: token.to_owned(), stored, changed: None.into() };
        Some(Held { value, id, lease: Arc::new(lease) })
    }))
}

/// Stores the handles that a call made or changed, before its resources commit.
pub(super) async fn keep(
    context: &Context,
    minted: Vec<Minted>,
    entities: &Entities,
) -> Result<(), Failure> {
    let mut writes = Vec::new();
    for lease in
        entities.iter().flat_map(|(_, loaded)| loaded).filter_map(|loaded| loaded.lease.as_ref())
    {
        if let Some(changed) = lock(&lease.changed).take() {
            let name = name_in_store(lease.kind, &lease.token);
            writes.push((name, Some(lease.stored.clone()), changed.map_err(Failure::internal)?));
        }
    }
    writes.extend(
        minted.into_iter().map(|new| (name_in_store(new.kind, &new.token), None, new.entity)),
    );
    for (name, before, after) in writes {
        if !swap(context, &name, before.as_deref(), Some(&after)).await? {
            return Err(Failure::new(
                Code::Conflict,
                "the handle changed or expired during the call; try again",
            ));
        }
        context.scope().note_handle_write(name, before, after);
    }
    Ok(())
}

/// Puts back what a call that failed in the end has written.
pub(super) async fn undo(context: &Context, scope: &Scope) {
    let writes = std::mem::take(&mut *lock(&scope.handle_writes));
    for write in writes.into_iter().rev() {
        if let Err(failure) =
            swap(context, &write.name, Some(&write.after), write.before.as_deref()).await
        {
            tracing::warn!(target: "tool_core", %failure, "a handle could not be put back");
        }
    }
}

async fn swap(
    context: &Context,
    name: &str,
    expected: Option<&[u8]>,
    new: Option<&[u8]>,
) -> Result<bool, Failure> {
    let owner =
        context.account().key().ok_or_else(|| Failure::internal("a handle needs an owner"))?;
    let settings = context.registry.settings();
    let swapped = settings.store.swap(
        StoreKey { owner: &owner, name },
        expected,
        new,
        settings.handle_lifetime,
    );
    swapped.await.map_err(|error| context.expose(error))
}
