//! What a tool is, apart from its code and its state.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

#[cfg(feature = "catalog")]
use schemars::JsonSchema;
#[cfg(feature = "catalog")]
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::Permission;
use crate::text::{backticked, listing};

/// The nature of a tool, from which its defaults follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "catalog",
    derive(Serialize, Deserialize, JsonSchema),
    serde(rename_all = "snake_case")
)]
pub enum Operation {
    /// Tells the structure of something, not its data.
    Explain,
    /// Fetches data.
    Read,
    /// Works out a result from its input, and stores nothing.
    Transform,
    /// Sets a process going.
    Trigger,
    /// Creates, changes or deletes data.
    Write,
}

impl Operation {
    /// All five.
    pub const ALL: [Self; 5] =
        [Self::Explain, Self::Read, Self::Transform, Self::Trigger, Self::Write];

    /// Whether it changes anything. Such tools are destructive unless they say otherwise.
    pub fn modifies_state(self) -> bool {
        matches!(self, Self::Trigger | Self::Write)
    }

    /// Whether a second call gives what the first did, unless the tool says otherwise.
    pub fn is_idempotent(self) -> bool {
        matches!(self, Self::Explain | Self::Read)
    }

    /// Its name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Explain => "explain",
            Self::Read => "read",
            Self::Transform => "transform",
            Self::Trigger => "trigger",
            Self::Write => "write",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for Operation {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(name));
        known.ok_or_else(|| {
            format!("expected {}", listing(Self::ALL.map(|known| known.to_string()), "or"))
        })
    }
}

/// A tool's contract: all that callers and catalogs know of it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "catalog",
    derive(Serialize, Deserialize, JsonSchema),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Definition {
    /// The name to call it by.
    pub id: String,
    /// Its name for people.
    pub label: String,
    /// What it does.
    pub description: String,
    /// Its nature.
    pub operation: Operation,
    /// Whether clients should ask before they call it.
    pub destructive: bool,
    /// Whether calling it twice is the same as calling it once.
    pub idempotent: bool,
    /// Whether the gate demands an approval.
    pub confirm: bool,
    /// How long a call may take, in milliseconds.
    #[cfg_attr(feature = "catalog", serde(default, skip_serializing_if = "Option::is_none"))]
    pub timeout_ms: Option<u64>,
    /// An icon as `pack:icon`, as it was written.
    #[cfg_attr(feature = "catalog", serde(default, skip_serializing_if = "Option::is_none"))]
    pub icon: Option<String>,
    /// Words to group it by.
    pub tags: Vec<String>,
    /// Who may call it.
    pub access: AccessRule,
    /// JSON Schema of the arguments.
    #[cfg_attr(feature = "catalog", schemars(with = "serde_json::Map<String, Value>"))]
    pub input_schema: Value,
    /// JSON Schema of the outputs.
    #[cfg_attr(feature = "catalog", schemars(with = "serde_json::Map<String, Value>"))]
    pub output_schema: Value,
    /// Whether it returns text or media rather than data.
    #[cfg_attr(feature = "catalog", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub returns_content: bool,
    /// Each input whose schema narrows, with the inputs that it depends on.
    #[cfg_attr(feature = "catalog", serde(default, skip_serializing_if = "BTreeMap::is_empty"))]
    pub refined: BTreeMap<String, Vec<String>>,
    /// The names of forms that stand in for the generated `execute` or `configure` form.
    #[cfg_attr(feature = "catalog", serde(default, skip_serializing_if = "BTreeMap::is_empty"))]
    pub forms: BTreeMap<String, String>,
}

/// Who may call a tool. Every part that is present must allow.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "catalog",
    derive(Serialize, Deserialize, JsonSchema),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct AccessRule {
    /// Anyone may call.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub public: bool,
    /// The caller must have signed in.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub signed_in: bool,
    /// The caller must carry the application's own user.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub needs_user: bool,
    /// What the caller must hold: `a`, all of `a, b`, or any of `a+b`.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "Option::is_none"))]
    #[cfg_attr(feature = "catalog", schemars(with = "Option<String>"))]
    pub permission: Option<Permission>,
    /// The fingerprint of a rule that stands in for the permission.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "Option::is_none"))]
    pub gate: Option<String>,
    /// The fingerprint of a rule over the inputs.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "Option::is_none"))]
    pub rule: Option<String>,
    /// What the caller must be allowed to do to the entities passed.
    #[cfg_attr(feature = "catalog", serde(skip_serializing_if = "Vec::is_empty"))]
    pub entities: Vec<EntityRule>,
}

/// An operation that the caller must be allowed on the entities of one input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "catalog",
    derive(Serialize, Deserialize, JsonSchema),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct EntityRule {
    /// The input's name.
    pub input: String,
    /// The kind of entity.
    pub kind: String,
    /// Such as `update`.
    pub operation: String,
}

impl AccessRule {
    /// Whether the decision can differ from one call of an account to the next.
    pub fn depends_on_input(&self) -> bool {
        self.rule.is_some() || !self.entities.is_empty()
    }

    /// The rule as a sentence.
    pub fn in_words(&self) -> String {
        let mut parts = Vec::new();
        parts.extend(self.signed_in.then(|| "be signed in".to_owned()));
        parts.extend(self.needs_user.then(|| "be a user of the application".to_owned()));
        parts.extend(
            self.permission.iter().map(|permission| format!("hold {}", permission.in_words())),
        );
        parts.extend(self.gate.iter().map(|_| "pass the tool's own gate".to_owned()));
        parts.extend(self.entities.iter().map(|EntityRule { input, kind, operation }| {
            format!("be allowed to {operation} the {kind} given as {}", backticked(input))
        }));
        parts.extend(
            self.rule.iter().map(|_| "pass the tool's rule for the given input".to_owned()),
        );
        if parts.is_empty() {
            "Anyone may call it.".into()
        } else {
            format!("The caller must {}.", listing(parts, "and"))
        }
    }
}

impl Definition {
    /// The id as MCP and every provider take it: `create:article` is `create_article`.
    pub fn portable_name(&self) -> String {
        portable_name(&self.id).into_owned()
    }

    /// Each input's name and schema, in the order they were declared.
    pub fn inputs(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.input_schema["properties"].as_object().into_iter().flatten()
    }

    pub(crate) fn has_input(&self, name: &str) -> bool {
        self.input_schema["properties"].get(name).is_some()
    }

    /// Whether a call must give this input.
    pub fn requires(&self, input: &str) -> bool {
        self.input_schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|name| name == input))
    }
}

pub(crate) fn portable_name(id: &str) -> Cow<'_, str> {
    const MAX_LEN: usize = 64;
    let starts_well = id.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well && id.len() <= MAX_LEN && !id.contains([':', '.']) {
        return id.into();
    }
    let name = id.chars().map(|each| if matches!(each, ':' | '.') { '_' } else { each });
    // Two ids that this makes alike are refused when the registry is built.
    (!starts_well).then_some('_').into_iter().chain(name).take(MAX_LEN).collect()
}
