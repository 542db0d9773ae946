//! One tool's call of another.

use std::any::{TypeId, type_name};

use serde_json::Value;

use super::Request;
use crate::call::{Context, Controls};
use crate::result::{CallResult, Failure};

impl Context {
    /// Calls another tool through the gate, as the same caller and with the same resources.
    ///
    /// `tool` is its function, such as `publish` or `Shop::refund`, so a rename fails to compile.
    /// The call inherits no approval. Like [`Registry::call`](crate::Registry::call), this does not wait.
    pub fn call<F: 'static>(&self, tool: F, arguments: Value) -> CallResult {
        self.call_id(self.id_of(tool)?, arguments)
    }

    /// Like [`call`](Self::call), and for `async` tools too.
    pub fn call_async<F: 'static>(
        &self,
        tool: F,
        arguments: Value,
    ) -> impl Future<Output = CallResult> + Send {
        let id = self.id_of(tool);
        async move { self.call_id_async(id?, arguments).await }
    }

    /// Like [`call`](Self::call), for a tool that has no function of its own, such as a derived one.
    pub fn call_id(&self, id: &str, arguments: Value) -> CallResult {
        Request::nested(self, id, arguments).send()
    }

    /// Like [`call_id`](Self::call_id), and for `async` tools too.
    pub async fn call_id_async(&self, id: &str, arguments: Value) -> CallResult {
        Box::pin(Request::nested(self, id, arguments).send_async()).await
    }

    fn id_of<F: 'static>(&self, _: F) -> Result<&str, Failure> {
        let id = self.registry.settings().ids_by_function.get(&TypeId::of::<F>());
        let unknown =
            || Failure::internal(format!("`{}` is not a tool of this registry", type_name::<F>()));
        id.map(String::as_str).ok_or_else(unknown)
    }
}

impl<'a> Request<'a> {
    fn nested(parent: &'a Context, tool: &'a str, arguments: Value) -> Self {
        // Progress must only rise, and a key names one request, so neither is passed on.
        let controls =
            Controls { progress: None, idempotency_key: None, ..parent.controls.clone() };
        let request = Self::new(&parent.registry, &parent.account, tool, arguments.into());
        Self { parent: Some(parent), controls, ..request }
    }
}
