//! Checking a preset that an operator is putting together.

use crate::check::Violation;
use crate::compile::{convert, id_fault};
use crate::definition::portable_name;
use crate::registry::Registry;
use crate::result::{Code, Failure};
use crate::text::{pointer, suggestion};
use crate::tool::Preset;

/// Gives the preset with its values converted, or fails with what building a registry would refuse.
pub fn check_preset(registry: &Registry, mut preset: Preset) -> Result<Preset, Failure> {
    let view = &registry.0;
    let Some(index) = view.index_of(&preset.tool) else {
        return Err(Failure::new(Code::UnknownTool, format!("there is no tool `{}`", preset.tool)));
    };
    let tool = &view.entries[index].definition;
    let schema = &view.entries[index].signature.inputs;
    let mut violations = Vec::new();
    for (input, value) in preset.set.iter_mut().chain(&mut preset.lock) {
        match schema.property(input) {
            Some(node) if tool.has_input(input) => {
                violations.extend(convert(schema, node, input, value));
            }
            _ => {
                let near = suggestion(input, tool.inputs().map(|(name, _)| &**name));
                violations
                    .push(Violation::new(pointer([&**input]), format!("is not an input{near}")));
            }
        }
    }
    if !violations.is_empty() {
        return Err(Failure::invalid(violations));
    }
    if let Some(id) = &preset.publish_as {
        let is_taken = view.index_of(&portable_name(id)).is_some();
        if let Some(fault) = id_fault(id).or(is_taken.then_some("another tool has it")) {
            return Err(Failure::new(
                Code::InvalidInput,
                format!("the new tool needs another id: {fault}"),
            ));
        }
    }
    Ok(preset)
}
