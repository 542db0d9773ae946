//! Building a registry, and reporting everything that is wrong at once.

use std::any::{TypeId, type_name};
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::known::Known;
use super::preset::{Presets, assign_presets};
use super::{Entry, Preset, Registry, Settings};
use crate::call::{Hook, Resource, ResourceType};
use crate::check::Limits;
use crate::result::{PublicError, ToolError};
use crate::store::{MemoryStore, Store};
use crate::tool::{IntoTools, Tool, Tools};

/// The settings of a [`Registry`] that has not been built yet.
#[derive(Clone)]
#[must_use]
pub struct RegistryBuilder {
    tools: Tools,
    presets: Vec<Preset>,
    settings: Settings,
}

/// Everything that is wrong with a set of tools. One faulty tool fails the whole registry.
#[derive(Clone, PartialEq, Eq)]
pub struct BuildError(Vec<String>);

impl BuildError {
    /// Each fault, with the tool's id and source location.
    pub fn faults(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the tools cannot be registered:")?;
        self.0.iter().try_for_each(|fault| write!(formatter, "\n- {fault}"))
    }
}

/// As `Display`, since `unwrap` and `main` print this.
impl fmt::Debug for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Error for BuildError {}

impl RegistryBuilder {
    pub(super) fn new(tools: Tools) -> Self {
        let settings = Settings {
            limits: Limits::default(),
            ignored_keys: Vec::new(),
            demands_sign_in: false,
            states: HashMap::default(),
            resources: Vec::new(),
            user_types: Vec::new(),
            state_names: Vec::new(),
            hooks: Vec::new(),
            error_mapper: None,
            translator: None,
            store: Arc::new(MemoryStore::default()),
            handle_lifetime: Duration::from_secs(3600),
            ids_by_function: HashMap::default(),
            in_flight: Arc::default(),
        };
        Self { tools, presets: Vec::new(), settings }
    }

    fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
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
    pub fn limits(self, change: impl FnOnce(&mut Limits)) -> Self {
        self.set(|settings| change(&mut settings.limits))
    }

    /// Drops these top-level keys, which some hosts add to every call, unless a tool declares them.
    pub fn ignore_keys(self, keys: impl IntoIterator<Item: Into<String>>) -> Self {
        self.set(|settings| settings.ignored_keys.extend(keys.into_iter().map(Into::into)))
    }

    /// Denies anonymous callers every tool that is not `public`, whatever they hold.
    pub fn demand_sign_in(self) -> Self {
        self.set(|settings| settings.demands_sign_in = true)
    }

    /// Declares a per-call resource. They finish in the reverse of this order.
    pub fn resource<R: Resource>(self) -> Self {
        self.set(|settings| settings.resources.push(ResourceType::of::<R>()))
    }

    /// Declares the application's user type. A tool that takes `#[context] user: &U` is then
    /// denied to accounts that carry none; one that takes `Option<&U>` is not.
    pub fn user<U: Send + Sync + 'static>(self) -> Self {
        self.set(|settings| settings.user_types.push((TypeId::of::<U>(), type_name::<U>())))
    }

    /// Adds a hook. They run in the order they were added.
    pub fn hook(self, hook: impl Hook) -> Self {
        self.set(|settings| settings.hooks.push(Arc::new(hook)))
    }

    /// Makes errors public. `map` is offered each error that would be masked, and each of its
    /// sources, also inside `anyhow`. It is asked after any mapper that was added earlier.
    pub fn map_errors(
        self,
        map: impl Fn(&(dyn Error + 'static)) -> Option<ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.set(|settings| {
            let earlier = settings.error_mapper.take();
            settings.error_mapper = Some(Arc::new(move |error| {
                earlier.as_ref().and_then(|earlier| earlier(error)).or_else(|| map(error))
            }));
        })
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
        self.set(|settings| settings.translator = Some(Arc::new(translate)))
    }

    /// Keeps handles and approvals here instead of in memory.
    pub fn store(self, store: impl Store) -> Self {
        self.set(|settings| settings.store = Arc::new(store))
    }

    /// How long a handle lasts after its last change. The default is an hour.
    pub fn handle_lifetime(self, lifetime: Duration) -> Self {
        self.set(|settings| settings.handle_lifetime = lifetime)
    }

    /// Checks everything and builds the registry.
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
        let Self { tools: Tools { tools, states }, presets, mut settings } = self;
        let mut faults = Vec::new();
        if tools.is_empty() {
            faults.push("there are no tools; list them, as in `tools![a, b]`".to_owned());
        }
        for (type_id, name, state) in states {
            settings.state_names.push(name);
            let earlier = settings.states.insert(type_id, state.clone());
            if earlier.is_some_and(|earlier| !Arc::ptr_eq(&earlier, &state)) {
                faults.push(format!(
                    "state of type `{name}` is provided twice; wrap one in a type of its own"
                ));
            }
        }
        let tools =
            assign_presets(tools.into_iter().flat_map(derive).collect(), presets, &mut faults);
        report_collisions(&tools, &mut faults);
        let (mut entries, mut known) = (Vec::with_capacity(tools.len()), Known::default());
        for (tool, presets) in tools {
            let (heading, function) = (heading(&tool), tool.declared.function);
            match Entry::build(tool, &presets, &settings, needs_state, &mut known) {
                Ok(entry) => {
                    settings
                        .ids_by_function
                        .extend(function.map(|f| (f, entry.definition.id.clone())));
                    entries.push(Arc::new(entry));
                }
                Err(own) => {
                    faults.extend(own.into_iter().map(|fault| format!("{heading}: {fault}")))
                }
            }
        }
        match faults.is_empty() {
            true => Ok(Registry::from_entries(Arc::new(settings), entries, false)),
            false => Err(BuildError(faults)),
        }
    }
}

fn derive(tool: Tool) -> Vec<Tool> {
    match &tool.declared.deriver {
        Some(deriver) => deriver().into_iter().map(|each| each.apply_to(tool.clone())).collect(),
        None => vec![tool],
    }
}

fn heading(tool: &Tool) -> String {
    let (file, line) = tool.declared.location;
    format!("`{}` ({file}:{line})", tool.declared.id)
}

fn report_collisions(tools: &[(Tool, Presets)], faults: &mut Vec<String>) {
    let mut by_name = HashMap::with_capacity_and_hasher(tools.len(), Default::default());
    for (tool, _) in tools {
        let name = crate::definition::portable_name(&tool.declared.id);
        let Some(other) = by_name.insert(name.clone(), tool) else { continue };
        let (first, second) = (heading(other), heading(tool));
        faults.push(match other.declared.id == tool.declared.id {
            true => format!("{first} and {second} have the same id"),
            false => format!("{first} and {second} are both `{name}` to MCP and providers"),
        });
    }
}
