//! Changes to a tool's schemas, in the words of inputs and of outputs.

use serde_json::Value;

use super::change::{Impact, Notes};
use super::coverage::gaps;
use super::forms::is_same_form;
use super::gap::{Gap, GapKind};
use crate::schema::walk;
use crate::text::pointer;

pub(super) fn input_changes(old: &Value, new: &Value, notes: &mut Notes<'_>) {
    if old == new {
        return;
    }
    let narrowed = gaps(old, new);
    let widened = gaps(new, old);
    let mut is_explained = annotation_changes(old, new, "/inputs", notes);
    for Gap { path, kind } in &narrowed {
        let message = match kind {
            GapKind::Unlisted => "was removed".into(),
            GapKind::Required => "is newly required".into(),
            GapKind::Listed => "was not declared, and now has rules".into(),
            GapKind::Rule { keyword, inner, outer } => {
                format!("was narrowed: {}", rule_change(keyword, inner, outer))
            }
            GapKind::Form(form) => format!("no longer takes {form}"),
            GapKind::Unknown(keyword) => unclassified(keyword),
        };
        notes.add(Impact::Breaking, &format!("/inputs{path}"), message);
    }
    for Gap { path, kind } in widened.iter().filter(|gap| !is_reported(gap, &narrowed)) {
        let message = match kind {
            GapKind::Unlisted => "is a new optional input".into(),
            GapKind::Required => "is no longer required".into(),
            GapKind::Rule { keyword, inner, outer } => {
                format!("was loosened: {}", rule_change(keyword, outer, inner))
            }
            GapKind::Form(form) => format!("now also takes {form}"),
            GapKind::Listed | GapKind::Unknown(_) => "takes more than it did".into(),
        };
        notes.add(Impact::Compatible, &format!("/inputs{path}"), message);
    }
    is_explained |= !(narrowed.is_empty() && widened.is_empty());
    if !is_explained {
        notes.add(Impact::Compatible, "/inputs", "the wording changed");
    }
}

pub(super) fn output_changes(old: &Value, new: &Value, notes: &mut Notes<'_>) {
    if old == new {
        return;
    }
    let mut widened = gaps(new, old);
    let narrowed = gaps(old, new);
    // Outputs are open: one more harms nobody, and one fewer is missed even if it was optional.
    widened.retain(|gap| gap.kind != GapKind::Unlisted);
    let removed = narrowed.iter().filter(|gap| gap.kind == GapKind::Unlisted).map(|gap| &gap.path);
    let removed: Vec<_> = removed.collect();
    for path in &removed {
        notes.add(Impact::Breaking, &format!("/outputs{path}"), "was removed");
    }
    for Gap { path, kind } in widened.iter().filter(|gap| !removed.contains(&&gap.path)) {
        let message = match kind {
            GapKind::Required => "was made optional".into(),
            GapKind::Rule { keyword, inner, outer } => {
                format!("was widened: {}", rule_change(keyword, outer, inner))
            }
            GapKind::Form(form) => format!("may now be {form}"),
            GapKind::Unknown(keyword) => unclassified(keyword),
            GapKind::Listed | GapKind::Unlisted => "was removed".into(),
        };
        notes.add(Impact::Breaking, &format!("/outputs{path}"), message);
    }
    let mut others: Vec<_> = narrowed
        .iter()
        .filter(|gap| !removed.contains(&&gap.path) && !is_reported(gap, &widened))
        .collect();
    others.sort_by_key(|gap| (&gap.path, gap.kind != GapKind::Listed));
    others.dedup_by_key(|gap| &gap.path);
    for Gap { path, kind } in others {
        let message =
            if *kind == GapKind::Listed { "is a new output" } else { "promises more than it did" };
        notes.add(Impact::Compatible, &format!("/outputs{path}"), message);
    }
    if widened.is_empty() && narrowed.is_empty() {
        notes.add(Impact::Compatible, "/outputs", "the wording changed");
    }
}

fn is_reported(gap: &Gap, reported: &[Gap]) -> bool {
    reported.iter().any(|other| other.path == gap.path)
}

fn unclassified(keyword: &str) -> String {
    format!("`{keyword}` changed in a way that cannot be shown to be safe")
}

fn rule_change(keyword: &str, old: &Option<Value>, new: &Option<Value>) -> String {
    match (old, new) {
        (Some(old), Some(new)) => format!("`{keyword}` changed from {old} to {new}"),
        (None, Some(new)) => format!("`{keyword}` is now {new}"),
        (_, None) => format!("`{keyword}` was dropped"),
    }
}

/// The two annotations that are more than wording. Gives whether either changed.
fn annotation_changes(old: &Value, new: &Value, path: &str, notes: &mut Notes<'_>) -> bool {
    let mut has_changed = false;
    if let Some(was) = old.get("default").filter(|was| new.get("default") != Some(was)) {
        let now = new.get("default").cloned();
        notes.add(Impact::Breaking, path, rule_change("default", &Some(was.clone()), &now));
        has_changed = true;
    }
    if old["writeOnly"] == true && new["writeOnly"] != true {
        notes.add(Impact::AccessWeakened, path, "is no longer secret");
        has_changed = true;
    }
    walk::children(old, &mut |keyword, key, child| {
        let (counterpart, step) = match (keyword, key) {
            ("properties", Some(name)) => (new[keyword].get(name), pointer([name])),
            ("$defs", Some(name)) => (new[keyword].get(name), pointer([keyword, name])),
            ("items" | "additionalProperties", None) => (new.get(keyword), "/*".into()),
            ("oneOf" | "anyOf", _) => {
                let branches = new[keyword].as_array().into_iter().flatten();
                (branches.into_iter().find(|other| is_same_form(child, other)), String::new())
            }
            _ => return,
        };
        has_changed |= counterpart
            .is_some_and(|other| annotation_changes(child, other, &format!("{path}{step}"), notes));
    });
    has_changed
}
