//! The stdio transport: one message on each line.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::future::{pending, ready};
use std::io;

use bytes::Bytes;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, JsonRpcRequest,
    RequestId, ServerJsonRpcMessage, ServerNotification, ServerResult,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tool_core::{BoxFuture, Limits};

use super::arguments::Arguments;
use super::handler::Handler;
use super::lines::{Line, Outbox, Reader};
use super::message::{Unreadable, decode, id_at_end, is_notification};
use super::shortcuts::eager::Eager;
use super::shortcuts::encode::{Structure, encode};
use super::shortcuts::envelope::{MAX_ENVELOPE_BYTES, readable_id};

/// No more is read while this many requests, or this many bytes of them, are unanswered.
const WINDOW: (usize, usize) = (256, 64 << 20);

/// Serves MCP on a pair of streams until the input ends or `stop` does, and then answers every
/// request that it has read.
///
/// ```no_run
/// use tool_core::{Account, Registry};
/// use tool_serve::mcp::{Handler, Stdio, serve_lines};
///
/// async fn serve(registry: Registry) -> std::io::Result<()> {
///     let (limits, Stdio { input, output }) = (*registry.limits(), Stdio::take()?);
///     let handler = Handler::new(registry, Account::named("agent"));
///     serve_lines(handler, input, output, &limits, std::future::pending()).await
/// }
/// ```
///
/// The server may be an application's own around a [`Handler`]. It sees each call's arguments and
/// each result in full, and may change them.
pub async fn serve_lines(
    server: impl ServerHandler,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    limits: &Limits,
    stop: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let is_ours = (&server as &dyn Any).is::<Handler>();
    let outbox = Outbox::default();
    let (server, eager) = Eager::pair(server);
    let transport = Lines {
        eager,
        is_ours,
        reader: Reader::new(input, limits.argument_bytes.saturating_add(MAX_ENVELOPE_BYTES)),
        outbox: outbox.clone(),
        stop: Some(Box::pin(stop)),
        owes_refusal: false,
        held: None,
        unanswered: HashMap::new(),
        unanswered_bytes: 0,
        asked: HashSet::new(),
    };
    let mut delivery = tokio::spawn(outbox.clone().deliver(output));
    let served = async {
        match server.serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let ended = tokio::select! {
        served = served => {
            outbox.close();
            delivery.await?.and(served)
        }
        broken = &mut delivery => broken?,
    };
    // A client that has gone is no error.
    ended.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

struct Lines<R, S> {
    eager: Eager<S>,
    /// Whether the server is our handler alone. Any other must get real arguments and results.
    is_ours: bool,
    reader: Reader<R>,
    outbox: Outbox,
    /// `None` once nothing more is to be read.
    stop: Option<BoxFuture<'static, ()>>,
    /// For a line that is too long, whose id has not come yet.
    owes_refusal: bool,
    /// A message, with its size, that has been read and not passed on.
    held: Option<(ClientJsonRpcMessage, usize)>,
    unanswered: HashMap<RequestId, usize>,
    unanswered_bytes: usize,
    /// Our own requests that the client has not answered.
    asked: HashSet<RequestId>,
}

impl<R: AsyncRead + Send + Unpin, S: ServerHandler> Lines<R, S> {
    async fn read(&mut self) -> Option<(ClientJsonRpcMessage, usize)> {
        loop {
            self.outbox.room().await;
            let line = tokio::select! {
                biased;
                () = self.stop.as_mut()? => None,
                line = self.reader.next() => line,
            };
            let (line, decoded) = match line {
                Some(Line::Whole(line)) if line.trim_ascii().is_empty() => continue,
                Some(Line::Whole(line)) => (line.clone(), self.decode(&line)),
                // The official TypeScript client writes the id last, and hears no answer without it.
                Some(Line::TooLong(start))
                    if !start.ends_with(b"\n") && readable_id(&start).is_none() =>
                {
                    self.owes_refusal = true;
                    continue;
                }
                Some(Line::TooLong(start)) => (start, Err(self.too_large())),
                Some(Line::Tail(tail)) => {
                    if std::mem::take(&mut self.owes_refusal) {
                        self.answer(Err(self.too_large()), id_at_end(&tail));
                    }
                    continue;
                }
                None => {
                    self.stop = None;
                    return None;
                }
            };
            match decoded {
                Ok(message) => return Some((message, line.len())),
                Err(_) if is_notification(&line) => {}
                Err(error) => self.answer(Err(error), readable_id(&line)),
            }
        }
    }

    fn too_large(&self) -> ErrorData {
        Unreadable::TooLarge(self.reader.limit).into()
    }

    fn decode(&self, line: &Bytes) -> Result<ClientJsonRpcMessage, ErrorData> {
        let mut message = decode(line)?;
        if self.is_ours {
            message.insert_extension(Structure::Marked);
        } else if let JsonRpcMessage::Request(JsonRpcRequest {
            request: ClientRequest::CallToolRequest(call),
            ..
        }) = &mut message
        {
            Arguments::show_in(call)?;
        }
        Ok(message)
    }

    fn answer(&self, answer: Result<ServerResult, ErrorData>, id: Option<RequestId>) {
        let mut message = match (answer, id) {
            (Ok(result), Some(id)) => JsonRpcMessage::response(result, id),
            (Ok(_), None) => return,
            (Err(error), id) => JsonRpcMessage::error(error, id),
        };
        drop(self.outbox.push(|line| encode(&mut message, line)));
    }

    fn has_room(&self) -> bool {
        self.unanswered.len() < WINDOW.0 && self.unanswered_bytes < WINDOW.1
    }

    fn settle(&mut self, id: Option<&RequestId>) {
        self.unanswered_bytes -= id.and_then(|id| self.unanswered.remove(id)).unwrap_or(0);
    }

    /// Keeps the books on a message, and gives whether rmcp should have it.
    fn admit(&mut self, message: &mut ClientJsonRpcMessage, size: usize) -> bool {
        match message {
            JsonRpcMessage::Request(request) if self.unanswered.contains_key(&request.id) => {
                let error = ErrorData::invalid_request(
                    "a request with this id has not been answered yet",
                    None,
                );
                self.answer(Err(error), Some(request.id.clone()));
                return false;
            }
            JsonRpcMessage::Request(request) if !self.has_room() => {
                let error = ErrorData::internal_error(
                    "too many calls are in flight while confirmations wait; try again",
                    None,
                );
                self.answer(Err(error), Some(request.id.clone()));
                return false;
            }
            JsonRpcMessage::Request(request) => {
                if let Some(answer) = self.eager.start(request) {
                    self.answer(answer, Some(request.id.clone()));
                    return false;
                }
                self.unanswered.insert(request.id.clone(), size);
                self.unanswered_bytes += size;
            }
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification {
                    self.settle(cancelled.params.request_id.as_ref());
                }
            }
            JsonRpcMessage::Response(response) => return self.asked.remove(&response.id),
            JsonRpcMessage::Error(error) => {
                return error.id.as_ref().is_some_and(|id| self.asked.remove(id));
            }
        }
        true
    }
}

impl<R: AsyncRead + Send + Unpin, S: ServerHandler> Transport<RoleServer> for Lines<R, S> {
    type Error = io::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        match &message {
            JsonRpcMessage::Request(request) => drop(self.asked.insert(request.id.clone())),
            JsonRpcMessage::Response(response) => self.settle(Some(&response.id)),
            JsonRpcMessage::Error(error) => self.settle(error.id.as_ref()),
            JsonRpcMessage::Notification(notice) => {
                if let ServerNotification::CancelledNotification(withdrawal) = &notice.notification
                    && let Some(id) = &withdrawal.params.request_id
                {
                    self.asked.remove(id);
                }
            }
        }
        ready(self.outbox.push(|line| encode(&mut message, line)))
    }

    /// rmcp drops this future to call `send`, and then asks again. So to wait for an answer to
    /// leave, it is enough never to be ready.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.held.is_none() {
                self.held = self.read().await;
            }
            // While the client owes us an answer, to stop reading could be to wait for ever.
            if matches!(self.held, Some((JsonRpcMessage::Request(_), _)))
                && !self.has_room()
                && self.asked.is_empty()
            {
                return pending().await;
            }
            let Some((mut message, size)) = self.held.take() else { break };
            if self.admit(&mut message, size) {
                return Some(message);
            }
            // Gives the other calls, and the writer, their turn during a flood.
            tokio::task::consume_budget().await;
        }
        if let Some(id) = self.asked.extract_if(|_| true).next() {
            return Some(JsonRpcMessage::error(
                ErrorData::internal_error("the input has ended", None),
                Some(id),
            ));
        }
        if self.unanswered.is_empty() { None } else { pending().await }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
