//! An entity type as data, so that the gate is compiled once for all of them.

use std::any::Any;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use serde::Deserialize;
use serde_json::Value;

use super::{Entity, Handled};
use crate::access::Access;
use crate::context::Context;
use crate::json::{Json, Tape};
use crate::result::ToolError;
use crate::sync::BoxFuture;

pub(crate) type AnyEntity = Arc<dyn Any + Send + Sync>;

/// For each id, the entity if there is one.
type Found = Result<Vec<Option<AnyEntity>>, ToolError>;

#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct EntityType {
    pub(crate) kind: &'static str,
    pub(crate) operations: &'static [&'static str],
    pub(crate) load: for<'a> fn(&[Json<'_>], &'a Context) -> BoxFuture<'a, Found>,
    pub(crate) access:
        for<'a> fn(&'a AnyEntity, &'a str, &'a Context) -> BoxFuture<'a, Result<Access, ToolError>>,
    pub(crate) handles: Option<HandleCodec>,
    /// The input takes several. An id may be a list itself, so its JSON does not tell.
    pub(crate) is_list: bool,
}

impl EntityType {
    pub(crate) fn of<E: Entity>(handles: Option<HandleCodec>, is_list: bool) -> Self {
        Self {
            kind: E::KIND,
            operations: E::OPERATIONS,
            load: load::<E>,
            access: access::<E>,
            handles,
            is_list,
        }
    }
}

fn load<'a, E: Entity>(ids: &[Json<'_>], context: &'a Context) -> BoxFuture<'a, Found> {
    // What the id type refuses names no entity.
    let ids: Vec<_> = ids.iter().map(|id| E::Id::deserialize(*id).ok()).collect();
    Box::pin(async move {
        let mut seen = HashSet::with_capacity(ids.len());
        let distinct: Vec<_> =
            ids.iter().flatten().filter(|id| seen.insert(*id)).cloned().collect();
        let entities =
            if distinct.is_empty() { Vec::new() } else { E::load(&distinct, context).await? };
        let mut by_id = HashMap::with_capacity(entities.len());
        for entity in entities {
            if let Some(id) = entity.id() {
                by_id.insert(id, Arc::new(entity) as AnyEntity);
            }
        }
        Ok(ids.iter().map(|id| by_id.get(id.as_ref()?).cloned()).collect())
    })
}

fn access<'a, E: Entity>(
    entity: &'a AnyEntity,
    operation: &'a str,
    context: &'a Context,
) -> BoxFuture<'a, Result<Access, ToolError>> {
    Box::pin(async move {
        let Some(entity) = entity.downcast_ref::<E>() else { return Ok(Access::neutral()) };
        let is_creation = operation == "update" && entity.id().is_none();
        entity.access(if is_creation { "create" } else { operation }, context).await
    })
}

/// How the entities of one type are read back from a handle.
#[doc(hidden)]
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub struct HandleCodec {
    pub(crate) decode: fn(&[u8]) -> Option<Decoded>,
    pub(crate) encode: fn(&AnyEntity) -> Option<Value>,
    pub(crate) id: fn(&AnyEntity) -> Option<Value>,
    pub(crate) revision: fn(&AnyEntity) -> Option<u64>,
    pub(crate) hint: fn(&AnyEntity) -> Option<String>,
    pub(crate) to_approve: fn(&AnyEntity) -> Option<Value>,
}

/// The entity that a handle holds.
pub(crate) struct Decoded {
    pub(crate) entity: AnyEntity,
    /// Once it has been saved, its id at the start of a tape.
    pub(crate) id: Option<Tape<'static>>,
}

impl HandleCodec {
    pub(crate) fn of<E: Handled>() -> Self {
        Self {
            decode: decode::<E>,
            encode: |entity| serde_json::to_value(entity.downcast_ref::<E>()?).ok(),
            id: |entity| serde_json::to_value(entity.downcast_ref::<E>()?.id()?).ok(),
            revision: |entity| entity.downcast_ref().map(E::revision),
            hint: |entity| entity.downcast_ref().map(E::hint),
            to_approve: |entity| entity.downcast_ref().map(E::to_approve),
        }
    }
}

fn decode<E: Handled>(bytes: &[u8]) -> Option<Decoded> {
    let entity: E = serde_json::from_slice(bytes).ok()?;
    let mut tape = Tape::default();
    let id = entity.id().map(|id| tape.encode(&id, usize::MAX)).transpose().ok()?;
    Some(Decoded { entity: Arc::new(entity), id: id.map(|_| tape) })
}
