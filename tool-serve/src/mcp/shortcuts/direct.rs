//! A plain call of 2026-07-28 goes straight to rmcp's handling of requests.
//!
//! rmcp's HTTP service starts a server with three tasks for each one. Nothing is refused here: a
//! request that is in any way unusual is left to that service.

use std::sync::OnceLock;

use axum::http::HeaderMap;
use rmcp::model::{ClientRequest, GetMeta, JsonRpcMessage, JsonRpcRequest, ProtocolVersion};
use rmcp::service::serve_directly;
use rmcp::{Peer, RoleServer, Service};
use tool_core::Failure;

use super::encode::{Structure, encode};
use super::envelope::take_context;
use crate::mcp::handler::Handler;

const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub(crate) struct Direct {
    handler: Handler,
    /// A context needs one. Without progress, nothing in this version is sent through it.
    absent_peer: OnceLock<Peer<RoleServer>>,
}

/// Whether the call asks for no progress, and its `_meta` and headers are just as usual.
pub(crate) fn is_plain(request: &ClientRequest, tool: &str, headers: &HeaderMap) -> bool {
    let expected = [
        ("accept", "application/json, text/event-stream"),
        ("mcp-protocol-version", VERSION.as_str()),
        ("mcp-method", "tools/call"),
        ("mcp-name", tool),
    ];
    let meta = request.get_meta();
    expected.into_iter().all(|(name, value)| headers.get_all(name).iter().eq([value]))
        && meta.protocol_version() == Some(VERSION)
        && meta.client_capabilities().is_some()
        && meta.get_progress_token().is_none()
}

impl Direct {
    pub(crate) fn new(handler: Handler) -> Self {
        Self { handler, absent_peer: OnceLock::new() }
    }

    /// The body of the response to a plain call.
    pub(crate) async fn answer(
        &self,
        JsonRpcRequest { id, mut request, .. }: JsonRpcRequest<ClientRequest>,
    ) -> Result<Vec<u8>, Failure> {
        let nobody = || {
            serve_directly(self.handler.clone(), (tokio::io::empty(), tokio::io::sink()), None)
                .peer()
                .clone()
        };
        let mut context =
            take_context(id.clone(), &mut request, self.absent_peer.get_or_init(nobody));
        context.extensions.insert(Structure::Marked);
        let mut body = Vec::with_capacity(256);
        let mut message = match self.handler.handle_request(request, context).await {
            Ok(result) => JsonRpcMessage::response(result, id),
            Err(error) => JsonRpcMessage::error(error, Some(id)),
        };
        encode(&mut message, &mut body).map_err(Failure::internal)?;
        Ok(body)
    }
}
