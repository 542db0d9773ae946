//! The checked set of tools, and its views.

mod builder;
mod entry;
mod fallbacks;
mod inputs;
mod known;
mod needs;
mod outputs;
mod preset;
mod rules;
mod stages;

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foldhash::HashMap;

pub use self::builder::{BuildError, RegistryBuilder};
pub(crate) use self::entry::Entry;
pub(crate) use self::outputs::Shape;
pub use self::preset::Preset;
pub(crate) use self::stages::Stage;
use crate::call::{Hook, ResourceType};
use crate::check::Limits;
use crate::definition::{Definition, portable_name};
use crate::result::ErrorMapper;
use crate::store::Store;
use crate::tool::{IntoTools, Shared, Tool};

type Translator = Arc<dyn Fn(&str, &str) -> Option<String> + Send + Sync>;

/// How many calls each tool and each account has in flight.
pub(crate) type InFlight = Mutex<std::collections::HashMap<String, usize>>;

/// What a registry and all its views share.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) limits: Limits,
    pub(crate) ignored_keys: Vec<String>,
    pub(crate) demands_sign_in: bool,
    pub(crate) states: HashMap<TypeId, Shared>,
    pub(crate) resources: Vec<ResourceType>,
    user_types: Vec<(TypeId, &'static str)>,
    state_names: Vec<&'static str>,
    pub(crate) hooks: Vec<Arc<dyn Hook>>,
    pub(crate) error_mapper: Option<ErrorMapper>,
    pub(crate) translator: Option<Translator>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) handle_lifetime: Duration,
    pub(crate) ids_by_function: HashMap<TypeId, String>,
    pub(crate) in_flight: Arc<InFlight>,
}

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
pub struct Registry(Arc<View>);

struct View {
    settings: Arc<Settings>,
    /// In the order of their ids.
    entries: Vec<Arc<Entry>>,
    /// By id and by portable name.
    indices: HashMap<String, usize>,
    confirms_destructive: bool,
}

impl Registry {
    /// Builds a registry with the default settings, or reports every fault.
    pub fn new(tools: impl IntoTools) -> Result<Self, BuildError> {
        Self::builder(tools).build()
    }

    /// Starts a registry that has settings of its own.
    pub fn builder(tools: impl IntoTools) -> RegistryBuilder {
        RegistryBuilder::new(tools.into_tools())
    }

    fn from_entries(
        settings: Arc<Settings>,
        mut entries: Vec<Arc<Entry>>,
        confirms_destructive: bool,
    ) -> Self {
        entries.sort_by(|left, right| left.definition.id.cmp(&right.definition.id));
        let mut indices = HashMap::with_capacity_and_hasher(entries.len(), Default::default());
        for (index, entry) in entries.iter().enumerate() {
            if let Cow::Owned(name) = portable_name(&entry.definition.id) {
                indices.insert(name, index);
            }
            indices.insert(entry.definition.id.clone(), index);
        }
        Self(Arc::new(View { settings, entries, indices, confirms_destructive }))
    }

    /// The tools that `keep` wants, as a registry of their own.
    ///
    /// The others cannot be listed or called through it, not even by a nested call.
    #[must_use]
    pub fn view(&self, mut keep: impl FnMut(&Definition) -> bool) -> Self {
        self.narrowed(&mut keep, self.0.confirms_destructive)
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
        self.narrowed(&mut |_| true, true)
    }

    /// Checks one of the framework's own tools.
    pub(crate) fn entry_for(&self, tool: Tool) -> Option<Entry> {
        Entry::build(tool, &Default::default(), self.settings(), true, &mut Default::default()).ok()
    }

    /// A view with other tools in place of these.
    pub(crate) fn fronted_by(&self, entries: impl Iterator<Item = Entry>) -> Self {
        Self::from_entries(
            self.0.settings.clone(),
            entries.map(Arc::new).collect(),
            self.confirms_destructive(),
        )
    }

    fn narrowed(
        &self,
        keep: &mut dyn FnMut(&Definition) -> bool,
        confirms_destructive: bool,
    ) -> Self {
        // A view of a searchable view is about the tools behind it.
        if let Some(behind) = self.0.entries.iter().find_map(|entry| entry.forwards_to.as_ref()) {
            return behind.narrowed(keep, confirms_destructive).searchable();
        }
        let entries = self.entries().filter(|entry| keep(&entry.definition)).cloned().collect();
        Self::from_entries(self.0.settings.clone(), entries, confirms_destructive)
    }

    /// Every tool, in the order of their ids, whoever may call it. Show callers [`list`](Self::list).
    pub fn definitions(&self) -> impl ExactSizeIterator<Item = &Definition> + Clone {
        self.entries().map(|entry| &*entry.definition)
    }

    /// One tool by id or portable name, whoever may call it.
    pub fn definition(&self, tool: &str) -> Option<&Definition> {
        Some(&self.entry(self.index_of(tool)?).definition)
    }

    /// Whether calling the tool may block its thread, so that a server should move the call.
    pub fn blocks(&self, tool: &str) -> bool {
        self.index_of(tool).is_some_and(|index| self.entry(index).blocks)
    }

    /// The limits that it was built with.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.settings().limits
    }

    /// Where it keeps handles, and where a server keeps approvals.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.settings().store
    }

    #[inline]
    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn entries(&self) -> std::slice::Iter<'_, Arc<Entry>> {
        self.0.entries.iter()
    }

    #[inline]
    pub(crate) fn index_of(&self, tool: &str) -> Option<usize> {
        self.0.indices.get(tool).copied()
    }

    #[inline]
    pub(crate) fn entry(&self, index: usize) -> &Entry {
        &self.0.entries[index]
    }

    pub(crate) fn confirms_destructive(&self) -> bool {
        self.0.confirms_destructive
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.definitions().map(|tool| &tool.id)).finish()
    }
}
