//! A definition as an MCP tool.

use serde::Serialize;
use serde_json::{Value, json};
use tool_core::Definition;

use crate::call::host::Host;

/// One entry of `tools/list`.
pub fn mcp_tool(host: &Host, tool: &Definition) -> Value {
    json!(McpTool::new(host, tool))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct McpTool<'a> {
    name: String,
    title: &'a str,
    description: &'a str,
    input_schema: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_schema: Option<&'a Value>,
    annotations: Annotations,
    #[serde(skip_serializing_if = "Option::is_none")]
    icons: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Annotations {
    read_only_hint: bool,
    destructive_hint: bool,
    idempotent_hint: bool,
}

impl<'a> McpTool<'a> {
    pub(crate) fn new(host: &Host, tool: &'a Definition) -> Self {
        let icon = tool.icon.as_ref().and_then(|icon| host.icons.data_uri(icon));
        Self {
            name: tool.portable_name(),
            title: &tool.label,
            description: &tool.description,
            input_schema: &tool.input_schema,
            // Given an output schema, some clients drop the media in a result.
            output_schema: (!tool.returns_content).then_some(&tool.output_schema),
            annotations: Annotations {
                read_only_hint: !tool.operation.modifies_state(),
                destructive_hint: tool.destructive,
                idempotent_hint: tool.idempotent,
            },
            icons: icon.map(
                |source| json!([{"src": source, "mimeType": "image/svg+xml", "sizes": ["any"]}]),
            ),
        }
    }
}
