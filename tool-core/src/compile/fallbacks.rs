//! What stands in for an input that a call does not give: its default, or a preset.

use serde_json::Value;

use super::fault::{FaultKind, Faults};
use super::presets::Presets;
use crate::check::{Compiled, NodeId, Reading, Violation, compile};
use crate::json::Tape;
use crate::schema::mark;
use crate::text::{pointer, suggestion};

/// The value that an input has when the call gives none.
pub(crate) struct Fallback {
    pub(crate) input: String,
    pub(crate) value: Value,
    /// The call may not give one.
    pub(crate) is_locked: bool,
}

/// The schema of one input, or why `who` should not have named it.
pub(super) fn property<'r>(
    root: &'r mut Value,
    input: &str,
    who: &str,
) -> Result<&'r mut Value, String> {
    let near = match root.get("properties").and_then(Value::as_object) {
        Some(properties) if properties.get(input).is_some_and(Value::is_object) => {
            return Ok(&mut root["properties"][input]);
        }
        Some(properties) => suggestion(input, properties.keys().map(String::as_str)),
        None => String::new(),
    };
    Err(format!("{who} names `{input}`, which is not an input{near}"))
}

/// Reads a value as the gate would read an argument, and gives what is wrong with it.
pub(crate) fn convert(
    schema: &Compiled,
    node: NodeId,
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

/// Puts the presets in place of the defaults, and into the schema.
pub(super) fn apply_presets(
    root: &mut Value,
    presets: &Presets,
    fallbacks: &mut Vec<Fallback>,
    faults: &mut Faults,
) -> Result<(), String> {
    if presets.set.is_empty() && presets.lock.is_empty() {
        return Ok(());
    }
    let declared = compile(root)?;
    let configured = presets.set.iter().filter(|(input, _)| !presets.lock.contains_key(*input));
    for (input, value) in configured.chain(&presets.lock) {
        let schema = match property(root, input, "a preset") {
            Ok(schema) => schema,
            Err(fault) => {
                faults.add(FaultKind::Preset, fault);
                continue;
            }
        };
        let Some(node) = declared.property(input) else { continue };
        let mut value = value.clone();
        for violation in convert(&declared, node, input, &mut value) {
            faults.add(FaultKind::Preset, format!("its preset: {violation}"));
        }
        let is_locked = presets.lock.contains_key(input);
        if is_locked {
            schema[mark::HIDDEN] = true.into();
            schema["writeOnly"] = true.into();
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

/// A default that breaks its schema would fail every call that leaves the input out, and blame the
/// caller. One that only needs converting is converted now, so that it passes exact calls too.
pub(super) fn check_defaults(
    schema: &Compiled,
    presets: &Presets,
    fallbacks: &mut [Fallback],
    faults: &mut Faults,
) {
    for Fallback { input, value, .. } in fallbacks {
        let is_preset = presets.set.contains_key(input) || presets.lock.contains_key(input);
        if !is_preset && let Some(node) = schema.property(input) {
            for violation in convert(schema, node, input, value) {
                faults.add(FaultKind::Input, format!("its default breaks the schema: {violation}"));
            }
        }
    }
}
