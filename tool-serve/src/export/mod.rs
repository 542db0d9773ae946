//! Definitions in the formats of MCP and OpenAPI.

mod mcp;
mod openapi;

#[cfg(feature = "mcp")]
pub(crate) use mcp::McpTool;
pub use mcp::mcp_tool;
pub use openapi::openapi;
#[cfg(feature = "http")]
pub(crate) use openapi::{document as openapi_document, status_of};
