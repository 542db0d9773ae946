//! Roles against tools.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::access::{Account, Policy};
use crate::compile::Entry;
use crate::gate::{Refusal, check_standing, is_listed};
use crate::registry::Registry;
use crate::result::Category;
use crate::sync::now;

/// Whether a role may call a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// With any valid input.
    Yes,
    /// Never.
    No,
    /// It depends on the input, on who the caller is, or on state that the table is made without.
    Depends,
}

impl std::fmt::Display for Standing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Yes => "yes",
            Self::No => "no",
            Self::Depends => "depends",
        })
    }
}

/// Who may call what. It can be committed as JSON, so that any change to it is reviewed.
///
/// A `gate` is asked about an account that has just the one role. Signed-in accounts are taken to
/// carry the application's user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AccessTable {
    /// `anonymous`, then the policy's roles.
    pub roles: Vec<String>,
    /// By tool, then by role.
    pub tools: BTreeMap<String, BTreeMap<String, Standing>>,
}

impl AccessTable {
    /// Works the table out. No state is needed.
    pub fn new(registry: &Registry, policy: &Policy) -> Self {
        let roles =
            ["anonymous"].into_iter().chain(policy.roles().filter(|role| *role != "anonymous"));
        let accounts: Vec<_> = roles
            .filter_map(|role| Some((role.to_owned(), policy.account_in_role(role).ok()?)))
            .collect();
        let row = |entry| {
            accounts
                .iter()
                .map(|(role, account)| (role.clone(), standing(registry, entry, account)))
                .collect()
        };
        let tools = registry
            .0
            .entries
            .iter()
            .map(|entry| (entry.definition.id.clone(), row(entry)))
            .collect();
        Self { roles: accounts.into_iter().map(|(role, _)| role).collect(), tools }
    }

    /// Each cell that differs from an earlier table, in words.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let cells = |table: &Self| -> BTreeMap<(String, String), Standing> {
            let rows = table.tools.iter();
            rows.flat_map(|(tool, row)| {
                row.iter().map(move |(role, cell)| ((tool.clone(), role.clone()), *cell))
            })
            .collect()
        };
        let old = cells(earlier);
        let new = cells(self);
        let text = |cell: Option<&Standing>| cell.map_or("not listed".into(), Standing::to_string);
        let keys: std::collections::BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let changed = keys.into_iter().filter(|key| old.get(key) != new.get(key));
        changed
            .map(|key| {
                format!("{} as {}: {} -> {}", key.0, key.1, text(old.get(key)), text(new.get(key)))
            })
            .collect()
    }
}

fn standing(registry: &Registry, entry: &Entry, account: &Account) -> Standing {
    match check_standing(entry, account) {
        Err(Refusal::NoUser) if !account.is_anonymous() => {}
        Err(_) => return Standing::No,
        Ok(()) => {}
    }
    let tool = &entry.definition;
    if tool.access.gate.is_some() {
        let ask_gate = |account: &Account| now(is_listed(&registry.0, account, &tool.id));
        match account.by_permissions_alone(ask_gate).flatten() {
            Some(Ok(_)) => {}
            Some(Err(failure)) if failure.category() == Category::Access => return Standing::No,
            Some(Err(_)) | None => return Standing::Depends,
        }
    }
    if tool.access.depends_on_input() { Standing::Depends } else { Standing::Yes }
}
