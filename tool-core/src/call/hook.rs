//! The application's code around every call.

use std::time::Duration;

use super::checked::Call;
use crate::access::Account;
use crate::result::{Code, Outputs, ToolError};

/// Code around every call. It can observe, refuse or redact, and has no way to grant.
pub trait Hook: Send + Sync + 'static {
    /// Runs once for a call, when it has passed every access rule and has any approval that it
    /// needs. An error refuses the call.
    fn before(&self, call: &Call<'_>) -> Result<(), ToolError> {
        let _ = call;
        Ok(())
    }

    /// Runs on the outputs before they are checked, so the result must still fit their schema.
    fn redact(&self, call: &Call<'_>, outputs: &mut Outputs) {
        let _ = (call, outputs);
    }

    /// Runs after every call, also one that was denied or dropped, and after each other
    /// [`AuditAction`].
    fn audit(&self, event: &AuditEvent<'_>) {
        let _ = event;
    }
}

/// What a caller asked of the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AuditAction {
    /// To run the tool.
    Call,
    /// For its input schema, as the refiners narrow it.
    Refine,
    /// Whether a call would be allowed.
    Decide,
    /// For its definition.
    Describe,
    /// For a list of tools. Only a tool whose gate failed to answer is recorded.
    List,
}

impl AuditAction {
    /// Its name in the log.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Refine => "refine",
            Self::Decide => "decide",
            Self::Describe => "describe",
            Self::List => "list",
        }
    }
}

/// Who called what, and how it ended. It holds no argument values.
///
/// It is also logged at `info`, with the target `tool_core::audit`.
#[derive(Debug)]
#[non_exhaustive]
pub struct AuditEvent<'a> {
    /// The caller, with their tenant.
    pub account: &'a Account,
    /// The tool's id, or the name that was asked for if there is no such tool.
    pub tool: &'a str,
    /// What was asked.
    pub action: AuditAction,
    /// `asked` if a person must answer first, `denied` for a failure of access, `allowed` if the tool
    /// was started or the answer given, and otherwise `refused`.
    pub decision: &'static str,
    /// How it failed, if it did.
    pub code: Option<Code>,
    /// How long it took.
    pub duration: Duration,
    /// Whether another tool made the call.
    pub is_nested: bool,
}
