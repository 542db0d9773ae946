//! How a command ends, and with which exit code.

use tool_core::{Category, Code, Failure};

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Exit {
    Success = 0,
    /// A runtime failure, or a check that did not pass.
    Failure = 1,
    Usage = 2,
    Denied = 3,
    UnknownTool = 4,
}

impl Exit {
    pub(super) fn of(failure: &Failure) -> Self {
        match (failure.code(), failure.category()) {
            (Code::UnknownTool, _) => Self::UnknownTool,
            (_, Category::Input) => Self::Usage,
            (_, Category::Access) => Self::Denied,
            (_, Category::Runtime) => Self::Failure,
        }
    }

    pub(super) fn unless(has_failed: bool) -> Self {
        if has_failed { Self::Failure } else { Self::Success }
    }
}

/// Ends a command early, with a message for stderr.
pub(super) struct Stop(pub(super) Exit, pub(super) String);

/// Most of what stops a command is a wrong flag or file.
impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self(Exit::Usage, format!("{:#}", error.into()))
    }
}

impl Stop {
    pub(super) fn failure(error: impl Into<anyhow::Error>) -> Self {
        Self(Exit::Failure, format!("{:#}", error.into()))
    }
}

pub(super) type Ended = Result<Exit, Stop>;
