//! Tools that need no database.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use tool_core::{Account, ToolError, tool};

use crate::newsroom::content_type::ContentType;

/// Tells which fields a type of content has.
///
/// # Returns
/// The JSON Schema of each field, by its name.
#[tool(operation = Explain, permission = "access content", output = "fields", tags = ["content"])]
fn explain_type(
    /// The type to explain.
    r#type: ContentType,
) -> Map<String, Value> {
    r#type.fields()
}

#[derive(Serialize, JsonSchema)]
struct Caller<'a> {
    /// Your account's name, or null if you have not signed in.
    name: Option<&'a str>,
    /// Whether you hold every permission.
    administrator: bool,
}

/// Tells who you are to the newsroom.
#[tool(operation = Explain, public, label = "Who am I", tags = ["users"])]
fn whoami<'a>(#[context] caller: &'a Account) -> Caller<'a> {
    Caller { name: caller.name(), administrator: caller.is_administrator() }
}

/// Turns a title into the last part of an address.
#[tool(operation = Transform, permission = "access content", output = "slug", idempotent, tags = ["text"])]
fn slugify(
    /// The title.
    #[input(length(min = 1, max = 120), example = "Harbour bridge reopens")]
    title: &str,
) -> Result<String, ToolError> {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if slug.is_empty() {
        Err(ToolError::input("title", "needs an ASCII letter or digit"))
    } else {
        Ok(slug)
    }
}

#[derive(Serialize, JsonSchema)]
struct Measures {
    /// How many words it has.
    words: usize,
    /// How long it takes to read.
    minutes: usize,
}

/// Counts the words of a text, and estimates its reading time.
#[tool(operation = Transform, permission = "access content", idempotent, tags = ["text"])]
fn measure_text(
    /// The text.
    text: &str,
    /// The reader's speed.
    #[input(default = 200, range(min = 50, max = 1000))]
    words_per_minute: usize,
) -> Measures {
    let words = text.split_whitespace().count();
    Measures { words, minutes: words.div_ceil(words_per_minute) }
}
