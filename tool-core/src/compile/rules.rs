//! Holds every tool, however it was made, to the rules about access rules.

use super::fault::{FaultKind, Faults};
use crate::access::Permission;
use crate::definition::{AccessRule, EntityRule};
use crate::text::suggestion;
use crate::tool::Declared;

/// What the catalog shows for a closure whose author gave no fingerprint.
const UNVERSIONED: &str = "unversioned";

pub(super) fn access_rule(tool: &Declared, faults: &mut Faults) -> AccessRule {
    let rules = &tool.rules;
    let fingerprint = || {
        if rules.fingerprints.is_empty() {
            UNVERSIONED.into()
        } else {
            rules.fingerprints.join("+")
        }
    };
    let has_gate = !rules.gates.is_empty();
    let access = AccessRule {
        public: rules.public,
        permission: whole_permission(&rules.permissions, faults),
        gate: has_gate.then(fingerprint),
        rule: (rules.is_in_prepare || !rules.over_inputs.is_empty()).then(fingerprint),
        entities: entity_rules(tool, faults),
        ..AccessRule::default()
    };
    // A malformed permission counts, since it has been reported as that.
    let names_permission = rules.permissions.iter().any(|text| Permission::parse(text) != Ok(None));
    let has_ordinary_rule = names_permission || access.depends_on_input();
    let fault = match (access.public, has_gate, has_ordinary_rule) {
        (false, false, false) => {
            "has no access rule; give it a permission, `access` or `gate`, or make it public"
        }
        (true, true, _) | (true, _, true) => "is public, and has another access rule too",
        (_, true, true) => "has a gate, which is a whole rule, and another rule too",
        _ => return access,
    };
    faults.add(FaultKind::Access, fault);
    access
}

/// The one expression that demands all of these.
fn whole_permission(texts: &[String], faults: &mut Faults) -> Option<Permission> {
    let mut whole: Option<Permission> = None;
    for text in texts {
        match (Permission::parse(text), whole.clone()) {
            (Err(error), _) => faults.add(FaultKind::Access, error.to_string()),
            (Ok(None), _) => {}
            (Ok(first), None) => whole = first,
            (Ok(Some(next)), Some(earlier)) => match earlier.and(next) {
                Some(both) => whole = Some(both),
                None => faults.add(
                    FaultKind::Access,
                    format!("demands `{text}` beside another permission, and one rule cannot mix `,` and `+`; check one of them in `access`"),
                ),
            },
        }
    }
    whole
}

fn entity_rules(tool: &Declared, faults: &mut Faults) -> Vec<EntityRule> {
    let mut rules = Vec::new();
    for input in &tool.inputs {
        let Some(entity) = input.entity_type() else { continue };
        for &operation in &input.operations {
            if operation != "view" && !entity.operations.contains(&operation) {
                let near = suggestion(operation, entity.operations.iter().copied());
                let message = format!(
                    "input `{}`: a {} has no operation `{operation}`{near}",
                    input.name, entity.kind
                );
                faults.add(FaultKind::Access, message);
            }
            rules.push(EntityRule {
                input: input.name.clone(),
                kind: entity.kind.to_owned(),
                operation: operation.to_owned(),
            });
        }
    }
    rules
}
