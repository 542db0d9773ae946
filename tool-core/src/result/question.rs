//! What the gate needs a person to answer before a call can go on.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::definition::Definition;

/// A question for the person on whose behalf a call is made. A [`Failure`](crate::Failure) carries
/// it; the tool has not started, and no resource is open.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Question {
    /// Whether the call may run.
    Approval(Approval),
}

/// A call that has passed every access rule and waits for a yes.
#[derive(Clone)]
#[non_exhaustive]
pub struct Approval {
    /// The tool. Through a searchable view, it is the one that `call_tool` names.
    pub tool: Definition,
    /// The arguments as the tool will get them, as JSON, without secrets or locked inputs.
    pub arguments: String,
    /// What to show the person: a line for each argument, and for what each handle holds. If that
    /// is too much to show, the first line says how much is left out.
    pub lines: Vec<String>,
    /// All that a yes covers: the tool, every argument and the contents of every handle.
    pub(crate) subject: Vec<u8>,
}

/// Leaves out the subject, which holds the secrets.
impl fmt::Debug for Approval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Approval")
            .field("tool", &self.tool.id)
            .field("lines", &self.lines)
            .finish_non_exhaustive()
    }
}

impl Serialize for Question {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self::Approval(approval) = self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", "approval")?;
        map.serialize_entry("tool", &approval.tool.id)?;
        map.serialize_entry("lines", &approval.lines)?;
        map.end()
    }
}
