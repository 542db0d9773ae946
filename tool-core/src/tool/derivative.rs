//! Many tools from one definition.

use std::sync::Arc;

use serde_json::Value;

use super::{Shared, Tool};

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
    key: String,
    label: Option<String>,
    description: Option<String>,
    permission: Option<String>,
    icon: Option<String>,
    tags: Vec<String>,
    narrowings: Vec<(String, Value)>,
    data: Vec<Shared>,
}

impl Derivative {
    /// A derivative that is like its base in all but id.
    pub fn new(key: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            label: None,
            description: None,
            permission: None,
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

    /// Demands this instead of the base's permission. The base's other rules still apply.
    pub fn permission(self, permission: impl Into<String>) -> Self {
        Self { permission: Some(permission.into()), ..self }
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

    pub(crate) fn apply_to(self, mut tool: Tool) -> Tool {
        let declared = &mut tool.declared;
        declared.id = format!("{}:{}", declared.id, self.key);
        let numbered = |label: String| format!("{label}: {}", self.key);
        declared.label = self.label.or(declared.label.take().map(numbered));
        declared.description = self.description.unwrap_or(declared.description.clone());
        if let Some(permission) = self.permission {
            declared.rules.permission = permission;
            declared.rules.public = false;
        }
        declared.icon = self.icon.or(declared.icon.take());
        declared.tags.extend(self.tags);
        declared.narrowings.extend(self.narrowings);
        declared.data.extend(self.data);
        (declared.deriver, declared.function) = (None, None);
        tool
    }
}
