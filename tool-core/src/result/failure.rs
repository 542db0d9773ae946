//! A failed call, as its caller may see it.

use std::fmt;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tracing::subscriber::NoSubscriber;

use super::Outputs;
use crate::check::Violation;
use crate::sync::catch;

/// Whose fault a failure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// The request is wrong; a different one may work.
    Input,
    /// The caller may not do this.
    Access,
    /// The request was fine, and the work failed.
    Runtime,
}

impl Category {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Access => "access",
            Self::Runtime => "runtime",
        }
    }
}

impl Serialize for Category {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// What kind of failure it is. The names are stable, so programs can act on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// There is no tool of that id.
    UnknownTool,
    /// The arguments are not JSON.
    MalformedJson,
    /// The arguments are past the size limit.
    TooLarge,
    /// The arguments break a rule; see the violations.
    InvalidInput,
    /// What the call is about does not exist.
    NotFound,
    /// The call is at odds with the present state, such as a newer save.
    Conflict,
    /// The caller may not make this call.
    Denied,
    /// Somebody must approve the call first.
    NeedsConfirmation,
    /// A requirement of the tool is not met.
    Unavailable,
    /// The same call may work later.
    RetryLater,
    /// The deadline passed.
    Timeout,
    /// The caller gave up.
    Cancelled,
    /// The outputs are past the size limit.
    OutputTooLarge,
    /// The tool failed, and says why.
    Failed,
    /// Something failed that only the log explains.
    Internal,
}

impl Code {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::UnknownTool => "unknown_tool",
            Self::MalformedJson => "malformed_json",
            Self::TooLarge => "too_large",
            Self::InvalidInput => "invalid_input",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::Denied => "denied",
            Self::NeedsConfirmation => "needs_confirmation",
            Self::Unavailable => "unavailable",
            Self::RetryLater => "retry_later",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
            Self::OutputTooLarge => "output_too_large",
            Self::Failed => "failed",
            Self::Internal => "internal",
        }
    }

    /// The category that every failure with this code has.
    pub fn category(self) -> Category {
        match self {
            Self::UnknownTool
            | Self::MalformedJson
            | Self::TooLarge
            | Self::InvalidInput
            | Self::NotFound
            | Self::Conflict => Category::Input,
            Self::Denied | Self::NeedsConfirmation => Category::Access,
            Self::Unavailable
            | Self::RetryLater
            | Self::Timeout
            | Self::Cancelled
            | Self::OutputTooLarge
            | Self::Failed
            | Self::Internal => Category::Runtime,
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Why a call failed. Its `Display` and its JSON are safe to show to the caller.
#[derive(Clone, Debug)]
pub struct Failure(pub(crate) Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) violations: Vec<Violation>,
    pub(crate) started: bool,
    pub(crate) retry_after: Option<Duration>,
    pub(crate) outputs: Option<Outputs>,
    pub(crate) to_approve: Vec<String>,
    /// The tool, if another tool called it.
    pub(crate) nested_tool: Option<String>,
    /// The reference id, and the text that it stands for in the log.
    pub(crate) masked: Option<(String, String)>,
}

impl Failure {
    /// A failure that a host reports for itself, before any tool has started.
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            violations: Vec::new(),
            started: false,
            retry_after: None,
            outputs: None,
            to_approve: Vec::new(),
            nested_tool: None,
            masked: None,
        }))
    }

    /// Logs the cause, and gives a failure that shows only a reference to it.
    #[cold]
    pub fn internal(cause: impl fmt::Display) -> Self {
        let reference = uuid::Uuid::new_v4().simple().to_string()[..12].to_owned();
        let cause = cause.to_string();
        tracing::error!(target: "tool_core", reference, cause, "a call failed");
        // With nothing listening, the reference would lead nowhere. Printing panics if stderr is closed.
        if tracing::dispatcher::get_default(|log| log.is::<NoSubscriber>()) {
            drop(catch(|| eprintln!("a tool call failed, reference {reference}: {cause:?}")));
        }
        let mut failure =
            Self::new(Code::Internal, format!("internal error, reference {reference}"));
        failure.0.masked = Some((reference, cause));
        failure
    }

    /// Says how long to wait before trying again.
    #[must_use]
    pub fn with_retry_after(mut self, delay: Duration) -> Self {
        self.0.retry_after = Some(delay);
        self
    }

    /// Says whether the tool had started.
    #[must_use]
    pub fn with_started(mut self, started: bool) -> Self {
        self.0.started = started;
        self
    }

    #[cold]
    pub(crate) fn invalid(violations: Vec<Violation>) -> Self {
        let violations = Violation::distinct(violations);
        let first = violations.first().map(Violation::to_string).unwrap_or_default();
        let message = match violations.len() {
            0 | 1 => format!("invalid arguments: {first}"),
            count => format!("invalid arguments: {first} (and {} more)", count - 1),
        };
        let mut failure = Self::new(Code::InvalidInput, message);
        failure.0.violations = violations;
        failure
    }

    /// What kind of failure it is.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// Whose fault it is.
    pub fn category(&self) -> Category {
        self.0.code.category()
    }

    /// One line of plain text. `Display` adds every violation.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What is wrong with the arguments, up to 50 things.
    pub fn violations(&self) -> &[Violation] {
        &self.0.violations
    }

    /// Whether the tool had started, and so may have taken effect.
    pub fn started(&self) -> bool {
        self.0.started
    }

    /// Whether the same call would go on if it were confirmed.
    pub fn awaits_approval(&self) -> bool {
        self.code() == Code::NeedsConfirmation
    }

    /// For whoever approves: a line for each argument as the tool will get it, without secrets.
    pub fn arguments_to_approve(&self) -> &[String] {
        &self.0.to_approve
    }

    /// How long to wait before trying again, if that is known.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// What the tool gave although it failed.
    pub fn outputs(&self) -> Option<&Outputs> {
        self.0.outputs.as_ref()
    }

    /// The id under which an internal error was logged.
    pub fn reference(&self) -> Option<&str> {
        self.0.masked.as_ref().map(|(reference, _)| &**reference)
    }

    /// The text of an internal error. It is for the host and its tests, never for the caller.
    pub fn private_cause(&self) -> Option<&str> {
        self.0.masked.as_ref().map(|(_, cause)| &**cause)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.violations().len() < 2 {
            return formatter.write_str(self.message());
        }
        formatter.write_str("invalid arguments:")?;
        self.violations().iter().try_for_each(|violation| write!(formatter, "\n- {violation}"))
    }
}

impl std::error::Error for Failure {
    /// `#[error(transparent)]` hides an error but not its source, by which a nested failure is found.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.0)
    }
}

impl fmt::Display for Details {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "code `{}`", self.code.as_str())
    }
}

impl std::error::Error for Details {}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("success", &false)?;
        map.serialize_entry("category", &self.category())?;
        map.serialize_entry("code", &self.code())?;
        map.serialize_entry("message", self.message())?;
        map.serialize_entry("violations", self.violations())?;
        map.serialize_entry("started", &self.started())?;
        if let Some(reference) = self.reference() {
            map.serialize_entry("reference", reference)?;
        }
        if let Some(delay) = self.retry_after() {
            map.serialize_entry("retry_after_ms", &(delay.as_millis() as u64))?;
        }
        if let Some(outputs) = self.outputs() {
            map.serialize_entry("outputs", outputs)?;
        }
        map.end()
    }
}
