//! The policy file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::{FileError, parse};
use crate::access::{Account, Policy, PolicyError};

type Name = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    permissions: BTreeMap<Name, String>,
    roles: BTreeMap<Name, Role>,
    accounts: BTreeMap<Name, Member>,
    scopes: BTreeMap<Name, Vec<Name>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Role {
    permissions: Vec<Name>,
    administrator: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Member {
    roles: Vec<Name>,
    tenant: Option<String>,
    tokens: Vec<Name>,
}

fn in_file_order<T>(table: BTreeMap<Name, T>) -> Vec<(Name, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    entries
}

fn plain(names: &[Name]) -> impl Iterator<Item = &String> {
    names.iter().map(Spanned::get_ref)
}

impl Policy {
    /// Reads a policy file. Fails on a name that is not defined, and on a file with nothing in it.
    ///
    /// ```
    /// let policy = tool_core::Policy::from_toml(r#"
    ///     [permissions]
    ///     "edit articles" = "Change any article"
    ///
    ///     [roles.editor]
    ///     permissions = ["edit articles"]
    ///
    ///     [accounts.eve]
    ///     roles = ["editor"]
    /// "#)?;
    /// assert!(policy.account("eve")?.has("edit articles"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_toml(text: &str) -> Result<Self, FileError> {
        let file: File = parse(text)?;
        // What a failed copy or a missing mount leaves behind.
        if parse::<BTreeMap<String, IgnoredAny>>(text)?.is_empty() {
            let message =
                "the policy is empty; if it is meant to define nothing, write `version = 1`";
            return Err(FileError::at(text, 0..0, message));
        }
        let locate = |result: Result<Self, PolicyError>, owner: &Name, listed: &[Name]| {
            result.map_err(|error| {
                let name = listed.iter().find(|name| *name.get_ref() == error.culprit);
                FileError::at(text, name.unwrap_or(owner).span(), error)
            })
        };
        let mut policy = Self::new();
        for (name, description) in in_file_order(file.permissions) {
            policy = locate(policy.permission(name.get_ref(), &description), &name, &[])?;
        }
        for (name, role) in in_file_order(file.roles) {
            let mut added = policy.clone().role(name.get_ref(), plain(&role.permissions));
            if role.administrator {
                added = added.and(policy.administrator_role(name.get_ref()));
            }
            policy = locate(added, &name, &role.permissions)?;
        }
        for (name, member) in in_file_order(file.accounts) {
            let mut account = Account::named(name.get_ref());
            if let Some(tenant) = member.tenant {
                account = account.in_tenant(tenant);
            }
            policy =
                locate(policy.member_from(account, plain(&member.roles)), &name, &member.roles)?;
            for hash in &member.tokens {
                policy = locate(policy.token(name.get_ref(), hash.get_ref()), hash, &[])?;
            }
        }
        for (name, permissions) in in_file_order(file.scopes) {
            policy =
                locate(policy.scope(name.get_ref(), plain(&permissions)), &name, &permissions)?;
        }
        Ok(policy)
    }
}
