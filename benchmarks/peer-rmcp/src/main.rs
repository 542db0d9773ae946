//! rmcp, with its router built once.

use std::sync::{Arc, LazyLock};

use axum::serve::ListenerExt;
use rmcp::handler::server::tool::{ToolCallContext, ToolRouter};
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{CallToolRequestParams, RequestId, ServerResult};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, io};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use tokio::runtime::Builder;
use workloads::timing::{in_process, ready};
use workloads::tools::*;

#[derive(Clone)]
struct Shop;

macro_rules! declare {
    ($($tool:ident $input:ident $output:ident),*) => {
        #[tool_router]
        impl Shop {$(
            /// Does its work.
            #[tool]
            async fn $tool(&self, Parameters(input): Parameters<$input>) -> Json<$output> {
                Json($tool(input))
            }
        )*}
    };
}
workloads::with_each_tool!(declare);

static ROUTER: LazyLock<ToolRouter<Shop>> = LazyLock::new(Shop::tool_router);

#[tool_handler(router = ROUTER)]
impl ServerHandler for Shop {}

async fn calls() {
    let (_client, server) = tokio::io::duplex(64);
    let running = serve_directly(Shop, server, None);
    let context = RequestContext::new(RequestId::Number(1), running.peer().clone());
    in_process(|tool, arguments| {
        let arguments = serde_json::from_str(str::from_utf8(arguments).unwrap()).unwrap();
        let params = CallToolRequestParams::new(tool).with_arguments(arguments);
        let response = ready(ROUTER.call(ToolCallContext::new(&Shop, params, context.clone())));
        serde_json::to_vec(&ServerResult::from(response.unwrap())).unwrap()
    });
}

async fn http(address: &str) {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service =
        StreamableHttpService::new(|| Ok(Shop), Arc::new(NeverSessionManager::default()), config);
    let listener = tokio::net::TcpListener::bind(address)
        .await
        .unwrap()
        .tap_io(|stream| stream.set_nodelay(true).unwrap());
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await.unwrap();
}

fn main() {
    let run = |mut builder: Builder| builder.enable_all().build().unwrap();
    let (one_thread, all_threads) =
        (|| run(Builder::new_current_thread()), || run(Builder::new_multi_thread()));
    match &*std::env::args().nth(1).unwrap() {
        "in-process" => one_thread().block_on(calls()),
        "stdio" => drop(
            all_threads()
                .block_on(async { Shop.serve(io::stdio()).await.unwrap().waiting().await }),
        ),
        "tuned" => drop(
            one_thread()
                .block_on(async { Shop.serve(io::stdio_pipes()).await.unwrap().waiting().await }),
        ),
        address => all_threads().block_on(http(address)),
    }
}
