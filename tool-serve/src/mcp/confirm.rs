//! Asking the client's user: in the middle of the call, or since 2026-07-28 by a second request.

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, InputRequest, InputRequiredResult,
    ProtocolVersion, ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use serde_json::{Value, json};
use tool_core::{Code, Definition, Failure};

use super::handler::Context;
use crate::approval;
use crate::invocation::{Confirmation, Invocation};

const KEY: &str = "confirm";
const MAX_SHOWN_CHARS: usize = 200;

pub(super) enum Asked {
    Yes,
    No(Failure),
    /// The client will send the call again with the answer.
    Later(InputRequiredResult),
}

fn unconfirmed(message: impl Into<String>) -> Failure {
    Failure::new(Code::NeedsConfirmation, message)
}

fn declined() -> Failure {
    unconfirmed("the user did not confirm the call, so it was not made")
}

pub(super) async fn ask(call: &Invocation, need: &Failure, context: &Context) -> Asked {
    let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
    if !elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()) {
        return Asked::No(unconfirmed(format!("{need}, and this client cannot ask its user")));
    }
    let question = match question(call, need) {
        Ok(question) => question,
        Err(error) => return Asked::No(Failure::internal(error)),
    };
    if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
        let requests = [(KEY.to_owned(), InputRequest::Elicitation(question))].into();
        let later = |state| Asked::Later(InputRequiredResult::new(Some(requests), Some(state)));
        return approval::issue(call).await.map_or_else(Asked::No, later);
    }
    let mut options = PeerRequestOptions::default();
    options.timeout = Some(approval::LIFETIME);
    let answer = async {
        context
            .peer
            .send_request_with_option(ServerRequest::ElicitRequest(question), options)
            .await?
            .await_response()
            .await
    };
    match context.ct.run_until_cancelled(answer).await {
        Some(Ok(ClientResult::ElicitResult(answer))) if approves(&json!(answer)) => Asked::Yes,
        _ => Asked::No(declined()),
    }
}

/// What a client brings when it repeats a call.
pub(super) struct Answer {
    state: String,
    approves: Option<bool>,
}

impl Answer {
    /// An answer without a state was never asked for, and counts for nothing.
    pub(super) fn in_call(params: CallToolRequestParams) -> Option<Self> {
        Some(Self {
            state: params.request_state?,
            approves: params.input_responses.and_then(|answers| answers.get(KEY).map(approves)),
        })
    }

    /// Spends the state. If the user has not answered, they are asked again.
    pub(super) async fn take(
        self,
        call: &Invocation,
    ) -> Result<Result<Confirmation, Failure>, ErrorData> {
        match (approval::redeem(call, &self.state).await, self.approves) {
            (Ok(true), Some(true)) => Ok(Ok(Confirmation::Given)),
            (Ok(true), Some(false)) => Ok(Err(declined())),
            (Ok(true), None) => Ok(Ok(Confirmation::Absent)),
            (Ok(false), _) => Err(ErrorData::invalid_params(
                "`requestState` has expired, has been used, or is for another call; send the call without it",
                None,
            )),
            (Err(failure), _) => Ok(Err(failure)),
        }
    }
}

fn approves(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"].get(KEY).is_none_or(|ticked| ticked == true)
}

/// The form has a field because some clients accept an empty one unasked.
fn question(call: &Invocation, need: &Failure) -> serde_json::Result<ElicitRequest> {
    let tool = call.host.registry.definition(&call.tool);
    let arguments = serde_json::from_slice::<Value>(&call.arguments).unwrap_or_default();
    let arguments = arguments.as_object().into_iter().flatten();
    let lines = arguments
        .filter_map(|(name, value)| Some(format!("\n{name}: {}", shown(tool?, name, value)?)));
    let field = json!({"type": "boolean", "title": "Go ahead", "default": true});
    let params = serde_json::from_value(json!({
        "mode": "form",
        "message": format!("{need}. Go ahead?{}", lines.collect::<String>()),
        "requestedSchema": {"type": "object", "properties": {KEY: field}},
    }));
    params.map(ElicitRequest::new)
}

/// An argument for the user to read, unless a secret may be in it.
fn shown(tool: &Definition, name: &str, value: &Value) -> Option<String> {
    let schema = tool.input_schema["properties"].get(name)?;
    let is_secret = |schema: &Value| schema.to_string().contains(r#""writeOnly":true"#);
    // An object that the schema leaves open may be the arguments of another tool.
    let is_open = schema["type"] == "object" && schema.get("properties").is_none();
    if is_open || is_secret(schema) || is_secret(&tool.input_schema["$defs"]) {
        return Some("(not shown)".into());
    }
    let text = value.to_string();
    Some(
        text.char_indices()
            .nth(MAX_SHOWN_CHARS)
            .map_or(text.clone(), |(end, _)| format!("{}…", &text[..end])),
    )
}
