//! The routes of the JSON API that run no tool.

use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tool_core::server::check_preset;
use tool_core::{AuditAction, Code, Failure, Listed, Operation, Preset};

use super::admission::Caller;
use super::reply::{self, Refusal, Reply};
use super::site::{Shared, listing};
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
    caller: Caller,
    Query(filter): Query<Filter>,
) -> Reply {
    listing(&caller.clone(), async move {
        reply::json(&ListJson::from(&*filter.apply(site.host.registry.list_async(&caller).await)?))
    })
    .await
}

pub(super) async fn describe(State(site): Shared, caller: Caller, Path(id): Path<String>) -> Reply {
    reply::json(&ListedJson::from(&site.described(&caller, &id).await?))
}

pub(super) async fn openapi(State(site): Shared, caller: Caller) -> Reply {
    listing(&caller.clone(), async move {
        let tools = site.host.registry.list_async(&caller).await;
        let tools: Vec<_> = tools.iter().map(|tool| &**tool).collect();
        // Relative to the document, wherever the router is mounted.
        reply::json(&crate::export::openapi_document(&site.host, &tools, Some(".")))
    })
    .await
}

pub(super) async fn protected_resource(State(site): Shared) -> Reply {
    let absent = || Failure::new(Code::NotFound, "this server takes no OAuth tokens");
    reply::json(&site.settings.callers.metadata().ok_or_else(absent)?)
}

pub(super) async fn refined_schema(
    State(site): Shared,
    caller: Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let (request, body) = request.into_parts();
    let call = site.read_call(&caller, &id, &request.headers, body, AuditAction::Refine).await?;
    let target = call.target.clone();
    let refusal = |failure| {
        site.settings.callers.refusal(failure, &caller.signed_in, Some(target.definition()))
    };
    reply::json(&call.refined_schema().await.map_err(refusal)?)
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
    caller: Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let tool = site.described(&caller, &id).await?;
    let (request, body) = request.into_parts();
    let limit = site.host.registry.limits().argument_bytes;
    let body = site.read_json(&caller, &request.headers, body, limit).await?.bytes;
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
