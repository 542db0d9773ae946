//! JSON-RPC messages as HTTP responses.

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use rmcp::model::RequestId;
use serde::Serialize;
use serde_json::json;
use tool_core::{Code, Failure};

use crate::http::accept::Accepted;
use crate::http::reply::{Refusal, Reply, json_text, typed};
use crate::mcp::message::{Unreadable, is_notification};
use crate::mcp::shortcuts::envelope::readable_id;

/// A whole answer, in a type that the client takes.
pub(super) fn answer(message: Bytes, accepted: Accepted) -> Response {
    if accepted.takes_json() {
        typed("application/json", message)
    } else {
        event_stream([b"data: ", &*message, b"\n\n"].concat().into())
    }
}

pub(super) fn event_stream(events: Body) -> Response {
    ([("x-accel-buffering", "no")], typed("text/event-stream", events)).into_response()
}

/// Clients show the words of a refusal only if it is a JSON-RPC error. Its code is the HTTP status,
/// which lies outside the range that the protocol keeps for itself.
pub(in crate::http) fn refuse(refusal: Refusal, id: Option<RequestId>) -> Response {
    let text = refusal_text(&refusal, id);
    refusal.worded_as(text)
}

pub(super) fn refusal_text(
    Refusal { status, failure, .. }: &Refusal,
    id: Option<RequestId>,
) -> String {
    error_text(
        &json!({"code": status.as_u16(), "message": failure.to_string(), "data": failure}),
        id,
    )
}

pub(super) fn unreadable(cause: Unreadable, message: &[u8]) -> Reply {
    match cause {
        Unreadable::TooLarge(limit) => {
            let words = format!(
                "the message, apart from a call's arguments, is larger than the limit of {limit} bytes"
            );
            Err(Failure::new(Code::TooLarge, words).into())
        }
        Unreadable::Malformed(_) if is_notification(message) => {
            Ok(StatusCode::BAD_REQUEST.into_response())
        }
        Unreadable::Malformed(error) => {
            Ok((StatusCode::BAD_REQUEST, json_text(error_text(&error, readable_id(message))))
                .into_response())
        }
    }
}

/// An unknown id is `null` and not left out, since the official Python client needs the key.
fn error_text(error: &impl Serialize, id: Option<RequestId>) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string()
}
