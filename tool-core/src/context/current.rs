//! The context of the current call.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use super::controls::{Controls, Progress};
use super::provided::{Provided, Role};
use super::resource::Resource;
use super::scope::{AnyResource, Scope};
use crate::access::Account;
use crate::definition::Definition;
use crate::result::{CallResult, Failure, ToolError};
use crate::sync::BoxFuture;

/// The registry, as far as a running tool reaches back into it.
///
/// A registry holds code that takes a context, and a context leads to the registry's other tools.
/// This trait is where that circle is cut.
pub(crate) trait Toolset: Send + Sync {
    fn definition(&self, tool: usize) -> &Definition;

    fn provided(&self) -> &Provided;

    fn resource_count(&self) -> usize;

    fn open_resource<'a>(
        &self,
        resource: usize,
        context: &'a Context,
    ) -> BoxFuture<'a, Result<AnyResource, ToolError>>;

    /// The id of the tool that an annotated function became.
    fn id_of(&self, function: TypeId) -> Option<&str>;

    fn call(self: Arc<Self>, outer: &Context, tool: &str, arguments: Value) -> CallResult;

    fn call_async<'a>(
        self: Arc<Self>,
        outer: &'a Context,
        tool: &'a str,
        arguments: Value,
    ) -> BoxFuture<'a, CallResult>;
}

/// What a nested call takes over from the call around it.
pub(crate) struct Nesting {
    pub(crate) depth: usize,
    pub(crate) scope: Arc<Scope>,
    /// The tool around it modifies state, and is running.
    pub(crate) may_modify_state: bool,
}

/// The caller, state, resources, deadline and progress of one call, and the way to call other
/// tools. A tool takes it as `#[context] context: &Context`.
pub struct Context {
    toolset: Arc<dyn Toolset>,
    /// The tool's place in the toolset.
    pub(crate) index: usize,
    pub(crate) account: Account,
    pub(crate) controls: Controls,
    /// How many calls are around this one.
    pub(crate) depth: usize,
    /// Made on first use, so a call that shares nothing pays nothing.
    scope: OnceLock<Arc<Scope>>,
    has_started: AtomicBool,
    is_approved: AtomicBool,
}

impl Context {
    /// Who is calling.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The tool that is being called.
    pub fn definition(&self) -> &Definition {
        self.toolset.definition(self.index)
    }

    /// The application state of this type. Fails if the registry was given none.
    pub fn state<T: 'static>(&self) -> Result<&T, ToolError> {
        self.toolset.provided().state()
    }

    /// This call's resource of that type, which is opened if nothing has used it yet. Fails if it
    /// does not open, or was never declared.
    pub async fn resource<R: Resource>(&self) -> Result<&R, ToolError> {
        let undeclared =
            || ToolError::internal(format!("`{}` is not a declared resource", type_name::<R>()));
        let Some(Role::Resource(index)) = self.toolset.provided().role_of(TypeId::of::<R>()) else {
            return Err(undeclared());
        };
        self.open_resource(*index).await?.downcast_ref().ok_or_else(undeclared)
    }

    /// Tells the caller how far the work has come, if they are listening.
    pub fn progress(&self, done: u64, total: Option<u64>, message: Option<&str>) {
        if let Some(listener) = &self.controls.progress {
            listener(Progress { done, total, message: message.map(str::to_owned) });
        }
    }

    /// When the call will time out.
    pub fn deadline(&self) -> Option<Instant> {
        self.controls.deadline
    }

    /// The key that the caller sends again with each retry of one request.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.controls.idempotency_key.as_deref()
    }

    /// Whether the caller has given up or the deadline has passed.
    pub fn is_cancelled(&self) -> bool {
        self.controls.check_interruption().is_err()
    }

    /// Fails if [`is_cancelled`](Self::is_cancelled), for `?` in a long loop.
    pub fn check_cancelled(&self) -> Result<(), ToolError> {
        Ok(self.controls.check_interruption()?)
    }

    /// Calls another tool through the gate, as the same caller and with the same resources.
    ///
    /// `tool` is its function, such as `publish` or `Shop::refund`, so a rename fails to compile.
    /// This blocks the thread until the call has ended, and refuses an `async` tool. From `async`
    /// code, use [`call_async`](Self::call_async).
    ///
    /// Beside what would stop any call, it is denied if the other tool modifies state and this one
    /// does not, or if the other tool needs an approval: a nested call can ask nobody.
    pub fn call<F: 'static>(&self, tool: F, arguments: Value) -> CallResult {
        self.call_id(self.id_of(tool)?, arguments)
    }

    /// Like [`call`](Self::call), for any tool and without blocking. Under a server, a plain `fn`
    /// runs on the blocking pool.
    pub fn call_async<F: 'static>(
        &self,
        tool: F,
        arguments: Value,
    ) -> impl Future<Output = CallResult> + Send {
        let id = self.id_of(tool);
        async move { self.call_id_async(id?, arguments).await }
    }

    /// Like [`call`](Self::call), for a tool that has no function of its own, such as a derived one.
    pub fn call_id(&self, id: &str, arguments: Value) -> CallResult {
        self.toolset.clone().call(self, id, arguments)
    }

    /// Like [`call_async`](Self::call_async), by id.
    pub async fn call_id_async(&self, id: &str, arguments: Value) -> CallResult {
        self.toolset.clone().call_async(self, id, arguments).await
    }

    fn id_of<F: 'static>(&self, _: F) -> Result<&str, Failure> {
        self.toolset.id_of(TypeId::of::<F>()).ok_or_else(|| {
            Failure::internal(format!("`{}` is not a tool of this registry", type_name::<F>()))
        })
    }
}

/// The gate's side of it.
impl Context {
    #[inline(always)]
    pub(crate) fn new(
        toolset: Arc<dyn Toolset>,
        index: usize,
        account: Account,
        controls: Controls,
        nesting: Option<Nesting>,
    ) -> Self {
        Self {
            toolset,
            index,
            account,
            controls,
            depth: nesting.as_ref().map_or(0, |nesting| nesting.depth),
            scope: nesting.map_or_else(OnceLock::new, |nesting| nesting.scope.into()),
            has_started: AtomicBool::new(false),
            is_approved: AtomicBool::new(false),
        }
    }

    /// What a call that this one makes is steered by, and what it takes over.
    pub(crate) fn for_nested_call(&self) -> (Controls, Nesting) {
        let controls = Controls {
            // Progress must only rise, and a key names one request, so neither is passed on.
            progress: None,
            idempotency_key: None,
            asks_before_destructive: self.controls.asks_before_destructive
                && !self.is_approved.load(Ordering::Relaxed),
            ..self.controls.clone()
        };
        let nesting = Nesting {
            depth: self.depth + 1,
            scope: self.scope().clone(),
            may_modify_state: self.may_have_written(),
        };
        (controls, nesting)
    }

    /// Another tool made the call, so its arguments are not for the caller to see.
    #[inline]
    pub(crate) fn is_nested(&self) -> bool {
        self.depth > 0
    }

    #[inline]
    pub(crate) fn note_approval(&self) {
        self.is_approved.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn note_start(&self) {
        self.has_started.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn has_started(&self) -> bool {
        self.has_started.load(Ordering::Relaxed)
    }

    pub(crate) fn may_have_written(&self) -> bool {
        self.has_started() && self.definition().operation.modifies_state()
    }

    pub(crate) fn scope(&self) -> &Arc<Scope> {
        self.scope.get_or_init(|| Arc::new(Scope::new(self.toolset.resource_count())))
    }

    /// The scope, if the call has needed one.
    #[inline]
    pub(crate) fn used_scope(&self) -> Option<&Arc<Scope>> {
        self.scope.get()
    }

    #[inline]
    pub(crate) fn take_scope(&mut self) -> Option<Arc<Scope>> {
        self.scope.take()
    }

    pub(crate) async fn open_resource(
        &self,
        index: usize,
    ) -> Result<&(dyn Any + Send + Sync), ToolError> {
        let open = async { self.toolset.open_resource(index, self).await };
        Ok(&**self.scope().resources[index].get_or_try_init(open).await?)
    }

    /// The value that `#[context]` gives for a type of the registry.
    pub(crate) fn provided(&self, wanted: TypeId) -> Option<&dyn Any> {
        Some(match self.toolset.provided().role_of(wanted)? {
            Role::Framework if wanted == TypeId::of::<Account>() => &self.account,
            Role::Framework => self,
            Role::State(state) => &**state,
            Role::Resource(index) => &**self.used_scope()?.resources[*index].get()?,
            Role::User => self.account.any_user()?,
        })
    }
}

/// A context that still has its scope was dropped unfinished, as by a `select!` around a nested call.
impl Drop for Context {
    #[inline]
    fn drop(&mut self) {
        if let Some(scope) = self.used_scope()
            && self.may_have_written()
        {
            scope.spoil();
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Context")
            .field("tool", &self.definition().id)
            .field("account", &self.account)
            .field("deadline", &self.controls.deadline)
            .finish_non_exhaustive()
    }
}
