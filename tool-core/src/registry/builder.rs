//! Building a registry, and reporting everything that is wrong at once.

use std::any::{TypeId, type_name};
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Registry;
use crate::access::Account;
use crate::call::Hook;
use crate::check::Limits;
use crate::compile::{BuildError, Compiler, FaultKind, Faults};
use crate::context::{Context, Provided, Resource, ResourceType, Role};
use crate::gate::{Settings, View};
use crate::listing::Translate;
use crate::result::{ErrorMapper, PublicError, ToolError};
use crate::store::{Handles, MemoryStore, Store};
use crate::tool::{IntoTools, Preset, Tools};

/// The settings of a [`Registry`] that has not been built yet.
#[derive(Clone)]
#[must_use]
pub struct RegistryBuilder {
    tools: Tools,
    presets: Vec<Preset>,
    limits: Limits,
    ignored_keys: Vec<String>,
    demands_sign_in: bool,
    /// What `#[context]` can name, apart from state.
    roles: Vec<(TypeId, &'static str, Role)>,
    resources: Vec<ResourceType>,
    hooks: Vec<Arc<dyn Hook>>,
    error_mapper: Option<ErrorMapper>,
    translator: Option<Arc<Translate>>,
    store: Arc<dyn Store>,
    handle_lifetime: Duration,
}

impl RegistryBuilder {
    pub(super) fn new(tools: Tools) -> Self {
        let builder = Self {
            tools,
            presets: Vec::new(),
            limits: Limits::default(),
            ignored_keys: Vec::new(),
            demands_sign_in: false,
            roles: Vec::new(),
            resources: Vec::new(),
            hooks: Vec::new(),
            error_mapper: None,
            translator: None,
            store: Arc::new(MemoryStore::default()),
            handle_lifetime: Duration::from_secs(3600),
        };
        builder.declare::<Account>(Role::Framework).declare::<Context>(Role::Framework)
    }

    fn declare<T: 'static>(mut self, role: Role) -> Self {
        self.roles.push((TypeId::of::<T>(), type_name::<T>(), role));
        self
    }

    /// Adds tools, or state, as [`Tools::with`] does.
    pub fn with(self, more: impl IntoTools) -> Self {
        Self { tools: self.tools.with(more), ..self }
    }

    /// Provides application state, as [`Tools::state`] does.
    pub fn state<T: Send + Sync + 'static>(self, state: T) -> Self {
        Self { tools: self.tools.state(state), ..self }
    }

    /// Provides state that the application keeps using too, as [`Tools::shared_state`] does.
    pub fn shared_state<T: Send + Sync + 'static>(self, state: Arc<T>) -> Self {
        Self { tools: self.tools.shared_state(state), ..self }
    }

    /// Configures or locks inputs.
    pub fn presets(mut self, presets: impl IntoIterator<Item = Preset>) -> Self {
        self.presets.extend(presets);
        self
    }

    /// Changes the limits on each call.
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.limits);
        self
    }

    /// Drops these top-level keys, which some hosts add to every call, unless a tool declares them.
    pub fn ignore_keys(mut self, keys: impl IntoIterator<Item: Into<String>>) -> Self {
        self.ignored_keys.extend(keys.into_iter().map(Into::into));
        self
    }

    /// Denies anonymous callers every tool that is not `public`, whatever they hold.
    pub fn demand_sign_in(self) -> Self {
        Self { demands_sign_in: true, ..self }
    }

    /// Declares a per-call resource. They finish in the reverse of this order.
    pub fn resource<R: Resource>(mut self) -> Self {
        let index = self.resources.len();
        self.resources.push(ResourceType::of::<R>());
        self.declare::<R>(Role::Resource(index))
    }

    /// Declares the application's user type. A tool that takes `#[context] user: &U` is then
    /// denied to accounts that carry none; one that takes `Option<&U>` is not.
    pub fn user<U: Send + Sync + 'static>(self) -> Self {
        self.declare::<U>(Role::User)
    }

    /// Adds a hook. They run in the order they were added.
    pub fn hook(mut self, hook: impl Hook) -> Self {
        self.hooks.push(Arc::new(hook));
        self
    }

    /// Makes errors public. `map` is offered each error that would be masked, and each of its
    /// sources, also inside `anyhow`. It is asked after any mapper that was added earlier.
    pub fn map_errors(
        mut self,
        map: impl Fn(&(dyn Error + 'static)) -> Option<ToolError> + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.error_mapper.take();
        self.error_mapper = Some(Arc::new(move |error| {
            earlier.as_ref().and_then(|earlier| earlier(error)).or_else(|| map(error))
        }));
        self
    }

    /// [`map_errors`](Self::map_errors) for a type that says itself what is public.
    pub fn public_errors<E: PublicError + Error + 'static>(self) -> Self {
        self.map_errors(|error| error.downcast_ref::<E>()?.public())
    }

    /// Translates labels and descriptions for accounts that have a locale: `|locale, text| ...`.
    pub fn translator(
        self,
        translate: impl Fn(&str, &str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self { translator: Some(Arc::new(translate)), ..self }
    }

    /// Keeps handles and approvals here instead of in memory.
    pub fn store(self, store: impl Store) -> Self {
        Self { store: Arc::new(store), ..self }
    }

    /// How long a handle lasts after its last change. The default is an hour.
    pub fn handle_lifetime(self, handle_lifetime: Duration) -> Self {
        Self { handle_lifetime, ..self }
    }

    /// Checks everything and builds the registry, or reports every fault.
    pub fn build(self) -> Result<Registry, BuildError> {
        self.assemble(true)
    }

    /// Builds it for its definitions, as CI does, without asking for state or instances.
    ///
    /// A call that needs state which is missing fails before the tool starts.
    pub fn build_without_state(self) -> Result<Registry, BuildError> {
        self.assemble(false)
    }

    fn assemble(self, needs_state: bool) -> Result<Registry, BuildError> {
        let Tools { tools, states } = self.tools;
        let mut faults = Faults::default();
        if tools.is_empty() {
            faults.add(FaultKind::NoTools, "there are no tools; list them, as in `tools![a, b]`");
        }
        let mut provided = Provided::default();
        let states = states.into_iter().map(|(id, name, state)| (id, name, Role::State(state)));
        for (id, name, role) in self.roles.into_iter().chain(states) {
            if let Err(fault) = provided.declare(id, name, role) {
                faults.add(FaultKind::Context, fault);
            }
        }
        let compiler = Compiler {
            provided: &provided,
            limits: &self.limits,
            demands_sign_in: self.demands_sign_in,
            needs_state,
        };
        let entries = compiler.compile(tools, self.presets, &mut faults);
        faults.into_result()?;

        let functions =
            entries.iter().filter_map(|entry| Some((entry.function?, entry.definition.id.clone())));
        let settings = Settings {
            limits: self.limits,
            ignored_keys: self.ignored_keys,
            provided,
            resources: self.resources,
            hooks: self.hooks,
            error_mapper: self.error_mapper,
            translator: self.translator,
            handles: Handles::new(self.store, self.handle_lifetime),
            ids_by_function: functions.collect(),
            in_flight: Default::default(),
        };
        Ok(Registry(Arc::new(View::new(
            Arc::new(settings),
            entries.into_iter().map(Arc::new).collect(),
        ))))
    }
}

impl fmt::Debug for RegistryBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RegistryBuilder")
            .field("tools", &self.tools)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
