//! What a caller may give as arguments.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::json::Tape;

/// A call's arguments: JSON text or bytes, a [`Value`], or `()` for none.
///
/// Text is the fast way, and is not looked at until the caller's permission has been checked.
pub struct Arguments<'a>(pub(crate) Cow<'a, [u8]>);

/// Gives only their size, since some may be secret.
impl fmt::Debug for Arguments<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Arguments").field("bytes", &self.0.len()).finish()
    }
}

/// The arguments as they come to the gate.
pub(crate) enum Given<'a> {
    Text(Cow<'a, [u8]>),
    /// Those inside a call of `call_tool`, which were parsed along with the name of their tool.
    Forwarded(Arc<Tape<'static>>),
    /// A listing or a description has none.
    Nothing,
}

impl<'a> From<&'a [u8]> for Arguments<'a> {
    fn from(json: &'a [u8]) -> Self {
        Self(json.into())
    }
}

impl<'a> From<&'a str> for Arguments<'a> {
    fn from(json: &'a str) -> Self {
        json.as_bytes().into()
    }
}

impl<'a> From<&'a String> for Arguments<'a> {
    fn from(json: &'a String) -> Self {
        json.as_bytes().into()
    }
}

impl From<&Value> for Arguments<'_> {
    fn from(value: &Value) -> Self {
        Self(value.to_string().into_bytes().into())
    }
}

impl From<Value> for Arguments<'_> {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl From<()> for Arguments<'_> {
    fn from((): ()) -> Self {
        Self::from("")
    }
}
