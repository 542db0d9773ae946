//! What a caller is told about one wrong value.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::text::pointer;

/// The most violations that one failure lists.
pub(crate) const MAX_VIOLATIONS: usize = 50;

/// One thing that is wrong with the arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// A JSON Pointer to the value, or to the key that is missing or unknown.
    pub path: String,
    /// What was wanted and what came, such as `must be at least 1, got 0`.
    pub message: String,
}

impl Violation {
    pub(crate) fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }

    /// The first of each, up to the most that a failure lists.
    pub(crate) fn distinct(violations: Vec<Self>) -> Vec<Self> {
        let mut kept = Vec::new();
        for violation in violations {
            if kept.len() < MAX_VIOLATIONS && !kept.contains(&violation) {
                kept.push(violation);
            }
        }
        kept
    }

    /// Whether it is about this input or something inside it.
    pub(crate) fn concerns(&self, input: &str) -> bool {
        let rest = self.path.strip_prefix(&pointer([input]));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The same violation, seen from the object that holds this input.
    pub(crate) fn within(self, input: &str) -> Self {
        Self { path: pointer([input]) + &self.path, ..self }
    }
}

impl Serialize for Violation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("path", &self.path), ("message", &self.message)])
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => formatter.write_str(&self.message),
            path => write!(formatter, "{path}: {}", self.message),
        }
    }
}
