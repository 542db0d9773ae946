//! Asking the client's user: in the middle of the call, or since 2026-07-28 by a second request.

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, InputRequest, InputRequiredResult,
    ProtocolVersion, ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use serde_json::{Value, json};
use tool_core::{Code, Failure};

use super::handler::Context;
use crate::approval;
use crate::invocation::{Confirmation, Invocation};

const KEY: &str = "confirm";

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
    let question = match question(need) {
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
fn question(need: &Failure) -> serde_json::Result<ElicitRequest> {
    let lines = need.arguments_to_approve().iter().flat_map(|line| ["\n", line]);
    let field = json!({"type": "boolean", "title": "Go ahead", "default": true});
    let params = serde_json::from_value(json!({
        "mode": "form",
        "message": format!("{need}. Go ahead?{}", lines.collect::<String>()),
        "requestedSchema": {"type": "object", "properties": {KEY: field}},
    }));
    params.map(ElicitRequest::new)
}
