//! A collection of tools, with the state that they need.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use super::builder::Tool;
use crate::context::Shared;
use crate::seal::Seal;

/// Tools on their way to a [`Registry`](crate::Registry). [`tools!`](crate::tools) and
/// [`discover!`](crate::discover) make one.
#[derive(Clone, Default)]
#[must_use]
pub struct Tools {
    pub(crate) tools: Vec<Tool>,
    pub(crate) states: Vec<(TypeId, &'static str, Shared)>,
}

impl Tools {
    /// No tools.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds more [`Tools`], a [`Tool`], or a value whose impl has `#[tool]`, alone or in an `Arc`.
    pub fn with(mut self, more: impl IntoTools) -> Self {
        let more = more.into_tools();
        self.tools.extend(more.tools);
        self.states.extend(more.states);
        self
    }

    /// Provides application state, which tools take by type as `#[context] state: &T`.
    ///
    /// This is also how a type that was listed in [`tools!`](crate::tools) gets its `self`.
    pub fn state<T: Send + Sync + 'static>(self, state: T) -> Self {
        self.shared_state(Arc::new(state))
    }

    /// Like [`state`](Self::state), for a `T` that the application keeps using too.
    pub fn shared_state<T: Send + Sync + 'static>(mut self, state: Arc<T>) -> Self {
        self.states.push((TypeId::of::<T>(), type_name::<T>(), state));
        self
    }
}

impl fmt::Debug for Tools {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.tools.iter().map(|tool| &tool.declared.id)).finish()
    }
}

/// A function or type that `#[tool]` has annotated.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool",
    label = "has no `#[tool]`",
    note = "put `#[tool(...)]` on the function, or on the type's impl block"
)]
pub trait ToolSource {
    #[doc(hidden)]
    fn add_to(tools: &mut Tools);
}

/// A type whose impl block has `#[tool]`.
pub trait Service: ToolSource + Send + Sync + 'static {}

/// What [`Tools::with`] takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no tools",
    note = "put `#[tool]` on the type's impl block; list functions as `tools![a, b]`; give plain state to `.state(...)`"
)]
pub trait IntoTools {
    #[doc(hidden)]
    const SEAL: Seal;

    /// The tools, with their state.
    fn into_tools(self) -> Tools;
}

impl IntoTools for Tools {
    const SEAL: Seal = Seal;

    fn into_tools(self) -> Tools {
        self
    }
}

impl IntoTools for Tool {
    const SEAL: Seal = Seal;

    fn into_tools(self) -> Tools {
        Tools::from_iter([self])
    }
}

#[diagnostic::do_not_recommend]
impl<S: Service> IntoTools for S {
    const SEAL: Seal = Seal;

    fn into_tools(self) -> Tools {
        Arc::new(self).into_tools()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Service> IntoTools for Arc<S> {
    const SEAL: Seal = Seal;

    fn into_tools(self) -> Tools {
        let mut tools = Tools::new().shared_state(self);
        S::add_to(&mut tools);
        tools
    }
}

impl FromIterator<Tool> for Tools {
    fn from_iter<I: IntoIterator<Item = Tool>>(tools: I) -> Self {
        Self { tools: tools.into_iter().collect(), states: Vec::new() }
    }
}
