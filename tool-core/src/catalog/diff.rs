//! What changed between two catalogs, and whether that is safe.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::access_diff::access_changes;
use super::change::{Change, Impact, Notes};
use super::file::Catalog;
use super::schema_diff::{input_changes, output_changes};
use crate::definition::{Definition, Operation};
use crate::text::pointer;

/// Every difference between two catalogs, the gravest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The differences.
    pub changes: Vec<Change>,
}

impl Diff {
    /// Whether nothing breaks and no access is weakened.
    pub fn is_safe(&self) -> bool {
        self.changes.iter().all(|change| change.impact == Impact::Compatible)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changes.iter().try_for_each(|Change { impact, tool, path, message }| {
            writeln!(
                formatter,
                "{impact}: {tool}{}{path}: {message}",
                if path.is_empty() { "" } else { " " }
            )
        })
    }
}

/// Compares two catalogs. A change that cannot be classified counts as breaking.
pub fn diff(old: &Catalog, new: &Catalog) -> Diff {
    let mut pairs: BTreeMap<&str, (Option<&Definition>, Option<&Definition>)> = BTreeMap::new();
    for tool in &old.tools {
        pairs.entry(&tool.id).or_default().0 = Some(tool);
    }
    for tool in &new.tools {
        pairs.entry(&tool.id).or_default().1 = Some(tool);
    }
    let mut changes = Vec::new();
    for (tool, (old_tool, new_tool)) in pairs {
        let mut notes = Notes { tool, changes: &mut changes };
        for input in old.locked.get(tool).into_iter().flatten() {
            let is_offered_now = new_tool.is_some_and(|tool| tool.has_input(input));
            notes.safeguard(&pointer(["inputs", input]), "the lock", true, !is_offered_now);
        }
        match (old_tool, new_tool) {
            (Some(old), Some(new)) if old == new => {}
            (Some(old), Some(new)) => tool_changes(old, new, &mut notes),
            (Some(_), None) => notes.add(Impact::Breaking, "", "the tool was removed"),
            (None, _) => notes.add(Impact::Compatible, "", "the tool is new"),
        }
    }
    changes.sort_by_key(|change| change.impact);
    Diff { changes }
}

fn tool_changes(old: &Definition, new: &Definition, notes: &mut Notes<'_>) {
    // No `..` here: a field that is added to `Definition` must not compile until it is compared.
    let Definition {
        id: _,
        label,
        description,
        operation,
        destructive,
        idempotent,
        confirm,
        timeout_ms,
        icon,
        tags,
        access,
        input_schema,
        output_schema,
        returns_content,
        refined,
        forms,
    } = new;

    access_changes(old, access, notes);
    notes.safeguard("/destructive", "the destructive flag", old.destructive, *destructive);
    notes.safeguard("/confirm", "the demand for confirmation", old.confirm, *confirm);
    operation_changes(old.operation, *operation, notes);
    notes.field("/idempotent", &old.idempotent, idempotent, old.idempotent);

    let is_hastier = timeout_ms.unwrap_or(u64::MAX) < old.timeout_ms.unwrap_or(u64::MAX);
    notes.field("/timeout_ms", &old.timeout_ms, timeout_ms, is_hastier);
    notes.field("/returns_content", &old.returns_content, returns_content, true);

    let refines_more = refined
        .iter()
        .any(|(input, on)| old.has_input(input) && old.refined.get(input) != Some(on));
    notes.field("/refined", &old.refined, refined, refines_more);
    notes.field("/label", &old.label, label, false);
    notes.field("/description", &old.description, description, false);
    notes.field("/icon", &old.icon, icon, false);

    let leaves_a_view = old.tags.iter().any(|tag| !tags.contains(tag));
    notes.field("/tags", &old.tags, tags, leaves_a_view);
    notes.field("/forms", &old.forms, forms, false);
    input_changes(&old.input_schema, input_schema, notes);
    output_changes(&old.output_schema, output_schema, notes);
}

fn operation_changes(old: Operation, new: Operation, notes: &mut Notes<'_>) {
    if old == new {
        return;
    }
    let impact = match (old.modifies_state(), new.modifies_state()) {
        (true, false) => Impact::AccessWeakened,
        (false, true) => Impact::Breaking,
        _ => Impact::Compatible,
    };
    notes.add(impact, "/operation", format!("changed from {old} to {new}"));
}
