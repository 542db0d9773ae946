//! The kinds of failure.

use serde::{Serialize, Serializer};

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
    /// The person who was asked said no.
    Declined,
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
            Self::Declined => "declined",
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
            Self::Denied | Self::NeedsConfirmation | Self::Declined => Category::Access,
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
