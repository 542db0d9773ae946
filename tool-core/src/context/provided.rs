//! What each type that `#[context]` can name stands for, settled when the registry is built.

use std::any::{Any, TypeId, type_name};
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;

use crate::result::ToolError;

pub(crate) type Shared = Arc<dyn Any + Send + Sync>;

/// Where a value of one type comes from. A type has one role, or a tool could be handed a shared
/// value where it meant the caller's own.
#[derive(Clone)]
pub(crate) enum Role {
    /// The call's `Account` or `Context`.
    Framework,
    State(Shared),
    /// With its place among the registry's resources.
    Resource(usize),
    /// The application's user, which the caller's account carries.
    User,
}

impl Role {
    pub(crate) fn in_words(&self) -> &'static str {
        match self {
            Self::Framework => "given by each call",
            Self::State(_) => "state",
            Self::Resource(_) => "a per-call resource",
            Self::User => "the user type",
        }
    }
}

/// The role and the name of each type.
#[derive(Default)]
pub(crate) struct Provided(HashMap<TypeId, (Role, &'static str)>);

impl Provided {
    /// Gives a type its role. Saying the same again is harmless; anything else is an error in words.
    pub(crate) fn declare(
        &mut self,
        id: TypeId,
        name: &'static str,
        role: Role,
    ) -> Result<(), String> {
        let earlier = match self.0.entry(id) {
            Entry::Occupied(earlier) => &earlier.into_mut().0,
            Entry::Vacant(place) => {
                place.insert((role, name));
                return Ok(());
            }
        };
        match (earlier, &role) {
            (Role::User, Role::User) | (Role::Resource(_), Role::Resource(_)) => Ok(()),
            (Role::State(first), Role::State(second)) if Arc::ptr_eq(first, second) => Ok(()),
            (Role::State(_), Role::State(_)) => Err(format!(
                "state of type `{name}` is provided twice; wrap one in a type of its own"
            )),
            _ => Err(format!(
                "`{name}` is both {} and {}, so `#[context]` cannot tell which is meant; wrap one in a type of its own",
                earlier.in_words(),
                role.in_words()
            )),
        }
    }

    #[inline]
    pub(crate) fn role_of(&self, id: TypeId) -> Option<&Role> {
        self.0.get(&id).map(|(role, _)| role)
    }

    pub(crate) fn state<T: 'static>(&self) -> Result<&T, ToolError> {
        let state = match self.role_of(TypeId::of::<T>()) {
            Some(Role::State(state)) => state.downcast_ref(),
            _ => None,
        };
        state.ok_or_else(|| {
            ToolError::internal(format!("no state of type `{}` was provided", type_name::<T>()))
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &Role)> + Clone {
        self.0.values().map(|(role, name)| (*name, role))
    }

    pub(crate) fn name_of(&self, id: TypeId) -> Option<&'static str> {
        self.0.get(&id).map(|(_, name)| *name)
    }
}
