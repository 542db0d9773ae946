//! The one loop that puts a call's questions to a person and sends the call again.

use std::sync::Arc;

use crate::gate::Answers;
use crate::result::{CallResult, Failure, Question};

/// A question comes again only if what it is about has changed, so this many is a runaway.
const MAX_QUESTIONS: usize = 8;

/// One call on one way in: how it is sent, and how its caller is asked.
pub trait Conversation: Send {
    /// What a client needs in order to answer in a request of its own, such as a token.
    type Later;

    /// Sends the call through the gate with the answers so far.
    fn send(&mut self, answers: &Answers) -> impl Future<Output = CallResult> + Send;

    /// Asks the person. No resource is open meanwhile.
    fn ask(&mut self, question: &Question) -> impl Future<Output = Reply<Self::Later>> + Send;
}

/// What came of asking.
#[derive(Debug)]
#[non_exhaustive]
pub enum Reply<Later> {
    /// They approved what they were shown.
    Yes,
    /// They said no.
    No,
    /// No answer came, for this reason. The call fails with its question.
    Unanswered(&'static str),
    /// The client will send the call again with the answer.
    Later(Later),
    /// The question could not be put.
    Failed(Failure),
}

/// How a conversation ends.
#[derive(Debug)]
pub enum Ending<Later> {
    /// With the call's result.
    Result(CallResult),
    /// With a question for the client to answer later, and the failure that carries it.
    Later(Later, Failure),
}

/// Sends a call, and again after each answer. The tool's body runs at most once, since a question
/// comes only before it starts.
pub async fn converse<C: Conversation>(
    conversation: &mut C,
    mut answers: Answers,
) -> Ending<C::Later> {
    let mut questions_left = MAX_QUESTIONS;
    loop {
        let failure = match conversation.send(&answers).await {
            Err(failure) if questions_left > 0 => failure,
            result => return Ending::Result(result),
        };
        let Some(question) = failure.question() else { return Ending::Result(Err(failure)) };
        questions_left -= 1;
        let Question::Approval(approval) = question;
        match Box::pin(conversation.ask(question)).await {
            Reply::Yes => answers.approve(Arc::new(approval.clone())),
            // The gate words the refusal and audits it, so that a no is the same on every way in.
            Reply::No => answers.decline(),
            Reply::Later(later) => return Ending::Later(later, failure),
            Reply::Failed(failure) => return Ending::Result(Err(failure)),
            Reply::Unanswered(reason) => {
                let mut failure = failure;
                failure.0.message = format!("{}, and {reason}", failure.message());
                return Ending::Result(Err(failure));
            }
        }
    }
}
