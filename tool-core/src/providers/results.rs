//! Results as the messages that each provider wants back.

use serde_json::{Value, json};

use super::Provider;
use super::reply::ToolCall;
use crate::result::{Block, CallResult, result_json};

impl Provider {
    pub(super) fn messages(self, answered: &[(&ToolCall<'_>, CallResult)]) -> Vec<Value> {
        let parts = answered.iter().map(|(call, result)| self.part(call, result));
        match self {
            _ if answered.is_empty() => Vec::new(),
            Self::OpenAi | Self::OpenAiResponses => parts.collect(),
            Self::Anthropic => vec![json!({"role": "user", "content": parts.collect::<Value>()})],
            Self::Gemini => vec![json!({"role": "user", "parts": parts.collect::<Value>()})],
        }
    }

    fn part(self, call: &ToolCall<'_>, result: &CallResult) -> Value {
        let blocks = result.as_ref().ok().and_then(|success| {
            let message = success.message.iter().map(|text| Block::Text { text: text.clone() });
            Some(message.chain(success.content()?).collect::<Vec<_>>())
        });
        let content = |block: fn(&Block) -> Value| match &blocks {
            Some(blocks) => blocks.iter().map(block).collect(),
            None => Value::from(result_json(result)),
        };
        match self {
            Self::OpenAi => {
                let content = content(|block| json!({"type": "text", "text": in_words(block)}));
                json!({"role": "tool", "tool_call_id": call.id, "content": content})
            }
            Self::OpenAiResponses => {
                json!({"type": "function_call_output", "call_id": call.id, "output": content(responses_block)})
            }
            Self::Anthropic => {
                json!({"type": "tool_result", "tool_use_id": call.id, "content": content(anthropic_block), "is_error": result.is_err()})
            }
            Self::Gemini => gemini_part(call, result, blocks),
        }
    }
}

/// A block's text, or a mention of it where the provider cannot carry its kind.
fn in_words(block: &Block) -> String {
    match (block, block.as_text()) {
        (Block::File { name, .. }, Some(text)) => format!("{name}:\n{text}"),
        (_, Some(text)) => text.into_owned(),
        (Block::File { name, mime_type, .. }, None) => {
            format!("[The tool gave the file {name} ({mime_type}), which this API cannot carry.]")
        }
        (Block::Image { mime_type, .. } | Block::Audio { mime_type, .. }, None) => {
            format!("[The tool gave {mime_type} data, which this API cannot carry.]")
        }
        (Block::Text { .. }, None) => String::new(),
    }
}

fn responses_block(block: &Block) -> Value {
    match block {
        Block::Image { mime_type, data } => {
            json!({"type": "input_image", "image_url": format!("data:{mime_type};base64,{data}")})
        }
        Block::File { name, mime_type, data } if block.as_text().is_none() => {
            json!({"type": "input_file", "filename": name, "file_data": format!("data:{mime_type};base64,{data}")})
        }
        _ => json!({"type": "input_text", "text": in_words(block)}),
    }
}

fn anthropic_block(block: &Block) -> Value {
    let media = |kind, mime_type, data| json!({"type": kind, "source": {"type": "base64", "media_type": mime_type, "data": data}});
    match block {
        Block::Image { mime_type, data }
            if ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&&**mime_type) =>
        {
            media("image", mime_type, data)
        }
        Block::File { mime_type, data, .. } if mime_type == "application/pdf" => {
            media("document", mime_type, data)
        }
        _ => json!({"type": "text", "text": in_words(block)}),
    }
}

fn gemini_part(call: &ToolCall<'_>, result: &CallResult, blocks: Option<Vec<Block>>) -> Value {
    let mut answer = json!({"name": call.name});
    answer["response"] = match (result, &blocks) {
        (_, Some(blocks)) => {
            json!({"output": blocks.iter().filter(|block| block.as_text().is_some()).map(in_words).collect::<Vec<_>>().join("\n")})
        }
        (Ok(success), None) => json!({"output": success}),
        (Err(failure), None) => json!({"error": failure}),
    };
    let media =
        blocks.iter().flatten().filter(|block| block.as_text().is_none()).filter_map(|block| {
            match block {
                Block::Image { mime_type, data }
                | Block::Audio { mime_type, data }
                | Block::File { mime_type, data, .. } => {
                    Some(json!({"inlineData": {"mimeType": mime_type, "data": data}}))
                }
                Block::Text { .. } => None,
            }
        });
    let media: Vec<_> = media.collect();
    if !media.is_empty() {
        answer["parts"] = media.into();
    }
    if let Some(id) = &call.id {
        answer["id"] = id.clone().into();
    }
    json!({"functionResponse": answer})
}
