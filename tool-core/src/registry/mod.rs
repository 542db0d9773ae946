//! The public face of the gate: a set of checked tools, how it is built, and its views.

mod builder;
mod searchable;

use std::fmt;
use std::sync::Arc;

pub use self::builder::RegistryBuilder;
use crate::access::Account;
use crate::call::AuditAction;
use crate::check::Limits;
use crate::compile::BuildError;
use crate::definition::Definition;
use crate::gate::{self, Arguments, Attempt, Audited, Given, Request, View};
use crate::listing::Listed;
use crate::result::{CallResult, Failure, ToolError};
use crate::tool::IntoTools;

/// Tools that have been checked and can be called. Cloning one is cheap.
///
/// ```
/// use tool_core::{Account, Category, Registry, json, tool, tools};
///
/// /// Adds two numbers.
/// #[tool(operation = Transform, permission = "do sums")]
/// fn add(a: i32, b: i32) -> i64 {
///     i64::from(a) + i64::from(b)
/// }
///
/// let registry = Registry::new(tools![add])?;
/// let ada = Account::named("ada").grant(["do sums"]);
/// assert_eq!(registry.call(&ada, "add", json!({"a": 1, "b": 2}))?.outputs.get("result"), Some(3));
///
/// let denied = registry.call(&Account::anonymous(), "add", json!({})).unwrap_err();
/// assert_eq!(denied.category(), Category::Access);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Registry(pub(crate) Arc<View>);

impl Registry {
    /// Builds a registry with the default settings, or reports every fault.
    pub fn new(tools: impl IntoTools) -> Result<Self, BuildError> {
        Self::builder(tools).build()
    }

    /// Starts a registry that has settings of its own.
    pub fn builder(tools: impl IntoTools) -> RegistryBuilder {
        RegistryBuilder::new(tools.into_tools())
    }

    /// Calls a tool through the gate, and blocks this thread until the call has ended.
    ///
    /// It refuses an `async` tool. It does wait for a loader, a resource or the store, so in `async`
    /// code use [`call_async`](Self::call_async), or they may wait for the thread that it blocks.
    /// So that this is no hang for ever, it fails with its outcome unknown after 30 seconds without
    /// any sign of life, or after the call's deadline if that is later.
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
        Request(Attempt::new(&self.0, account, tool, Given::Text(arguments.into().0)))
    }

    /// The tools that this caller may try, in the order of their ids and in the caller's language.
    ///
    /// A tool whose `async` gate would have to wait is left out; see [`list_async`](Self::list_async).
    pub fn list(&self, account: &Account) -> Vec<Listed> {
        gate::list_at_once(&self.0, account)
    }

    /// Like [`list`](Self::list), and waits for `async` gates, up to [`Limits::listing_time`].
    pub async fn list_async(&self, account: &Account) -> Vec<Listed> {
        gate::list(&self.0, account, None, usize::MAX).await
    }

    /// One tool as this caller sees it. Fails as a call would if there is no such tool, or if its
    /// permission or gate denies them.
    pub async fn describe(&self, account: &Account, tool: &str) -> Result<Listed, Failure> {
        gate::describe_tool(
            gate::enquiry(&self.0, account, tool),
            Audited::Always(AuditAction::Describe),
        )
        .await
    }

    /// Every tool, in the order of their ids, whoever may call it. Show callers [`list`](Self::list).
    pub fn definitions(&self) -> impl ExactSizeIterator<Item = &Definition> + Clone {
        self.0.entries.iter().map(|entry| &*entry.definition)
    }

    /// One tool by id or portable name, whoever may call it.
    pub fn definition(&self, tool: &str) -> Option<&Definition> {
        Some(&self.0.entries[self.0.index_of(tool)?].definition)
    }

    /// The application state of this type, for code outside a call. Fails if it was given none.
    pub fn state<T: 'static>(&self) -> Result<&T, ToolError> {
        self.0.settings.provided.state()
    }

    /// The limits that it was built with.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.0.settings.limits
    }

    /// The tools that `keep` wants, as a registry of their own.
    ///
    /// The others cannot be listed or called through it, not even by a nested call.
    #[must_use]
    pub fn view(&self, mut keep: impl FnMut(&Definition) -> bool) -> Self {
        Self(narrowed(&self.0, &mut keep, self.0.confirms_destructive))
    }

    /// The view of the tools that do not modify state.
    #[must_use]
    pub fn read_only(&self) -> Self {
        self.view(|tool| !tool.operation.modifies_state())
    }

    /// The view of the tools that have any of these tags.
    #[must_use]
    pub fn tagged(&self, tags: &[impl AsRef<str>]) -> Self {
        self.view(|tool| tags.iter().any(|tag| tool.tags.iter().any(|own| own == tag.as_ref())))
    }

    /// The view in which every destructive tool demands confirmation, in nested calls too.
    #[must_use]
    pub fn confirming_destructive(&self) -> Self {
        Self(narrowed(&self.0, &mut |_| true, true))
    }

    /// A view that offers `search_tools`, `describe_tool` and `call_tool` in place of its tools.
    ///
    /// The first two show only what the caller may use. `call_tool` hands the whole request to the
    /// tool that it names, so that tool's gate and confirmation apply unchanged.
    #[must_use]
    pub fn searchable(&self) -> Self {
        Self(searchable::in_front_of(self.0.clone()))
    }
}

fn narrowed(
    view: &View,
    keep: &mut dyn FnMut(&Definition) -> bool,
    confirms_destructive: bool,
) -> Arc<View> {
    // A view of a searchable view is about the tools behind it.
    if let Some(behind) = &view.behind {
        return searchable::in_front_of(narrowed(behind, keep, confirms_destructive));
    }
    let entries = view.entries.iter().filter(|entry| keep(&entry.definition)).cloned().collect();
    let mut narrowed = View::new(view.settings.clone(), entries);
    narrowed.confirms_destructive = confirms_destructive;
    Arc::new(narrowed)
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.definitions().map(|tool| &tool.id)).finish()
    }
}
