//! One fault in words, with the path to it, before it becomes a violation.

pub(super) struct Finding {
    /// The path, innermost first.
    pub(super) segments: Vec<Segment>,
    pub(super) wanted: String,
    /// The part of the message that tells of the caller's value.
    pub(super) echo: String,
}

/// One step down into a value.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Index(usize),
    /// A key that the schema names.
    Name(&'a str),
    /// A key of the caller's choosing.
    Key(&'a str),
}

/// A step, as a part of a path.
pub(super) struct Segment {
    pub(super) text: String,
    pub(super) is_callers: bool,
}

impl From<Step<'_>> for Segment {
    fn from(step: Step<'_>) -> Self {
        let text = match step {
            Step::Index(index) => index.to_string(),
            Step::Name(key) | Step::Key(key) => key.to_owned(),
        };
        Self { text, is_callers: matches!(step, Step::Key(_)) }
    }
}
