//! Request bodies, limited while they are read and counted while they are worked on.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use futures_util::StreamExt;
use std::time::Duration;
use tool_core::{Code, Failure};

use super::memory::{Memory, charged};
use super::tree_size::size_as_tree;
use crate::call::share::{Bulk, Charge, Kind, Share};
use crate::call::unread::Source;
use crate::http::reply::Refusal;

/// Up to these sizes, the limits on requests and calls are enough to bound the memory.
const SMALL_UPLOAD: usize = 64 << 10;
const SMALL_ARGUMENTS: usize = 4 << 10;
/// About 128 KiB of text, or 4,000 values.
const HEAVY: usize = 512 << 10;

/// A body that counts against its sender's share for as long as its bytes live.
pub(in crate::http) struct Received {
    pub(in crate::http) bytes: Bytes,
    pub(in crate::http) charge: Charge,
}

/// A JSON body, or none.
pub(in crate::http) async fn read_json(
    headers: &HeaderMap,
    body: Body,
    limit: usize,
    timeout: Duration,
    share: &Arc<Share>,
    memory: &Memory,
) -> Result<Received, Refusal> {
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
    let late =
        |_| Refusal::bad_request(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
    let mut charges = Vec::new();
    let mut bytes = tokio::time::timeout(timeout, read(body, limit, share, memory, &mut charges))
        .await
        .map_err(late)??;
    // A file that `curl` sends as it was saved may begin with a byte-order mark.
    if encoding_rs::Encoding::for_bom(&bytes).is_some()
        && let Ok(text) = crate::files::decode(&*bytes, limit)
    {
        bytes = text.into();
    }
    let mut bulk = Bulk::Light;
    if bytes.len() > SMALL_ARGUMENTS {
        let dense = share.sizes.memory / 16;
        let tree = size_as_tree(&bytes, dense);
        if tree > share.sizes.memory / 2 {
            let message =
                "the body has more lists, objects and values than one caller's memory can hold";
            return Err(Failure::new(Code::TooLarge, message).into());
        }
        // Text is copied a few times on its way to the tool and back.
        let weight = bytes.len().saturating_mul(4).saturating_add(tree);
        if tree > dense {
            bulk = Bulk::Dense;
        } else if weight > HEAVY {
            bulk = Bulk::Heavy;
        }
        let lease = share.take(Kind::ArgumentBytes, weight).await?;
        bytes = charged(bytes, (lease, memory.take(weight)?));
    }
    Ok(Received { bytes, charge: Charge { share: share.clone(), bulk, source: Source::default() } })
}

/// `charges` gets what the upload costs, which is owed until the arguments are counted instead.
async fn read(
    body: Body,
    limit: usize,
    share: &Arc<Share>,
    memory: &Memory,
    charges: &mut Vec<Box<dyn Send>>,
) -> Result<Bytes, Refusal> {
    let too_large = || {
        Failure::new(Code::TooLarge, format!("the body is larger than the limit of {limit} bytes"))
    };
    let hint = body.size_hint();
    let expected =
        usize::try_from(hint.lower()).ok().filter(|size| *size <= limit).ok_or_else(too_large)?;
    let mut chunks = body.into_data_stream();
    let mut bytes = Vec::new();
    let mut paid = SMALL_UPLOAD;
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk
            .map_err(|_| Refusal::bad_request(StatusCode::BAD_REQUEST, "the body was cut short"))?;
        if hint.exact() == Some(chunk.len() as u64) && chunk.len() <= SMALL_UPLOAD {
            return Ok(chunk);
        }
        let size = bytes.len() + chunk.len();
        if size > limit {
            return Err(too_large().into());
        }
        if size > paid {
            // The sender's own share is taken whole, or its uploads could wait for each other. Of
            // the total, only what has arrived is taken, so a claimed length costs others nothing.
            if charges.is_empty() {
                let most = if hint.exact().is_some() { expected } else { limit };
                charges.push(Box::new(share.take(Kind::UploadBytes, most).await?));
                bytes.reserve(expected.saturating_sub(bytes.len()));
            }
            let due = (size - paid).max(SMALL_UPLOAD);
            charges.push(Box::new(memory.take(due)?));
            paid += due;
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}
