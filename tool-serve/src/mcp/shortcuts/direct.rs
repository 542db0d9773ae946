//! A plain call of 2026-07-28 goes straight to rmcp's handling of requests.
//!
//! rmcp's HTTP service starts a server with three tasks for each one. Nothing is refused here: a
//! request that is in any way unusual is left to that service.

use std::sync::OnceLock;

use axum::http::HeaderMap;
use bytes::Bytes;
use rmcp::model::{ClientRequest, JsonRpcMessage, JsonRpcRequest, ProtocolVersion};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{Peer, RoleServer, Service};
use tool_core::{Account, Failure};

use super::encode::{Structure, encode};
use super::envelope::{Call, take_context};
use crate::mcp::handler::Handler;

const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub(crate) struct Direct {
    handler: Handler,
    /// A context needs one. Without progress, nothing in this version is sent through it.
    absent_peer: OnceLock<Peer<RoleServer>>,
}

/// Whether each header is there once, and says just what the body says.
pub(crate) fn is_mirrored(call: &Call<'_>, headers: &HeaderMap) -> bool {
    let expected = [
        ("accept", "application/json, text/event-stream"),
        ("mcp-protocol-version", VERSION.as_str()),
        ("mcp-method", "tools/call"),
        ("mcp-name", call.tool()),
    ];
    expected.into_iter().all(|(name, value)| headers.get_all(name).iter().eq([value]))
}

impl Direct {
    pub(crate) fn new(handler: Handler) -> Self {
        Self { handler, absent_peer: OnceLock::new() }
    }

    /// The request with its context, unless its `_meta` is unusual or asks for progress.
    pub(crate) fn accept(
        &self,
        call: Call<'_>,
        arguments: Bytes,
        caller: &Account,
    ) -> Option<(ClientRequest, RequestContext<RoleServer>)> {
        let JsonRpcMessage::Request(JsonRpcRequest { id, mut request, .. }) =
            call.into_message(arguments)?
        else {
            return None;
        };
        let nobody = || {
            serve_directly(self.handler.clone(), (tokio::io::empty(), tokio::io::sink()), None)
                .peer()
                .clone()
        };
        let mut context = take_context(id, &mut request, self.absent_peer.get_or_init(nobody));
        context.extensions.insert(caller.clone());
        context.extensions.insert(Structure::Marked);
        let meta = &context.meta;
        let is_plain = meta.protocol_version() == Some(VERSION)
            && meta.client_capabilities().is_some()
            && meta.get_progress_token().is_none();
        is_plain.then_some((request, context))
    }

    /// The body of the response.
    pub(crate) async fn answer(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<Vec<u8>, Failure> {
        let id = context.id.clone();
        let mut body = Vec::with_capacity(256);
        let mut message = match self.handler.handle_request(request, context).await {
            Ok(result) => JsonRpcMessage::response(result, id),
            Err(error) => JsonRpcMessage::error(error, Some(id)),
        };
        encode(&mut message, &mut body).map_err(Failure::internal)?;
        Ok(body)
    }
}
