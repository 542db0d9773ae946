//! Inputs that an operator has filled in ahead of the call.

use serde_json::{Map, Value};

use super::Registry;
use crate::check::{Compiled, Reading, Violation};
use crate::json::Tape;
use crate::result::{Code, Failure};
use crate::text::{pointer, suggestion};
use crate::tool::Tool;

/// Values for a tool's inputs. A locked value wins, then the call's, then a configured one, then
/// the input's default.
///
/// ```
/// use tool_core::Preset;
///
/// let status_mail = Preset::of("send_mail")
///     .lock("to", "ops@example.com")
///     .set("subject", "Status")
///     .publish_as("mail_operations");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Preset {
    pub(crate) tool: String,
    pub(crate) publish_as: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) set: Map<String, Value>,
    pub(crate) lock: Map<String, Value>,
}

impl Preset {
    /// A preset of the tool with this id.
    pub fn of(tool: impl Into<String>) -> Self {
        Self {
            tool: tool.into(),
            publish_as: None,
            label: None,
            description: None,
            set: Map::new(),
            lock: Map::new(),
        }
    }

    /// Configures an input: the call may still give another value.
    pub fn set(mut self, input: impl Into<String>, value: impl Into<Value>) -> Self {
        self.set.insert(input.into(), value.into());
        self
    }

    /// Locks an input: callers no longer see it, and may not give it.
    pub fn lock(mut self, input: impl Into<String>, value: impl Into<Value>) -> Self {
        self.lock.insert(input.into(), value.into());
        self
    }

    /// Makes the preset a new tool with the same access rule, and leaves the original as it is.
    pub fn publish_as(self, id: impl Into<String>) -> Self {
        Self { publish_as: Some(id.into()), ..self }
    }

    /// Changes the tool's label.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Changes the tool's description.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }
}

impl Registry {
    /// Checks a preset as building a registry would, and gives it with its values converted.
    pub fn check_preset(&self, mut preset: Preset) -> Result<Preset, Failure> {
        let unknown =
            || Failure::new(Code::UnknownTool, format!("there is no tool `{}`", preset.tool));
        let entry = self.entry(self.index_of(&preset.tool).ok_or_else(unknown)?);
        let names = || entry.definition.inputs().map(|(name, _)| &**name);
        let mut violations = Vec::new();
        for (input, value) in preset.set.iter_mut().chain(&mut preset.lock) {
            match entry.inputs.property(input).filter(|_| names().any(|name| name == input)) {
                Some(node) => violations.extend(convert(&entry.inputs, node, input, value)),
                None => violations.push(Violation::new(
                    pointer([&**input]),
                    format!("is not an input{}", suggestion(input, names())),
                )),
            }
        }
        let fault = preset.publish_as.as_ref().and_then(|id| {
            let is_taken = self.index_of(&crate::definition::portable_name(id)).is_some();
            super::entry::id_fault(id).or(is_taken.then(|| "another tool has it".into()))
        });
        match fault {
            _ if !violations.is_empty() => Err(Failure::invalid(violations)),
            Some(fault) => Err(Failure::new(
                Code::InvalidInput,
                format!("the new tool needs another id: {fault}"),
            )),
            None => Ok(preset),
        }
    }
}

/// Reads a preset's value as the gate would read an argument, and gives what is wrong with it.
pub(super) fn convert(
    schema: &Compiled,
    node: crate::check::NodeId,
    input: &str,
    value: &mut Value,
) -> Vec<Violation> {
    let mut tape = Tape::default();
    if let Err(error) = tape.encode(value, usize::MAX) {
        return vec![Violation::new(pointer([input]), error.to_string())];
    }
    let violations = schema.check(node, &mut tape, 0, Reading::new(false, 64));
    *value = tape.get(0).to_value();
    violations.into_iter().map(|violation| violation.within(input)).collect()
}

/// All the presets of one tool.
#[derive(Clone, Default)]
pub(super) struct Presets {
    pub(super) set: Map<String, Value>,
    pub(super) lock: Map<String, Value>,
}

/// Pairs each tool with its presets, and adds the tools that presets publish.
pub(super) fn assign_presets(
    tools: Vec<Tool>,
    mut presets: Vec<Preset>,
    faults: &mut Vec<String>,
) -> Vec<(Tool, Presets)> {
    let mut tools: Vec<_> = tools.into_iter().map(|tool| (tool, Presets::default())).collect();
    // A tool's own presets go first, so that a copy of it cannot escape its locks.
    let published: Vec<_> = presets.iter().filter_map(|preset| preset.publish_as.clone()).collect();
    let first_use =
        |id: &String| published.iter().position(|published| published == id).map_or(0, |at| at + 1);
    presets.sort_by_key(|preset| match &preset.publish_as {
        Some(id) => (first_use(id), false),
        None => (first_use(&preset.tool), true),
    });
    for preset in presets {
        let Some(mut index) = tools.iter().position(|(tool, _)| tool.declared.id == preset.tool)
        else {
            let near = suggestion(&preset.tool, tools.iter().map(|(tool, _)| &*tool.declared.id));
            faults.push(format!("a preset names `{}`, which is not a tool{near}", preset.tool));
            continue;
        };
        if let Some(id) = preset.publish_as {
            let (mut copy, inherited) = tools[index].clone();
            (copy.declared.id, copy.declared.label, copy.declared.function) = (id, None, None);
            index = tools.len();
            tools.push((copy, inherited));
        }
        let (Tool { declared, .. }, held) = &mut tools[index];
        for input in preset
            .lock
            .keys()
            .chain(preset.set.keys())
            .filter(|input| held.lock.contains_key(*input))
        {
            faults.push(format!(
                "a preset of `{}` gives `{input}`, which is locked already",
                preset.tool
            ));
        }
        held.set.extend(preset.set);
        held.lock.extend(preset.lock);
        declared.label = preset.label.or(declared.label.take());
        declared.description =
            preset.description.unwrap_or(std::mem::take(&mut declared.description));
    }
    tools
}
