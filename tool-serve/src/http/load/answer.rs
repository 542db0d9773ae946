//! Answers count against their caller's share until they have left the process.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::response::Response;
use bytes::Bytes;
use futures_util::StreamExt;
use tool_core::server::after_start;
use tool_core::{Code, Definition, Failure};

use super::memory::{Memory, charged};
use crate::call::share::Share;
use crate::call::unread::{Source, UnreadAnswer};

/// The system takes one of this size at once.
const SMALL_ANSWER: usize = 16 << 10;

/// Where an answer comes from.
#[derive(Clone, Copy, Default)]
pub(in crate::http) struct Origin {
    pub(in crate::http) source: Source,
    /// If so, the call cannot simply be sent again.
    modifies_state: bool,
}

impl Origin {
    pub(in crate::http) fn of(tool: &Definition) -> Self {
        Self { source: Source::of_tool(&tool.id), modifies_state: tool.operation.modifies_state() }
    }

    /// Tells [`deliver`], unless the response is too small to be counted.
    pub(in crate::http) fn note_in(self, response: &mut Response) {
        if !is_small(response) {
            response.extensions_mut().insert(self);
        }
    }
}

/// In the extensions of a response whose large parts have been counted already.
#[derive(Clone)]
pub(in crate::http) struct AlreadyCounted;

/// In the extensions of a stream: words the event that stands in for one which is dropped.
#[derive(Clone)]
pub(in crate::http) struct FailureEvent(
    pub(in crate::http) Arc<dyn Fn(Failure) -> String + Send + Sync>,
);

fn is_small(response: &Response) -> bool {
    response.body().size_hint().exact().is_some_and(|size| size <= SMALL_ANSWER as u64)
}

/// Fails if the caller has too much unread already. `visit` is kept until the answer has left.
pub(in crate::http) async fn deliver(
    response: Response,
    share: Arc<Share>,
    memory: &Memory,
    visit: impl Clone + Send + 'static,
) -> Result<Response, Failure> {
    if is_small(&response) {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    let origin = head.extensions.remove().unwrap_or_default();
    let is_counted = head.extensions.remove::<AlreadyCounted>().is_some();
    let memory = memory.clone();
    let hold = move |bytes| {
        let bytes = if is_counted { bytes } else { count_unread(bytes, origin, &share, &memory)? };
        Ok::<_, Failure>(charged(bytes, visit.clone()))
    };
    let body = if body.size_hint().exact().is_some() {
        Body::from(hold(axum::body::to_bytes(body, usize::MAX).await.map_err(Failure::internal)?)?)
    } else {
        let failure_event = head.extensions.remove::<FailureEvent>();
        Body::from_stream(body.into_data_stream().map(move |event| {
            match (hold(event?), &failure_event) {
                (Err(failure), Some(FailureEvent(word))) => Ok(word(failure).into()),
                (held, _) => held.map_err(axum::Error::new),
            }
        }))
    };
    Ok(Response::from_parts(head, body))
}

/// The same bytes, counted for as long as they live. Fails if the caller has too much unread.
pub(in crate::http) fn count_unread(
    bytes: Bytes,
    origin: Origin,
    share: &Arc<Share>,
    memory: &Memory,
) -> Result<Bytes, Failure> {
    let size = bytes.len();
    if size <= SMALL_ANSWER {
        return Ok(bytes);
    }
    let count = |most| UnreadAnswer::count(share, origin.source, size, most);
    if !origin.modifies_state {
        let unread =
            count(share.sizes.memory / 2).ok_or_else(|| after_start(share.too_much_unread()))?;
        return Ok(charged(bytes, (unread, memory.take(size).map_err(after_start)?)));
    }
    // This answer cannot be had again, so it may take the caller's whole share, and pass the total.
    let unread = count(share.sizes.memory).ok_or_else(|| {
        tracing::warn!(target: "tool_serve", "a call has run, but its answer was dropped (`--memory-per-caller`)");
        let message = "the call has run, but its answer was dropped: you have too many large answers unread";
        after_start(Failure::new(Code::Failed, message))
    })?;
    Ok(charged(bytes, (unread, memory.take(size).ok())))
}
