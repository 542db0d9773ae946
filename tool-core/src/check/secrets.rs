//! Which parts of a value its schema marks as secret.
//!
//! Where several subschemas could apply, as in a union, a part is secret if any of them says so.

use serde_json::Value;

use super::node::{Compiled, NodeId};
use crate::json::{Json, View};

/// What is shown in place of a secret.
pub(crate) const MASK: &str = "(not shown)";

impl Compiled {
    /// Whether any schema that may apply to this key of the root has a secret in it.
    pub(crate) fn holds_secret(&self, key: &str) -> bool {
        if !self.nodes[Self::ROOT].holds_secret {
            return false;
        }
        let applying = self.applying_below(&self.with_those_beside(vec![Self::ROOT]), Some(key));
        applying.iter().any(|id| self.nodes[*id].holds_secret)
    }

    /// The value of one key of the root, with each secret in it replaced.
    pub(crate) fn masked(&self, key: &str, value: Json<'_>) -> Value {
        let root = self.with_those_beside(vec![Self::ROOT]);
        self.masked_under(self.applying_below(&root, Some(key)), value)
    }

    /// The text of each string and number that is secret, in a call's arguments.
    pub(crate) fn secrets_in(&self, arguments: Json<'_>) -> Vec<String> {
        let mut secrets = Vec::new();
        for (key, value) in arguments.entries().filter(|(key, _)| self.holds_secret(key)) {
            gather_masked(value, &self.masked(key, value), &mut secrets);
        }
        secrets
    }

    fn masked_under(&self, nodes: Vec<NodeId>, value: Json<'_>) -> Value {
        if !nodes.iter().any(|id| self.nodes[*id].holds_secret) {
            return value.to_value();
        }
        let nodes = self.with_those_beside(nodes);
        if nodes.iter().any(|id| self.nodes[*id].secret) {
            return MASK.into();
        }
        let below = |key, value| self.masked_under(self.applying_below(&nodes, key), value);
        match value.view() {
            View::Array(items) => items.map(|item| below(None, item)).collect(),
            View::Object(entries) => {
                entries.map(|(key, entry)| (key, below(Some(key), entry))).collect()
            }
            _ => value.to_value(),
        }
    }

    /// These nodes, and all that apply to the same value through them.
    fn with_those_beside(&self, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
        let mut visited = 0;
        while let Some(&id) = nodes.get(visited) {
            for other in self.nodes[id].beside() {
                if !nodes.contains(&other) {
                    nodes.push(other);
                }
            }
            visited += 1;
        }
        nodes
    }

    /// The nodes that may apply to the entry under `key`, or with `None` to an item.
    fn applying_below(&self, nodes: &[NodeId], key: Option<&str>) -> Vec<NodeId> {
        let mut applying = Vec::new();
        for &id in nodes {
            let node = &self.nodes[id];
            if node.secret {
                // All that is inside a secret is secret.
                applying.push(id);
            }
            match (key, &node.object) {
                (Some(key), Some(rules)) => {
                    applying
                        .extend(rules.property(key).and_then(|own| own.node).or(rules.additional));
                    applying.extend(rules.patterns.iter().map(|(_, node)| node));
                    applying
                        .extend(node.logic.as_ref().and_then(|logic| logic.unevaluated_properties));
                }
                _ => applying.extend(node.below()),
            }
        }
        applying.sort_unstable();
        applying.dedup();
        applying
    }
}

/// Collects the scalars of `value` that `shown` does not have.
fn gather_masked(value: Json<'_>, shown: &Value, secrets: &mut Vec<String>) {
    match value.view() {
        View::Array(items) => {
            for (index, item) in items.enumerate() {
                gather_masked(item, &shown[index], secrets);
            }
        }
        View::Object(entries) => {
            for (key, entry) in entries {
                gather_masked(entry, &shown[key], secrets);
            }
        }
        View::String(text) if !text.is_empty() && shown != text => secrets.push(text.to_owned()),
        View::Number(_) if !shown.is_number() => secrets.push(value.to_value().to_string()),
        _ => {}
    }
}
