//! Bytes to tape, within limits.

use std::fmt;
use std::time::Duration;

use crate::json::{LexError, Tape};

/// The tape addresses text with 32 bits, and conversion may copy it.
const BYTES_CEILING: usize = 1 << 30;
/// serde_json stops at 128 levels.
const DEPTH_CEILING: usize = 127;

/// Bounds on what one call may take and give. Start from `Limits::default()` and set fields.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The size of the arguments: 4 MiB, and never more than 1 GiB.
    pub argument_bytes: usize,
    /// How deeply the arguments nest: 64, and never more than 127.
    pub argument_depth: usize,
    /// The size of the outputs as compact JSON, escapes not counted: 16 MiB, and never more than
    /// 1 GiB.
    pub output_bytes: usize,
    /// How deeply tools may call each other: 8.
    pub nested_calls: usize,
    /// The calls that one account may have in flight: no limit.
    pub calls_per_account: Option<usize>,
    /// The calls that one tool may have in flight, unless it sets its own: no limit.
    pub calls_per_tool: Option<usize>,
    /// How long listing or describing waits for an `async` gate: 2 seconds. A listing leaves out a
    /// tool whose gate takes longer.
    pub listing_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            argument_bytes: 4 << 20,
            argument_depth: 64,
            output_bytes: 16 << 20,
            nested_calls: 8,
            calls_per_account: None,
            calls_per_tool: None,
            listing_time: Duration::from_secs(2),
        }
    }
}

impl Limits {
    #[inline]
    pub(crate) fn bytes_in(&self) -> usize {
        self.argument_bytes.min(BYTES_CEILING)
    }

    #[inline]
    pub(crate) fn bytes_out(&self) -> usize {
        self.output_bytes.min(BYTES_CEILING)
    }

    #[inline]
    pub(crate) fn depth(&self) -> usize {
        self.argument_depth.min(DEPTH_CEILING)
    }
}

pub(crate) enum Unreadable {
    TooLarge(usize),
    TooDeep(usize),
    Malformed(String),
}

impl Unreadable {
    pub(crate) fn from_lexing(error: LexError, limits: &Limits) -> Self {
        match error {
            LexError::TooDeep => Self::TooDeep(limits.depth()),
            LexError::Malformed(error) => Self::Malformed(error.to_string()),
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(limit) => write!(formatter, "larger than the limit of {limit} bytes"),
            Self::TooDeep(limit) => {
                write!(formatter, "nested deeper than the limit of {limit} levels")
            }
            Self::Malformed(cause) => write!(formatter, "not valid JSON: {cause}"),
        }
    }
}

impl Limits {
    #[inline]
    pub(crate) fn text_of<'a>(&self, bytes: &'a [u8]) -> Result<&'a str, Unreadable> {
        if bytes.len() > self.bytes_in() {
            return Err(Unreadable::TooLarge(self.bytes_in()));
        }
        simdutf8::compat::from_utf8(bytes).map_err(|error| Unreadable::Malformed(error.to_string()))
    }

    /// Reads an empty tape's source onto it. Gives whether some object repeats a key.
    #[inline]
    pub(crate) fn lex(&self, tape: &mut Tape<'_>) -> Result<bool, Unreadable> {
        match tape.lex(tape.source, self.depth()) {
            Ok(lexed) => Ok(lexed.repeats_keys),
            Err(error) => Err(Unreadable::from_lexing(error, self)),
        }
    }
}
