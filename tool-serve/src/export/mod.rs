//! Definitions in the formats of MCP and OpenAPI.

mod mcp;
mod openapi;

pub use mcp::mcp_tool;
pub use openapi::openapi;
#[cfg(feature = "http")]
pub(crate) use openapi::status_of;
