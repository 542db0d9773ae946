//! An entity on its way from one call to the next.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Entity;
use crate::result::Minted;
use crate::schema::mark;
use crate::sync::lock;
use crate::text::cut;

pub(crate) const HANDLE_PREFIX: &str = "handle:";

/// An [`Entity`] that can travel as a [`Handle`]. Its inputs then take a handle as well as an id.
pub trait Handled: Entity + Serialize + DeserializeOwned {
    /// A number that every save changes. A handle made from another revision is stale.
    fn revision(&self) -> u64;

    /// A few words by which a caller tells it from others.
    fn hint(&self) -> String;

    /// What a person who must approve a call may see of it: by default all that it serializes to.
    ///
    /// They are shown the parts that differ from the saved record, which for an unsaved one is all
    /// of this. Values that came from a `secret` input are masked. Leave out here whatever else the
    /// handle's owner must not read.
    fn to_approve(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// An entity, saved or not, that the caller holds by an unguessable name.
///
/// Returned, it gives the caller `{"handle": "handle:…", "hint": "…", "id": …}` and none of the
/// entity's other fields. As an input, any change made to it is kept under the same handle if the
/// call succeeds.
pub struct Handle<E: Handled> {
    entity: E,
    lease: Option<Arc<Lease>>,
    is_changed: bool,
}

/// A stored handle that a call is using.
pub(crate) struct Lease {
    pub(crate) kind: &'static str,
    pub(crate) token: String,
    /// What the call read, which must still be there when a change is written.
    pub(crate) stored: Mutex<Vec<u8>>,
    /// Values of secret inputs that earlier calls have copied into the entity.
    pub(crate) secrets: Vec<String>,
    /// The entity as the tool left it, if it changed it.
    pub(crate) changed: Mutex<Option<serde_json::Result<Vec<u8>>>>,
}

impl<E: Handled> Handle<E> {
    /// Gives the entity a new handle when it is returned.
    pub fn new(entity: E) -> Self {
        Self::leased(entity, None)
    }

    pub(super) fn leased(entity: E, lease: Option<Arc<Lease>>) -> Self {
        Self { entity, lease, is_changed: false }
    }

    fn mint(&self) -> Result<String, String> {
        let token = format!("{HANDLE_PREFIX}{}", uuid::Uuid::new_v4().simple());
        let entity = serde_json::to_vec(&self.entity).map_err(|error| error.to_string())?;
        Minted { kind: E::KIND, token: token.clone(), entity }.collect()?;
        Ok(token)
    }
}

/// Leaves out the handle's name and the entity's fields, as a log is no place for either.
impl<E: Handled> fmt::Debug for Handle<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Handle").field("hint", &self.entity.hint()).finish_non_exhaustive()
    }
}

impl<E: Handled> Deref for Handle<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.entity
    }
}

impl<E: Handled> DerefMut for Handle<E> {
    fn deref_mut(&mut self) -> &mut E {
        self.is_changed = true;
        &mut self.entity
    }
}

impl<E: Handled> Drop for Handle<E> {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.as_ref().filter(|_| self.is_changed) {
            // Most changes leave it about as long as it was.
            let mut json = Vec::with_capacity(lock(&lease.stored).len() + 64);
            *lock(&lease.changed) =
                Some(serde_json::to_writer(&mut json, &self.entity).map(|()| json));
        }
    }
}

impl<E: Handled> Serialize for Handle<E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let token = match &self.lease {
            Some(lease) => lease.token.clone(),
            None => self.mint().map_err(S::Error::custom)?,
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("handle", &token)?;
        map.serialize_entry("hint", &cut(&self.entity.hint()))?;
        if let Some(id) = self.entity.id() {
            map.serialize_entry("id", &id)?;
        }
        map.end()
    }
}

impl<E: Handled> JsonSchema for Handle<E> {
    fn schema_name() -> Cow<'static, str> {
        format!("Handle_{}", E::KIND).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut id = generator.subschema_for::<E::Id>();
        id.insert("description".into(), "Its id, once it has been saved.".into());
        json_schema!({
            "type": "object",
            "properties": {
                "handle": {"type": "string", "description": format!("Pass this as the {} of another tool.", E::KIND)},
                "hint": {"type": "string", "description": "What the handle stands for."},
                "id": id,
            },
            "required": ["handle", "hint"],
            mark::HANDLE: true,
        })
    }
}
