//! One difference between two catalogs, and what it means to callers.

use std::fmt;

use serde::Serialize;

/// What a change means to callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Impact {
    /// Someone may do what they could not, or with less care taken.
    AccessWeakened,
    /// A call that worked may fail, or give what its caller does not expect.
    Breaking,
    /// Every call that worked still does.
    Compatible,
}

/// One difference between two catalogs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What it means to callers.
    pub impact: Impact,
    /// The tool's id.
    pub tool: String,
    /// Where in the tool, such as `/inputs/lines/*/quantity` or `/access`.
    pub path: String,
    /// What changed.
    pub message: String,
}

impl fmt::Display for Impact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::AccessWeakened => "access weakened",
            Self::Breaking => "breaking",
            Self::Compatible => "compatible",
        })
    }
}

/// Collects the changes to one tool.
pub(super) struct Notes<'a> {
    pub(super) tool: &'a str,
    pub(super) changes: &'a mut Vec<Change>,
}

impl Notes<'_> {
    pub(super) fn add(&mut self, impact: Impact, path: &str, message: impl Into<String>) {
        self.changes.push(Change {
            impact,
            tool: self.tool.into(),
            path: path.into(),
            message: message.into(),
        });
    }

    /// A safeguard: dropping it weakens access, and adding it breaks callers.
    pub(super) fn safeguard(&mut self, path: &str, what: &str, was_there: bool, is_there: bool) {
        match (was_there, is_there) {
            (true, false) => self.add(Impact::AccessWeakened, path, format!("{what} was dropped")),
            (false, true) => self.add(Impact::Breaking, path, format!("{what} was added")),
            _ => {}
        }
    }

    /// A field about which there is no more to say than that it changed.
    pub(super) fn field<T: PartialEq>(&mut self, path: &str, old: &T, new: &T, breaks: bool) {
        if old != new {
            self.add(if breaks { Impact::Breaking } else { Impact::Compatible }, path, "changed");
        }
    }
}
