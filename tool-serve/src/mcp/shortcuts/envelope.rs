//! Lifts the arguments out of a `tools/call`, so that only the gate decodes them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use bytes::Bytes;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, GetExtensions,
    InputResponses, JsonObject, JsonRpcVersion2_0, RequestId, RequestMetaObject,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::mcp::arguments::Arguments;

/// The most that a message may hold beside a call's arguments.
pub(crate) const MAX_ENVELOPE_BYTES: usize = 256 << 10;

/// A `tools/call` request that has one reading.
#[derive(Deserialize)]
pub(crate) struct Call<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    pub(crate) id: RequestId,
    #[serde(borrow)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    params: Object<Params<'a>>,
    #[serde(default, deserialize_with = "present")]
    result: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "present")]
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<'a> {
    name: String,
    #[serde(borrow, default, deserialize_with = "present")]
    arguments: Option<&'a RawValue>,
    #[serde(borrow, rename = "_meta")]
    meta: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "present")]
    input_responses: Option<InputResponses>,
    #[serde(default, deserialize_with = "present")]
    request_state: Option<String>,
}

/// Tells a null from an absent key.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    value: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

/// A derived struct would also take a list of its fields.
struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(fields))
            }
        }

        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}

impl<'a> Call<'a> {
    pub(crate) fn read(message: &'a [u8]) -> Option<Self> {
        let Object::<Self>(call) = serde_json::from_str(str::from_utf8(message).ok()?).ok()?;
        (call.method == "tools/call" && call.result.is_none() && call.error.is_none())
            .then_some(call)
    }

    /// Where the arguments are in the message that this was read from. Empty if there are none.
    pub(crate) fn arguments_in(&self, message: &[u8]) -> Range<usize> {
        self.params.0.arguments.map_or(0..0, |arguments| {
            let start = arguments.get().as_ptr().addr() - message.as_ptr().addr();
            start..start + arguments.get().len()
        })
    }

    /// The request as rmcp would have decoded it, with the arguments beside it instead of in it.
    pub(crate) fn into_message(self, arguments: Bytes) -> Option<ClientJsonRpcMessage> {
        let Params { name, meta, input_responses, request_state, .. } = self.params.0;
        let mut params = CallToolRequestParams::new(name);
        params.input_responses = input_responses;
        params.request_state = request_state;
        let mut request = CallToolRequest::new(params);
        request.extensions.insert(Arguments::Lifted(arguments));
        if let Some(meta) = meta {
            request.extensions.insert(RequestMetaObject::from(
                serde_json::from_str::<JsonObject>(meta.get()).ok()?,
            ));
        }
        Some(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(request), self.id))
    }
}

/// Moves a request's metadata and extensions into a context, as rmcp does before it handles one.
pub(crate) fn take_context(
    id: RequestId,
    request: &mut ClientRequest,
    peer: &Peer<RoleServer>,
) -> RequestContext<RoleServer> {
    let mut context = RequestContext::new(id, peer.clone());
    context.meta = request.extensions_mut().remove().unwrap_or_default();
    context.extensions = std::mem::take(request.extensions_mut());
    context
}

/// The id of a request that is faulty or cut short, if it stands before the fault.
pub(crate) fn readable_id(message: &[u8]) -> Option<RequestId> {
    struct Find<'a>(&'a mut Option<RequestId>);

    impl<'de> Visitor<'de> for Find<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while fields.next_key::<Cow<'_, str>>()?.is_some_and(|key| key != "id") {
                fields.next_value::<IgnoredAny>()?;
            }
            fields.next_value().map(|id| *self.0 = Some(id))
        }
    }

    let mut id = None;
    drop(serde_json::Deserializer::from_slice(message).deserialize_map(Find(&mut id)));
    id
}
