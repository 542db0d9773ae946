//! One `tools/call`, with its progress and its questions.
//!
//! Before 2026-07-28 the server asks in the middle of the call. Since then it answers with the
//! question, and the client sends the call again.

use std::sync::Arc;

use rmcp::model::{
    CallToolResponse, ClientResult, ElicitRequest, InputRequiredResult, ProgressNotificationParam,
    ProgressToken, ProtocolVersion, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer};
use serde_json::json;
use tool_core::server::{Answers, Conversation, Ending, Reply, after_start, converse};
use tool_core::{Approval, BoxFuture, CallResult, Code, Failure, Progress, Question};

use super::elicitation::{self, Answer};
use super::results::{self, Shape};
use crate::call::approval::{self, ApprovalToken};
use crate::call::invocation::Invocation;
use crate::call::progress::{Update, Watched};

type Context = RequestContext<RoleServer>;

pub(super) async fn carry_out(
    call: Invocation,
    answer: Option<Answer>,
    context: &Context,
    shape: Shape,
    takes_stream: bool,
) -> Result<CallToolResponse, ErrorData> {
    let mut conversation = McpCall { call, context, takes_stream, rising: Rising::default() };
    let mut answers = Answers::default();
    if let Some(answer) = answer {
        match Box::pin(conversation.take_answer(answer)).await {
            Ok(Some(given)) => answers = given,
            Ok(None) => return Err(stale_state()),
            Err(failure) => return results::response(Err(failure), shape),
        }
    }
    match converse(&mut conversation, answers).await {
        Ending::Result(result) => results::response(result, shape),
        Ending::Later(Later::Repeat(question), _) => Ok((*question).into()),
        Ending::Later(Later::StaleState, _) => Err(stale_state()),
    }
}

fn stale_state() -> ErrorData {
    let message = "`requestState` has expired, has been used, or is for another call; send the call without it";
    ErrorData::invalid_params(message, None)
}

struct McpCall<'a> {
    call: Invocation,
    context: &'a Context,
    /// Whether anything can reach the client before the answer.
    takes_stream: bool,
    rising: Rising,
}

enum Later {
    Repeat(Box<InputRequiredResult>),
    /// The client brought an approval, and it was not for this call.
    StaleState,
}

impl Conversation for McpCall<'_> {
    type Later = Later;

    async fn send(&mut self, answers: &Answers) -> CallResult {
        let context = self.context;
        let call = self.call.clone();
        let answers = answers.clone();
        let running: BoxFuture<'_, _> =
            match context.meta.get_progress_token().filter(|_| self.takes_stream) {
                Some(token) => {
                    Box::pin(self.report(Watched::start(call, |call| call.send(answers)), token))
                }
                None => Box::pin(call.send(answers)),
            };
        tokio::select! {
            biased;
            result = running => result,
            () = context.ct.cancelled() => Err(after_start(Failure::new(Code::Cancelled, "the call was cancelled"))),
        }
    }

    async fn ask(&mut self, question: &Question) -> Reply<Later> {
        if self.call.token.is_some() {
            return Reply::Later(Later::StaleState);
        }
        let has_forms = self
            .context
            .client_capabilities()
            .is_some_and(|client| elicitation::has_forms(&client));
        match question {
            Question::Approval(approval) if has_forms => {
                self.ask_approval(approval).await.unwrap_or_else(Reply::Failed)
            }
            _ => Reply::Unanswered("this client cannot ask its user"),
        }
    }
}

impl McpCall<'_> {
    /// `None` if the state is none of this caller's.
    async fn take_answer(&mut self, answer: Answer) -> Result<Option<Answers>, Failure> {
        let token =
            ApprovalToken::presented(&self.call.host.registry, &self.call.account, &answer.state);
        if !token.exists().await? {
            return Ok(None);
        }
        let mut answers = Answers::default();
        match answer.approves {
            Some(true) => answers.approve(self.call.token.insert(Arc::new(token)).clone()),
            Some(false) => {
                token.discard().await?;
                answers.decline();
            }
            // The user is asked again, under a new state.
            None => token.discard().await?,
        }
        Ok(Some(answers))
    }

    async fn ask_approval(&self, approval: &Approval) -> Result<Reply<Later>, Failure> {
        let form = elicitation::form(approval)?;
        if self
            .context
            .protocol_version()
            .is_none_or(|version| version < ProtocolVersion::V_2026_07_28)
        {
            return Ok(self.ask_now(form).await);
        }
        let state = self.call.issue_token(approval).await?;
        Ok(Reply::Later(Later::Repeat(Box::new(elicitation::input_required(form, state)))))
    }

    async fn ask_now(&self, form: ElicitRequest) -> Reply<Later> {
        const NO_ANSWER: Reply<Later> = Reply::Unanswered("no answer came");
        if !self.takes_stream {
            return Reply::Unanswered(
                "this client does not accept `text/event-stream`, so it cannot be asked",
            );
        }
        let request = ServerRequest::ElicitRequest(form);
        let asked =
            self.context.peer.send_request_with_option(request, PeerRequestOptions::default());
        let Ok(mut asked) = asked.await else { return NO_ANSWER };
        let answer = tokio::time::timeout(approval::LIFETIME, &mut asked.rx);
        let Some(Ok(answer)) = self.context.ct.run_until_cancelled(answer).await else {
            // Otherwise the user is left with a question whose answer nobody will hear.
            drop(asked.cancel(Some("the call has ended".into())).await);
            return NO_ANSWER;
        };
        match answer {
            Ok(Ok(ClientResult::ElicitResult(answer))) if elicitation::approves(&json!(answer)) => {
                Reply::Yes
            }
            Ok(Ok(ClientResult::ElicitResult(_))) => Reply::No,
            _ => NO_ANSWER,
        }
    }

    async fn report(
        &mut self,
        mut watched: Watched<CallResult>,
        token: ProgressToken,
    ) -> CallResult {
        loop {
            let Progress { done, total, message, .. } = match watched.next().await {
                Update::Progress(progress) => progress,
                Update::Ended(result) => return result,
            };
            let mut notice = ProgressNotificationParam::new(token.clone(), self.rising.past(done));
            notice.total = total.map(|total| total as f64);
            notice.message = message;
            // A client that has gone cancels the call in its own way.
            drop(self.context.peer.notify_progress(notice).await);
        }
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
