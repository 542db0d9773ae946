//! A successful call, as its caller sees it.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::Block;
use crate::json::{BoxedTape, Json, Position, write_string};

/// A tool's outputs: one JSON object, which has passed the tool's output schema.
#[derive(Clone)]
pub struct Outputs {
    pub(crate) tape: BoxedTape,
    pub(crate) root: Position,
}

impl Outputs {
    #[inline]
    pub(crate) fn json(&self) -> Json<'_> {
        self.tape.get(self.root)
    }

    /// One output, decoded. `None` if there is no such output or it is not a `T`.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Option<T> {
        T::deserialize(self.json().field(name)?).ok()
    }

    /// All the outputs, decoded as one struct.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        T::deserialize(self.json()).map_err(serde::de::Error::custom)
    }

    /// The outputs as a JSON object.
    pub fn to_value(&self) -> Value {
        self.json().to_value()
    }

    /// The outputs as compact JSON text.
    pub fn to_json(&self) -> String {
        let mut text = String::with_capacity(self.size_hint());
        self.json().write(&mut text);
        text
    }

    /// Changes the outputs, as a [`Hook`](crate::Hook) does to redact them.
    pub fn edit(&mut self, change: impl FnOnce(&mut serde_json::Map<String, Value>)) {
        let mut object = self.decode().unwrap_or_default();
        change(&mut object);
        self.tape = BoxedTape::default();
        self.root = self.tape.encode(&object, usize::MAX).unwrap_or_else(|_| {
            // Too deep to hold. Null passes no output schema, so the call fails.
            self.tape.push(crate::json::Token::Null)
        });
    }

    fn size_hint(&self) -> usize {
        self.tape.text_len() + 6 * self.tape.end() as usize
    }
}

impl Serialize for Outputs {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl fmt::Debug for Outputs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_json())
    }
}

/// A call that worked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Success {
    /// What the tool gave.
    pub outputs: Outputs,
    /// What the tool said about it, if anything.
    pub message: Option<String>,
    pub(crate) is_content: bool,
}

impl Success {
    /// What `Serialize` gives, written straight from the tape.
    #[inline]
    pub(super) fn to_json(&self) -> String {
        let mut text = String::with_capacity(self.outputs.size_hint() + 32);
        text.push_str(r#"{"success":true"#);
        if let Some(message) = &self.message {
            text.push_str(r#","message":"#);
            write_string(message, &mut text);
        }
        text.push_str(r#","outputs":"#);
        self.outputs.json().write(&mut text);
        text.push('}');
        text
    }

    /// The text and media, if the tool returns [`Content`](super::Content).
    pub fn content(&self) -> Option<Vec<Block>> {
        let blocks = self.outputs.json().field("content").filter(|_| self.is_content)?;
        blocks.items().map(Block::read).collect()
    }
}

impl Serialize for Success {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("success", &true)?;
        if let Some(message) = &self.message {
            map.serialize_entry("message", message)?;
        }
        map.serialize_entry("outputs", &self.outputs)?;
        map.end()
    }
}
