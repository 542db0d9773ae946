//! What stands in for an input that a call does not give: its default, or a preset.

use serde_json::Value;

use super::preset::{Presets, convert};
use crate::check::compile;
use crate::schema::mark;
use crate::text::suggestion;

/// The value that an input has when the call gives none.
pub(crate) struct Fallback {
    pub(crate) input: String,
    pub(crate) value: Value,
    /// The call may not give one.
    pub(crate) is_locked: bool,
}

/// The schema of an input that `who` has named.
pub(super) fn property<'r>(
    root: &'r mut Value,
    input: &str,
    who: &str,
    faults: &mut Vec<String>,
) -> Option<&'r mut Value> {
    let properties = root.get_mut("properties")?.as_object_mut()?;
    if !properties.contains_key(input) {
        let near = suggestion(input, properties.keys().map(String::as_str));
        faults.push(format!("{who} names `{input}`, which is not an input{near}"));
    }
    properties.get_mut(input).filter(|schema| schema.is_object())
}

pub(super) fn apply_presets(
    root: &mut Value,
    presets: &Presets,
    fallbacks: &mut Vec<Fallback>,
    faults: &mut Vec<String>,
) -> Result<(), String> {
    if presets.set.is_empty() && presets.lock.is_empty() {
        return Ok(());
    }
    let declared = compile(root)?;
    let configured = presets.set.iter().filter(|(input, _)| !presets.lock.contains_key(*input));
    let locked = presets.lock.iter().map(|preset| (preset, true));
    for ((input, value), is_locked) in configured.map(|preset| (preset, false)).chain(locked) {
        let (Some(schema), Some(node)) =
            (property(root, input, "a preset", faults), declared.property(input))
        else {
            continue;
        };
        let mut value = value.clone();
        let violations = convert(&declared, node, input, &mut value);
        faults.extend(violations.iter().map(|violation| format!("its preset: {violation}")));
        if is_locked {
            (schema[mark::HIDDEN], schema["writeOnly"]) = (true.into(), true.into());
        } else {
            schema["default"] = value.clone();
        }
        if let Some(Value::Array(required)) = root.get_mut("required") {
            required.retain(|name| name != input);
        }
        fallbacks.retain(|earlier| earlier.input != *input);
        fallbacks.push(Fallback { input: input.clone(), value, is_locked });
    }
    Ok(())
}
