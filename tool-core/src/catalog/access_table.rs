//! Roles against tools.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::access::{Account, Policy};
use crate::definition::Definition;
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
        let row = |tool| {
            accounts
                .iter()
                .map(|(role, account)| (role.clone(), standing(registry, tool, account)))
                .collect()
        };
        let tools = registry.definitions().map(|tool| (tool.id.clone(), row(tool))).collect();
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
        let (old, new) = (cells(earlier), cells(self));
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

fn standing(registry: &Registry, tool: &Definition, account: &Account) -> Standing {
    let access = &tool.access;
    let lacks_permission =
        access.permission.as_ref().is_some_and(|wanted| !wanted.is_held_by(account));
    if lacks_permission || (account.is_anonymous() && (access.signed_in || access.needs_user)) {
        return Standing::No;
    }
    let ask_gate = |account: &Account| now(registry.describe(account, &tool.id));
    match access.gate.as_ref().map(|_| account.by_permissions_alone(ask_gate).flatten()) {
        Some(Some(Err(failure))) if failure.category() == Category::Access => Standing::No,
        Some(None | Some(Err(_))) => Standing::Depends,
        _ if access.depends_on_input() => Standing::Depends,
        _ => Standing::Yes,
    }
}
