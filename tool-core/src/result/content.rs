//! Text and media, for a reader rather than a program.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use crate::json::Json;
use crate::schema::mark;

/// Text, images, audio or files. Models receive them as such; elsewhere they are the output
/// `content`, a list of [`Block`]s.
///
/// ```
/// use tool_core::{Content, tool};
///
/// /// Draws this week's sales.
/// #[tool(operation = Read, permission = "view sales")]
/// fn sales_chart() -> Content {
/// #   let png = Vec::new();
///     Content::text("Sales rose by 12%.").and(Content::image("image/png", &png))
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    content: Vec<Block>,
}

/// One piece of [`Content`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Block {
    /// Plain text.
    Text {
        /// The text.
        text: String,
    },
    /// An image.
    Image {
        /// Such as `image/png`.
        mime_type: String,
        /// The bytes in Base64.
        data: String,
    },
    /// A recording.
    Audio {
        /// Such as `audio/wav`.
        mime_type: String,
        /// The bytes in Base64.
        data: String,
    },
    /// A file.
    File {
        /// A file name or a URI.
        name: String,
        /// Such as `text/csv`.
        mime_type: String,
        /// The bytes in Base64.
        data: String,
    },
}

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields: &[(&str, &str)] = match self {
            Self::Text { text } => &[("type", "text"), ("text", text)],
            Self::Image { mime_type, data } => {
                &[("type", "image"), ("mime_type", mime_type), ("data", data)]
            }
            Self::Audio { mime_type, data } => {
                &[("type", "audio"), ("mime_type", mime_type), ("data", data)]
            }
            Self::File { name, mime_type, data } => {
                &[("type", "file"), ("name", name), ("mime_type", mime_type), ("data", data)]
            }
        };
        serializer.collect_map(fields.iter().copied())
    }
}

impl Block {
    pub(super) fn read(block: Json<'_>) -> Option<Self> {
        let text = |key| block.field(key)?.as_str().map(str::to_owned);
        Some(match block.field("type")?.as_str()? {
            "text" => Self::Text { text: text("text")? },
            "image" => Self::Image { mime_type: text("mime_type")?, data: text("data")? },
            "audio" => Self::Audio { mime_type: text("mime_type")?, data: text("data")? },
            "file" => Self::File {
                name: text("name")?,
                mime_type: text("mime_type")?,
                data: text("data")?,
            },
            _ => return None,
        })
    }

    /// The text of a text block, or of a file whose type and bytes are text.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text { text } => Some(text.into()),
            Self::File { mime_type, data, .. }
                if mime_type.starts_with("text/") || mime_type.ends_with("json") =>
            {
                String::from_utf8(STANDARD.decode(data).ok()?).ok().map(Cow::Owned)
            }
            _ => None,
        }
    }
}

impl Content {
    fn of(block: Block) -> Self {
        Self { content: vec![block] }
    }

    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::of(Block::Text { text: text.into() })
    }

    /// An image.
    pub fn image(mime_type: &str, bytes: &[u8]) -> Self {
        Self::of(Block::Image { mime_type: mime_type.into(), data: STANDARD.encode(bytes) })
    }

    /// A recording.
    pub fn audio(mime_type: &str, bytes: &[u8]) -> Self {
        Self::of(Block::Audio { mime_type: mime_type.into(), data: STANDARD.encode(bytes) })
    }

    /// A file, under a file name or a URI.
    pub fn file(name: &str, mime_type: &str, bytes: &[u8]) -> Self {
        let name = name.into();
        let mime_type = mime_type.into();
        Self::of(Block::File { name, mime_type, data: STANDARD.encode(bytes) })
    }

    /// This, followed by more.
    #[must_use]
    pub fn and(mut self, more: Self) -> Self {
        self.content.extend(more.content);
        self
    }
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("content", &self.content)])
    }
}

impl JsonSchema for Content {
    fn schema_name() -> Cow<'static, str> {
        "Content".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {"content": {"type": "array", "items": {
                "type": "object",
                "properties": {
                    "type": {"type": "string", "enum": ["text", "image", "audio", "file"]},
                    "text": {"type": "string"},
                    "name": {"type": "string"},
                    "mime_type": {"type": "string"},
                    "data": {"type": "string", "contentEncoding": "base64"},
                },
                "required": ["type"],
            }}},
            "required": ["content"],
            mark::CONTENT: true,
        })
    }
}
