//! A call on its way to the gate.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::admission::unknown_tool;
use super::{Arguments, arguments, pass};
use crate::access::Account;
use crate::call::{Cancellation, Context, Controls, Progress};
use crate::definition::Definition;
use crate::registry::Registry;
use crate::result::{CallResult, Failure};
use crate::sync::now;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Goal {
    #[default]
    Run,
    /// Stops after step 5.
    Decision,
    /// Stops in step 4, with the input schema as its outputs.
    RefinedSchema,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub(super) goal: Goal,
    pub(super) exact: bool,
    pub(super) confirmed: bool,
    pub(super) confirms_destructive: bool,
    /// The host will poll only once.
    pub(super) cannot_wait: bool,
}

/// A call with options, from [`Registry::request`].
#[must_use]
pub struct Request<'a> {
    pub(super) registry: &'a Registry,
    pub(super) account: &'a Account,
    pub(super) tool: &'a str,
    pub(super) arguments: Arguments<'a>,
    pub(super) options: Options,
    pub(super) parent: Option<&'a Context>,
    pub(super) controls: Controls,
    pub(super) has_returned: Option<&'a AtomicBool>,
}

impl Registry {
    /// Calls a tool through the gate, without waiting.
    ///
    /// An `async` tool is refused, and so is a call that would have to wait for a loader or a
    /// resource: use [`call_async`](Self::call_async) for those.
    #[inline]
    pub fn call<'a>(
        &'a self,
        account: &'a Account,
        tool: &'a str,
        arguments: impl Into<Arguments<'a>>,
    ) -> CallResult {
        self.request(account, tool, arguments).send()
    }

    /// Calls any tool through the gate, on any executor. A plain `fn` runs where this is polled.
    #[inline]
    pub fn call_async<'a>(
        &'a self,
        account: &'a Account,
        tool: &'a str,
        arguments: impl Into<Arguments<'a>>,
    ) -> impl Future<Output = CallResult> + Send + 'a {
        self.request(account, tool, arguments).send_async()
    }

    /// Starts a call that has options. `tool` is an id or a portable name.
    #[inline]
    pub fn request<'a>(
        &'a self,
        account: &'a Account,
        tool: &'a str,
        arguments: impl Into<Arguments<'a>>,
    ) -> Request<'a> {
        Request::new(self, account, tool, arguments.into())
    }
}

impl<'a> Request<'a> {
    #[inline]
    pub(super) fn new(
        registry: &'a Registry,
        account: &'a Account,
        tool: &'a str,
        arguments: Arguments<'a>,
    ) -> Self {
        let (options, controls) = Default::default();
        Self {
            registry,
            account,
            tool,
            arguments,
            options,
            parent: None,
            controls,
            has_returned: None,
        }
    }

    /// Turns conversion off, so that only values that fit the schema pass.
    pub fn exact(mut self, exact: bool) -> Self {
        self.options.exact = exact;
        self
    }

    /// Says that somebody has approved this very call. Never take it from the arguments.
    pub fn confirmed(mut self, confirmed: bool) -> Self {
        self.options.confirmed = confirmed;
        self
    }

    /// Demands confirmation if this tool is destructive, as if it were marked `confirm`.
    pub fn confirm_if_destructive(mut self, demand: bool) -> Self {
        self.options.confirms_destructive = demand;
        self
    }

    /// Limits how long the call may take, from now. The tool's own limit applies too.
    pub fn timeout(self, timeout: Duration) -> Self {
        Instant::now().checked_add(timeout).into_iter().fold(self, Self::deadline)
    }

    /// Says when the call times out. An earlier deadline stands.
    pub fn deadline(mut self, deadline: Instant) -> Self {
        self.controls.end_by(deadline);
        self
    }

    /// Lets the host cancel the call.
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.controls.cancellation = Some(cancellation);
        self
    }

    /// Listens to the tool's progress.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.controls.progress = Some(Arc::new(listener));
        self
    }

    /// Passes on the caller's key for retries, which the tool finds in its [`Context`].
    pub fn idempotency_key(mut self, key: &str) -> Self {
        self.controls.idempotency_key = Some(key.into());
        self
    }

    /// Sets the flag once the tool has succeeded, before the last look at the deadline. A host that
    /// stops waiting at the deadline must wait on if it is set, since the call may still commit.
    pub fn note_return(mut self, flag: &'a AtomicBool) -> Self {
        self.has_returned = Some(flag);
        self
    }

    /// The tool that would run. Through a searchable view, it is the one that the arguments name.
    pub fn target(self) -> Option<&'a Definition> {
        Some(self.into_target()?.0)
    }

    /// The tool that would run, and the arguments that it would get.
    pub(crate) fn into_target(mut self) -> Option<(&'a Definition, Arguments<'a>)> {
        let index = self.registry.index_of(self.tool)?;
        let (registry, index) = self.forward(self.registry, index).ok()?;
        Some((&registry.entry(index).definition, self.arguments))
    }

    /// Makes the call without waiting, as [`Registry::call`] does.
    #[inline]
    pub fn send(mut self) -> CallResult {
        self.options.cannot_wait = true;
        now(pass(self)).unwrap_or_else(|| {
            // It is not known how far the call came.
            Err(Failure::internal("a synchronous call had to wait; use `call_async`")
                .with_started(true))
        })
    }

    /// Makes the call, as [`Registry::call_async`] does.
    #[inline]
    pub fn send_async(self) -> impl Future<Output = CallResult> + Send + 'a {
        pass(self)
    }

    /// Runs the gate up to step 5 and not the tool: `Ok` if the call would be allowed.
    pub async fn decide(mut self) -> Result<(), Failure> {
        self.options.goal = Goal::Decision;
        pass(self).await.map(drop)
    }

    /// The input schema as the refiners narrow it, given these arguments so far.
    ///
    /// The caller passes steps 2 and 3, and the values that refiners read are checked as in a call.
    pub async fn refined_schema(mut self) -> Result<Value, Failure> {
        self.options.goal = Goal::RefinedSchema;
        Ok(pass(self).await?.outputs.to_value())
    }

    /// Step 1: the registry that has the tool, and its place there.
    #[inline]
    pub(super) fn look_up(&mut self) -> Result<(&'a Registry, usize), Failure> {
        let registry = self.registry;
        let index = registry
            .index_of(self.tool)
            .ok_or_else(|| unknown_tool(registry, self.tool, self.account))?;
        if registry.entry(index).forwards_to.is_none() {
            Ok((registry, index))
        } else {
            self.forward(registry, index)
        }
    }

    /// A searchable view's `call_tool` leads on to the tool that it names.
    #[cold]
    fn forward(
        &mut self,
        mut registry: &'a Registry,
        mut index: usize,
    ) -> Result<(&'a Registry, usize), Failure> {
        while let Some(behind) = &registry.entry(index).forwards_to {
            let outer = Context::new(registry, index, self.account, Controls::default());
            let (tool, inner) =
                arguments::forwarded(&outer, &self.arguments.0, self.options.exact)?;
            index =
                behind.index_of(&tool).ok_or_else(|| unknown_tool(behind, &tool, self.account))?;
            (registry, self.arguments.0) = (behind, inner.into());
        }
        Ok((registry, index))
    }

    /// Gives a new context the tool's own deadline, and its place in the call around it.
    #[inline]
    pub(super) fn complete(&self, context: &mut Context) {
        if let Some(own) =
            context.entry().timeout.and_then(|timeout| Instant::now().checked_add(timeout))
        {
            context.controls.end_by(own);
        }
        if let Some(parent) = self.parent {
            context.depth = parent.depth + 1;
            context.scope = parent.scope().clone().into();
        }
    }
}
