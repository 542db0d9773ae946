//! A client's message, from its bytes.

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonObject, RequestId};
use serde::Deserialize;

use super::arguments::Arguments;
use super::shortcuts::envelope::{Call, MAX_ENVELOPE_BYTES};

pub(crate) enum Unreadable {
    /// With the limit.
    TooLarge(usize),
    Malformed(ErrorData),
}

impl From<Unreadable> for ErrorData {
    fn from(unreadable: Unreadable) -> Self {
        match unreadable {
            Unreadable::TooLarge(limit) => Self::invalid_request(
                format!("the message is larger than the limit of {limit} bytes"),
                None,
            ),
            Unreadable::Malformed(error) => error,
        }
    }
}

/// A call's arguments are not decoded, but travel beside it.
pub(crate) fn decode(bytes: &Bytes) -> Result<ClientJsonRpcMessage, Unreadable> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let call = Call::read(text);
    let arguments = call.as_ref().map_or(0..0, |call| call.arguments_in(bytes));
    if text.len() - arguments.len() > MAX_ENVELOPE_BYTES {
        return Err(Unreadable::TooLarge(MAX_ENVELOPE_BYTES));
    }
    if let Some(message) = call.and_then(|call| call.into_message(bytes.slice(arguments))) {
        return Ok(message);
    }
    let mut message: ClientJsonRpcMessage = serde_json::from_slice(text).map_err(|error| {
        Unreadable::Malformed(if error.is_data() {
            ErrorData::invalid_request(format!("this is not a JSON-RPC message: {error}"), None)
        } else {
            ErrorData::parse_error(format!("this is not JSON: {error}"), None)
        })
    })?;
    message.insert_extension(Arguments::Ambiguous);
    Ok(message)
}

/// Whether a message that could not be decoded was meant as a notification, which gets no reply.
pub(crate) fn is_notification(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_ENVELOPE_BYTES
        && serde_json::from_slice::<JsonObject>(bytes).is_ok_and(|message| {
            message.get("method").is_some_and(|method| method.is_string())
                && !message.contains_key("id")
        })
}

/// The id of a request, from its last bytes.
pub(super) fn id_at_end(tail: &[u8]) -> Option<RequestId> {
    // Only from a key of the message itself do the remaining brackets close exactly one object.
    memchr::memmem::rfind_iter(tail, b"\"id\"").find_map(|start| {
        let fields: JsonObject = serde_json::from_slice(&[b"{", &tail[start..]].concat()).ok()?;
        RequestId::deserialize(fields.get("id")?).ok()
    })
}
