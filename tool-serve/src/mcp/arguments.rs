//! A call's arguments on their way from the transport to the gate.
//!
//! The gate wants the client's own text: a tree has lost any key that was given twice. But an
//! application's server around our handler must see the arguments, and may change them.

use bytes::Bytes;
use rmcp::ErrorData;
use rmcp::model::{CallToolRequest, JsonObject};
use serde_json::Value;

/// How the arguments travel beside a request of our own transports.
#[derive(Clone)]
pub(crate) enum Arguments {
    /// Only here. The request itself has none.
    Lifted(Bytes),
    /// Here as the client wrote them, and in the request as a tree.
    Shown(Bytes),
    /// The request has more than one reading, as when it gives `arguments` twice.
    Ambiguous,
}

impl Arguments {
    /// Puts lifted arguments back into their request, for a server that is not ours.
    pub(super) fn show_in(request: &mut CallToolRequest) -> Result<(), ErrorData> {
        if let Some(Self::Lifted(text)) = request.extensions.remove() {
            request.params.arguments = as_tree(&text)?;
            request.extensions.insert(Self::Shown(text));
        }
        Ok(())
    }

    /// The text for the gate. `tree` is what the request held when it reached our handler.
    pub(super) fn text(
        beside: Option<&Self>,
        tree: Option<JsonObject>,
    ) -> Result<Bytes, ErrorData> {
        match beside {
            Some(Self::Lifted(text)) => Ok(text.clone()),
            Some(Self::Shown(text)) if as_tree(text)? == tree => Ok(text.clone()),
            Some(Self::Shown(_)) | None => {
                Ok(tree.map_or_else(Bytes::new, |tree| Value::from(tree).to_string().into()))
            }
            Some(Self::Ambiguous) => Err(ErrorData::invalid_request(
                "the request gives a key twice, or is not plain JSON-RPC",
                None,
            )),
        }
    }
}

/// Like the gate, it takes an object that comes inside a string. Otherwise such arguments would
/// reach the tool unseen.
fn as_tree(text: &[u8]) -> Result<Option<JsonObject>, ErrorData> {
    let inner = serde_json::from_slice::<String>(text);
    let text = inner.as_ref().map_or(text, |inner| inner.trim().as_bytes());
    if text.is_empty() {
        return Ok(None);
    }
    serde_json::from_slice(text).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        ErrorData::invalid_params(format!("the arguments are not a JSON object ({place})"), None)
    })
}
