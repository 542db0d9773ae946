//! Inputs that an operator has filled in ahead of the call.

use serde_json::{Map, Value};

/// Values for a tool's inputs. A locked value wins, then the call's, then a configured one, then
/// the input's default.
///
/// ```
/// use tool_core::Preset;
///
/// let status_mail = Preset::of("send_mail")
///     .lock("to", "ops@example.com")
///     .set("subject", "Status")
///     .publish_as("mail_operations");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Preset {
    pub(crate) tool: String,
    pub(crate) publish_as: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) set: Map<String, Value>,
    pub(crate) lock: Map<String, Value>,
}

impl Preset {
    /// A preset of the tool with this id.
    pub fn of(tool: impl Into<String>) -> Self {
        Self {
            tool: tool.into(),
            publish_as: None,
            label: None,
            description: None,
            set: Map::new(),
            lock: Map::new(),
        }
    }

    /// Configures an input: the call may still give another value.
    pub fn set(mut self, input: impl Into<String>, value: impl Into<Value>) -> Self {
        self.set.insert(input.into(), value.into());
        self
    }

    /// Locks an input: callers no longer see it, and may not give it.
    pub fn lock(mut self, input: impl Into<String>, value: impl Into<Value>) -> Self {
        self.lock.insert(input.into(), value.into());
        self
    }

    /// Makes the preset a new tool with the same access rule, and leaves the original as it is.
    pub fn publish_as(self, id: impl Into<String>) -> Self {
        Self { publish_as: Some(id.into()), ..self }
    }

    /// Changes the tool's label.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Changes the tool's description.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }
}
