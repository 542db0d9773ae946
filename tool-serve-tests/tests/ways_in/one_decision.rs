//! One table of callers, tools and arguments, through every way in.

use serde_json::{Value, json};
use tool_core::providers::{Agent, Provider};
use tool_core::{Account, CallResult, Registry};

use crate::clients::{Piped, Served, call, fixture, modern};

const CALLERS: [&str; 4] = ["nobody", "rea", "wri", "root"];

/// What each of the callers gets.
fn table() -> Vec<(&'static str, Value, [&'static str; 4])> {
    let ok = "ok";
    let no = "denied";
    let bad = "invalid_input";
    vec![
        ("whoami", json!({}), [ok, ok, ok, ok]),
        ("read_note", json!({"id": "1"}), [no, ok, ok, ok]),
        ("read_note", json!({"id": 0}), [no, bad, bad, bad]),
        ("read_note", json!({"id": 1, "as": "root"}), [no, bad, bad, bad]),
        ("edit_note", json!({"note": 1}), [no, no, ok, no]),
        ("edit_note", json!({"note": 2}), [no, no, no, ok]),
        ("edit_note", json!({"note": 3}), [no, no, bad, ok]),
        ("edit_note", json!({"note": 4}), [no, no, bad, bad]),
        ("diary", json!({"owner": "rea"}), [no, ok, no, no]),
        ("diary", json!({"owner": ""}), [no, no, no, no]),
        ("for_rea", json!({}), [no, ok, no, no]),
        ("broken_rule", json!({}), [no, "internal", "internal", "internal"]),
        ("erase_note", json!({"id": 1}), [no, no, "needs_confirmation", "needs_confirmation"]),
        ("print_page", json!({}), ["unavailable"; 4]),
        ("absent", json!({}), ["unknown_tool"; 4]),
    ]
}

#[track_caller]
fn holds<Way: FnMut(&str, Value) -> Value>(mut way_of: impl FnMut(&str) -> Way) {
    for (column, caller) in CALLERS.into_iter().enumerate() {
        let mut way = way_of(caller);
        for (tool, arguments, decisions) in table() {
            let result = way(tool, arguments.clone());
            let decision =
                if result["success"] == true { Some("ok") } else { result["code"].as_str() };
            assert_eq!(
                decision,
                Some(decisions[column]),
                "{caller} calling {tool} with {arguments}: {result}"
            );
        }
    }
}

fn in_process(call: impl AsyncFn(&Registry, &Account, &str, Value) -> Value) {
    let registry = Registry::new(tool_serve_tests::tools()).expect("sound tools");
    let policy = tool_serve_tests::policy().expect("a sound policy");
    let runtime = tokio::runtime::Builder::new_current_thread().build().expect("a runtime");
    holds(|name| {
        let caller = policy.account(name).unwrap_or_default();
        let registry = &registry;
        let runtime = &runtime;
        let call = &call;
        move |tool: &str, arguments| runtime.block_on(call(registry, &caller, tool, arguments))
    });
}

fn as_json(result: CallResult) -> Value {
    result.map_or_else(|failure| json!(failure), |success| json!(success))
}

fn flags(caller: &str) -> String {
    if caller == "nobody" { String::new() } else { format!("--as {caller}") }
}

fn of_mcp(mut answer: Value) -> Value {
    match (answer["result"]["isError"].as_bool(), answer["error"]["code"].as_i64()) {
        (Some(false), _) => json!({"success": true}),
        (Some(true), _) => answer["result"]["_meta"]["tool-core/failure"].take(),
        (_, Some(-32602)) => json!({"code": "unknown_tool"}),
        _ if answer["result"]["resultType"] == "input_required" => {
            json!({"code": "needs_confirmation"})
        }
        _ => answer,
    }
}

#[test]
fn the_library() {
    in_process(async |registry, caller, tool, arguments| {
        as_json(registry.call_async(caller, tool, arguments).await)
    });
}

#[test]
fn a_nested_call() {
    in_process(async |registry, caller, tool, arguments| {
        as_json(
            registry
                .call_async(caller, "attempt", json!({"tool": tool, "arguments": arguments}))
                .await,
        )["outputs"]["result"]
            .take()
    });
}

#[test]
fn a_searchable_view() {
    in_process(async |registry, caller, tool, arguments| {
        as_json(
            registry
                .searchable()
                .call_async(caller, "call_tool", json!({"tool": tool, "arguments": arguments}))
                .await,
        )
    });
}

#[test]
fn each_provider() {
    for provider in Provider::ALL {
        in_process(async |registry, caller, name, arguments| {
            let text = arguments.to_string();
            let (reply, result) = match provider {
                Provider::OpenAi => (
                    json!({"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": {"name": name, "arguments": text}}]}),
                    "/content",
                ),
                Provider::OpenAiResponses => (
                    json!({"output": [{"type": "function_call", "call_id": "1", "name": name, "arguments": text}]}),
                    "/output",
                ),
                Provider::Anthropic => (
                    json!({"stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "1", "name": name, "input": arguments}]}),
                    "/content/0/content",
                ),
                _ => (
                    json!({"role": "model", "parts": [{"functionCall": {"name": name, "args": arguments}}]}),
                    "/parts/0/functionResponse/response",
                ),
            };
            let messages = Agent::new(provider, registry.clone(), caller.clone())
                .answer(&reply)
                .await
                .unwrap();
            match messages[0].pointer(result).unwrap() {
                Value::String(text) => serde_json::from_str(text).unwrap(),
                response => response.get("error").cloned().unwrap_or(json!({"success": true})),
            }
        });
    }
}

#[test]
fn the_command_line() {
    holds(|caller| {
        let flags = flags(caller);
        move |tool: &str, arguments: Value| {
            let ended = fixture(&format!("run {tool} --json {flags} --input"))
                .arg(arguments.to_string())
                .output()
                .unwrap();
            serde_json::from_slice(&ended.stdout).unwrap()
        }
    });
}

#[test]
fn mcp_on_stdio() {
    holds(|caller| {
        let mut client = Piped::legacy(&flags(caller), json!({}));
        move |tool: &str, arguments| of_mcp(client.ask(call(1, tool, arguments)))
    });
    holds(|caller| {
        let mut client = Piped::start(&flags(caller));
        move |tool: &str, arguments| of_mcp(client.ask(modern(call(1, tool, arguments))))
    });
}

#[test]
fn mcp_over_http() {
    let server = Served::start("");
    holds(|caller| {
        let client = server.as_(caller);
        move |tool: &str, arguments| of_mcp(client.modern(call(1, tool, arguments)).json())
    });
    holds(|caller| {
        let opened = server.as_(caller).mcp(crate::clients::initialize(json!({})));
        let client = server.as_(caller).with("mcp-session-id", opened.header("mcp-session-id"));
        move |tool: &str, arguments| of_mcp(client.mcp(call(1, tool, arguments)).json())
    });
}

#[test]
fn the_http_api() {
    let server = Served::start("");
    holds(|caller| {
        let client = server.as_(caller);
        move |tool: &str, arguments| client.call(tool, arguments).json()
    });
}
