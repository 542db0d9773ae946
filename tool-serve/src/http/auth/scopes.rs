//! Which scopes a client should ask for. Its user grants what it asks, so that is as little as can be.

use std::collections::BTreeSet;

use tool_core::server::reachable_tools;
use tool_core::{Permission, Registry};

/// A scope's name, and the permissions that it covers.
type Scope = (String, Vec<String>);

/// The scopes, as a challenge lists them, that meet `wanted` and cover the fewest permissions.
/// `can_have` says whether the user could have a permission at all.
pub(super) fn smallest_for(
    scopes: &[Scope],
    wanted: &Permission,
    can_have: impl Fn(&str) -> bool,
) -> Option<String> {
    // A client replaces its token, so the scopes that it has already are named too.
    let ways: Vec<&[String]> =
        if wanted.needs_all() { vec![wanted.names()] } else { wanted.names().chunks(1).collect() };
    let mut best = None;
    for needed in ways.into_iter().filter(|needed| needed.iter().all(|name| can_have(name))) {
        search(scopes, needed, &mut Vec::new(), &mut best);
    }
    let mut names: Vec<_> = best?.into_iter().map(|(name, _)| &**name).collect();
    names.sort_unstable();
    Some(names.join(" "))
}

/// Adds to `chosen` in each way that covers `needed`, and keeps the smallest in `best`.
fn search<'s>(
    scopes: &'s [Scope],
    needed: &[String],
    chosen: &mut Vec<&'s Scope>,
    best: &mut Option<Vec<&'s Scope>>,
) {
    if best.as_ref().is_some_and(|best| size(best) <= size(chosen)) {
        return;
    }
    let is_covered = |name: &String| chosen.iter().any(|(_, covered)| covered.contains(name));
    let Some(missing) = needed.iter().find(|name| !is_covered(name)) else {
        *best = Some(chosen.clone());
        return;
    };
    for scope in scopes.iter().filter(|(_, covered)| covered.contains(missing)) {
        chosen.push(scope);
        search(scopes, needed, chosen, best);
        chosen.pop();
    }
}

fn size(scopes: &[&Scope]) -> (usize, usize) {
    let permissions: BTreeSet<_> = scopes.iter().flat_map(|(_, covered)| covered).collect();
    (permissions.len(), scopes.len())
}

/// The scope for a client that has named no tool yet: the one that opens the fewest tools which
/// modify state, and among those the one with the fewest permissions, or else the first.
pub(super) fn most_harmless<'s>(scopes: &'s [Scope], registry: &Registry) -> Option<&'s str> {
    let modifying = reachable_tools(registry).filter(|tool| tool.operation.modifies_state());
    let guarding: Vec<_> = modifying.filter_map(|tool| tool.access.permission.as_ref()).collect();
    let harm = |(_, covered): &&Scope| {
        let is_opened =
            |wanted: &&&Permission| wanted.names().iter().any(|name| covered.contains(name));
        (covered.is_empty(), guarding.iter().filter(is_opened).count(), covered.len())
    };
    scopes.iter().min_by_key(harm).map(|(name, _)| &**name)
}
