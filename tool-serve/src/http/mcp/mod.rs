//! `/mcp`: who may send a message, and which way it takes.
//!
//! | Message | Goes to |
//! |---|---|
//! | One of 2026-07-28, which has no sessions | `stateless` |
//! | `initialize` | `stateless`, and then a session is stored for it |
//! | Any other of an earlier version | Its session, in `sessions` and `live` |

mod live;
mod respond;
mod sessions;
mod stateless;
mod streams;

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::ALLOW;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use bytes::Bytes;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, JsonRpcRequest,
    ProtocolVersion,
};
use tool_core::server::{Target, store};
use tool_core::{Account, Code, Failure};

pub(super) use self::respond::refuse;
use self::sessions::{Record, Sessions};
use self::stateless::Stateless;
use super::accept::Accepted;
use super::admission::Caller;
use super::load::{Counted, FailureEvent, Origin, Received};
use super::reply::{Refusal, Reply};
use super::site::{Shared, Site};
use crate::call::share::{Charge, Kind};
use crate::mcp::Handler;
use crate::mcp::arguments::Arguments;
use crate::mcp::client::OverHttp;
use crate::mcp::message::decode;
use crate::mcp::shortcuts::envelope::{MAX_ENVELOPE_BYTES, readable_id};

pub(super) const PATHS: [&str; 2] = ["/mcp", "/mcp/"];
const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const LAST_EVENT: &str = "last-event-id";

struct Endpoint {
    stateless: Stateless,
    sessions: Sessions,
}

/// A POST that has been read, from a caller who has been admitted.
struct Posted<'a> {
    site: &'a Site,
    caller: &'a Caller,
    request: Parts,
    accepted: Accepted,
    origin: Origin,
    text: Bytes,
}

pub(super) fn routes(site: &Site) -> Router<Arc<Site>> {
    let handler = Handler::new(Arc::unwrap_or_clone(site.host.clone()), Account::anonymous());
    let endpoint = Arc::new(Endpoint {
        stateless: Stateless::new(handler.clone()),
        sessions: Sessions::new(
            handler,
            store(&site.host.registry).clone(),
            site.settings.max_sessions,
        ),
    });
    let route = any(async move |State(site): Shared, request: Request| {
        let mut text = Bytes::new();
        let reply = endpoint.handle(&site, request, &mut text).await;
        reply.unwrap_or_else(|refusal| refuse(refusal, readable_id(&text)))
    });
    PATHS.into_iter().fold(Router::new(), |router, path| router.route(path, route.clone()))
}

impl Endpoint {
    /// `text` gets the message once it has been read, so that a refusal can name its id.
    async fn handle(&self, site: &Site, request: Request, text: &mut Bytes) -> Reply {
        let (request, body) = request.into_parts();
        let mut caller = Caller::sign_in(site, &request).await?;
        let response = if request.method == Method::POST {
            self.post(site, &mut caller, request, body, text).await?
        } else {
            caller.count_request(site, Counted::Here).await?;
            caller.identify(site, &request).await?;
            demand_token(site, &caller, None)?;
            Box::pin(self.resume_or_delete(&caller, &request)).await?
        };
        caller.deliver(site, response).await
    }

    async fn resume_or_delete(&self, caller: &Caller, request: &Parts) -> Reply {
        match (&request.method, header(request, LAST_EVENT)) {
            _ if says_it_is_modern(request) => {}
            // We send nothing unasked, so a stream is opened only to resume an answer.
            (&Method::GET, Some(last_event)) => {
                return self.sessions.resume(caller, session_id(request)?, last_event).await;
            }
            (&Method::DELETE, _) => {
                self.sessions.delete(caller, session_id(request)?).await?;
                return Ok(StatusCode::NO_CONTENT.into_response());
            }
            _ => {}
        }
        Ok((StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST, DELETE")]).into_response())
    }

    async fn post(
        &self,
        site: &Site,
        caller: &mut Caller,
        request: Parts,
        body: Body,
        text: &mut Bytes,
    ) -> Reply {
        let limit = site.host.registry.limits().argument_bytes.saturating_add(MAX_ENVELOPE_BYTES);
        // Whatever else is wrong with its request, a client without a token must learn to get one.
        let token_first = |refusal| demand_token(site, caller, None).err().unwrap_or(refusal);
        let Received { bytes, charge } =
            site.read_json(caller, &request.headers, body, limit).await.map_err(token_first)?;
        *text = bytes;
        let mut message = match decode(text) {
            Ok(message) => message,
            Err(unreadable) => {
                demand_token(site, caller, None)?;
                caller.count_request(site, Counted::Here).await?;
                return respond::unreadable(unreadable, text);
            }
        };
        // A cancellation or an answer ends work, so it passes the rate limit and a shutdown.
        if let JsonRpcMessage::Request(JsonRpcRequest { request, .. }) = &message {
            let is_shared = matches!(
                request,
                ClientRequest::CallToolRequest(_) | ClientRequest::InitializeRequest(_)
            );
            caller
                .count_request(
                    site,
                    if is_shared { Counted::AcrossReplicas } else { Counted::Here },
                )
                .await?;
        }
        caller.identify(site, &request).await?;
        let origin = check_scopes(site, caller, &message).await?;

        let accepted = Accepted::of(&request.headers);
        if !accepted.takes_json() && !accepted.takes_stream() {
            return Err(Refusal::bad_request(
                StatusCode::NOT_ACCEPTABLE,
                "accept `application/json`, `text/event-stream` or both",
            ));
        }
        message.insert_extension(caller.signed_in.account.clone());
        message.insert_extension(OverHttp {
            charge: Charge { source: origin.source, ..charge },
            takes_stream: accepted.takes_stream(),
            _message: text.clone(),
        });
        let posted = Posted { site, caller, request, accepted, origin, text: text.clone() };
        let mut response = self.pass_on(posted, message).await?;
        origin.note_in(&mut response);
        if response.body().size_hint().exact().is_none() {
            let id = readable_id(text);
            let event = move |failure: Failure| {
                format!("data: {}\n\n", respond::refusal_text(&failure.into(), id.clone()))
            };
            response.extensions_mut().insert(FailureEvent(Arc::new(event)));
        }
        Ok(response)
    }

    async fn pass_on(&self, posted: Posted<'_>, message: ClientJsonRpcMessage) -> Reply {
        let request = match &message {
            JsonRpcMessage::Request(request) => Some(&request.request),
            _ => None,
        };
        if let Some(ClientRequest::InitializeRequest(hello)) = request {
            let record = Record::of(&hello.params);
            return Box::pin(self.initialize(posted, message, record)).await;
        }
        let _turn = match request {
            Some(ClientRequest::ListToolsRequest(_)) => {
                Some(posted.caller.share.take(Kind::Listings, 1).await?)
            }
            _ => None,
        };
        if is_stateless(&posted.request, request) {
            self.stateless.answer(posted, message).await
        } else {
            Box::pin(self.sessions.pass_on(posted, message)).await
        }
    }

    /// The session is stored before its id is given.
    async fn initialize(
        &self,
        posted: Posted<'_>,
        message: ClientJsonRpcMessage,
        record: Record,
    ) -> Reply {
        let Posted { caller, accepted, .. } = posted;
        let (head, body) = self.stateless.through_rmcp(posted, message).await.into_parts();
        let answer = axum::body::to_bytes(body, usize::MAX).await.map_err(Failure::internal)?;
        let Some(record) = record.settled_by(&answer) else {
            return Ok(Response::from_parts(head, answer.into()));
        };
        let id = self.sessions.open(caller, &record).await?;
        Ok(([(SESSION, id)], respond::answer(answer, accepted)).into_response())
    }
}

/// Where tokens come from an issuer, a 401 is what starts a client's sign-in.
fn demand_token(site: &Site, caller: &Caller, target: Option<&Target>) -> Result<(), Refusal> {
    let callers = &site.settings.callers;
    if caller.is_anonymous() && callers.takes_oauth_tokens() {
        let failure = Failure::new(Code::Denied, "sign in first");
        return Err(callers.refusal(failure, &caller.signed_in, target.map(Target::definition)));
    }
    Ok(())
}

/// A denial is otherwise a result for the model to read. But a client asks for more scopes only on
/// a status, so that one is found out before the call.
async fn check_scopes(
    site: &Site,
    caller: &Caller,
    message: &ClientJsonRpcMessage,
) -> Result<Origin, Refusal> {
    let Some((tool, arguments)) = call_in(message) else {
        demand_token(site, caller, None)?;
        return Ok(Origin::default());
    };
    let Site { host, settings, .. } = site;
    // Behind a searchable view, it takes the arguments to tell which tool is meant.
    let peek = || Target::peek(host.registry.request(caller, tool, &**arguments).exact(host.exact));
    let target = settings.callers.has_scopes(&caller.signed_in).then(peek).flatten();
    demand_token(site, caller, target.as_ref())?;
    if let Some(target) = target
        && settings.callers.helpful_scopes(&caller.signed_in, target.definition()).is_some()
    {
        let screened = Box::pin(tool_core::server::screen(target.request(caller, arguments))).await;
        screened.map_err(|failure| {
            settings.callers.refusal(failure, &caller.signed_in, Some(target.definition()))
        })?;
    }
    Ok(host.registry.definition(tool).map(Origin::of).unwrap_or_default())
}

/// The tool and the arguments, if the message is a call that has one reading.
fn call_in(message: &ClientJsonRpcMessage) -> Option<(&str, &Bytes)> {
    let JsonRpcMessage::Request(JsonRpcRequest { request, .. }) = message else { return None };
    match (request, request.extensions().get()) {
        (ClientRequest::CallToolRequest(call), Some(Arguments::Lifted(arguments))) => {
            Some((&call.params.name, arguments))
        }
        _ => None,
    }
}

fn header<'r>(request: &'r Parts, name: &str) -> Option<&'r str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or(""))
}

fn says_it_is_modern(request: &Parts) -> bool {
    header(request, VERSION)
        .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28.as_str())
}

/// Where headers and `_meta` disagree, it is rmcp that says so.
fn is_stateless(head: &Parts, request: Option<&ClientRequest>) -> bool {
    let has_session = head.headers.contains_key(SESSION);
    says_it_is_modern(head)
        || request.is_some_and(|request| match request.get_meta().protocol_version() {
            Some(version) => !has_session || version >= ProtocolVersion::V_2026_07_28,
            None => matches!(request, ClientRequest::DiscoverRequest(_)) && !has_session,
        })
}

fn session_id(request: &Parts) -> Result<&str, Refusal> {
    let refuse = |message: String| Refusal::bad_request(StatusCode::BAD_REQUEST, message);
    let known = || ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str);
    if header(request, VERSION).is_some_and(|version| !known().any(|known| known == version)) {
        return Err(refuse(format!(
            "`MCP-Protocol-Version` must be one of {}",
            Vec::from_iter(known()).join(", ")
        )));
    }
    match Vec::from_iter(request.headers.get_all(SESSION))[..] {
        [id] => Ok(id.to_str().unwrap_or("")),
        _ => Err(refuse(
            "send `initialize` first, and then its `Mcp-Session-Id` with each request".into(),
        )),
    }
}
