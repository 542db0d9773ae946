//! `POST /tools/{id}`: a call, with its approval and its progress.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde_json::json;
use tool_core::server::{self, Answers, Conversation, Ending, converse, with_advice};
use tool_core::{AuditAction, CallResult, Progress, Question, result_json};

use super::accept::Accepted;
use super::admission::Caller;
use super::load::{FailureEvent, Origin};
use super::reply::{self, Refusal, Reply};
use super::site::Shared;
use crate::call::approval::ApprovalToken;
use crate::call::invocation::Invocation;
use crate::call::progress::{Update, Watched};

const APPROVAL: HeaderName = HeaderName::from_static("tool-approval");
const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
const MAX_HEADER_BYTES: usize = 255;

pub(super) async fn call(State(site): Shared, Path(id): Path<String>, request: Request) -> Reply {
    let (request, body) = request.into_parts();
    let caller = Caller::admitted(&site, &request).await?;
    let mut call = site.read_call(&caller, &id, &request.headers, body, AuditAction::Call).await?;
    call.idempotency_key = header(&request, &IDEMPOTENCY_KEY)?.map(str::to_owned);
    if let Some(token) = header(&request, &APPROVAL)? {
        call.token = Some(Arc::new(ApprovalToken::presented(&site.host.registry, &caller, token)));
    }

    let target = call.target.clone();
    let tool = target.definition();
    let respond = |ending| match ending {
        Ending::Result(success @ Ok(_)) => reply::json_text(result_json(&success)),
        Ending::Result(Err(failure)) => {
            site.settings.callers.refusal(failure, &caller.signed_in, Some(tool)).into_response()
        }
        Ending::Later(token, question) => {
            Refusal::from(question).with_header(APPROVAL, token).into_response()
        }
    };
    let mut response = if Accepted::of(&request.headers).asks_for_stream() {
        let mut watched = Watched::start(call, carry_out);
        match watched.next().await {
            Update::Ended(ending) => respond(ending),
            progress @ Update::Progress(_) => events(progress, watched),
        }
    } else {
        respond(Box::pin(carry_out(call)).await)
    };
    Origin::of(tool).note_in(&mut response);
    caller.deliver(&site, response).await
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

async fn carry_out(call: Invocation) -> Ending<String> {
    let mut answers = Answers::default();
    let mut advice = "; send the call again with the `Tool-Approval` header of this response";
    if let Some(token) = &call.token {
        answers.approve(token.clone());
        advice = "; the approval that was sent has expired, has been used, or is for another call, so send the call again with the `Tool-Approval` header of this response";
    }
    match converse(&mut HttpCall(call), answers).await {
        Ending::Later(token, question) => Ending::Later(token, with_advice(question, advice)),
        result @ Ending::Result(_) => result,
    }
}

/// The client is asked by the response, and answers by sending the token back.
struct HttpCall(Invocation);

impl Conversation for HttpCall {
    type Later = String;

    fn send(&mut self, answers: &Answers) -> impl Future<Output = CallResult> + Send {
        self.0.clone().send(answers.clone())
    }

    async fn ask(&mut self, question: &Question) -> server::Reply<String> {
        let Question::Approval(approval) = question else {
            return server::Reply::Unanswered("it cannot be answered over HTTP");
        };
        match self.0.issue_token(approval).await {
            Ok(token) => server::Reply::Later(token),
            Err(failure) => server::Reply::Failed(failure),
        }
    }
}

/// `progress` events, and then one `result`.
fn events(first: Update<Ending<String>>, watched: Watched<Ending<String>>) -> Response {
    let events = stream::unfold(Some((Some(first), watched)), |state| async move {
        let (waiting, mut watched) = state?;
        let update = match waiting {
            Some(update) => update,
            None => watched.next().await,
        };
        let (event, next) = match update {
            Update::Progress(progress) => (progress_event(progress), Some((None, watched))),
            Update::Ended(ending) => (result_event(ending), None),
        };
        Some((Ok::<_, !>(event), next))
    });
    let failure_event = FailureEvent(Arc::new(|failure| {
        format!("event: result\ndata: {}\n\n", result_json(&Err(failure)))
    }));
    ([("x-accel-buffering", "no")], Extension(failure_event), Sse::new(events)).into_response()
}

fn progress_event(Progress { done, total, message, .. }: Progress) -> Event {
    Event::default()
        .event("progress")
        .data(json!({"done": done, "total": total, "message": message}).to_string())
}

fn result_event(ending: Ending<String>) -> Event {
    let data = match ending {
        Ending::Result(result) => result_json(&result),
        // The headers have left, so the token goes with the question.
        Ending::Later(token, question) => {
            let mut failure = json!(question);
            failure["approval"] = token.into();
            failure.to_string()
        }
    };
    Event::default().event("result").data(data)
}
