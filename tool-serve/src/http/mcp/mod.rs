//! `/mcp`: what a request passes before rmcp's service has it.

mod sessions;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::ALLOW;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, any};
use bytes::Bytes;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tool_core::server::{key_or_shared, store};
use tool_core::{Account, Code, Failure};

use self::sessions::{OWNER, Sessions};
use super::reply::{Reply, typed};
use super::site::{Caller, Shared, Site};
use crate::mcp::arguments::Arguments;
use crate::mcp::shortcuts::direct::{Direct, is_mirrored};
use crate::mcp::shortcuts::envelope::{Call, MAX_ENVELOPE_BYTES};
use crate::mcp::{Handler, mirrors_headers};

const SESSION: &str = "mcp-session-id";

struct Endpoint {
    direct: Direct,
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<Sessions>,
}

pub(super) fn route(site: &Site) -> MethodRouter<Arc<Site>> {
    let sessions = Arc::new(Sessions::new(store(&site.host.registry).clone(), site.max_sessions));
    // The guard has checked the host, and the body is limited as it is read.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let mut config = config.with_json_response(true);
    config.session_store = Some(sessions.clone());
    let handler = Handler::new(Arc::unwrap_or_clone(site.host.clone()), Account::anonymous());
    let direct = Direct::new(handler.clone());
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), sessions.live.clone(), config);
    let endpoint = Arc::new(Endpoint { direct, service, sessions });
    any(async move |State(site): Shared, Caller(caller): Caller, request: Request| {
        endpoint.handle(&site, caller, request).await
    })
}

impl Endpoint {
    async fn handle(&self, site: &Site, caller: Account, request: Request) -> Reply {
        let (request, body) = request.into_parts();
        if caller.is_anonymous() && site.callers.resource.is_some() {
            return Err(site.callers.refusal(
                Failure::new(Code::Denied, "sign in first"),
                &caller,
                None,
            ));
        }
        // We send nothing unasked, so a stream is opened only to resume an answer.
        if request.method == Method::GET && !request.headers.contains_key("last-event-id") {
            return Ok((StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST, DELETE")]).into_response());
        }
        let limit = site.host.registry.limits().argument_bytes.saturating_add(MAX_ENVELOPE_BYTES);
        let mut message = site.bodies.json(&request.headers, body, limit).await?;
        let call = Call::read(&message);
        let span = call.as_ref().map_or(0..0, |call| call.arguments_in(&message));
        if message.len() - span.len() > MAX_ENVELOPE_BYTES {
            let limit = format!(
                "the message, apart from a call's arguments, is larger than the limit of {MAX_ENVELOPE_BYTES} bytes"
            );
            return Err(Failure::new(Code::TooLarge, limit).into());
        }
        let lifted = if call.is_some() {
            Arguments::Lifted(message.slice(span.clone()))
        } else {
            Arguments::Ambiguous
        };
        if let Some(call) = call {
            site.limiter.count(&caller, &request).await?;
            let tool = site.host.registry.definition(call.tool());
            // rmcp holds `Mcp-Param-*` headers against the arguments, so it must see those that have any.
            let keeps_arguments = tool.is_some_and(|tool| mirrors_headers(&tool.input_schema));
            // A denied caller gets no word of those, and a client asks for more scopes only on a status.
            if keeps_arguments || site.callers.missing_scopes(&caller, tool).is_some() {
                let screened = Box::pin(site.host.screen(&caller, call.tool())).await;
                screened.map_err(|failure| site.refusal(failure, &caller, call.tool()))?;
            }
            let is_plain = tool.is_some()
                && !keeps_arguments
                && request.method == Method::POST
                && is_mirrored(&call, &request.headers);
            let accepted = is_plain
                .then(|| self.direct.accept(call, message.slice(span.clone()), &caller))
                .flatten();
            if let Some(answer) =
                accepted.map(|(call, context)| Box::pin(self.direct.answer(call, context)))
            {
                return Ok(typed("application/json", answer.await?));
            }
            if !(keeps_arguments || span.is_empty()) {
                message = [&message[..span.start], b"{}", &message[span.end..]].concat().into();
            }
        }
        Box::pin(
            OWNER.scope(
                key_or_shared(&caller),
                self.pass_on(site, caller, request, message, lifted),
            ),
        )
        .await
    }

    /// Checks the session, and hands rmcp the message with the caller and the arguments beside it.
    async fn pass_on(
        &self,
        site: &Site,
        caller: Account,
        mut request: Parts,
        message: Bytes,
        lifted: Arguments,
    ) -> Reply {
        let is_modern = request
            .headers
            .get("mcp-protocol-version")
            .is_some_and(|version| version >= "2026-07-28");
        match request.headers.get(SESSION).filter(|_| !is_modern) {
            Some(id) => {
                let unknown = || {
                    Failure::new(Code::NotFound, "there is no such session; initialize a new one")
                };
                let in_use =
                    self.sessions.enter(id.to_str().unwrap_or("")).await?.ok_or_else(unknown)?;
                request.extensions.insert(in_use);
            }
            None => {
                // A session that has not been checked must not reach rmcp.
                request.headers.remove(SESSION);
                if matches!(lifted, Arguments::Ambiguous) && may_initialize(&message) {
                    site.limiter.count(&caller, &request).await?;
                    self.sessions.make_room().await?;
                }
            }
        }
        request.extensions.insert(caller);
        request.extensions.insert(lifted);
        let is_delete = request.method == Method::DELETE;
        let mut response =
            self.service.handle(Request::from_parts(request, Body::from(message))).await;
        if let Some(id) = response.headers().get(SESSION).and_then(|id| id.to_str().ok()) {
            self.sessions.note_use(id);
        }
        // The official Python client takes rmcp's 202 for a failure.
        if is_delete && response.status().is_success() {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        Ok(response.map(Body::new))
    }
}

/// rmcp opens a session for every `initialize`, whichever version it names.
fn may_initialize(message: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(message)
        .is_ok_and(|message| message["method"] == "initialize")
}
