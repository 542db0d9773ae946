//! Checks each tool, and the tools against each other.

use foldhash::HashMap;

use super::entry::Entry;
use super::fault::{FaultKind, Faults};
use super::presets::{Presets, assign_presets};
use super::{inputs, needs, outputs, rules, stages};
use crate::call::Signature;
use crate::check::Limits;
use crate::context::Provided;
use crate::definition::{Definition, portable_name};
use crate::text::in_words;
use crate::tool::{Preset, Tool};

/// What the tools of one registry are compiled against.
pub(crate) struct Compiler<'a> {
    pub(crate) provided: &'a Provided,
    pub(crate) limits: &'a Limits,
    pub(crate) demands_sign_in: bool,
    /// Off for a registry that is only asked for its definitions.
    pub(crate) needs_state: bool,
}

/// What has been worked out for earlier tools, which often take and return the same types.
#[derive(Default)]
struct Known {
    inputs: inputs::KnownTypes,
    outputs: outputs::KnownOutputs,
}

impl Compiler<'_> {
    /// The entries of the tools that have no fault.
    pub(crate) fn compile(
        &self,
        tools: Vec<Tool>,
        presets: Vec<Preset>,
        faults: &mut Faults,
    ) -> Vec<Entry> {
        let mut derived = Vec::with_capacity(tools.len());
        for Tool { declared, prepare } in tools {
            let Some(deriver) = &declared.deriver else {
                derived.push(Tool { declared, prepare });
                continue;
            };
            for derivative in deriver() {
                derived.push(Tool {
                    declared: declared.derivative(derivative),
                    prepare: prepare.clone(),
                });
            }
        }
        let tools = assign_presets(derived, presets, faults);
        report_collisions(&tools, faults);

        let mut known = Known::default();
        let mut entries = Vec::with_capacity(tools.len());
        for (tool, presets) in tools {
            entries.extend(self.entry(tool, &presets, &mut known, faults));
        }
        entries
    }

    fn entry(
        &self,
        tool: Tool,
        presets: &Presets,
        known: &mut Known,
        all_faults: &mut Faults,
    ) -> Option<Entry> {
        let Tool { declared, prepare } = tool;
        let mut faults = Faults::default();
        if let Some(fault) = id_fault(&declared.id) {
            faults.add(FaultKind::Id, fault);
        }
        if declared.description.trim().is_empty() {
            faults.add(FaultKind::Description, "has no description");
        }
        let needs = needs::resolve(&declared, self.provided, self.needs_state, &mut faults);
        let mut access = rules::access_rule(&declared, &mut faults);
        access.signed_in = self.demands_sign_in && !access.public;
        access.needs_user = needs.user_type.is_some();
        let stages = stages::in_order(&declared, &mut faults);
        let inputs = inputs::build(&declared, presets, &mut known.inputs, &mut faults);
        let returns = outputs::build(&declared.output, &mut known.outputs, &mut faults);
        if !faults.is_empty() {
            all_faults.add_for(&declared.id, declared.location, faults);
            return None;
        }
        let inputs = inputs?;
        let returns = returns?;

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
            refined: stages.published(presets),
            forms: declared.forms,
        };
        Some(Entry {
            definition: definition.into(),
            function: declared.function,
            gates: declared.rules.gates,
            user_type: needs.user_type,
            requirements: declared.requirements,
            resources: needs.resources,
            signature: Signature {
                inputs: inputs.compiled,
                data: declared.data,
                max_output_bytes: self.limits.bytes_out(),
            },
            fallbacks: inputs.fallbacks,
            stages,
            rules: declared.rules.over_inputs,
            has_rule_in_prepare: declared.rules.is_in_prepare,
            prepare,
            returns,
            timeout: declared.timeout,
            max_in_flight: declared.max_in_flight.or(self.limits.calls_per_tool),
            waits: declared.waits,
            blocks: declared.blocks.into(),
        })
    }
}

/// As wide as MCP's rule for names, so that tools from elsewhere load. `#[tool]` is stricter.
pub(crate) fn id_fault(id: &str) -> Option<&'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let is_valid = id.len() <= 128
        && id.split(':').all(|part| !part.is_empty() && part.chars().all(is_allowed));
    (!is_valid)
        .then_some("an id is up to 128 letters, digits, `_`, `-` and `.`, with `:` after a group")
}

fn report_collisions(tools: &[(Tool, Presets)], faults: &mut Faults) {
    let mut by_name = HashMap::with_capacity_and_hasher(tools.len(), Default::default());
    for (Tool { declared, .. }, _) in tools {
        let name = portable_name(&declared.id);
        let Some(other) = by_name.insert(name.clone(), declared) else { continue };
        let (file, line) = other.location;
        let pair = format!("it and `{}` ({file}:{line})", other.id);
        let mut own = Faults::default();
        if other.id == declared.id {
            own.add(FaultKind::Id, format!("{pair} have the same id"));
        } else {
            own.add(FaultKind::Id, format!("{pair} are both `{name}` to MCP and providers"));
        }
        faults.add_for(&declared.id, declared.location, own);
    }
}
