//! Holds every tool, however it was made, to the rules about access rules.

use crate::access::Permission;
use crate::definition::{AccessRule, EntityRule};
use crate::text::suggestion;
use crate::tool::Declared;

/// What the catalog shows for a closure whose author gave no fingerprint.
const UNVERSIONED: &str = "unversioned";

pub(super) fn access_rule(tool: &Declared, faults: &mut Vec<String>) -> AccessRule {
    let rules = &tool.rules;
    let permission =
        Permission::parse(&rules.permission).map_err(|error| faults.push(error.to_string()));
    let fingerprint = || rules.fingerprint.clone().unwrap_or_else(|| UNVERSIONED.into());
    let access = AccessRule {
        public: rules.public,
        permission: permission.unwrap_or(None),
        gate: rules.gate.as_ref().map(|_| fingerprint()),
        rule: rules.has_access_rule.then(fingerprint),
        entities: entity_rules(tool, faults),
        ..AccessRule::default()
    };
    let has_ordinary_rule = !rules.permission.is_empty() || access.depends_on_input();
    match (access.public, access.gate.is_some(), has_ordinary_rule) {
        (false, false, false) => {
            faults.push(
                "has no access rule; give it a permission, `access` or `gate`, or make it public"
                    .into(),
            );
        }
        (true, true, _) | (true, _, true) => {
            faults.push("is public, and has another access rule too".into())
        }
        (_, true, true) => {
            faults.push("has a gate, which is a whole rule, and another rule too".into())
        }
        _ => {}
    }
    access
}

fn entity_rules(tool: &Declared, faults: &mut Vec<String>) -> Vec<EntityRule> {
    let mut rules = Vec::new();
    for input in &tool.inputs {
        let Some(entity) = input.entity_type() else { continue };
        for &operation in &input.operations {
            let (input, kind) = (input.name.clone(), entity.kind.to_owned());
            if operation != "view" && !entity.operations.contains(&operation) {
                let near = suggestion(operation, entity.operations.iter().copied());
                faults.push(format!(
                    "input `{input}`: a {kind} has no operation `{operation}`{near}"
                ));
            }
            rules.push(EntityRule { input, kind, operation: operation.to_owned() });
        }
    }
    rules
}
