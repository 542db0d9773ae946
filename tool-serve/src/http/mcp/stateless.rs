//! Messages that need no session. rmcp's HTTP service checks their headers and serves them.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use bytes::Bytes;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tool_core::{Account, Failure};

use super::{Posted, SESSION, call_in, respond};
use crate::http::reply::Reply;
use crate::mcp::arguments::Arguments;
use crate::mcp::client::OverHttp;
use crate::mcp::shortcuts::direct::{Direct, is_plain};
use crate::mcp::{Handler, mirrors_headers};

pub(super) struct Stateless {
    direct: Direct,
    service: StreamableHttpService<Handler, NeverSessionManager>,
}

impl Stateless {
    pub(super) fn new(handler: Handler) -> Self {
        // The guard has checked the host, and the body was limited as it was read.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_legacy_session_mode(false)
            .with_json_response(true);
        Self {
            direct: Direct::new(handler.clone()),
            service: StreamableHttpService::new(
                move || Ok(handler.clone()),
                Arc::default(),
                config,
            ),
        }
    }

    pub(super) async fn answer(
        &self,
        mut posted: Posted<'_>,
        message: ClientJsonRpcMessage,
    ) -> Reply {
        let Posted { site, caller, accepted, .. } = posted;
        let mut is_direct = false;
        if let Some((name, arguments)) = call_in(&message)
            && let JsonRpcMessage::Request(request) = &message
        {
            let tool = site.host.registry.definition(name);
            // rmcp holds `Mcp-Param-*` headers against the arguments, so it must see those that have
            // any. A denied caller gets no word of them.
            if tool.is_some_and(|tool| mirrors_headers(&tool.input_schema)) {
                let screened = Box::pin(site.host.screen(caller, name)).await;
                screened.map_err(|failure| {
                    site.settings.callers.refusal(failure, &caller.signed_in, tool)
                })?;
            } else if tool.is_some() && is_plain(&request.request, name, &posted.request.headers) {
                is_direct = true;
            } else {
                posted.text = without(&posted.text, arguments);
            }
        }
        let response = match message {
            JsonRpcMessage::Request(request) if is_direct => {
                return Ok(respond::answer(
                    Box::pin(self.direct.answer(request)).await?.into(),
                    accepted,
                ));
            }
            message => Box::pin(self.through_rmcp(posted, message)).await,
        };
        let is_json =
            response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
        if response.status() != StatusCode::OK || !is_json {
            return Ok(response);
        }
        let answer = axum::body::to_bytes(response.into_body(), usize::MAX).await;
        Ok(respond::answer(answer.map_err(Failure::internal)?, accepted))
    }

    /// rmcp decodes the text for itself, so what travels beside the message moves to the request.
    pub(super) async fn through_rmcp(
        &self,
        posted: Posted<'_>,
        message: ClientJsonRpcMessage,
    ) -> Response {
        let mut request = posted.request;
        if let JsonRpcMessage::Request(mut message) = message {
            let beside = message.request.extensions_mut();
            carry::<Account>(beside, &mut request.extensions);
            carry::<Arguments>(beside, &mut request.extensions);
            carry::<OverHttp>(beside, &mut request.extensions);
        }
        request.headers.remove(SESSION);
        // rmcp demands both types. The handler knows if it may send nothing but the answer.
        request
            .headers
            .insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        self.service
            .handle(Request::from_parts(request, Body::from(posted.text)))
            .await
            .map(Body::new)
    }
}

fn carry<T: Clone + Send + Sync + 'static>(
    from: &mut rmcp::model::Extensions,
    to: &mut axum::http::Extensions,
) {
    if let Some(value) = from.remove::<T>() {
        to.insert(value);
    }
}

/// The message with `{}` in place of its arguments, so that rmcp builds no tree of them.
fn without(message: &Bytes, arguments: &[u8]) -> Bytes {
    match arguments.first().and_then(|first| message.element_offset(first)) {
        Some(start) => {
            [&message[..start], b"{}", &message[start + arguments.len()..]].concat().into()
        }
        None => message.clone(),
    }
}
