//! The tools that MCP's conformance runner calls by name.

use std::time::Duration;

use serde_json::json;
use tool_core::{Content, Context, Operation, Tool, ToolError, Tools, tool};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Gives text.
#[tool(operation = Read, public)]
fn test_simple_text() -> Content {
    Content::text("Plain words.")
}

/// Gives an image.
#[tool(operation = Read, public)]
fn test_image_content() -> Content {
    Content::image("image/png", PNG)
}

/// Gives a recording.
#[tool(operation = Read, public)]
fn test_audio_content() -> Content {
    Content::audio("audio/wav", b"RIFF\x04\0\0\0WAVE")
}

/// Gives a file.
#[tool(operation = Read, public)]
fn test_embedded_resource() -> Content {
    Content::file("a note.txt", "text/plain", b"Words in a file.")
}

/// Gives text, an image and a file.
#[tool(operation = Read, public)]
fn test_multiple_content_types() -> Content {
    test_simple_text().and(test_image_content()).and(test_embedded_resource())
}

/// Fails.
#[tool(operation = Read, public)]
fn test_error_handling() -> Result<(), ToolError> {
    Err(ToolError::runtime("this tool always fails"))
}

/// Reports progress.
#[tool(operation = Read, public)]
async fn test_tool_with_progress(#[context] context: &Context) {
    for done in [0, 50, 100] {
        context.progress(done, Some(100), None);
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// Logs nothing to the client.
#[tool(operation = Read, public)]
fn test_logging_tool() {}

/// Asks its user, in the middle of the call.
#[tool(operation = Read, public, confirm)]
fn test_elicitation(message: String) -> Content {
    Content::text(message)
}

pub(crate) fn written() -> Tools {
    let tool = |id: &str| {
        Tool::builder(id, Operation::Read)
            .public()
            .description("Is called by the conformance runner.")
    };
    let asking = [
        "test_streaming_elicitation",
        "test_input_required_result_elicitation",
        "test_input_required_result_request_state",
        "test_input_required_result_tampered_state",
    ];
    let region = json!({"type": "string", "x-mcp-header": "Region"});
    let mirrored =
        tool("mirrored").input_schema(json!({"type": "object", "properties": {"region": region}}));
    let all = asking.into_iter().map(|id| tool(id).confirm(true)).chain([mirrored]);
    all.map(|tool| tool.run(|_| Ok(Content::text("state-ok")))).collect()
}
