//! One tool, checked and compiled for the gate.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use super::fallbacks::Fallback;
use super::known::Known;
use super::outputs::{self, Returns};
use super::preset::Presets;
use super::{Registry, Settings, Stage, inputs, needs, rules, stages};
use crate::access::Access;
use crate::check::Compiled;
use crate::definition::Definition;
use crate::result::ToolError;
use crate::text::in_words;
use crate::tool::{Callback, Prepare, Shared, Tool};

pub(crate) struct Entry {
    pub(crate) definition: Arc<Definition>,
    pub(crate) gate: Option<Callback<Result<Access, ToolError>>>,
    /// The application user that the caller must carry.
    pub(crate) user_type: Option<TypeId>,
    pub(crate) requirements: Option<Callback<Result<(), String>>>,
    /// Which of the registry's resources it takes.
    pub(crate) resources: Vec<usize>,
    pub(crate) inputs: Compiled,
    pub(crate) fallbacks: Vec<Fallback>,
    /// The inputs that are refined or loaded, each after those that it depends on.
    pub(crate) stages: Vec<Stage>,
    pub(crate) prepare: Prepare,
    pub(crate) returns: Arc<Returns>,
    pub(crate) data: Vec<Shared>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_in_flight: Option<usize>,
    pub(crate) blocks: bool,
    pub(crate) waits: bool,
    /// Set on a searchable view's `call_tool`.
    pub(crate) forwards_to: Option<Registry>,
}

impl Entry {
    pub(super) fn build(
        tool: Tool,
        presets: &Presets,
        settings: &Settings,
        needs_state: bool,
        known: &mut Known,
    ) -> Result<Self, Vec<String>> {
        let Tool { declared, prepare } = tool;
        let mut faults = Vec::new();
        faults.extend(id_fault(&declared.id));
        if declared.description.trim().is_empty() {
            faults.push("has no description".into());
        }
        let (user_type, resources) = needs::resolve(&declared, settings, needs_state, &mut faults);
        needs::report_user_as_input(&declared, settings, &mut faults);
        let mut access = rules::access_rule(&declared, &mut faults);
        access.signed_in = settings.demands_sign_in && !access.public;
        access.needs_user = user_type.is_some();
        let stages = stages::in_order(&declared, &mut faults);
        let inputs = inputs::build(&declared, presets, known, &mut faults);
        let returns = outputs::build(&declared.output, known)
            .map_err(|cause| faults.push(format!("its output schema: {cause}")));
        let (Some(inputs), Ok(returns), true) = (inputs, returns, faults.is_empty()) else {
            return Err(faults);
        };
        let refiners =
            stages.iter().filter_map(|stage| Some((&stage.input, stage.refiner.as_ref()?)));
        let is_visible = |name: &&String| !presets.lock.contains_key(*name);
        let refined = refiners.filter(|(input, _)| is_visible(input)).map(|(input, refiner)| {
            (input.clone(), refiner.depends_on.iter().filter(is_visible).cloned().collect())
        });
        let definition = Definition {
            label: declared.label.unwrap_or_else(|| in_words(&declared.id)),
            id: declared.id,
            description: declared.description,
            operation: declared.operation,
            destructive: declared.destructive.unwrap_or(declared.operation.modifies_state()),
            idempotent: declared.idempotent.unwrap_or(declared.operation.is_idempotent()),
            confirm: declared.confirm,
            timeout_ms: declared.timeout.map(|timeout| timeout.as_millis() as u64),
            icon: declared.icon,
            tags: declared.tags,
            access,
            input_schema: inputs.published,
            returns_content: returns.is_content,
            output_schema: returns.published.clone(),
            refined: refined.collect(),
            forms: declared.forms,
        };
        Ok(Self {
            definition: Arc::new(definition),
            gate: declared.rules.gate,
            user_type,
            requirements: declared.requirements,
            resources,
            inputs: inputs.compiled,
            fallbacks: inputs.fallbacks,
            stages,
            prepare,
            returns,
            data: declared.data,
            timeout: declared.timeout,
            max_in_flight: declared.max_in_flight.or(settings.limits.calls_per_tool),
            blocks: declared.blocks,
            waits: declared.waits,
            forwards_to: None,
        })
    }
}

/// As wide as MCP's rule for names, so that tools from elsewhere load. `#[tool]` is stricter.
pub(super) fn id_fault(id: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let is_valid = id.len() <= 128
        && id.split(':').all(|part| !part.is_empty() && part.chars().all(is_allowed));
    (!is_valid).then(|| {
        "an id is up to 128 letters, digits, `_`, `-` and `.`, with `:` after a group".into()
    })
}
