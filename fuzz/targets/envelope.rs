//! A lifted call has the id, name, metadata and arguments that rmcp would have read.
#![no_main]

#[allow(dead_code)]
#[path = "../../tool-serve/src/mcp/shortcuts/envelope.rs"]
mod envelope;

#[allow(dead_code)]
#[path = "../../tool-serve/src/mcp"]
mod mcp {
    pub mod arguments;
}

use rmcp::model::ClientJsonRpcMessage;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|message: &[u8]| {
    let id = envelope::readable_id(message);
    let Some(call) = envelope::Call::read(message) else { return };
    assert_eq!(id.as_ref(), Some(&call.id));
    let arguments = &message[call.arguments_in(message)];
    // Arguments that are not an object are the gate's to read or refuse, and rmcp refuses them.
    let (Ok(theirs), true) = (
        serde_json::from_slice::<ClientJsonRpcMessage>(message),
        arguments.first().is_none_or(|first| *first == b'{'),
    ) else {
        return;
    };
    let Some(mut ours) = call.into_message(bytes::Bytes::new()).map(|message| json!(message))
    else {
        return;
    };
    if !arguments.is_empty() {
        ours["params"]["arguments"] = serde_json::from_slice::<Value>(arguments).unwrap();
    }
    assert_eq!(ours, json!(theirs));
});
