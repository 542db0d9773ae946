//! `tools/list` and `tools/call`.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tool_core::{Account, BoxFuture, CallResult, Code, Failure, Progress};

use super::confirm::{self, Asked};
use super::encode::Structure;
use super::envelope::Lifted;
use super::results;
use crate::host::Host;
use crate::invocation::{Confirmation, Invocation};
use crate::progress::{Update, Watched};

const PAGE_SIZE: usize = 1000;
const IDEMPOTENCY_KEY: &str = "tool-core/idempotency-key";

pub(super) type Context = RequestContext<RoleServer>;

/// An rmcp server of a registry's tools.
#[derive(Clone, Debug)]
pub struct Handler {
    pub(crate) host: Arc<Host>,
    caller: Account,
    pub(super) listing: Structure,
}

impl Handler {
    /// Serves the tools to `caller`, or to the [`Account`] in a request's extensions. With the
    /// `http` feature, those of the HTTP request count too.
    pub fn new(host: impl Into<Host>, caller: Account) -> Self {
        Self { host: Arc::new(host.into()), caller, listing: Structure::Whole }
    }

    fn caller(&self, context: &Context) -> Account {
        attached(context).unwrap_or(&self.caller).clone()
    }

    async fn page(
        &self,
        cursor: Option<String>,
        caller: Account,
    ) -> Result<ListToolsResult, ErrorData> {
        let registry = &self.host.registry;
        let last_id = |cursor: String| {
            let id = URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|id| String::from_utf8(id).ok());
            id.filter(|id| registry.definition(id).is_some()).ok_or_else(|| {
                ErrorData::invalid_params("the cursor is not one of this server's", None)
            })
        };
        let after = cursor.map(last_id).transpose()?;
        let mut listed = registry.list_page(&caller, after.as_deref(), PAGE_SIZE + 1).await;
        let next_cursor =
            (listed.len() > PAGE_SIZE).then(|| URL_SAFE_NO_PAD.encode(&listed[PAGE_SIZE - 1].id));
        listed.truncate(PAGE_SIZE);
        let available = listed.iter().filter(|tool| tool.is_available()).map(|tool| &**tool);
        let mut page = results::list(&self.host, available, self.listing)?
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private);
        page.next_cursor = next_cursor;
        Ok(page)
    }

    fn invocation(
        &self,
        call: &mut CallToolRequestParams,
        context: &Context,
    ) -> Result<Invocation, ErrorData> {
        let ambiguous = || {
            ErrorData::invalid_request(
                "the request gives a key twice, or is not plain JSON-RPC",
                None,
            )
        };
        let arguments = match (attached(context), call.arguments.take()) {
            (Some(Lifted(arguments)), _) => arguments.clone().ok_or_else(ambiguous)?,
            (None, Some(decoded)) => serde_json::Value::from(decoded).to_string().into(),
            (None, None) => Bytes::new(),
        };
        let tool = std::mem::take(&mut call.name).into_owned();
        let mut invocation =
            Invocation::new(self.host.clone(), self.caller(context), tool, arguments);
        invocation.idempotency_key =
            context.meta.get(IDEMPOTENCY_KEY).and_then(|key| key.as_str()).map(str::to_owned);
        Ok(invocation)
    }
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
        description.iter().fold(info, ServerConfig::with_instructions)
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
        Box::pin(self.page(page.and_then(|page| page.cursor), self.caller(&context)))
    }

    fn call_tool(
        &self,
        mut params: CallToolRequestParams,
        context: Context,
    ) -> impl Future<Output = Result<CallToolResponse, ErrorData>> + Send {
        let (call, answer) =
            (self.invocation(&mut params, &context), confirm::Answer::in_call(params));
        Box::pin(async move {
            let (mut call, structure) =
                (call?, attached(&context).copied().unwrap_or(Structure::Whole));
            if let Some(answer) = answer {
                match Box::pin(answer.take(&call)).await? {
                    Ok(confirmation) => call.confirmation = confirmation,
                    Err(failure) => return results::response(Err(failure), structure),
                }
            }
            let mut rising = Rising::default();
            loop {
                let need = match attend(&call, &context, &mut rising).await {
                    Err(need)
                        if need.awaits_approval() && call.confirmation != Confirmation::Given =>
                    {
                        need
                    }
                    result => return results::response(result, structure),
                };
                match Box::pin(confirm::ask(&call, &need, &context)).await {
                    Asked::Yes => call.confirmation = Confirmation::Given,
                    Asked::No(failure) => return results::response(Err(failure), structure),
                    Asked::Later(question) => return Ok(question.into()),
                }
            }
        })
    }
}

/// Runs the call until it ends or the client gives up.
async fn attend(call: &Invocation, context: &Context, rising: &mut Rising) -> CallResult {
    let running: BoxFuture<'_, _> = match context.meta.get_progress_token() {
        Some(token) => Box::pin(report(Watched::start(call.clone()), token, context, rising)),
        None => Box::pin(call.clone().run()),
    };
    tokio::select! {
        biased;
        result = running => result,
        () = context.ct.cancelled() => Err(Failure::new(Code::Cancelled, "the call was cancelled").with_started(true)),
    }
}

async fn report(
    mut watched: Watched,
    token: ProgressToken,
    context: &Context,
    rising: &mut Rising,
) -> CallResult {
    loop {
        let Progress { done, total, message } = match watched.next().await {
            Update::Progress(progress) => progress,
            Update::Ended(result) => return result,
        };
        let mut notice = ProgressNotificationParam::new(token.clone(), rising.past(done));
        (notice.total, notice.message) = (total.map(|total| total as f64), message);
        // A client that has gone cancels the call in its own way.
        drop(context.peer.notify_progress(notice).await);
    }
}

/// The protocol demands that progress rises with every notice, heartbeats included.
#[derive(Default)]
struct Rising(Option<f64>);

impl Rising {
    fn past(&mut self, done: u64) -> f64 {
        let least = self.0.map_or(0.0, |last| (last + 1e-6).next_up());
        *self.0.insert(least.max(done as f64))
    }
}
