//! The JSON API.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tool_core::{Account, CallResult, Code, Failure, Listed, Operation, Preset, Progress};

use super::reply::{self, Refusal, Reply};
use super::server::{Server, Shared};
use crate::approval;
use crate::invocation::{Confirmation, Invocation};
use crate::listing::{ListJson, ListedJson};
use crate::progress::{Update, Watched};

const APPROVAL: HeaderName = HeaderName::from_static("tool-approval");
const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
const MAX_HEADER_BYTES: usize = 255;

/// The account that a request is from.
pub(super) struct Caller(pub(super) Account);

impl FromRequestParts<Arc<Server>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(
        request: &mut Parts,
        server: &Arc<Server>,
    ) -> Result<Self, Refusal> {
        server.callers.of(request).await.map(Self)
    }
}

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

impl Server {
    pub(super) fn refusal(&self, failure: Failure, caller: &Account, tool: &str) -> Refusal {
        self.callers.refusal(failure, caller, self.host.registry.definition(tool))
    }

    pub(super) async fn described(&self, caller: &Account, tool: &str) -> Result<Listed, Refusal> {
        self.host
            .registry
            .describe(caller, tool)
            .await
            .map_err(|failure| self.refusal(failure, caller, tool))
    }

    /// Counts a request against the rate limit, and reads its body as a tool's arguments.
    async fn invocation(
        &self,
        caller: Account,
        tool: String,
        request: Request,
    ) -> Result<(Invocation, Parts), Refusal> {
        let (request, body) = request.into_parts();
        self.limiter.count(&caller, &request).await?;
        let arguments = self
            .bodies
            .json(&request.headers, body, self.host.registry.limits().argument_bytes)
            .await?;
        Ok((Invocation::new(self.host.clone(), caller, tool, arguments), request))
    }
}

pub(super) async fn list(
    State(server): Shared,
    Caller(caller): Caller,
    Query(filter): Query<Filter>,
) -> Reply {
    reply::json(&ListJson::from(&*filter.apply(server.host.registry.list_async(&caller).await)?))
}

pub(super) async fn describe(
    State(server): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
) -> Reply {
    reply::json(&ListedJson::from(&server.described(&caller, &id).await?))
}

pub(super) async fn openapi(State(server): Shared, Caller(caller): Caller) -> Reply {
    let tools = server.host.registry.list_async(&caller).await;
    let mut document = crate::export::openapi(&server.host, tools.iter().map(|tool| &**tool));
    // Relative to the document, wherever the router is mounted.
    document["servers"] = json!([{"url": "."}]);
    reply::json(&document)
}

pub(super) async fn protected_resource(State(server): Shared) -> Reply {
    let absent = || Failure::new(Code::NotFound, "this server takes no OAuth tokens");
    let resource = server.callers.resource.as_ref().ok_or_else(absent)?;
    reply::json(&json!({
        "resource": resource.resource,
        "authorization_servers": [resource.issuer],
        "scopes_supported": resource.scopes.iter().map(|(scope, _)| scope).collect::<Vec<_>>(),
        "bearer_methods_supported": ["header"],
    }))
}

fn header<'r>(request: &'r Parts, name: &HeaderName) -> Result<Option<&'r str>, Refusal> {
    let Some(value) = request.headers.get(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let malformed = || {
        Refusal::bad_request(
            StatusCode::BAD_REQUEST,
            format!("`{name}` must be up to {MAX_HEADER_BYTES} ASCII characters"),
        )
    };
    value
        .to_str()
        .ok()
        .filter(|text| text.len() <= MAX_HEADER_BYTES)
        .map(Some)
        .ok_or_else(malformed)
}

pub(super) async fn call(
    State(server): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let (mut call, request) = server.invocation(caller, id, request).await?;
    call.idempotency_key = header(&request, &IDEMPOTENCY_KEY)?.map(str::to_owned);
    let token = header(&request, &APPROVAL)?;
    if let Some(token) = token
        && Box::pin(approval::redeem(&call, token)).await?
    {
        call.confirmation = Confirmation::Given;
    }
    let result = if request
        .headers
        .get(ACCEPT)
        .is_some_and(|list| list.as_bytes().starts_with(b"text/event-stream"))
    {
        let mut watched = Watched::start(call.clone());
        match Box::pin(watched.next()).await {
            Update::Ended(result) => result,
            progress => return Ok(events(progress, watched)),
        }
    } else {
        call.clone().run().await
    };
    match result {
        Ok(_) => Ok(reply::json_text(tool_core::result_json(&result))),
        Err(need) if need.awaits_approval() => {
            let stale = token.map_or("", |_| "; the approval that was sent has expired, has been used, or is for another call");
            let message = format!(
                "{need}; send the call again with the `Tool-Approval` header of this response{stale}"
            );
            let refusal = Refusal::from(Failure::new(Code::NeedsConfirmation, message));
            Err(refusal.with_header(APPROVAL, Box::pin(approval::issue(&call)).await?))
        }
        Err(failure) => Err(server.refusal(failure, &call.account, &call.tool)),
    }
}

/// `progress` events, and then one `result`.
fn events(first: Update, watched: Watched) -> Response {
    let progress = |Progress { done, total, message }| {
        Event::default()
            .event("progress")
            .data(json!({"done": done, "total": total, "message": message}).to_string())
    };
    let result =
        |result: CallResult| Event::default().event("result").data(tool_core::result_json(&result));
    let events = stream::unfold(Some((Some(first), watched)), move |state| async move {
        let (waiting, mut watched) = state?;
        let update = if let Some(update) = waiting { update } else { watched.next().await };
        Some(match update {
            Update::Progress(update) => {
                (Ok::<_, Infallible>(progress(update)), Some((None, watched)))
            }
            Update::Ended(ended) => (Ok(result(ended)), None),
        })
    });
    ([("x-accel-buffering", "no")], Sse::new(events)).into_response()
}

pub(super) async fn refined_schema(
    State(server): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let (call, _) = server.invocation(caller.clone(), id.clone(), request).await?;
    let schema = call.drive(|call, deadline| {
        Box::pin(async move { call.request(deadline).refined_schema().await })
    });
    reply::json(&schema.await.map_err(|failure| server.refusal(failure, &caller, &id))?)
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
    State(server): Shared,
    Caller(caller): Caller,
    Path(id): Path<String>,
    request: Request,
) -> Reply {
    let tool = server.described(&caller, &id).await?;
    let (call, _) = server.invocation(caller, id, request).await?;
    let malformed = |_| {
        Failure::new(
            Code::MalformedJson,
            "the body is not an object of `set`, `lock` and `publish_as`",
        )
    };
    let given: PresetJson = serde_json::from_slice(&call.arguments).map_err(malformed)?;
    let preset = given.publish_as.into_iter().fold(Preset::of(&tool.id), Preset::publish_as);
    let preset =
        given.set.into_iter().fold(preset, |preset, (input, value)| preset.set(input, value));
    let preset =
        given.lock.into_iter().fold(preset, |preset, (input, value)| preset.lock(input, value));
    let unfit = |error| {
        Failure::new(Code::InvalidInput, format!("a preset file cannot hold these values: {error}"))
    };
    reply::json(
        &json!({"toml": server.host.registry.check_preset(preset)?.to_toml().map_err(unfit)?}),
    )
}
