//! The trait that an application implements for each kind of record.

use std::hash::Hash;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::access::Access;
use crate::context::Context;
use crate::result::ToolError;

/// A record that callers name by id: how it is loaded, and who may do what to it.
///
/// ```
/// use tool_core::{Access, Context, Entity, ToolError, tool};
///
/// #[derive(Clone)]
/// struct Note { id: u32, owner: String }
///
/// impl Entity for Note {
///     type Id = u32;
///     const KIND: &str = "note";
///
///     fn id(&self) -> Option<u32> { Some(self.id) }
///
///     async fn load(ids: &[u32], context: &Context) -> Result<Vec<Self>, ToolError> {
///         let notes = context.state::<Vec<Note>>()?;
///         Ok(notes.iter().filter(|note| ids.contains(&note.id)).cloned().collect())
///     }
///
///     async fn access(&self, _operation: &str, context: &Context) -> Result<Access, ToolError> {
///         Ok(context.account().is(&self.owner).into())
///     }
/// }
///
/// /// Archives a note.
/// #[tool(operation = Write)]
/// fn archive(#[input(entity(op = "update"))] note: Note) {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an entity",
    note = "implement `tool_core::Entity` for it"
)]
pub trait Entity: Clone + Send + Sync + 'static {
    /// What callers name it by.
    type Id: Clone + Eq + Hash + Send + Sync + Serialize + DeserializeOwned + JsonSchema;

    /// What it is called in messages and catalogs, such as `article`.
    const KIND: &'static str;

    /// The operations that tools may ask for. Any other fails when the registry is built.
    const OPERATIONS: &'static [&'static str] = &["view", "create", "update", "delete"];

    /// Its id, or `None` while it is unsaved.
    fn id(&self) -> Option<Self::Id>;

    /// Loads those of `ids` that exist, in any order. It is called once for a whole list.
    fn load(
        ids: &[Self::Id],
        context: &Context,
    ) -> impl Future<Output = Result<Vec<Self>, ToolError>> + Send;

    /// Whether the caller, `context.account()`, may do `operation` to it.
    ///
    /// `view` is asked of every entity that is passed. On an unsaved one, `update` is asked as
    /// `create`.
    fn access(
        &self,
        operation: &str,
        context: &Context,
    ) -> impl Future<Output = Result<Access, ToolError>> + Send;
}
