//! The parameter types that `#[input(entity(...))]` takes.

use std::sync::Arc;

use schemars::{Schema, SchemaGenerator, json_schema};

use super::{AnyEntity, Entity, HANDLE_PREFIX, Handle, HandleCodec, Handled, Lease};
use crate::seal::Seal;

/// One entity that the caller passed and may view.
#[doc(hidden)]
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub struct Loaded {
    /// What the tool gets, with any changes that its handle holds.
    pub(crate) value: AnyEntity,
    /// What access is decided on: the saved record, so that no unsaved change can grant anything.
    pub(crate) authority: AnyEntity,
    pub(crate) lease: Option<Arc<Lease>>,
}

/// The entities that one input names.
pub(crate) struct LoadedInput<'a> {
    pub(crate) input: &'a str,
    pub(crate) entities: Vec<Loaded>,
}

/// An [`Entity`] or a [`Handle`] to one, alone or in an `Option` or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an entity input",
    label = "not an entity",
    note = "implement `tool_core::Entity` for the type; it may stand in `Handle`, `Option` or `Vec`"
)]
pub trait EntityInput: Sized + Send {
    #[doc(hidden)]
    type Entity: Entity;
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const IS_OPTIONAL: bool = false;
    #[doc(hidden)]
    const IS_LIST: bool = false;

    #[doc(hidden)]
    fn schema(generator: &mut SchemaGenerator, takes_handles: bool) -> Schema {
        let id = generator.subschema_for::<<Self::Entity as Entity>::Id>();
        let handle = json_schema!({"type": "string", "pattern": format!("^{HANDLE_PREFIX}")});
        // The handle goes first: a string id would otherwise claim it.
        match (takes_handles, id.get("type").is_some_and(|name| name == "string")) {
            (false, _) => id,
            (true, false) => json_schema!({"anyOf": [id, handle]}),
            (true, true) => json_schema!({"anyOf": [handle, id]}),
        }
    }

    /// Set if the type has a `Handle` in it.
    #[doc(hidden)]
    fn handle_codec() -> Option<HandleCodec> {
        None
    }

    #[doc(hidden)]
    fn from_loaded(loaded: Option<&[Loaded]>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<E: Entity> EntityInput for E {
    type Entity = E;
    const SEAL: Seal = Seal;

    fn from_loaded(loaded: Option<&[Loaded]>) -> Option<Self> {
        loaded?.first()?.value.downcast_ref().cloned()
    }
}

#[diagnostic::do_not_recommend]
impl<E: Handled> EntityInput for Handle<E> {
    type Entity = E;
    const SEAL: Seal = Seal;

    fn handle_codec() -> Option<HandleCodec> {
        Some(HandleCodec::of::<E>())
    }

    fn from_loaded(loaded: Option<&[Loaded]>) -> Option<Self> {
        Some(Self::leased(E::from_loaded(loaded)?, loaded?.first()?.lease.clone()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: EntityInput> EntityInput for Option<T> {
    type Entity = T::Entity;
    const SEAL: Seal = Seal;
    const IS_OPTIONAL: bool = true;
    const IS_LIST: bool = T::IS_LIST;

    fn handle_codec() -> Option<HandleCodec> {
        T::handle_codec()
    }

    fn schema(generator: &mut SchemaGenerator, takes_handles: bool) -> Schema {
        T::schema(generator, takes_handles)
    }

    fn from_loaded(loaded: Option<&[Loaded]>) -> Option<Self> {
        if loaded.is_some() { T::from_loaded(loaded).map(Some) } else { Some(None) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: EntityInput> EntityInput for Vec<T> {
    type Entity = T::Entity;
    const SEAL: Seal = Seal;
    const IS_LIST: bool = true;

    fn handle_codec() -> Option<HandleCodec> {
        T::handle_codec()
    }

    fn schema(generator: &mut SchemaGenerator, takes_handles: bool) -> Schema {
        json_schema!({"type": "array", "items": T::schema(generator, takes_handles)})
    }

    fn from_loaded(loaded: Option<&[Loaded]>) -> Option<Self> {
        loaded?.chunks(1).map(|one| T::from_loaded(Some(one))).collect()
    }
}
