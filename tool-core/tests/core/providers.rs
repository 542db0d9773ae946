//! Definitions out to each provider, and its calls back in.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::providers::{Agent, Export, Provider};
use tool_core::{Account, Content, Input, Operation, Registry, Tool, Tools};

use crate::{echo, echo_tool, public_tool};

fn export(provider: Provider, schema: Value) -> Export {
    provider.export(echo(schema).definitions(), true)
}

fn counted() -> Value {
    let count = json!({"type": "integer", "minimum": 0, "description": "How many."});
    json!({"properties": {"note": {"type": "string", "maxLength": 5}, "count": count}, "required": ["count"]})
}

#[test]
fn openai_strict_makes_optional_inputs_nullable_and_describes_what_it_drops() {
    let exported = export(Provider::OpenAi, counted());
    let function = &exported.tools[0]["function"];
    assert_eq!(
        (&function["strict"], &function["parameters"]["required"]),
        (&json!(true), &json!(["note", "count"]))
    );
    assert_eq!(
        function["parameters"]["properties"]["note"],
        json!({"description": "(maxLength: 5)", "anyOf": [{"type": "string"}, {"type": "null"}]})
    );
    assert_eq!(
        Provider::OpenAiResponses.export(echo(counted()).definitions(), false).tools[0]["strict"],
        false
    );
}

#[test]
fn anthropic_strict_moves_bounds_into_prose_and_optional_inputs_last() {
    let properties =
        export(Provider::Anthropic, counted()).tools[0]["input_schema"]["properties"].to_string();
    assert_eq!(
        properties,
        r#"{"count":{"type":"integer","description":"How many. (minimum: 0)"},"note":{"type":"string","description":"(maxLength: 5)"}}"#
    );
}

#[test]
fn a_map_is_never_closed() {
    for map in [
        json!({"type": "object", "additionalProperties": {"type": "string"}}),
        json!({"type": "object", "patternProperties": {"^\\d+$": {"type": "string"}}, "additionalProperties": false}),
    ] {
        let schema = json!({"properties": {"labels": map}});
        for provider in [Provider::OpenAiResponses, Provider::Anthropic] {
            let Export { tools, remarks, .. } = export(provider, schema.clone());
            assert_eq!(tools[0]["strict"], false);
            assert!(
                tools.to_string().contains(&map.to_string())
                    && remarks[0].message.contains("`/labels` is a map"),
                "{tools} {remarks:?}"
            );
        }
        let gemini = export(Provider::Gemini, schema).tools;
        assert_eq!(
            gemini[0]["functionDeclarations"][0]["parametersJsonSchema"]["properties"]["labels"]["additionalProperties"],
            json!({"type": "string"})
        );
    }
}

#[test]
fn recursion_is_strict_for_openai_only_and_a_reference_stands_alone() {
    let child = json!({"$ref": "#/$defs/node", "description": "Next."});
    let schema = json!({"properties": {"root": child}, "required": ["root"], "$defs": {"node": {"type": "object", "properties": {"next": child}}}});
    let openai = export(Provider::OpenAiResponses, schema.clone()).tools;
    assert_eq!(
        openai[0]["parameters"]["properties"]["root"],
        json!({"description": "Next.", "anyOf": [{"$ref": "#/$defs/node"}]})
    );
    assert_eq!(
        export(Provider::Anthropic, schema).remarks[0].message,
        "not strict, because it is recursive"
    );
}

#[test]
fn anthropics_limits_are_shared_by_the_request() {
    let tools = (0..22).map(|index| echo_tool(public_tool(&format!("t{index:02}"))));
    let Export { tools, remarks, .. } = Provider::Anthropic
        .export(Registry::new(tools.collect::<Tools>()).unwrap().definitions(), true);
    assert_eq!(tools.as_array().unwrap().iter().filter(|tool| tool["strict"] == true).count(), 20);
    assert!(remarks.len() == 2 && remarks[0].message.ends_with("more than 20 strict tools"));
    let optional: Value =
        (0..25).map(|index| (format!("p{index}"), json!({"type": "string"}))).collect();
    assert!(
        export(Provider::Anthropic, json!({"properties": optional})).remarks[0]
            .message
            .ends_with("24 optional parameters")
    );
}

#[test]
fn a_union_at_the_root_is_described_and_still_enforced() {
    let registry = echo(
        json!({"oneOf": [{"properties": {"a": {"type": "integer"}}, "required": ["a"]}, {"properties": {"b": {"type": "string"}}, "required": ["b"]}]}),
    );
    let Export { tools, remarks, .. } = Provider::Anthropic.export(registry.definitions(), false);
    let schema = &tools[0]["input_schema"];
    assert_eq!(schema["properties"], json!({"a": {"type": "integer"}, "b": {"type": "string"}}));
    assert!(
        schema.get("oneOf").is_none()
            && schema["description"].as_str().unwrap().starts_with("(oneOf:")
            && !remarks[0].only_strict
    );
    assert!(crate::call(&registry, r#"{"a": 1, "b": ""}"#).is_err());
}

/// A reply that makes these calls, in the provider's format.
pub fn reply(provider: Provider, calls: &[(&str, Value)]) -> Value {
    let each = |shape: fn(String, &str, &Value) -> Value| {
        calls
            .iter()
            .enumerate()
            .map(|(index, (name, arguments))| shape(format!("c{index}"), name, arguments))
            .collect::<Value>()
    };
    match provider {
        Provider::OpenAi => {
            let calls = each(
                |id, name, arguments| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}),
            );
            json!({"choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": calls}}]})
        }
        Provider::OpenAiResponses => {
            json!({"status": "completed", "output": each(|id, name, arguments| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}))})
        }
        Provider::Anthropic => {
            json!({"stop_reason": "tool_use", "content": each(|id, name, arguments| json!({"type": "tool_use", "id": id, "name": name, "input": arguments}))})
        }
        _ => {
            json!({"candidates": [{"finishReason": "STOP", "content": {"parts": each(|id, name, arguments| json!({"functionCall": {"id": id, "name": name, "args": arguments}}))}}]})
        }
    }
}

fn shop() -> Registry {
    let refund = Tool::builder("billing:refund", Operation::Write)
        .description("Refunds.")
        .permission("refund")
        .input(Input::of::<Option<u8>>("n"));
    let hidden =
        Tool::builder("hidden", Operation::Read).description("Hidden.").permission("other");
    let unavailable = public_tool("unavailable").requirements(|_| Err("no key"));
    let chart = public_tool("chart")
        .run(|_| Ok(Content::text("Up.").and(Content::image("image/png", b"png"))));
    Registry::new(
        [refund, hidden, unavailable].map(echo_tool).into_iter().chain([chart]).collect::<Tools>(),
    )
    .unwrap()
}

fn agent(provider: Provider) -> Agent {
    Agent::new(provider, shop(), Account::named("ada").grant(["refund"]))
}

#[tokio::test]
async fn a_model_is_offered_only_what_the_account_can_call() {
    let names: Vec<_> = agent(Provider::Anthropic)
        .export()
        .await
        .tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].clone())
        .collect();
    assert_eq!(names, ["billing_refund", "chart"]);
}

#[tokio::test]
async fn each_provider_gets_its_results_in_its_own_messages() {
    let done = json!({"success": true, "outputs": {"arguments": {}}});
    let answer = async |provider| {
        json!(
            agent(provider)
                .answer(reply(
                    provider,
                    &[("billing_refund", json!({"n": null})), ("hidden", json!({}))]
                ))
                .await
                .unwrap()
        )
    };
    let openai = answer(Provider::OpenAi).await;
    assert_eq!(
        openai[0],
        json!({"role": "tool", "tool_call_id": "c0", "content": done.to_string()})
    );
    assert!(openai[1]["content"].as_str().unwrap().contains(r#""code":"denied""#));
    assert_eq!(
        answer(Provider::OpenAiResponses).await[0],
        json!({"type": "function_call_output", "call_id": "c0", "output": done.to_string()})
    );
    let anthropic = answer(Provider::Anthropic).await;
    assert_eq!(
        anthropic[0]["content"][0],
        json!({"type": "tool_result", "tool_use_id": "c0", "content": done.to_string(), "is_error": false})
    );
    assert_eq!(anthropic[0]["content"][1]["is_error"], true);
    let gemini = answer(Provider::Gemini).await;
    assert_eq!(
        gemini[0]["parts"][0],
        json!({"functionResponse": {"id": "c0", "name": "billing_refund", "response": {"output": done}}})
    );
    assert_eq!(
        gemini[0]["parts"][1]["functionResponse"]["response"]["error"]["category"],
        "access"
    );
}

#[tokio::test]
async fn media_travels_as_media_where_the_provider_can_carry_it() {
    let carriers = [
        "cannot carry",
        "data:image/png;base64,cG5n",
        r#""media_type":"image/png","data":"cG5n""#,
        r#""inlineData":{"mimeType":"image/png","data":"cG5n"}"#,
    ];
    for (provider, carrier) in Provider::ALL.into_iter().zip(carriers) {
        let text =
            json!(agent(provider).answer(reply(provider, &[("chart", json!({}))])).await.unwrap())
                .to_string();
        assert!(text.contains(carrier) && text.contains("Up."), "{text}");
    }
}

#[tokio::test]
async fn nothing_runs_from_a_reply_that_was_cut_short_or_is_in_another_format() {
    for provider in Provider::ALL {
        let whole = reply(provider, &[("billing_refund", json!({}))]).to_string();
        let stops = [
            r#""finish_reason":"tool_calls""#,
            r#""status":"completed""#,
            r#""stop_reason":"tool_use""#,
            r#""finishReason":"STOP""#,
        ];
        let cut = stops.iter().fold(whole, |text, stop| {
            text.replace(stop, &format!("{}:\"max_tokens\"", stop.split(':').next().unwrap()))
        });
        assert!(
            json!(agent(provider).answer(&cut).await.unwrap())
                .to_string()
                .contains("ended early (max_tokens)")
        );
        assert!(agent(provider).answer(json!({"error": "overloaded"})).await.is_err());
        assert!(agent(provider).answer(reply(provider, &[])).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn the_application_is_asked_before_each_destructive_call_that_would_run() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let agent = agent(Provider::Anthropic).ask_before_destructive(move |approval| {
        log.lock().unwrap().push(approval.arguments.clone());
        std::future::ready(approval.arguments.contains('1'))
    });
    let calls = [
        ("billing_refund", json!({"n": 1})),
        ("billing_refund", json!({"n": 2})),
        ("billing_refund", json!({"n": "x"})),
        ("chart", json!({})),
    ];
    let messages = agent.answer(reply(Provider::Anthropic, &calls)).await.unwrap();
    let errors: Vec<_> = messages[0]["content"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["is_error"] == true)
        .collect();
    assert_eq!(errors, [false, true, true, false]);
    assert_eq!(*asked.lock().unwrap(), [r#"{"n":1}"#, r#"{"n":2}"#]);
}

#[tokio::test]
async fn reads_run_together_and_modifying_calls_in_order() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let logged = |id: &'static str, operation| {
        let events = events.clone();
        Tool::builder(id, operation).description("Logs.").public().run_async(move |call| {
            let events = events.clone();
            let key = call.context().idempotency_key().unwrap();
            Box::pin(async move {
                events.lock().unwrap().push(format!("+{key}"));
                tokio::time::sleep(Duration::from_millis(1)).await;
                events.lock().unwrap().push("-".into());
                Ok(())
            })
        })
    };
    let registry = Registry::new(Tools::from_iter([
        logged("read", Operation::Read),
        logged("write", Operation::Write),
    ]))
    .unwrap();
    let calls = ["read", "read", "write", "write", "read"].map(|name| (name, json!({})));
    Agent::new(Provider::OpenAi, registry, Account::anonymous())
        .answer(reply(Provider::OpenAi, &calls))
        .await
        .unwrap();
    assert_eq!(events.lock().unwrap().concat(), "+c0+c1--+c2-+c3-+c4-");
}
