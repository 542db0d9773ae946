//! Changes to who may call a tool.

use super::change::{Impact, Notes};
use crate::access::Permission;
use crate::definition::{AccessRule, Definition, EntityRule};

pub(super) fn access_changes(old_tool: &Definition, new: &AccessRule, notes: &mut Notes<'_>) {
    // No `..` here: a part that is added to `AccessRule` must not compile until it is compared.
    let AccessRule { public, signed_in, needs_user, permission, gate, rule, entities } = new;
    let old = &old_tool.access;
    match (old.public, public) {
        (false, true) => {
            return notes.add(Impact::AccessWeakened, "/access", "the tool was made public");
        }
        (true, false) => {
            return notes.add(Impact::Breaking, "/access", "the tool is no longer public");
        }
        _ => {}
    }
    permission_changes(old.permission.as_ref(), permission.as_ref(), notes);
    notes.safeguard("/access/signed_in", "the demand to sign in", old.signed_in, *signed_in);
    notes.safeguard("/access/needs_user", "the demand for a user", old.needs_user, *needs_user);
    code_changes("/access/gate", "the gate", old.gate.as_deref(), gate.as_deref(), notes);
    code_changes("/access/rule", "the access rule", old.rule.as_deref(), rule.as_deref(), notes);
    entity_changes(old_tool, entities, notes);
}

fn permission_changes(old: Option<&Permission>, new: Option<&Permission>, notes: &mut Notes<'_>) {
    let implies = |held: Option<&Permission>, wanted: Option<&Permission>| {
        wanted.is_none_or(|wanted| held.is_some_and(|held| held.implies(wanted)))
    };
    let text = |permission: Option<&Permission>| {
        permission.map_or("none".into(), |permission| format!("`{permission}`"))
    };
    let path = "/access/permission";
    let change = format!("changed from {} to {}", text(old), text(new));
    if !implies(new, old) {
        notes.add(Impact::AccessWeakened, path, format!("{change}, which lets more callers in"));
    }
    if !implies(old, new) {
        notes.add(Impact::Breaking, path, format!("{change}, which shuts some callers out"));
    }
}

/// Compares the fingerprints of a rule that is code.
fn code_changes(
    path: &str,
    what: &str,
    old: Option<&str>,
    new: Option<&str>,
    notes: &mut Notes<'_>,
) {
    notes.safeguard(path, what, old.is_some(), new.is_some());
    if old.is_some() && new.is_some() && old != new {
        notes.add(Impact::AccessWeakened, path, format!("the code of {what} changed; review it"));
    }
}

fn entity_changes(old_tool: &Definition, new: &[EntityRule], notes: &mut Notes<'_>) {
    let old = &old_tool.access.entities;
    let in_words = |EntityRule { input, kind, operation }: &EntityRule| {
        format!("the `{operation}` check on the {kind} in `{input}`")
    };
    for rule in old {
        notes.safeguard("/access/entities", &in_words(rule), true, is_among(rule, new));
    }
    // A check on a new input shuts out no call that worked.
    for rule in new.iter().filter(|rule| old_tool.has_input(&rule.input)) {
        notes.safeguard("/access/entities", &in_words(rule), is_among(rule, old), true);
    }
}

/// Every entity is checked for `view`, whatever else is asked of it.
fn is_among(rule: &EntityRule, rules: &[EntityRule]) -> bool {
    rules.iter().any(|other| {
        other.input == rule.input
            && other.kind == rule.kind
            && (other.operation == rule.operation || rule.operation == "view")
    })
}
