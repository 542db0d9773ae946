//! A definition as an MCP tool.

use serde_json::{Value, json};
use tool_core::Definition;

use crate::host::Host;

/// One entry of `tools/list`.
pub fn mcp_tool(host: &Host, tool: &Definition) -> Value {
    let mut entry = json!({
        "name": tool.portable_name(),
        "title": tool.label,
        "description": tool.description,
    });
    entry["inputSchema"] = tool.input_schema.clone();
    // Given an output schema, some clients drop the media in a result.
    if !tool.returns_content {
        entry["outputSchema"] = tool.output_schema.clone();
    }
    entry["annotations"] = json!({
        "readOnlyHint": !tool.operation.modifies_state(),
        "destructiveHint": tool.destructive,
        "idempotentHint": tool.idempotent,
    });
    if let Some(source) = tool.icon.as_ref().and_then(|icon| host.icons.data_uri(icon)) {
        entry["icons"] = json!([{"src": source, "mimeType": "image/svg+xml", "sizes": ["any"]}]);
    }
    entry
}
