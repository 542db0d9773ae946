//! Our definitions and results as rmcp's.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, JsonObject, JsonRpcMessage, JsonRpcResponse,
    ResourceContents, ServerJsonRpcMessage, ServerResult, Tool,
};
use serde_json::{Value, json};
use tool_core::{Block, CallResult, Code, Definition, Failure, Success};

use crate::export::mcp_tool;
use crate::host::Host;

const NOT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) fn tool(host: &Host, definition: &Definition) -> Result<Tool, ErrorData> {
    let mut entry = mcp_tool(host, definition);
    // Moved across, since decoding would build each schema once more.
    let mut take = |key| Some(Arc::new(std::mem::take(entry.get_mut(key)?.as_object_mut()?)));
    let (input, output) = (take("inputSchema"), take("outputSchema"));
    let mut tool: Tool = serde_json::from_value(entry)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    (tool.input_schema, tool.output_schema) = (input.unwrap_or_default(), output);
    Ok(tool)
}

/// Whether clients repeat some of the arguments in HTTP headers.
pub(crate) fn mirrors_headers(schema: &Value) -> bool {
    let mut properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    properties
        .any(|(_, property)| property.get("x-mcp-header").is_some() || mirrors_headers(property))
}

/// How a result carries its structured content to the transport.
#[derive(Clone, Copy)]
pub(crate) enum Structure {
    Whole,
    /// As a mark, for a transport that will write the text in its place, and so needs no tree.
    Marked,
}

const SAME_AS_TEXT: &str = "tool-core/same-as-text";

/// Writes a message, with a marked result's text as its structured content.
pub(crate) fn encode(
    message: &mut ServerJsonRpcMessage,
    line: &mut Vec<u8>,
) -> serde_json::Result<()> {
    let JsonRpcMessage::Response(JsonRpcResponse {
        id,
        result: ServerResult::CallToolResult(result),
        ..
    }) = message
    else {
        return serde_json::to_writer(line, message);
    };
    let is_marked = result
        .structured_content
        .take_if(|structure| structure.get(SAME_AS_TEXT).is_some())
        .is_some();
    line.extend(br#"{"jsonrpc":"2.0","id":"#);
    serde_json::to_writer(&mut *line, id)?;
    line.extend(br#","result":"#);
    serde_json::to_writer(&mut *line, result)?;
    if let Some(outputs) =
        result.content.first().and_then(ContentBlock::as_text).filter(|_| is_marked)
    {
        line.pop();
        line.extend(br#","structuredContent":"#);
        line.extend(outputs.text.as_bytes());
        line.push(b'}');
    }
    line.push(b'}');
    Ok(())
}

pub(super) fn response(
    result: CallResult,
    structure: Structure,
) -> Result<CallToolResponse, ErrorData> {
    match result {
        Ok(success) => Ok(succeeded(success, structure).into()),
        Err(failure) if failure.code() == Code::UnknownTool => {
            Err(ErrorData::invalid_params(failure.to_string(), None))
        }
        Err(failure) => Ok(failed(&failure).into()),
    }
}

/// Some clients read only the text and some only the structure, so each is complete.
fn succeeded(success: Success, structure: Structure) -> CallToolResult {
    let mut result = match success.content() {
        Some(blocks) => CallToolResult::success(blocks.into_iter().map(block).collect()),
        None => {
            let mut result =
                CallToolResult::success(vec![ContentBlock::text(success.outputs.to_json())]);
            result.structured_content = Some(match structure {
                Structure::Whole => success.outputs.to_value(),
                Structure::Marked => json!({SAME_AS_TEXT: null}),
            });
            result
        }
    };
    if let Some(message) = success.message {
        result.meta =
            Some(JsonObject::from_iter([("tool-core/message".into(), json!(message))]).into());
        result.content.push(ContentBlock::text(message));
    }
    result
}

/// No structured content, which clients would hold against the schema of a success.
fn failed(failure: &Failure) -> CallToolResult {
    let texts =
        [failure.to_string()].into_iter().chain(failure.outputs().map(|outputs| outputs.to_json()));
    let meta = JsonObject::from_iter([("tool-core/failure".into(), json!(failure))]);
    CallToolResult::error(texts.map(ContentBlock::text).collect()).with_meta(Some(meta.into()))
}

fn block(block: Block) -> ContentBlock {
    let file_text =
        matches!(block, Block::File { .. }).then(|| block.as_text().map(String::from)).flatten();
    match block {
        Block::Text { text } => ContentBlock::text(text),
        Block::Image { mime_type, data } => ContentBlock::image(data, mime_type),
        Block::Audio { mime_type, data } => ContentBlock::audio(data, mime_type),
        Block::File { name, mime_type, data } => {
            let uri = match name.contains("://") {
                true => name,
                false => format!(
                    "file:///{}",
                    percent_encoding::utf8_percent_encode(&name, NOT_IN_A_NAME)
                ),
            };
            let contents = match file_text {
                Some(text) => ResourceContents::text(text, uri),
                None => ResourceContents::blob(data, uri),
            };
            ContentBlock::resource(contents.with_mime_type(mime_type))
        }
    }
}
