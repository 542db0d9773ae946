//! What a person has answered, as a call brings it back to the gate.

use std::fmt;
use std::future::ready;
use std::sync::Arc;

use crate::result::{Approval, Failure};
use crate::sync::BoxFuture;

/// Proof that somebody approved a call, such as a token that a client sends back.
pub trait Consent: fmt::Debug + Send + Sync {
    /// Whether it was given for this very call. The gate asks as its last step before the tool
    /// runs, so proof that works only once can be spent here. An error fails the call.
    fn covers<'a>(&'a self, approval: &'a Approval) -> BoxFuture<'a, Result<bool, Failure>>;
}

/// A yes to one question covers another that has the same subject.
impl Consent for Approval {
    fn covers<'a>(&'a self, approval: &'a Approval) -> BoxFuture<'a, Result<bool, Failure>> {
        Box::pin(ready(Ok(self.subject == approval.subject)))
    }
}

/// The answers so far to a call's [questions](crate::Question). The default is none.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    pub(super) approval: Answer,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Answer {
    #[default]
    None,
    /// Whatever the call turns out to be.
    YesUnseen,
    Yes(Arc<dyn Consent>),
    No,
}

impl Answers {
    pub(super) const NONE: &Self = &Self { approval: Answer::None };
    pub(super) const APPROVED_UNSEEN: &Self = &Self { approval: Answer::YesUnseen };

    /// The person has approved beforehand, as with `--yes`.
    pub fn approve_unseen(&mut self) {
        self.approval = Answer::YesUnseen;
    }

    /// The person has approved whichever call `consent` covers.
    pub fn approve(&mut self, consent: Arc<dyn Consent>) {
        self.approval = Answer::Yes(consent);
    }

    /// The person has said no, so the call fails as [`Declined`](crate::Code::Declined).
    pub fn decline(&mut self) {
        self.approval = Answer::No;
    }
}
