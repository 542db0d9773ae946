//! Results as responses.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tool_core::{Code, Failure};

use crate::export::status_of;

/// Each answer is for one caller, so none may be kept.
pub(super) fn typed(content_type: &'static str, body: impl Into<axum::body::Body>) -> Response {
    let mut response = Response::new(body.into());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(CACHE_CONTROL, const { HeaderValue::from_static("no-store") });
    headers.insert(X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") });
    response
}

pub(super) fn json_text(text: String) -> Response {
    typed("application/json", text)
}

pub(super) fn json(value: &impl Serialize) -> Reply {
    Ok(json_text(serde_json::to_string(value).map_err(Failure::internal)?))
}

pub(super) type Reply = Result<Response, Refusal>;

/// A failure, with its status and perhaps a header that says what to do next.
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) failure: Failure,
    header: Option<(HeaderName, String)>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, failure: Failure) -> Self {
        Self { status, failure, header: None }
    }

    pub(super) fn bad_request(status: StatusCode, message: impl Into<String>) -> Self {
        Self::new(status, Failure::new(Code::InvalidInput, message))
    }

    pub(super) fn with_header(self, name: HeaderName, value: String) -> Self {
        Self { header: Some((name, value)), ..self }
    }

    pub(super) fn challenging(self, challenge: String) -> Self {
        self.with_header(WWW_AUTHENTICATE, challenge)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let status = StatusCode::from_u16(status_of(failure.code()));
        Self::new(status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), failure)
    }
}

impl Refusal {
    /// The response, with this JSON as its body.
    pub(super) fn worded_as(self, body: String) -> Response {
        let wait = self
            .failure
            .retry_after()
            .map(|delay| (RETRY_AFTER, delay.as_millis().div_ceil(1000).to_string()));
        let mut response = json_text(body);
        *response.status_mut() = self.status;
        let headers = self.header.into_iter().chain(wait);
        response.headers_mut().extend(
            headers.filter_map(|(name, value)| Some((name, value.parse::<HeaderValue>().ok()?))),
        );
        response
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = tool_core::result_json(&Err(self.failure.clone()));
        self.worded_as(body)
    }
}
