//! Starts a call where it is read. Most end without waiting, and so need no task or channel.
//!
//! It is still rmcp's service that takes the request. One that has to wait goes to rmcp's loop
//! under its own id, which then cancels and answers it like any other.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use rmcp::model::{
    ClientNotification, ClientRequest, GetExtensions, GetMeta, JsonRpcRequest, PingRequest,
    ProtocolVersion, ServerConfig, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, Service};
use tokio_util::sync::CancellationToken;
use tool_core::BoxFuture;

use super::envelope::take_context;

type Answer = Result<ServerResult, ErrorData>;

pub(crate) struct Eager<S> {
    service: Arc<S>,
    /// Known from the first call on, by when rmcp has settled the protocol's version.
    peer: Arc<OnceLock<Peer<RoleServer>>>,
}

/// A call that is under way, on its stand-in request.
#[derive(Clone)]
struct Begun(Arc<Mutex<Option<BoxFuture<'static, Answer>>>>, CancellationToken);

impl<S: Service<RoleServer>> Eager<S> {
    /// One for rmcp to serve, and one for the transport.
    pub(crate) fn pair(service: S) -> (Self, Self) {
        let service = Arc::new(service);
        let peer = Arc::default();
        (Self { service: service.clone(), peer: Arc::clone(&peer) }, Self { service, peer })
    }

    /// The answer, if there is one at once. Otherwise the request is what rmcp's loop must have.
    pub(crate) fn start(
        &self,
        JsonRpcRequest { id, request, .. }: &mut JsonRpcRequest<ClientRequest>,
    ) -> Option<Answer> {
        // The loop keeps progress from following a cancellation, so it must see the token.
        let is_simple = matches!(request, ClientRequest::CallToolRequest(_))
            && request.get_meta().get_progress_token().is_none();
        let context = take_context(id.clone(), request, self.peer.get().filter(|_| is_simple)?);
        let service = self.service.clone();
        let cancellation = context.ct.clone();
        let call = std::mem::replace(request, ClientRequest::PingRequest(PingRequest::default()));
        let mut work: BoxFuture<'static, Answer> =
            Box::pin(async move { service.handle_request(call, context).await });
        match catch_unwind(AssertUnwindSafe(|| {
            work.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        })) {
            Ok(Poll::Ready(answer)) => Some(answer),
            Ok(Poll::Pending) => {
                request.extensions_mut().insert(Begun(Arc::new(Some(work).into()), cancellation));
                None
            }
            Err(_) => Some(Err(ErrorData::internal_error("the handler panicked", None))),
        }
    }
}

impl<S: Service<RoleServer>> Service<RoleServer> for Eager<S> {
    fn handle_request(
        &self,
        request: ClientRequest,
        mut context: RequestContext<RoleServer>,
    ) -> impl Future<Output = Answer> + Send {
        if matches!(request, ClientRequest::CallToolRequest(_)) {
            self.peer.get_or_init(|| context.peer.clone());
        }
        let begun = context
            .extensions
            .remove()
            .and_then(|Begun(work, cancellation)| Some((work.lock().ok()?.take()?, cancellation)));
        let answer: BoxFuture<'_, Answer> = match begun {
            None => Box::pin(self.service.handle_request(request, context)),
            Some((mut work, cancellation)) => Box::pin(async move {
                if let Some(answer) = context.ct.run_until_cancelled(&mut work).await {
                    return answer;
                }
                cancellation.cancel();
                work.await
            }),
        };
        answer
    }

    fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> impl Future<Output = Result<(), ErrorData>> + Send {
        self.service.handle_notification(notification, context)
    }

    fn get_info(&self) -> ServerConfig {
        self.service.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.service.supported_protocol_versions()
    }
}
