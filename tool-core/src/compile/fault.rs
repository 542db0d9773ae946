//! What can be wrong with a set of tools.

use std::error::Error;
use std::fmt;

/// Everything that is wrong with a set of tools. One faulty tool fails the whole registry.
#[derive(Clone, PartialEq, Eq)]
pub struct BuildError(Vec<BuildFault>);

/// One thing that is wrong. Its `Display` is a line for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildFault {
    /// Which part is wrong.
    pub kind: FaultKind,
    /// The id of the tool, if the fault is in one.
    pub tool: Option<String>,
    /// The file and line where that tool is declared.
    pub location: Option<(&'static str, u32)>,
    /// What is wrong, and what to do.
    pub message: String,
}

/// The part of a declaration that a [`BuildFault`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// There is no tool at all.
    NoTools,
    /// An id is malformed, or is another tool's too.
    Id,
    /// A description is missing.
    Description,
    /// An access rule is missing, malformed or at odds with another.
    Access,
    /// Something that `#[context]` names is missing, or has two roles.
    Context,
    /// An input, its schema, its default or its refiner.
    Input,
    /// The output schema.
    Output,
    /// A preset.
    Preset,
}

impl BuildError {
    /// Each fault, in the order in which they were found.
    pub fn faults(&self) -> &[BuildFault] {
        &self.0
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the tools cannot be registered:")?;
        self.0.iter().try_for_each(|fault| write!(formatter, "\n- {fault}"))
    }
}

/// As `Display`, since `unwrap` and `main` print this.
impl fmt::Debug for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Error for BuildError {}

impl fmt::Display for BuildFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(tool), Some((file, line))) = (&self.tool, self.location) {
            write!(formatter, "`{tool}` ({file}:{line}): ")?;
        }
        formatter.write_str(&self.message)
    }
}

/// The faults so far.
#[derive(Default)]
pub(crate) struct Faults(Vec<BuildFault>);

impl Faults {
    pub(crate) fn add(&mut self, kind: FaultKind, message: impl Into<String>) {
        self.0.push(BuildFault { kind, tool: None, location: None, message: message.into() });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes over the faults of one tool.
    pub(super) fn add_for(&mut self, tool: &str, location: (&'static str, u32), own: Self) {
        for fault in own.0 {
            self.0.push(BuildFault {
                tool: Some(tool.to_owned()),
                location: Some(location),
                ..fault
            });
        }
    }

    pub(crate) fn into_result(self) -> Result<(), BuildError> {
        if self.is_empty() { Ok(()) } else { Err(BuildError(self.0)) }
    }
}
