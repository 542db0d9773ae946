//! Many tools from one definition.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::context::Shared;

/// One of the tools that a deriver gives. Its id is the base tool's, a colon and its key.
///
/// ```
/// use tool_core::{Derivative, tool};
///
/// struct Table(&'static str);
///
/// fn tables() -> [Derivative; 2] {
///     ["orders", "invoices"].map(|name| {
///         Derivative::new(name).permission(format!("count {name}")).data(Table(name))
///     })
/// }
///
/// /// Counts the rows of a table.
/// #[tool(operation = Read, permission = "count rows", deriver = tables)]
/// fn count(#[context] table: &Table) -> usize {
/// #   table.0.len()
///     // ...
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Derivative {
    pub(super) key: String,
    pub(super) label: Option<String>,
    pub(super) description: Option<String>,
    pub(super) permissions: Vec<String>,
    pub(super) icon: Option<String>,
    pub(super) tags: Vec<String>,
    pub(super) narrowings: Vec<(String, Value)>,
    pub(super) data: Vec<Shared>,
}

impl Derivative {
    /// A derivative that is like its base in all but id.
    pub fn new(key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            label: None,
            description: None,
            permissions: Vec::new(),
            icon: None,
            tags: Vec::new(),
            narrowings: Vec::new(),
            data: Vec::new(),
        }
    }

    /// Gives it its own label.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Gives it its own description.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Demands this instead of the base's permission. The base's other rules still apply. If
    /// you call it again, the caller must hold both.
    pub fn permission(mut self, permission: impl Into<String>) -> Self {
        self.permissions.push(permission.into());
        self
    }

    /// Gives it its own icon.
    pub fn icon(self, icon: impl Into<String>) -> Self {
        Self { icon: Some(icon.into()), ..self }
    }

    /// Adds a tag to those of the base.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Applies a schema on top of one input's own.
    pub fn narrow(mut self, input: impl Into<String>, schema: impl Into<Value>) -> Self {
        self.narrowings.push((input.into(), schema.into()));
        self
    }

    /// Gives it a value, which the tool takes by type with `#[context]`.
    pub fn data<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.data.push(Arc::new(value));
        self
    }
}

impl fmt::Debug for Derivative {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Derivative").field("key", &self.key).finish_non_exhaustive()
    }
}
