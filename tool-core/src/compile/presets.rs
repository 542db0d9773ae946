//! Which presets apply to which tool.

use serde_json::{Map, Value};

use super::fault::{FaultKind, Faults};
use crate::text::suggestion;
use crate::tool::{Preset, Tool};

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
    faults: &mut Faults,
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
            let message = format!("a preset names `{}`, which is not a tool{near}", preset.tool);
            faults.add(FaultKind::Preset, message);
            continue;
        };
        if let Some(id) = preset.publish_as {
            let (mut copy, inherited) = tools[index].clone();
            copy.declared.id = id;
            copy.declared.label = None;
            copy.declared.function = None;
            index = tools.len();
            tools.push((copy, inherited));
        }
        let (Tool { declared, .. }, held) = &mut tools[index];
        for input in preset.lock.keys().chain(preset.set.keys()) {
            if held.lock.contains_key(input) {
                let message = format!(
                    "a preset of `{}` gives `{input}`, which is locked already",
                    preset.tool
                );
                faults.add(FaultKind::Preset, message);
            }
        }
        held.set.extend(preset.set);
        held.lock.extend(preset.lock);
        if preset.label.is_some() {
            declared.label = preset.label;
        }
        if let Some(description) = preset.description {
            declared.description = description;
        }
    }
    tools
}
