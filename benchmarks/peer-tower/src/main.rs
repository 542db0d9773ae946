//! tower-mcp, validating inputs and outputs.

use axum::serve::ListenerExt;
use tower_mcp::{CallToolResult, HttpTransport, McpRouter, ToolBuilder};
use workloads::timing::{in_process, ready};
use workloads::tools::*;

#[tokio::main]
async fn main() {
    macro_rules! declare {
        ($($tool:ident $input:ident $output:ident),*) => {[$(
            ToolBuilder::new(stringify!($tool))
                .description("Does its work.")
                .output_schema_for::<$output>()
                .handler(|input: $input| async move { CallToolResult::from_serialize(&$tool(input)) })
                .build()
        ),*]};
    }
    let tools = workloads::with_each_tool!(declare);
    match &*std::env::args().nth(1).unwrap() {
        "in-process" => in_process(|name, arguments| {
            let tool = tools.iter().find(|tool| tool.name == name).unwrap();
            let arguments = serde_json::from_str(str::from_utf8(arguments).unwrap()).unwrap();
            serde_json::to_vec(&ready(tool.call(arguments))).unwrap()
        }),
        address => {
            let router =
                HttpTransport::new(tools.into_iter().fold(McpRouter::new(), McpRouter::tool))
                    .into_router_at("/mcp");
            let listener = tokio::net::TcpListener::bind(address).await.unwrap();
            axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), router)
                .await
                .unwrap();
        }
    }
}
