//! A failed call, as its caller may see it.

use std::fmt;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tracing::subscriber::NoSubscriber;

use super::{Category, Code, Outputs, Question};
use crate::check::Violation;
use crate::sync::catch;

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
    pub(crate) question: Option<Box<Question>>,
    /// The tool, if another tool called it.
    pub(crate) nested_tool: Option<String>,
    /// A tool has passed it on from a nested call.
    pub(crate) is_passed_on: bool,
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
            question: None,
            nested_tool: None,
            is_passed_on: false,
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

    pub(crate) fn with_started(mut self, started: bool) -> Self {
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

    /// What somebody must answer before the same call can go on.
    pub fn question(&self) -> Option<&Question> {
        self.0.question.as_deref()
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
        if let Some(question) = self.question() {
            map.serialize_entry("question", question)?;
        }
        if let Some(outputs) = self.outputs() {
            map.serialize_entry("outputs", outputs)?;
        }
        map.end()
    }
}
