//! Finding the tool calls in a model's reply. Their arguments stay text until the gate reads them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Provider;

/// A reply that is not in the provider's format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyError(String);

impl fmt::Display for ReplyError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ReplyError {}

pub(super) struct ToolCall<'r> {
    pub(super) id: Option<String>,
    pub(super) name: String,
    pub(super) arguments: Cow<'r, str>,
}

pub(super) struct Reply<'r> {
    pub(super) calls: Vec<ToolCall<'r>>,
    /// Why the model stopped, if it did not finish: its calls may then be cut short.
    pub(super) interruption: Option<String>,
}

type Read<T> = Result<T, String>;

/// One object of the reply, read a level at a time.
struct Fields<'r>(HashMap<Cow<'r, str>, &'r RawValue>);

impl<'r> Fields<'r> {
    fn of(raw: &'r RawValue) -> Read<Self> {
        serde_json::from_str(raw.get()).map(Self).map_err(|error| error.to_string())
    }

    fn raw(&self, key: &str) -> Option<&'r RawValue> {
        self.0.get(key).copied().filter(|raw| raw.get() != "null")
    }

    fn get<T: Deserialize<'r>>(&self, key: &str) -> Read<Option<T>> {
        self.raw(key)
            .map(|raw| serde_json::from_str(raw.get()))
            .transpose()
            .map_err(|error| format!("`{key}`: {error}"))
    }

    fn text(&self, key: &str) -> Read<String> {
        self.get(key)?.ok_or_else(|| format!("a call has no `{key}`"))
    }

    fn object(&self, key: &str) -> Read<Option<Self>> {
        self.raw(key).map(Self::of).transpose()
    }

    fn objects(&self, key: &str) -> Read<Vec<Self>> {
        self.get::<Vec<_>>(key)?.into_iter().flatten().map(Self::of).collect()
    }

    fn has_type(&self, wanted: &str) -> bool {
        self.get::<String>("type").is_ok_and(|name| name.as_deref() == Some(wanted))
    }

    fn call(&self, id: Option<String>, arguments: &str) -> Read<ToolCall<'r>> {
        // OpenAI sends the arguments as JSON inside a string.
        let arguments = match self.raw(arguments).map_or("", RawValue::get) {
            quoted if quoted.starts_with('"') => self.text(arguments)?.into(),
            json => json.into(),
        };
        Ok(ToolCall { id, name: self.text("name")?, arguments })
    }

    fn stop_reason(&self, key: &str, finished: &[&str]) -> Read<Option<String>> {
        Ok(self.get::<String>(key)?.filter(|reason| !finished.contains(&&**reason)))
    }

    fn expect_any(&self, keys: &[&str]) -> Read<()> {
        let is_there = keys.iter().any(|key| self.0.contains_key(*key));
        if is_there { Ok(()) } else { Err(format!("it has no `{}`", keys.join("` or `"))) }
    }
}

impl Provider {
    /// Takes the whole response, or just the assistant's message from it.
    pub(super) fn read_reply(self, json: &[u8]) -> Result<Reply<'_>, ReplyError> {
        let top =
            serde_json::from_slice(json).map_err(|error| error.to_string()).and_then(Fields::of);
        let read = top.and_then(|top| match self {
            Self::OpenAi => chat(top),
            Self::OpenAiResponses => responses(&top),
            Self::Anthropic => anthropic(&top),
            Self::Gemini => gemini(top),
        });
        read.map_err(|cause| {
            ReplyError(format!("this is not a reply in the {} format: {cause}", self.name()))
        })
    }
}

fn chat(top: Fields<'_>) -> Read<Reply<'_>> {
    top.expect_any(&["choices", "role"])?;
    let (interruption, message) = match top.objects("choices")?.first() {
        Some(choice) => (
            choice.stop_reason("finish_reason", &["tool_calls", "stop"])?,
            choice.object("message")?,
        ),
        None => (None, Some(top)),
    };
    let mut calls = Vec::new();
    for call in
        message.map(|message| message.objects("tool_calls")).transpose()?.into_iter().flatten()
    {
        if let Some(function) = call.object("function")? {
            calls.push(function.call(Some(call.text("id")?), "arguments")?);
        }
    }
    Ok(Reply { calls, interruption })
}

fn responses<'r>(top: &Fields<'r>) -> Read<Reply<'r>> {
    top.expect_any(&["output"])?;
    let items = top.objects("output")?.into_iter().filter(|item| item.has_type("function_call"));
    let calls = items
        .map(|item| item.call(Some(item.text("call_id")?), "arguments"))
        .collect::<Read<_>>()?;
    Ok(Reply { calls, interruption: top.stop_reason("status", &["completed"])? })
}

fn anthropic<'r>(top: &Fields<'r>) -> Read<Reply<'r>> {
    top.expect_any(&["content"])?;
    let is_plain_text = top.raw("content").is_some_and(|content| content.get().starts_with('"'));
    let blocks = if is_plain_text { Vec::new() } else { top.objects("content")? };
    let uses = blocks.into_iter().filter(|block| block.has_type("tool_use"));
    let calls =
        uses.map(|block| block.call(Some(block.text("id")?), "input")).collect::<Read<_>>()?;
    Ok(Reply { calls, interruption: top.stop_reason("stop_reason", &["tool_use"])? })
}

fn gemini(top: Fields<'_>) -> Read<Reply<'_>> {
    top.expect_any(&["candidates", "parts", "promptFeedback"])?;
    let (interruption, content) = match top.objects("candidates")?.first() {
        Some(candidate) => {
            (candidate.stop_reason("finishReason", &["STOP"])?, candidate.object("content")?)
        }
        None => (None, Some(top)),
    };
    let mut calls = Vec::new();
    for part in content.map(|content| content.objects("parts")).transpose()?.into_iter().flatten() {
        if let Some(call) = part.object("functionCall")? {
            calls.push(call.call(call.get("id")?, "args")?);
        }
    }
    Ok(Reply { calls, interruption })
}
