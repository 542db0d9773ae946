//! `tools/list` and `tools/call`.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tool_core::server::list_page;
use tool_core::{Account, AuditAction, Failure};

use super::arguments::Arguments;
use super::client::OverHttp;
use super::conversation;
use super::elicitation::Answer;
use super::results::{self, Shape};
use super::shortcuts::encode::Structure;
use crate::call::host::Host;
use crate::call::invocation::Invocation;

const PAGE_SIZE: usize = 1000;
const IDEMPOTENCY_KEY: &str = "tool-core/idempotency-key";

type Context = RequestContext<RoleServer>;

/// An rmcp server of a registry's tools.
#[derive(Clone, Debug)]
pub struct Handler {
    pub(crate) host: Arc<Host>,
    caller: Account,
}

impl Handler {
    /// Serves the tools to `caller`, or to the [`Account`] in a request's extensions. With the
    /// `http` feature, those of the HTTP request count too.
    pub fn new(host: impl Into<Host>, caller: Account) -> Self {
        Self { host: Arc::new(host.into()), caller }
    }

    fn caller(&self, context: &Context) -> Account {
        attached(context).unwrap_or(&self.caller).clone()
    }

    async fn page(
        &self,
        cursor: Option<String>,
        caller: Account,
        structure: Structure,
    ) -> Result<ListToolsResult, ErrorData> {
        let registry = &self.host.registry;
        let last_id = |cursor: String| {
            let id = URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|id| String::from_utf8(id).ok());
            id.filter(|id| registry.definition(id).is_some()).ok_or_else(|| {
                ErrorData::invalid_params("the cursor is not one of this server's", None)
            })
        };
        let after = cursor.map(last_id).transpose()?;
        let mut listed = list_page(registry, &caller, after.as_deref(), PAGE_SIZE + 1).await;
        let next_cursor =
            (listed.len() > PAGE_SIZE).then(|| URL_SAFE_NO_PAD.encode(&listed[PAGE_SIZE - 1].id));
        listed.truncate(PAGE_SIZE);
        let available = listed.iter().filter(|tool| tool.is_available()).map(|tool| &**tool);
        let mut page = results::list(&self.host, available, structure)?
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private);
        page.next_cursor = next_cursor;
        Ok(page)
    }

    fn start(
        &self,
        tool: &str,
        arguments: Bytes,
        context: &Context,
    ) -> Result<Invocation, Failure> {
        let mut call = Invocation::new(
            self.host.clone(),
            self.caller(context),
            tool,
            arguments,
            AuditAction::Call,
        )?;
        call.idempotency_key =
            context.meta.get(IDEMPOTENCY_KEY).and_then(|key| key.as_str()).map(str::to_owned);
        call.charge = attached::<OverHttp>(context).map(|client| client.charge.clone());
        Ok(call)
    }
}

fn structure(context: &Context) -> Structure {
    attached(context).copied().unwrap_or(Structure::Whole)
}

fn has_audio(context: &Context) -> bool {
    // Only a client that began with `initialize` can be that old.
    context
        .peer
        .peer_info()
        .is_none_or(|client| client.protocol_version >= ProtocolVersion::V_2025_03_26)
}

fn attached<T: Send + Sync + 'static>(context: &Context) -> Option<&T> {
    let own = context.extensions.get();
    #[cfg(feature = "http")]
    let own =
        own.or_else(|| context.extensions.get::<axum::http::request::Parts>()?.extensions.get());
    own
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let Host { name, version, description, .. } = &*self.host;
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        let info = info.with_server_info(Implementation::new(name, version));
        match description {
            Some(description) => info.with_instructions(description),
            None => info,
        }
    }

    /// rmcp asks on every call over HTTP, and only to check `Mcp-Param-*` headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let tool = self
            .host
            .registry
            .definition(name)
            .filter(|tool| results::mirrors_headers(&tool.input_schema))?;
        results::tool(&self.host, tool).ok()
    }

    // Both are boxed because rmcp copies the future of a request several times, at its full size.
    fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> impl Future<Output = Result<ListToolsResult, ErrorData>> + Send {
        let cursor = page.and_then(|page| page.cursor);
        Box::pin(self.page(cursor, self.caller(&context), structure(&context)))
    }

    fn call_tool(
        &self,
        mut params: CallToolRequestParams,
        context: Context,
    ) -> impl Future<Output = Result<CallToolResponse, ErrorData>> + Send {
        let arguments = Arguments::text(attached(&context), params.arguments.take());
        let tool = std::mem::take(&mut params.name);
        let answer = Answer::in_call(params);
        Box::pin(async move {
            let shape = Shape { structure: structure(&context), has_audio: has_audio(&context) };
            match self.start(&tool, arguments?, &context) {
                Ok(call) => {
                    let takes_stream =
                        attached::<OverHttp>(&context).is_none_or(|client| client.takes_stream);
                    conversation::carry_out(call, answer, &context, shape, takes_stream).await
                }
                Err(failure) => results::response(Err(failure), shape),
            }
        })
    }
}
