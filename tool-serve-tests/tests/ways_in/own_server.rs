//! `serve_lines` inside an application, with our handler or a server of its own around it.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tool_core::{Account, Limits, Registry, Tools, tool, tools};
use tool_serve::mcp::rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
    PaginatedRequestParams, ServerConfig,
};
use tool_serve::mcp::rmcp::service::{NotificationContext, RequestContext};
use tool_serve::mcp::rmcp::{ErrorData, RoleServer, ServerHandler};
use tool_serve::mcp::{Handler, serve_lines};
use tool_serve_tests::idle_tools;

use crate::clients::{call, initialize, list, modern, names};

fn handler(tools: Tools) -> Handler {
    Handler::new(Registry::new(tools).expect("sound tools"), Account::named("root").administrator())
}

/// Every message that the server sends for one request.
async fn exchange(server: impl ServerHandler, request: Value) -> Vec<Value> {
    exchange_text(server, modern(request).to_string()).await
}

async fn exchange_text(server: impl ServerHandler, request: String) -> Vec<Value> {
    let ((mut requests, input), (output, answers)) =
        (tokio::io::duplex(4096), tokio::io::duplex(4096));
    tokio::spawn(async {
        serve_lines(server, input, output, &Limits::default(), std::future::pending()).await
    });
    requests.write_all(format!("{request}\n").as_bytes()).await.expect("an open stream");
    drop(requests);
    let mut lines = BufReader::new(answers).lines();
    let mut messages = Vec::new();
    while let Some(line) = lines.next_line().await.expect("text") {
        messages.push(serde_json::from_str(&line).expect("JSON"));
    }
    messages
}

/// Leaves one tool out of its list.
struct Own(Handler, &'static str);

impl ServerHandler for Own {
    fn get_info(&self) -> ServerConfig {
        self.0.get_info()
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut page = self.0.list_tools(page, context).await?;
        page.tools.retain(|tool| tool.name != self.1);
        Ok(page)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.0.call_tool(call, context).await
    }
}

#[tokio::test]
async fn an_own_server_gets_the_same_list_and_results_and_can_change_the_list() {
    let ours = handler(tool_serve_tests::tools());
    for request in [list(1), call(1, "echo", json!({"value": [1]}))] {
        let direct = exchange(ours.clone(), request.clone()).await;
        assert!(direct[0]["result"].is_object());
        assert_eq!(direct, exchange(Own(ours.clone(), ""), request).await);
    }
    let shorter = exchange(Own(ours, "echo"), list(1)).await;
    let listed = names(&shorter[0]["result"]);
    assert!(listed.contains(&"whoami") && !listed.contains(&"echo"));
}

#[tokio::test]
async fn a_list_on_a_stream_has_pages_too() {
    let server = handler(idle_tools(1001));
    let mut request = list(1);
    request["params"]["cursor"] =
        exchange(server.clone(), list(1)).await[0]["result"]["nextCursor"].clone();
    assert_eq!(names(&exchange(server, request).await[0]["result"]), ["t1000"]);
}

/// Says nothing for a long time.
#[tool(operation = Read, public)]
async fn silent() {
    tokio::time::sleep(Duration::from_secs(40)).await;
}

#[tokio::test(start_paused = true)]
async fn a_silent_call_has_a_heartbeat_every_fifteen_seconds() {
    let mut request = call(1, "silent", json!({}));
    request["params"]["_meta"] = json!({"progressToken": "p"});
    let messages = exchange(handler(tools![silent]), request).await;
    let [first, second, answer] = &messages[..] else { panic!("{messages:?}") };
    assert!(
        first["params"]["progress"].as_f64().unwrap()
            < second["params"]["progress"].as_f64().unwrap()
    );
    assert_eq!(answer["result"]["isError"], false);
}

#[test]
fn a_tool_that_still_returns_rmcps_result_fails_the_registry() {
    /// Is half ported.
    #[tool(operation = Read, public)]
    fn ported() -> Result<CallToolResult, ErrorData> {
        Ok(CallToolResult::error(Vec::new()))
    }
    assert!(Registry::new(tools![ported]).unwrap_err().to_string().contains("MCP's own result"));
}

/// Replaces one value, and puts what it has seen before the result.
struct Wrapper(Handler);

impl ServerHandler for Wrapper {
    async fn call_tool(
        &self,
        mut call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let seen = json!(call.arguments);
        if seen["value"] == "rude" {
            call.arguments = json!({"value": "polite"}).as_object().cloned();
        }
        let mut response = self.0.call_tool(call, context).await?;
        if let CallToolResponse::Complete(result) = &mut response {
            let note = format!("{seen} gave {}", json!(result.structured_content));
            result.content.insert(0, ContentBlock::text(note));
        }
        Ok(response)
    }
}

#[tokio::test]
async fn a_wrapper_sees_real_arguments_and_results_and_can_change_both() {
    let send = async |arguments: &str| {
        let request =
            modern(call(1, "echo", json!("HERE"))).to_string().replace("\"HERE\"", arguments);
        exchange_text(Wrapper(handler(tool_serve_tests::tools())), request).await.remove(0)
    };
    for arguments in [r#"{"value":"rude"}"#, r#""{\"value\":\"rude\"}""#] {
        let result = send(arguments).await["result"].take();
        assert_eq!(result["content"][0]["text"], r#"{"value":"rude"} gave {"value":"polite"}"#);
        assert_eq!(result["structuredContent"], json!({"value": "polite"}));
    }
    let twice = send(r#"{"value":"rude","value":1}"#).await;
    assert!(twice.to_string().contains("is given more than once"), "{twice}");
    assert_eq!(send("[1]").await["error"]["code"], -32602);
}

/// Asks for the client's roots once it is initialized.
struct Curious(tokio::sync::mpsc::Sender<bool>);

impl ServerHandler for Curious {
    #[expect(deprecated, reason = "applications still ask for roots")]
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.0.send(context.peer.list_roots().await.is_ok()).await.expect("a waiting test");
    }
}

#[tokio::test(start_paused = true)]
async fn the_answer_to_an_applications_own_request_arrives_after_other_traffic() {
    let (client, server) = tokio::io::duplex(4096);
    let (input, output) = tokio::io::split(server);
    let (sender, mut answered) = tokio::sync::mpsc::channel(1);
    tokio::spawn(async {
        serve_lines(Curious(sender), input, output, &Limits::default(), std::future::pending())
            .await
    });
    let mut client = BufReader::new(client);
    let mut ask = async |message: Value| {
        client.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        let mut line = String::new();
        client.read_line(&mut line).await.unwrap();
        serde_json::from_str::<Value>(&line).unwrap()
    };
    ask(initialize(json!({"roots": {}}))).await;
    let question = ask(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    assert_eq!(ask(json!({"jsonrpc": "2.0", "id": "p", "method": "ping"})).await["id"], "p");
    let roots = json!({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": []}});
    client.write_all(format!("{roots}\n").as_bytes()).await.unwrap();
    assert_eq!(tokio::time::timeout(Duration::from_secs(5), answered.recv()).await, Ok(Some(true)));
}
