//! A session in memory: rmcp serves it, and each message goes out with the request that it is about.

use std::collections::HashMap;
use std::future::ready;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::StatusCode;
use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage, ClientNotification,
    ClientRequest, GetExtensions, GetMeta, InitializeRequestParams, JsonRpcMessage, JsonRpcRequest,
    ProgressToken, RequestId, ServerConfig, ServerJsonRpcMessage, ServerNotification, ServerResult,
};
use rmcp::service::{
    NotificationContext, OriginatingRequestId, RequestContext, RunningService,
    serve_directly_with_ct,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer, Service};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tool_core::{Code, Failure};

use super::streams::Outlet;
use crate::http::reply::Refusal;
use crate::mcp::Handler;
use crate::mcp::shortcuts::encode::{Structure, encode};

/// Dropping it ends the session.
pub(super) struct Live {
    inbox: mpsc::Sender<ClientJsonRpcMessage>,
    unanswered: Unanswered,
    service: RunningService<RoleServer, Answering>,
}

#[derive(Clone, Default)]
struct Unanswered(Arc<Mutex<HashMap<RequestId, Exchange>>>);

/// A request of the client, until it is answered or cancelled.
struct Exchange {
    outlet: Outlet,
    progress: Option<ProgressToken>,
    /// Our own request about it, while the client owes the answer.
    question: Option<RequestId>,
}

impl Unanswered {
    fn lock(&self) -> MutexGuard<'_, HashMap<RequestId, Exchange>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Live {
    pub(super) fn start(
        handler: Handler,
        client: InitializeRequestParams,
        end: CancellationToken,
    ) -> Self {
        let (inbox, received) = mpsc::channel(8);
        let unanswered = Unanswered::default();
        let transport = Switchboard { received, unanswered: unanswered.clone() };
        let server = Answering { handler, unanswered: unanswered.clone() };
        Self {
            inbox,
            unanswered,
            service: serve_directly_with_ct(server, transport, Some(client), end),
        }
    }

    /// A question on a stream that nobody reads any more. It is given only once.
    pub(super) fn abandoned_question(&self) -> Option<RequestId> {
        let mut unanswered = self.unanswered.lock();
        let mut unheard =
            unanswered.values_mut().filter(|exchange| !exchange.outlet.has_listener());
        unheard.find_map(|exchange| exchange.question.take())
    }

    pub(super) fn is_idle(&self) -> bool {
        self.unanswered.lock().is_empty()
    }

    pub(super) fn end(&self) {
        self.service.cancellation_token().cancel();
    }

    /// Whatever the server sends about the request goes to `outlet`.
    pub(super) async fn ask(
        &self,
        mut request: JsonRpcRequest<ClientRequest>,
        outlet: Outlet,
    ) -> Result<(), Refusal> {
        // First, so that a request is never noted without being passed on.
        let place = self.inbox.reserve().await.map_err(|_| {
            Failure::new(Code::NotFound, "the session has ended; initialize a new one")
        })?;
        let progress = request.request.get_meta().get_progress_token();
        let mut unanswered = self.unanswered.lock();
        if unanswered.contains_key(&request.id) {
            return Err(Refusal::bad_request(
                StatusCode::BAD_REQUEST,
                "a request with this id has not been answered yet",
            ));
        }
        unanswered.insert(request.id.clone(), Exchange { outlet, progress, question: None });
        request.request.extensions_mut().insert(Structure::Marked);
        place.send(JsonRpcMessage::Request(request));
        Ok(())
    }

    /// Passes on a notification, or the answer to a question.
    pub(super) async fn tell(&self, message: ClientJsonRpcMessage) {
        // In a session that has ended, nothing waits for it.
        drop(self.inbox.send(message).await);
    }
}

/// Writes and counts each result on the task that made it, and gives rmcp an empty one. In rmcp's
/// queue, dozens of large results could wait without counting against anybody.
struct Answering {
    handler: Handler,
    unanswered: Unanswered,
}

impl Service<RoleServer> for Answering {
    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let id = context.id.clone();
        let result = self.handler.handle_request(request, context).await?;
        let mut text = Vec::with_capacity(256);
        encode(&mut JsonRpcMessage::response(result, id.clone()), &mut text)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        if let Some(exchange) = self.unanswered.lock().get_mut(&id) {
            exchange.outlet.set_answer(&id, text);
        }
        Ok(ServerResult::empty(()))
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.handler.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.handler.get_info()
    }
}

struct Switchboard {
    received: mpsc::Receiver<ClientJsonRpcMessage>,
    unanswered: Unanswered,
}

impl Switchboard {
    /// A message about no open request is dropped, since the client has no stream for such.
    fn route(&self, mut message: ServerJsonRpcMessage) -> io::Result<()> {
        let mut text = Vec::with_capacity(256);
        encode(&mut message, &mut text)?;
        let mut unanswered = self.unanswered.lock();
        let exchange = match &message {
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {
                if let Some((id, Exchange { mut outlet, .. })) =
                    answered_by(&message).and_then(|id| unanswered.remove_entry(id))
                {
                    if !outlet.has_answer() {
                        outlet.set_answer(&id, text);
                    }
                    outlet.finish();
                }
                return Ok(());
            }
            JsonRpcMessage::Request(question) => {
                let origin = question.request.extensions().get::<OriginatingRequestId>();
                let exchange = origin.and_then(|origin| unanswered.get_mut(&origin.0));
                let exchange = exchange.ok_or_else(|| io::Error::other("the call has ended"))?;
                exchange.question = Some(question.id.clone());
                Some(&*exchange)
            }
            JsonRpcMessage::Notification(notice) => {
                unanswered.values().find(|exchange| match &notice.notification {
                    ServerNotification::ProgressNotification(progress) => {
                        exchange.progress.as_ref() == Some(&progress.params.progress_token)
                    }
                    ServerNotification::CancelledNotification(withdrawal) => {
                        exchange.question.is_some()
                            && exchange.question == withdrawal.params.request_id
                    }
                    _ => false,
                })
            }
        };
        if let Some(exchange) = exchange {
            exchange.outlet.send(text);
        }
        Ok(())
    }

    /// rmcp answers nothing to a cancelled request, so its stream ends here. The handler would
    /// withdraw its question only after that.
    fn cancel(&self, id: &RequestId) {
        let question =
            self.unanswered.lock().get(id).and_then(|exchange| exchange.question.clone());
        if question.is_some() {
            let withdrawal = CancelledNotification::new(CancelledNotificationParam::new(
                question,
                Some("the call has ended".into()),
            ));
            drop(self.route(JsonRpcMessage::notification(withdrawal.into())));
        }
        self.unanswered.lock().remove(id);
    }
}

fn answered_by<Q, R, N>(message: &JsonRpcMessage<Q, R, N>) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    }
}

impl Transport<RoleServer> for Switchboard {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        ready(self.route(message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.received.recv().await?;
        if let Some(id) = answered_by(&message) {
            for exchange in self.unanswered.lock().values_mut() {
                exchange.question.take_if(|question| question == id);
            }
        } else if let JsonRpcMessage::Notification(notice) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &notice.notification
            && let Some(id) = &cancelled.params.request_id
        {
            self.cancel(id);
        }
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        self.received.close();
        self.unanswered.lock().clear();
        Ok(())
    }
}
