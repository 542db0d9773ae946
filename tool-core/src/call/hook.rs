//! The application's code around every call.

use std::time::Duration;

use super::Call;
use crate::access::Account;
use crate::result::{Code, Outputs, ToolError};

/// Code around every call. It can observe, refuse or redact, and has no way to grant.
pub trait Hook: Send + Sync + 'static {
    /// Runs once the caller has passed every access rule. An error refuses the call.
    fn before(&self, call: &Call<'_>) -> Result<(), ToolError> {
        let _ = call;
        Ok(())
    }

    /// Runs on the outputs before they are checked, so the result must still fit their schema.
    fn redact(&self, call: &Call<'_>, outputs: &mut Outputs) {
        let _ = (call, outputs);
    }

    /// Runs after every call, also one that was denied or dropped.
    fn audit(&self, event: &AuditEvent<'_>) {
        let _ = event;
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
    /// `allowed` if the tool was started, `denied` for a failure of access, and otherwise `refused`.
    pub decision: &'static str,
    /// How it failed, if it did.
    pub code: Option<Code>,
    /// How long it took.
    pub duration: Duration,
    /// Whether another tool made the call.
    pub is_nested: bool,
}
