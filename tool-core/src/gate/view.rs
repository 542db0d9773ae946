//! The tools that the gate can reach, and the settings that they share.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use super::in_flight::InFlight;
use crate::access::Account;
use crate::call::Hook;
use crate::check::Limits;
use crate::compile::Entry;
use crate::context::{Provided, ResourceType};
use crate::definition::portable_name;
use crate::listing::{Listed, Translate};
use crate::result::ErrorMapper;
use crate::store::Handles;

/// What a registry and all its views share.
pub(crate) struct Settings {
    pub(crate) limits: Limits,
    pub(crate) ignored_keys: Vec<String>,
    pub(crate) provided: Provided,
    pub(crate) resources: Vec<ResourceType>,
    pub(crate) hooks: Vec<Arc<dyn Hook>>,
    pub(crate) error_mapper: Option<ErrorMapper>,
    pub(crate) translator: Option<Arc<Translate>>,
    pub(crate) handles: Handles,
    pub(crate) ids_by_function: HashMap<TypeId, String>,
    pub(crate) in_flight: InFlight,
}

/// A registry, or some of its tools.
pub(crate) struct View {
    pub(crate) settings: Arc<Settings>,
    /// In the order of their ids.
    pub(crate) entries: Vec<Arc<Entry>>,
    /// By id and by portable name.
    indices: HashMap<String, usize>,
    /// Every destructive tool demands confirmation.
    pub(crate) confirms_destructive: bool,
    /// In a searchable view, the tools that `call_tool` leads on to.
    pub(crate) behind: Option<Arc<Self>>,
}

impl View {
    /// The tool of a searchable view that stands for all those behind it.
    pub(crate) const CALL_TOOL: &str = "call_tool";

    pub(crate) fn new(settings: Arc<Settings>, mut entries: Vec<Arc<Entry>>) -> Self {
        entries.sort_by(|left, right| left.definition.id.cmp(&right.definition.id));
        let mut indices = HashMap::with_capacity_and_hasher(entries.len(), Default::default());
        for (index, entry) in entries.iter().enumerate() {
            if let Cow::Owned(name) = portable_name(&entry.definition.id) {
                indices.insert(name, index);
            }
            indices.insert(entry.definition.id.clone(), index);
        }
        Self { settings, entries, indices, confirms_destructive: false, behind: None }
    }

    #[inline]
    pub(crate) fn index_of(&self, tool: &str) -> Option<usize> {
        self.indices.get(tool).copied()
    }

    /// Where a call of this tool leads on to, if it is `call_tool`.
    #[inline]
    pub(super) fn forwards(&self, index: usize) -> Option<&Arc<Self>> {
        self.behind.as_ref().filter(|_| self.entries[index].definition.id == Self::CALL_TOOL)
    }

    /// Whether each call of this tool needs an approval, whoever hosts it.
    #[inline]
    pub(crate) fn demands_approval(&self, entry: &Entry) -> bool {
        entry.definition.confirm || (entry.definition.destructive && self.confirms_destructive)
    }

    /// A tool in the caller's language. `unmet` is why it is not available, if it is not.
    pub(super) fn listed(&self, entry: &Entry, account: &Account, unmet: Option<String>) -> Listed {
        Listed::new(&entry.definition, unmet, self.settings.translator.as_deref(), account)
    }
}
