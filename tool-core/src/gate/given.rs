//! What a caller may give as arguments.

use std::borrow::Cow;

use serde_json::Value;

/// A call's arguments: JSON text or bytes, a [`Value`], or `()` for none.
///
/// Text is the fast way, and is not looked at until the caller has passed step 2.
pub struct Arguments<'a>(pub(crate) Cow<'a, [u8]>);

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
