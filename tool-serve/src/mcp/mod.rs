//! The Model Context Protocol, on [`rmcp`].
//!
//! [`Handler`] is an rmcp server. To put the tools beside an application's own prompts and
//! resources, hand it those two requests:
//!
//! ```
//! use tool_serve::mcp::{Handler, Stdio, serve_lines};
//! use tool_serve::mcp::rmcp::{self, ErrorData, RoleServer, ServerHandler, model::*, service::RequestContext};
//!
//! struct Shop {
//!     tools: Handler,
//! }
//!
//! impl ServerHandler for Shop {
//!     fn get_info(&self) -> ServerConfig {
//!         ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
//!     }
//!
//!     async fn list_tools(
//!         &self,
//!         page: Option<PaginatedRequestParams>,
//!         context: RequestContext<RoleServer>,
//!     ) -> Result<ListToolsResult, ErrorData> {
//!         self.tools.list_tools(page, context).await
//!     }
//!
//!     async fn call_tool(
//!         &self,
//!         call: CallToolRequestParams,
//!         context: RequestContext<RoleServer>,
//!     ) -> Result<CallToolResponse, ErrorData> {
//!         self.tools.call_tool(call, context).await
//!     }
//! }
//!
//! async fn serve(registry: tool_core::Registry) -> std::io::Result<()> {
//!     // Unlike rmcp's `stdio()`, this keeps what a tool prints out of the protocol.
//!     let (Stdio { input, output }, limits) = (Stdio::take()?, *registry.limits());
//!     let shop = Shop { tools: Handler::new(registry, tool_core::Account::named("agent")) };
//!     serve_lines(shop, input, output, &limits, std::future::pending()).await
//! }
//! ```

pub(crate) mod arguments;
pub(crate) mod client;
mod conversation;
pub(crate) mod elicitation;
mod handler;
mod lines;
pub(crate) mod message;
mod results;
pub(crate) mod shortcuts;
mod stdio;
mod streams;

pub use rmcp;

pub use self::handler::Handler;
#[cfg(feature = "http")]
pub(crate) use self::results::mirrors_headers;
pub use self::stdio::serve_lines;
pub use self::streams::Stdio;
