//! Request bodies, limited while they are read.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tool_core::{Code, Failure};

use super::reply::Refusal;
use crate::call::host::busy;

/// All large bodies together, while they are read and while their calls run.
const BUDGET_BYTES: usize = 256 << 20;
const SMALL_BYTES: usize = 64 << 10;

pub(super) struct Bodies {
    pub(super) timeout: Duration,
    budget: Arc<Semaphore>,
}

impl Default for Bodies {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30), budget: Arc::new(Semaphore::new(BUDGET_BYTES)) }
    }
}

/// Bytes that count against the budget for as long as they live.
struct Counted {
    bytes: Vec<u8>,
    permits: Vec<OwnedSemaphorePermit>,
    paid: usize,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Bodies {
    /// A JSON body, or none.
    pub(super) async fn json(
        &self,
        headers: &HeaderMap,
        body: Body,
        limit: usize,
    ) -> Result<Bytes, Refusal> {
        let content_type =
            headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or("");
        let is_json = content_type
            .split(';')
            .next()
            .is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json"));
        if !is_json && body.size_hint().exact() != Some(0) {
            return Err(Refusal::bad_request(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send `Content-Type: application/json`",
            ));
        }
        let late = |_| {
            Refusal::bad_request(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time")
        };
        tokio::time::timeout(self.timeout, self.read(body, limit)).await.map_err(late)?
    }

    async fn read(&self, body: Body, limit: usize) -> Result<Bytes, Refusal> {
        let too_large = || {
            Failure::new(
                Code::TooLarge,
                format!("the body is larger than the limit of {limit} bytes"),
            )
        };
        let hint = body.size_hint();
        let expected = usize::try_from(hint.lower())
            .ok()
            .filter(|size| *size <= limit)
            .ok_or_else(too_large)?;
        let mut chunks = body.into_data_stream();
        let mut read = Counted { bytes: Vec::new(), permits: Vec::new(), paid: 0 };
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| {
                Refusal::bad_request(StatusCode::BAD_REQUEST, "the body was cut short")
            })?;
            let size = read.bytes.len() + chunk.len();
            if size > limit {
                return Err(too_large().into());
            }
            if chunk.len() <= SMALL_BYTES
                && hint.exact() == Some(chunk.len() as u64)
                && !is_marked(&chunk)
            {
                return Ok(chunk);
            }
            // Only what has arrived is charged, so a claimed length takes nothing from others.
            let due = size.saturating_sub(SMALL_BYTES).min(BUDGET_BYTES) - read.paid;
            if due > 0 {
                read.permits.push(
                    self.budget.clone().try_acquire_many_owned(due as u32).map_err(|_| busy())?,
                );
                read.paid += due;
            }
            read.bytes.reserve(expected.saturating_sub(read.bytes.len()));
            read.bytes.extend_from_slice(&chunk);
        }
        if is_marked(&read.bytes)
            && let Ok(text) = crate::files::decode(&*read.bytes, limit)
        {
            read.bytes = text.into();
        }
        Ok(Bytes::from_owner(read))
    }
}

/// A file that `curl` sends as it was saved may begin with a byte-order mark.
fn is_marked(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}
