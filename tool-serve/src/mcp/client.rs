//! What our HTTP endpoint tells the handler about a request's client.

use bytes::Bytes;

use crate::call::share::Charge;

#[derive(Clone)]
pub(crate) struct OverHttp {
    pub(crate) charge: Charge,
    /// Without a stream, nothing but the answer can reach the client.
    pub(crate) takes_stream: bool,
    /// Counts against the caller's share for as long as the request lives.
    pub(crate) _message: Bytes,
}
