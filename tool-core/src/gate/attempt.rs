//! A request as it arrives at the gate.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::answers::Answers;
use super::given::Given;
use super::view::View;
use crate::access::Account;
use crate::context::{BlockingPool, Controls, Nesting};

pub(crate) struct Attempt<'a> {
    pub(crate) view: &'a Arc<View>,
    pub(crate) account: &'a Account,
    /// An id or a portable name.
    pub(crate) tool: &'a str,
    pub(crate) arguments: Given<'a>,
    pub(crate) controls: Controls,
    pub(crate) options: Options<'a>,
    /// Set if another tool makes it.
    pub(crate) nesting: Option<Nesting>,
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    pub(crate) exact: bool,
    pub(crate) answers: &'a Answers,
    pub(crate) commit_flag: Option<&'a AtomicBool>,
    /// It comes from code that is not `async`, and may have no executor to offer an `async` tool.
    pub(crate) is_blocking: bool,
}

/// What a server adds to a request, with [`hosted`](crate::server::hosted).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Hosting<'a> {
    /// What the person has answered so far.
    pub answers: Option<&'a Answers>,
    /// The server asks before any destructive tool runs, not only one marked `confirm`. A nested
    /// destructive call is then refused unless the call around it was approved.
    pub asks_before_destructive: bool,
    /// Give this if the call is polled on an executor, which must not be blocked.
    pub pool: Option<&'a Arc<dyn BlockingPool>>,
    /// Is set just before the last look at the deadline, after which the call commits. A server that
    /// stops waiting at the deadline must wait on if it is set, or it could report a commit as undone.
    pub commit_flag: Option<&'a AtomicBool>,
}

impl<'a> Attempt<'a> {
    #[inline]
    pub(crate) fn new(
        view: &'a Arc<View>,
        account: &'a Account,
        tool: &'a str,
        arguments: Given<'a>,
    ) -> Self {
        let options =
            Options { exact: false, answers: Answers::NONE, commit_flag: None, is_blocking: false };
        Self {
            view,
            account,
            tool,
            arguments,
            controls: Controls::default(),
            options,
            nesting: None,
        }
    }

    pub(crate) fn host(&mut self, hosting: Hosting<'a>) {
        let Hosting { answers, asks_before_destructive, pool, commit_flag } = hosting;
        if let Some(answers) = answers {
            self.options.answers = answers;
        }
        self.options.commit_flag = commit_flag;
        self.controls.asks_before_destructive = asks_before_destructive;
        self.controls.pool = pool.cloned();
    }
}
