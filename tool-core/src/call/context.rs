//! The call's surroundings.

use std::any::{Any, TypeId, type_name};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::{Cancellation, Resource, Scope};
use crate::access::Account;
use crate::definition::Definition;
use crate::registry::{Entry, Registry};
use crate::result::{Code, Failure, ToolError};

/// How far a tool has come.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    /// The work done, in the tool's own units.
    pub done: u64,
    /// The work there is, if that is known.
    pub total: Option<u64>,
    /// What it is doing.
    pub message: Option<String>,
}

pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

/// What the host gave for steering a call.
#[derive(Clone, Default)]
pub(crate) struct Controls {
    pub(crate) deadline: Option<Instant>,
    pub(crate) cancellation: Option<Cancellation>,
    pub(crate) progress: Option<ProgressSink>,
    pub(crate) idempotency_key: Option<Arc<str>>,
}

impl Controls {
    /// An earlier deadline stands.
    pub(crate) fn end_by(&mut self, deadline: Instant) {
        self.deadline = Some(self.deadline.map_or(deadline, |held| held.min(deadline)));
    }
}

/// The caller, state, resources, deadline and progress of one call, and the way to call other
/// tools. A tool takes it as `#[context] context: &Context`.
pub struct Context {
    pub(crate) registry: Registry,
    pub(crate) index: usize,
    pub(crate) account: Account,
    pub(crate) controls: Controls,
    /// How many calls are around this one.
    pub(crate) depth: usize,
    /// Made on first use, so a call that shares nothing pays nothing.
    pub(crate) scope: OnceLock<Arc<Scope>>,
    pub(crate) started: AtomicBool,
}

impl Context {
    #[inline(always)]
    pub(crate) fn new(
        registry: &Registry,
        index: usize,
        account: &Account,
        controls: Controls,
    ) -> Self {
        let (registry, account) = (registry.clone(), account.clone());
        Self {
            registry,
            index,
            account,
            controls,
            depth: 0,
            scope: OnceLock::new(),
            started: false.into(),
        }
    }

    #[inline]
    pub(crate) fn entry(&self) -> &Entry {
        self.registry.entry(self.index)
    }

    /// Another tool made the call, so its arguments are not for the caller to see.
    #[inline]
    pub(crate) fn is_nested(&self) -> bool {
        self.depth > 0
    }

    pub(crate) fn scope(&self) -> &Arc<Scope> {
        self.scope.get_or_init(|| Arc::new(Scope::new(self.registry.settings().resources.len())))
    }

    /// What the caller may know of an error.
    pub(crate) fn expose(&self, error: ToolError) -> Failure {
        error.to_failure(self.registry.settings().error_mapper.as_ref())
    }

    /// Who is calling.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The tool that is being called.
    pub fn definition(&self) -> &Definition {
        &self.entry().definition
    }

    /// The application state of this type.
    pub fn state<T: 'static>(&self) -> Result<&T, ToolError> {
        let state = self.registry.settings().states.get(&TypeId::of::<T>());
        state.and_then(|state| state.downcast_ref()).ok_or_else(|| {
            ToolError::internal(format!("no state of type `{}` was provided", type_name::<T>()))
        })
    }

    /// This call's resource of that type, which is opened if nothing has used it yet.
    pub async fn resource<R: Resource>(&self) -> Result<&R, ToolError> {
        let undeclared =
            || ToolError::internal(format!("`{}` is not a declared resource", type_name::<R>()));
        let index = self.resource_index(TypeId::of::<R>()).ok_or_else(undeclared)?;
        self.open_resource(index).await?.downcast_ref().ok_or_else(undeclared)
    }

    pub(crate) fn resource_index(&self, type_id: TypeId) -> Option<usize> {
        self.registry.settings().resources.iter().position(|resource| resource.type_id == type_id)
    }

    pub(crate) async fn open_resource(
        &self,
        index: usize,
    ) -> Result<&(dyn Any + Send + Sync), ToolError> {
        let open = async { (self.registry.settings().resources[index].open)(self).await };
        Ok(&**self.scope().resources[index].get_or_try_init(open).await?)
    }

    /// Tells the caller how far the work has come, if they are listening.
    pub fn progress(&self, done: u64, total: Option<u64>, message: Option<&str>) {
        if let Some(sink) = &self.controls.progress {
            sink(Progress { done, total, message: message.map(str::to_owned) });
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
        self.interruption().is_some()
    }

    /// Fails if [`is_cancelled`](Self::is_cancelled), for `?` in a long loop.
    pub fn check_cancelled(&self) -> Result<(), ToolError> {
        self.interruption().map_or(Ok(()), |failure| Err(failure.into()))
    }

    #[inline]
    pub(crate) fn interruption(&self) -> Option<Failure> {
        if self.controls.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Some(Failure::new(Code::Timeout, "the call took too long"));
        }
        let is_cancelled =
            self.controls.cancellation.as_ref().is_some_and(Cancellation::is_cancelled);
        is_cancelled.then(|| Failure::new(Code::Cancelled, "the call was cancelled"))
    }
}
