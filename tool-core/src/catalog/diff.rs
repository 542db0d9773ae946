//! What changed between two catalogs, and whether that is safe.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Catalog;
use super::schema_diff::{input_changes, output_changes};
use crate::access::Permission;
use crate::definition::{AccessRule, Definition, EntityRule};
use crate::text::pointer;

/// What a change means to callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    /// Someone may do what they could not, or with less care taken.
    AccessWeakened,
    /// A call that worked may fail, or give what its caller does not expect.
    Breaking,
    /// Every call that worked still does.
    Compatible,
}

/// One difference between two catalogs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// What it means to callers.
    pub impact: Impact,
    /// The tool's id.
    pub tool: String,
    /// Where in the tool, such as `/inputs/lines/*/quantity` or `/access`.
    pub path: String,
    /// What changed.
    pub message: String,
}

/// Every difference between two catalogs, the gravest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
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

impl fmt::Display for Impact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::AccessWeakened => "access weakened",
            Self::Breaking => "breaking",
            Self::Compatible => "compatible",
        })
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
    old.tools.iter().for_each(|tool| pairs.entry(&tool.id).or_default().0 = Some(tool));
    new.tools.iter().for_each(|tool| pairs.entry(&tool.id).or_default().1 = Some(tool));
    let mut changes = Vec::new();
    for (tool, pair) in pairs {
        let mut notes = Notes { tool, changes: &mut changes };
        let was_locked = old.locked.get(tool).into_iter().flatten();
        for input in was_locked.filter(|input| pair.1.is_some_and(|new| new.has_input(input))) {
            notes.safeguard(&pointer(["inputs", input]), "the lock", (true, false));
        }
        match pair {
            (Some(old), Some(new)) if old == new => {}
            (Some(old), Some(new)) => notes.tool_changes(old, new),
            (Some(_), None) => notes.add(Impact::Breaking, "", "the tool was removed"),
            (None, _) => notes.add(Impact::Compatible, "", "the tool is new"),
        }
    }
    changes.sort_by_key(|change| change.impact);
    Diff { changes }
}

pub(super) struct Notes<'a> {
    tool: &'a str,
    changes: &'a mut Vec<Change>,
}

impl Notes<'_> {
    pub(super) fn add(&mut self, impact: Impact, path: &str, message: impl Into<String>) {
        self.changes.push(Change {
            impact,
            tool: self.tool.into(),
            path: path.into(),
            message: message.into(),
        });
    }

    /// A safeguard: dropping it weakens access, and adding it breaks callers.
    fn safeguard(&mut self, path: &str, what: &str, (old, new): (bool, bool)) {
        match (old, new) {
            (true, false) => self.add(Impact::AccessWeakened, path, format!("{what} was dropped")),
            (false, true) => self.add(Impact::Breaking, path, format!("{what} was added")),
            _ => {}
        }
    }

    fn tool_changes(&mut self, old: &Definition, new: &Definition) {
        self.access_changes(old, new);
        self.safeguard("/destructive", "the destructive flag", (old.destructive, new.destructive));
        self.safeguard("/confirm", "the demand for confirmation", (old.confirm, new.confirm));
        if old.operation != new.operation {
            let impact = match (old.operation.modifies_state(), new.operation.modifies_state()) {
                (true, false) => Impact::AccessWeakened,
                (false, true) => Impact::Breaking,
                _ => Impact::Compatible,
            };
            self.add(
                impact,
                "/operation",
                format!("changed from {} to {}", old.operation, new.operation),
            );
        }
        let is_hastier = new.timeout_ms.unwrap_or(u64::MAX) < old.timeout_ms.unwrap_or(u64::MAX);
        let refines_more = new
            .refined
            .iter()
            .any(|(input, on)| old.refined.get(input) != Some(on) && old.has_input(input));
        let leaves_a_view = old.tags.iter().any(|tag| !new.tags.contains(tag));
        let others = [
            ("/idempotent", old.idempotent != new.idempotent, old.idempotent),
            ("/timeout_ms", old.timeout_ms != new.timeout_ms, is_hastier),
            ("/returns_content", old.returns_content != new.returns_content, true),
            ("/refined", old.refined != new.refined, refines_more),
            ("/label", old.label != new.label, false),
            ("/description", old.description != new.description, false),
            ("/icon", old.icon != new.icon, false),
            ("/tags", old.tags != new.tags, leaves_a_view),
            ("/forms", old.forms != new.forms, false),
        ];
        for (path, _, breaks) in others.into_iter().filter(|(_, has_changed, _)| *has_changed) {
            self.add(if breaks { Impact::Breaking } else { Impact::Compatible }, path, "changed");
        }
        input_changes(&old.input_schema, &new.input_schema, self);
        output_changes(&old.output_schema, &new.output_schema, self);
    }

    fn access_changes(&mut self, old_tool: &Definition, new_tool: &Definition) {
        let (old, new) = (&old_tool.access, &new_tool.access);
        match (old.public, new.public) {
            (false, true) => {
                return self.add(Impact::AccessWeakened, "/access", "the tool was made public");
            }
            (true, false) => {
                return self.add(Impact::Breaking, "/access", "the tool is no longer public");
            }
            _ => {}
        }
        self.permission_changes(old, new);
        self.safeguard(
            "/access/signed_in",
            "the demand to sign in",
            (old.signed_in, new.signed_in),
        );
        self.safeguard(
            "/access/needs_user",
            "the demand for a user",
            (old.needs_user, new.needs_user),
        );
        for (path, what, old, new) in [
            ("/access/gate", "the gate", &old.gate, &new.gate),
            ("/access/rule", "the access rule", &old.rule, &new.rule),
        ] {
            self.safeguard(path, what, (old.is_some(), new.is_some()));
            if old.is_some() && new.is_some() && old != new {
                self.add(
                    Impact::AccessWeakened,
                    path,
                    format!("the code of {what} changed; review it"),
                );
            }
        }
        let in_words = |rule: &EntityRule| {
            format!("the `{}` check on the {} in `{}`", rule.operation, rule.kind, rule.input)
        };
        // Every entity is checked for `view`, whatever else is asked.
        let holds = |access: &AccessRule, rule: &EntityRule| {
            let on_same =
                |other: &&EntityRule| other.input == rule.input && other.kind == rule.kind;
            access
                .entities
                .iter()
                .filter(on_same)
                .any(|other| other.operation == rule.operation || rule.operation == "view")
        };
        let dropped = old.entities.iter().filter(|rule| !holds(new, rule));
        dropped.for_each(|rule| self.safeguard("/access/entities", &in_words(rule), (true, false)));
        let added =
            new.entities.iter().filter(|rule| !holds(old, rule) && old_tool.has_input(&rule.input));
        added.for_each(|rule| self.safeguard("/access/entities", &in_words(rule), (false, true)));
    }

    fn permission_changes(&mut self, old: &AccessRule, new: &AccessRule) {
        let implies = |held: &Option<Permission>, wanted: &Option<Permission>| match (held, wanted)
        {
            (Some(held), Some(wanted)) => held.implies(wanted),
            (_, wanted) => wanted.is_none(),
        };
        let (old, new) = (&old.permission, &new.permission);
        let text = |permission: &Option<Permission>| {
            permission.as_ref().map_or("none".into(), |permission| format!("`{permission}`"))
        };
        let message = format!("changed from {} to {}", text(old), text(new));
        if !implies(new, old) {
            self.add(
                Impact::AccessWeakened,
                "/access/permission",
                format!("{message}, which lets more callers in"),
            );
        }
        if !implies(old, new) {
            self.add(
                Impact::Breaking,
                "/access/permission",
                format!("{message}, which shuts some callers out"),
            );
        }
    }
}

impl Definition {
    fn has_input(&self, name: &str) -> bool {
        self.input_schema["properties"].get(name).is_some()
    }
}
