//! JSON as a flat tape of tokens: read once, then checked, converted and decoded in place.

mod compare;
mod decode;
mod encode;
mod lex;
mod number;
mod spare;
mod tape;
mod text;
mod write;

pub(crate) use compare::{equal, first_repeat};
pub(crate) use decode::{Absent, DecodeError, given_null};
pub(crate) use encode::{EncodeError, EncodeFault};
pub(crate) use lex::LexError;
pub(crate) use number::Number;
pub(crate) use spare::BoxedTape;
pub(crate) use tape::{Entries, Items, Json, Position, Tape, Token, View};
pub(crate) use write::write_string;

/// Keys with this prefix mean something else to serde_json, so a caller may not send them.
const SERDE_JSON_PREFIX: &str = "$serde_json::private::";
const SERDE_JSON_NUMBER: &str = "$serde_json::private::Number";
const SERDE_JSON_RAW: &str = "$serde_json::private::RawValue";
