//! The routes of the JSON API that run no tool.

use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tool_core::server::check_preset;
use tool_core::{AuditAction, Code, Failure, Listed, Operation, Preset};

use super::reply::{self, Refusal, Reply};
use super::site::{Caller, Shared};
use crate::call::invocation::Invocation;
use crate::present::listing::{ListJson, ListedJson};

/// The query of a listing. An empty value, as a form sends it, narrows nothing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filter {
    pub(super) q: String,
    pub(super) tag: String,
    pub(super) operation: String,
}

impl Filter {
    pub(super) fn apply(&self, mut tools: Vec<Listed>) -> Result<Vec<Listed>, Refusal> {
        let operation =
            (!self.operation.is_empty()).then(|| self.operation.parse::<Operation>()).transpose();
        let operation = operation.map_err(|cause| {
            Refusal::bad_request(StatusCode::BAD_REQUEST, format!("`operation`: {cause}"))
        })?;
        tools.retain(|tool| {
            operation.is_none_or(|wanted| tool.operation == wanted)
                && (self.tag.is_empty() || tool.tags.contains(&self.tag))
        });
        Ok(if self.q.trim().is_empty() { tools } else { tool_core::search(tools, &self.q) })
    }
}

pub(super) async fn list(
    State(site): Shared,
    Caller(caller): Caller,
    Query(filter): Query<Filter>,
) -> Reply {
    reply::json(&ListJson::from(&*filter.apply(site.host.registry.list_async(&caller).await)?))
}

pub(super) async fn describe(
    State(site): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
) -> Reply {
    reply::json(&ListedJson::from(&site.described(&caller, &id).await?))
}

pub(super) async fn openapi(State(site): Shared, Caller(caller): Caller) -> Reply {
    let tools = site.host.registry.list_async(&caller).await;
    let mut document = crate::export::openapi(&site.host, tools.iter().map(|tool| &**tool));
    // Relative to the document, wherever the router is mounted.
    document["servers"] = json!([{"url": "."}]);
    reply::json(&document)
}

pub(super) async fn protected_resource(State(site): Shared) -> Reply {
    let absent = || Failure::new(Code::NotFound, "this server takes no OAuth tokens");
    let resource = site.callers.resource.as_ref().ok_or_else(absent)?;
    reply::json(&json!({
        "resource": resource.resource,
        "authorization_servers": [resource.issuer],
        "scopes_supported": resource.scopes.iter().map(|(scope, _)| scope).collect::<Vec<_>>(),
        "bearer_methods_supported": ["header"],
    }))
}

pub(super) async fn refined_schema(
    State(site): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let (_, arguments) = site.read_call(&caller, request).await?;
    let call =
        Invocation::new(site.host.clone(), caller.clone(), &id, arguments, AuditAction::Refine)?;
    let schema = call.refined_schema().await;
    reply::json(&schema.map_err(|failure| site.refusal(failure, &caller, &id))?)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PresetJson {
    publish_as: Option<String>,
    set: Map<String, Value>,
    lock: Map<String, Value>,
}

/// Checks a preset and gives it as a file. The server does not change.
pub(super) async fn preset(
    State(site): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let tool = site.described(&caller, &id).await?;
    let (_, body) = site.read_call(&caller, request).await?;
    let malformed = |_| {
        Failure::new(
            Code::MalformedJson,
            "the body is not an object of `set`, `lock` and `publish_as`",
        )
    };
    let given: PresetJson = serde_json::from_slice(&body).map_err(malformed)?;
    let mut preset = Preset::of(&tool.id);
    if let Some(id) = given.publish_as {
        preset = preset.publish_as(id);
    }
    for (input, value) in given.set {
        preset = preset.set(input, value);
    }
    for (input, value) in given.lock {
        preset = preset.lock(input, value);
    }
    let unfit = |error| {
        Failure::new(Code::InvalidInput, format!("a preset file cannot hold these values: {error}"))
    };
    reply::json(
        &json!({"toml": check_preset(&site.host.registry, preset)?.to_toml().map_err(unfit)?}),
    )
}
