//! The first phase: from a name to a tool, and a context for its call.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::arguments::Checked;
use super::attempt::{Attempt, Options};
use super::given::Given;
use super::in_flight::Place;
use super::standing::{check_standing, denied};
use super::view::{Settings, View};
use crate::access::Access;
use crate::call::Call;
use crate::check::Reading;
use crate::compile::Entry;
use crate::context::Context;
use crate::json::Tape;
use crate::listing::Listed;
use crate::result::{Code, Failure, ToolError};
use crate::sync::{catch, now};
use crate::text::{cut, suggestion};

/// A request whose tool is known. Nothing has been decided yet.
pub(super) struct Found<'a> {
    pub(super) view: &'a View,
    pub(super) entry: &'a Entry,
    pub(super) context: Context,
    pub(super) arguments: &'a Given<'a>,
    pub(super) options: &'a Options<'a>,
    /// Not so for a nested call from a tool that only reads, or that has not started.
    pub(super) may_modify_state: bool,
    /// Kept here, so that it outlasts the phases and is given up after the commit.
    pub(super) place: OnceLock<Place>,
}

/// Gives the place of the attempt's tool in its view. If that is a call of a searchable view's
/// `call_tool`, the attempt becomes one of the tool that it names.
#[inline]
pub(crate) fn resolve(attempt: &mut Attempt<'_>) -> Result<usize, Failure> {
    let Some(mut index) = attempt.view.index_of(attempt.tool) else {
        return Err(unknown_tool(attempt, attempt.tool));
    };
    while let Some(behind) = attempt.view.forwards(index)
        && !matches!(attempt.arguments, Given::Nothing)
    {
        index = forward(attempt, index, behind)?;
    }
    Ok(index)
}

#[cold]
fn forward<'a>(
    attempt: &mut Attempt<'a>,
    call_tool: usize,
    behind: &'a Arc<View>,
) -> Result<usize, Failure> {
    let view = attempt.view;
    let reading = Reading::new(attempt.options.exact, view.settings.limits.depth());
    let mut envelope = Checked::default();
    envelope.read(&view.settings, &view.entries[call_tool], &attempt.arguments, reading)?;
    if !envelope.unchecked.is_empty() {
        return Err(Failure::invalid(std::mem::take(&mut envelope.unchecked.violations)));
    }
    let tool = envelope.value_of("tool").and_then(|tool| tool.as_str()).unwrap_or("").to_owned();
    let arguments = match envelope.value_of("arguments") {
        Some(arguments) => {
            let mut tape = Tape::default();
            tape.encode(&arguments, usize::MAX).map_err(Failure::internal)?;
            Given::Forwarded(Arc::new(tape))
        }
        None => Given::Text(Cow::Borrowed(b"")),
    };
    drop(envelope);
    attempt.view = behind;
    attempt.arguments = arguments;
    let index = behind.index_of(&tool).ok_or_else(|| unknown_tool(attempt, &tool))?;
    attempt.tool = &behind.entries[index].definition.id;
    Ok(index)
}

/// Suggests only what the caller would be shown anyway.
#[cold]
fn unknown_tool(attempt: &Attempt<'_>, tool: &str) -> Failure {
    let entries = attempt.view.entries.iter();
    let shown = entries
        .filter(|entry| entry.gates.is_empty() && check_standing(entry, attempt.account).is_ok());
    let near = suggestion(tool, shown.map(|entry| &*entry.definition.id));
    Failure::new(Code::UnknownTool, format!("there is no tool `{}`{near}", cut(tool)))
}

impl<'a> Found<'a> {
    /// `index` is what [`resolve`] gave.
    #[inline(always)]
    pub(super) fn new(attempt: &'a mut Attempt<'_>, index: usize) -> Self {
        let Attempt { view, account, arguments, controls, options, nesting, .. } = attempt;
        let entry = &*view.entries[index];
        if let Some(own_deadline) =
            entry.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
        {
            controls.end_by(own_deadline);
        }
        Self {
            view,
            entry,
            may_modify_state: nesting.as_ref().is_none_or(|nesting| nesting.may_modify_state),
            context: Context::new(
                Arc::<View>::clone(view),
                index,
                account.clone(),
                std::mem::take(controls),
                nesting.take(),
            ),
            arguments,
            options,
            place: OnceLock::new(),
        }
    }

    #[inline]
    pub(super) fn settings(&self) -> &'a Settings {
        &self.view.settings
    }

    /// What the caller may know of an error.
    pub(super) fn expose(&self, error: ToolError) -> Failure {
        error.to_failure(self.settings().error_mapper.as_ref())
    }

    /// What a rule's answer means. Only a rule that ran and allowed grants.
    pub(super) fn require(
        &self,
        verdict: Option<Result<Access, ToolError>>,
    ) -> Result<(), Failure> {
        match verdict {
            Some(Ok(access)) if access.is_allowed() => Ok(()),
            Some(Ok(access)) => Err(match access.reason() {
                Some(reason) => denied(reason),
                None => Failure::new(Code::Denied, "access denied"),
            }),
            Some(Err(error)) => Err(self.expose(error)),
            None => Err(missing_state()),
        }
    }

    /// The call as a gate or a requirement sees it, before the arguments are read.
    pub(super) fn without_arguments(&self) -> Call<'_> {
        Call::new(&self.context, &self.entry.signature, None, &[], None)
    }

    /// Why the tool is not available, if it is not.
    pub(super) fn unmet_requirement(&self) -> Option<String> {
        let call = self.without_arguments();
        self.entry.requirements.iter().find_map(|requirement| {
            // Caught here, so that a listing shows the tool as unavailable and does not hide it.
            match catch(|| now(requirement(&call).value())) {
                Ok(Some(Some(checked))) => checked.err(),
                Ok(_) => Some("state that it needs was not provided".into()),
                Err(panic) => Some(Failure::internal(panic.0).to_string()),
            }
        })
    }

    pub(super) fn listed(&self) -> Listed {
        self.view.listed(self.entry, self.context.account(), self.unmet_requirement())
    }
}

/// Only a registry that was built without its state can come to this.
#[cold]
pub(super) fn missing_state() -> Failure {
    Failure::internal("state that the tool needs was not provided")
}
