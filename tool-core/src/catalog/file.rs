//! The catalog, and its form as a file.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::definition::Definition;
use crate::registry::Registry;

const VERSION: u32 = 1;

/// Every tool's whole definition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    version: u32,
    /// The tools, in the order of their ids.
    pub tools: Vec<Definition>,
    /// By tool, the names of the inputs that a preset locks. Callers are not told of those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) locked: BTreeMap<String, Vec<String>>,
}

/// Why a file is not a catalog that this build can read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CatalogError(String);

impl fmt::Display for CatalogError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for CatalogError {}

impl Catalog {
    /// The catalog of a registry or view.
    pub fn of(registry: &Registry) -> Self {
        let locks = registry.0.entries.iter().map(|entry| {
            let locked = entry.fallbacks.iter().filter(|fallback| fallback.is_locked);
            (entry.definition.id.clone(), locked.map(|lock| lock.input.clone()).collect::<Vec<_>>())
        });
        let locked = locks.filter(|(_, inputs)| !inputs.is_empty()).collect();
        Self { locked, ..registry.definitions().cloned().collect() }
    }

    /// The file: indented JSON that is the same, byte for byte, for the same tools.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Reads a file back.
    pub fn from_json(text: &str) -> Result<Self, CatalogError> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with `version` and `tools`")]
        struct Header {
            version: u64,
        }
        let invalid = |error: serde_json::Error| CatalogError(format!("not a catalog: {error}"));
        let Header { version } = serde_json::from_str(text).map_err(invalid)?;
        if version != u64::from(VERSION) {
            let message = format!(
                "a catalog of version {version}, and this build reads version {VERSION}; use a newer build"
            );
            return Err(CatalogError(message));
        }
        let catalog: Self = serde_json::from_str(text).map_err(invalid)?;
        let mut ids = foldhash::HashSet::default();
        for tool in &catalog.tools {
            let fault = match (
                ids.insert(&tool.id),
                tool.input_schema.is_object() && tool.output_schema.is_object(),
            ) {
                (false, _) => "is listed twice",
                (_, false) => "has a schema that is not an object",
                _ => continue,
            };
            return Err(CatalogError(format!("not a catalog: `{}` {fault}", tool.id)));
        }
        Ok(catalog)
    }

    /// The JSON Schema of the file.
    pub fn json_schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }
}

impl FromIterator<Definition> for Catalog {
    fn from_iter<I: IntoIterator<Item = Definition>>(tools: I) -> Self {
        Self { version: VERSION, tools: tools.into_iter().collect(), locked: BTreeMap::new() }
    }
}
