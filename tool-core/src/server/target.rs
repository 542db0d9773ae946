//! Looking a tool up ahead of its call.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::access::Account;
use crate::call::AuditAction;
use crate::compile::Entry;
use crate::definition::Definition;
use crate::gate::{Attempt, Audited, Given, Request, View, audit_unresolved, resolve};
use crate::json::Tape;
use crate::result::Failure;

/// The tool that a request is for, which a server must know in order to choose its thread and its
/// deadline. Through a searchable view, it is the one that `call_tool` names.
#[derive(Clone)]
pub struct Target {
    view: Arc<View>,
    index: usize,
    arguments: Carried,
}

#[derive(Clone)]
enum Carried {
    /// The server's own bytes are the tool's arguments.
    Unchanged,
    /// Those inside a call of `call_tool`, kept so that they are not parsed again.
    Forwarded(Arc<Tape<'static>>),
    /// A call of `call_tool` that gave none.
    Empty,
}

impl Target {
    /// Fails, and audits that as `action`, if there is no such tool or `call_tool` cannot tell which
    /// is meant. Nothing about access is decided here.
    pub fn of(request: Request<'_>, action: AuditAction) -> Result<Self, Failure> {
        let mut attempt = request.0;
        Self::find(&mut attempt)
            .map_err(|failure| audit_unresolved(&attempt, Audited::Always(action), failure))
    }

    /// Like [`of`](Self::of) without the audit, for a server that will send the call anyway.
    pub fn peek(mut request: Request<'_>) -> Option<Self> {
        Self::find(&mut request.0).ok()
    }

    fn find(attempt: &mut Attempt<'_>) -> Result<Self, Failure> {
        let first_view = attempt.view;
        let index = resolve(attempt)?;
        let arguments = match &attempt.arguments {
            Given::Forwarded(tape) => Carried::Forwarded(tape.clone()),
            _ if Arc::ptr_eq(first_view, attempt.view) => Carried::Unchanged,
            _ => Carried::Empty,
        };
        Ok(Self { view: attempt.view.clone(), index, arguments })
    }

    fn entry(&self) -> &Entry {
        &self.view.entries[self.index]
    }

    /// The tool.
    pub fn definition(&self) -> &Definition {
        &self.entry().definition
    }

    /// The tool's own timeout.
    pub fn timeout(&self) -> Option<Duration> {
        self.entry().timeout
    }

    /// Whether a call may block its thread, so that a server should keep it off its executor.
    pub fn blocks(&self) -> bool {
        self.entry().blocks()
    }

    /// The request to send. `arguments` are the bytes that this was looked up with.
    pub fn request<'a>(&'a self, account: &'a Account, arguments: &'a [u8]) -> Request<'a> {
        let arguments = match &self.arguments {
            Carried::Unchanged => Given::Text(Cow::Borrowed(arguments)),
            Carried::Forwarded(tape) => Given::Forwarded(tape.clone()),
            Carried::Empty => Given::Text(Cow::Borrowed(b"")),
        };
        Request(Attempt::new(&self.view, account, &self.definition().id, arguments))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Target")
            .field("tool", &self.definition().id)
            .finish_non_exhaustive()
    }
}
