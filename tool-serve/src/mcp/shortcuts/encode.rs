//! Writes rmcp's messages, with JSON that is text already spliced in rather than built as a tree.

use rmcp::model::{
    ContentBlock, JsonRpcMessage, JsonRpcResponse, ServerJsonRpcMessage, ServerResult,
};

/// How a result carries its structured content, or its tools, to the transport.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Structure {
    Whole,
    /// As text under a mark, for a transport that writes with [`encode`].
    Marked,
}

/// The key of a structured content that is the same as the result's first text.
pub(crate) const SAME_AS_TEXT: &str = "tool-core/same-as-text";
/// The key in a list's `_meta` that holds its tools.
pub(crate) const TOOLS_AS_TEXT: &str = "tool-core/tools-as-text";

pub(crate) fn encode(
    message: &mut ServerJsonRpcMessage,
    line: &mut Vec<u8>,
) -> serde_json::Result<()> {
    let JsonRpcMessage::Response(JsonRpcResponse { id, result, .. }) = message else {
        return serde_json::to_writer(line, message);
    };
    line.extend(br#"{"jsonrpc":"2.0","id":"#);
    serde_json::to_writer(&mut *line, id)?;
    line.extend(br#","result":"#);
    match result {
        ServerResult::CallToolResult(result) => {
            let mark = result
                .structured_content
                .take_if(|structure| structure.get(SAME_AS_TEXT).is_some());
            serde_json::to_writer(&mut *line, result)?;
            if let Some(outputs) = mark.and(result.content.first()).and_then(ContentBlock::as_text)
            {
                add_field(line, "structuredContent", &outputs.text);
            }
        }
        ServerResult::ListToolsResult(page) if page.tools.is_empty() => {
            let mark = page.meta.take_if(|meta| meta.contains_key(TOOLS_AS_TEXT));
            let mut rest = serde_json::to_value(page)?;
            rest.as_object_mut().and_then(|fields| fields.shift_remove("tools"));
            serde_json::to_writer(&mut *line, &rest)?;
            let tools = mark.as_ref().and_then(|mark| mark.get(TOOLS_AS_TEXT)?.as_str());
            add_field(line, "tools", tools.unwrap_or("[]"));
        }
        other => serde_json::to_writer(&mut *line, other)?,
    }
    line.push(b'}');
    Ok(())
}

/// Adds to the object that `line` ends with.
fn add_field(line: &mut Vec<u8>, key: &str, json: &str) {
    line.pop();
    let comma = if line.ends_with(b"{") { "" } else { "," };
    // With room for what closes the line, so that a large one is not moved for it.
    line.reserve(json.len() + 32);
    for part in [comma, "\"", key, "\":", json, "}"] {
        line.extend(part.as_bytes());
    }
}
