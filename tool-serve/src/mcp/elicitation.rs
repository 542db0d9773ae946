//! A question as MCP's form, and the client's answer to it.

use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ElicitRequest, InputRequest, InputRequiredResult,
};
use serde_json::{Value, json};
use tool_core::{Approval, Failure};

const KEY: &str = "confirm";

pub(crate) fn has_forms(client: &ClientCapabilities) -> bool {
    client.elicitation.as_ref().is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

/// The form has a field because some clients accept an empty one unasked.
pub(super) fn form(approval: &Approval) -> Result<ElicitRequest, Failure> {
    let mut message = format!("`{}` needs confirmation. Go ahead?", approval.tool.id);
    for line in &approval.lines {
        message.push('\n');
        message.push_str(line);
    }
    let field = json!({"type": "boolean", "title": "Go ahead", "default": true});
    let params = serde_json::from_value(json!({
        "mode": "form",
        "message": message,
        "requestedSchema": {"type": "object", "properties": {KEY: field}},
    }));
    params.map(ElicitRequest::new).map_err(Failure::internal)
}

/// The result that has a client of 2026-07-28 show the form, and repeat its call with `state`.
pub(super) fn input_required(form: ElicitRequest, state: String) -> InputRequiredResult {
    let requests = [(KEY.to_owned(), InputRequest::Elicitation(form))];
    InputRequiredResult::new(Some(requests.into()), Some(state))
}

pub(super) fn approves(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"].get(KEY).is_none_or(|ticked| ticked == true)
}

/// What a client brings when it repeats a call.
pub(super) struct Answer {
    pub(super) state: String,
    /// `None` if its user has not answered.
    pub(super) approves: Option<bool>,
}

impl Answer {
    /// An answer without a state was never asked for, and counts for nothing.
    pub(super) fn in_call(params: CallToolRequestParams) -> Option<Self> {
        Some(Self {
            state: params.request_state?,
            approves: params.input_responses.and_then(|answers| answers.get(KEY).map(approves)),
        })
    }
}
