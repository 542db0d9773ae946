//! Our definitions and results as rmcp's.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult, ResourceContents,
    Tool,
};
use serde_json::{Value, json};
use tool_core::{Block, CallResult, Code, Definition, Failure, Success};

use super::shortcuts::encode::{SAME_AS_TEXT, Structure, TOOLS_AS_TEXT};
use crate::call::host::Host;
use crate::export::{McpTool, mcp_tool};

const NOT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub(super) fn tool(host: &Host, definition: &Definition) -> Result<Tool, ErrorData> {
    let mut entry = mcp_tool(host, definition);
    // Moved across, since decoding would build each schema once more.
    let mut take = |key| Some(Arc::new(std::mem::take(entry.get_mut(key)?.as_object_mut()?)));
    let input = take("inputSchema");
    let output = take("outputSchema");
    let mut tool: Tool = serde_json::from_value(entry).map_err(unwritable)?;
    tool.input_schema = input.unwrap_or_default();
    tool.output_schema = output;
    Ok(tool)
}

/// Whether clients repeat some of the arguments in HTTP headers.
pub(crate) fn mirrors_headers(schema: &Value) -> bool {
    let mut properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    properties
        .any(|(_, property)| property.get("x-mcp-header").is_some() || mirrors_headers(property))
}

pub(super) fn list<'a>(
    host: &Host,
    tools: impl Iterator<Item = &'a Definition>,
    structure: Structure,
) -> Result<ListToolsResult, ErrorData> {
    let mut page = ListToolsResult::with_all_items(Vec::new());
    match structure {
        Structure::Whole => {
            page.tools = tools.map(|each| tool(host, each)).collect::<Result<_, _>>()?;
        }
        Structure::Marked => {
            let tools: Vec<_> = tools.map(|each| McpTool::new(host, each)).collect();
            let text = serde_json::to_string(&tools).map_err(unwritable)?;
            page.meta = Some(JsonObject::from_iter([(TOOLS_AS_TEXT.into(), text.into())]).into());
        }
    }
    Ok(page)
}

fn unwritable(error: serde_json::Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

/// What the transport and the client can take.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) structure: Structure,
    /// 2024-11-05 has none, and its clients reject a result that holds any.
    pub(super) has_audio: bool,
}

pub(super) fn response(result: CallResult, shape: Shape) -> Result<CallToolResponse, ErrorData> {
    match result {
        Ok(success) => Ok(succeeded(success, shape).into()),
        Err(failure) if failure.code() == Code::UnknownTool => {
            Err(ErrorData::invalid_params(failure.to_string(), None))
        }
        Err(failure) => Ok(failed(&failure).into()),
    }
}

/// Some clients read only the text and some only the structure, so each is complete.
fn succeeded(success: Success, shape: Shape) -> CallToolResult {
    let mut result = match success.content() {
        Some(blocks) => {
            CallToolResult::success(blocks.into_iter().map(|each| block(each, shape)).collect())
        }
        None => {
            let mut result =
                CallToolResult::success(vec![ContentBlock::text(success.outputs.to_json())]);
            result.structured_content = Some(match shape.structure {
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

fn block(block: Block, shape: Shape) -> ContentBlock {
    let file_text =
        matches!(block, Block::File { .. }).then(|| block.as_text().map(String::from)).flatten();
    match block {
        Block::Text { text } => ContentBlock::text(text),
        Block::Image { mime_type, data } => ContentBlock::image(data, mime_type),
        Block::Audio { mime_type, data } if shape.has_audio => ContentBlock::audio(data, mime_type),
        Block::Audio { mime_type, data } => ContentBlock::resource(
            ResourceContents::blob(data, "file:///audio").with_mime_type(mime_type),
        ),
        Block::File { name, mime_type, data } => {
            let uri = if name.contains("://") {
                name
            } else {
                format!("file:///{}", percent_encoding::utf8_percent_encode(&name, NOT_IN_A_NAME))
            };
            let contents = match file_text {
                Some(text) => ResourceContents::text(text, uri),
                None => ResourceContents::blob(data, uri),
            };
            ContentBlock::resource(contents.with_mime_type(mime_type))
        }
        other => ContentBlock::text(json!(other).to_string()),
    }
}
