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

/// The system takes one of this size at once.
const SMALL_BYTES: u64 = 16 << 10;

/// What the request may have done.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::http) enum Effect {
    /// It can simply be sent again.
    #[default]
    None,
    ModifiedState,
}

impl Effect {
    pub(in crate::http) fn of(tool: &Definition) -> Self {
        if tool.operation.modifies_state() { Self::ModifiedState } else { Self::None }
    }

    pub(in crate::http) fn note_in(self, response: &mut Response) {
        if self != Self::None {
            response.extensions_mut().insert(self);
        }
    }
}

/// Fails if the caller has too much unread already. `visit` is kept until the answer has left.
pub(in crate::http) async fn deliver(
    response: Response,
    share: Arc<Share>,
    memory: &Memory,
    visit: impl Clone + Send + 'static,
) -> Result<Response, Failure> {
    let size = response.body().size_hint().exact();
    if size.is_some_and(|size| size <= SMALL_BYTES) {
        return Ok(response);
    }
    let effect = response.extensions().get().copied().unwrap_or_default();
    let memory = memory.clone();
    let (head, body) = response.into_parts();
    let body = if size.is_some() {
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(Failure::internal)?;
        Body::from(count(bytes, effect, &share, &memory, visit)?)
    } else {
        // A stream has begun, so all that can be done with it is to cut it off.
        Body::from_stream(body.into_data_stream().map(move |part| {
            count(part?, Effect::ModifiedState, &share, &memory, visit.clone())
                .map_err(axum::Error::new)
        }))
    };
    Ok(Response::from_parts(head, body))
}

fn count(
    bytes: Bytes,
    effect: Effect,
    share: &Arc<Share>,
    memory: &Memory,
    visit: impl Send + 'static,
) -> Result<Bytes, Failure> {
    let size = bytes.len();
    if size as u64 <= SMALL_BYTES {
        return Ok(bytes);
    }
    if effect == Effect::None {
        let unread = share.count_unread(size, share.sizes.unread())?;
        return Ok(charged(bytes, (unread, memory.take(size)?, visit)));
    }
    // This answer cannot be had again, so it may take the caller's whole share, and pass the total.
    let unread = share.count_unread(size, share.sizes.memory).map_err(|_| {
        let message =
            "the call has run, but its answer was dropped: you have too many large answers unread";
        after_start(Failure::new(Code::Failed, message))
    })?;
    Ok(charged(bytes, (unread, memory.take(size).ok(), visit)))
}
