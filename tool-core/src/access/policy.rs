//! Permissions, the roles that hold them and the accounts that have those roles.

use std::fmt;

use super::{Account, Joint, Permission, parse_joint};
use crate::text::suggestion;

/// The role of every caller who has not signed in.
const ANONYMOUS: &str = "anonymous";
/// The role of every account, beside its own.
const AUTHENTICATED: &str = "authenticated";

/// Which permissions exist, and who holds them.
///
/// Each name must be defined before it is used, so a slip is an error rather than a silent denial.
///
/// ```
/// use tool_core::Policy;
///
/// let policy = Policy::new()
///     .permission("edit articles", "Change any article")?
///     .role("editor", ["edit articles"])?
///     .member("eve", ["editor"])?;
/// assert!(policy.account("eve")?.has("edit articles"));
/// # Ok::<(), tool_core::PolicyError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Policy {
    permissions: Vec<(String, String)>,
    roles: Vec<Role>,
    members: foldhash::HashMap<String, Account>,
    /// Account names by the hash of a token.
    tokens: foldhash::HashMap<String, String>,
    scopes: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Debug)]
struct Role {
    name: String,
    /// `None` is every permission.
    permissions: Option<Vec<String>>,
}

/// What is wrong with a policy, or with a name looked up in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyError {
    pub(crate) message: String,
    /// The name at fault, by which a file's reader finds the line.
    pub(crate) culprit: String,
}

impl PolicyError {
    fn new(culprit: &str, message: String) -> Self {
        Self { message, culprit: culprit.to_owned() }
    }

    fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(name, format!("the policy defines no {kind} `{name}`{}", suggestion(name, known)))
    }

    fn twice(kind: &str, name: &str) -> Self {
        Self::new(name, format!("the {kind} `{name}` is defined twice"))
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for PolicyError {}

type Checked<T> = Result<T, PolicyError>;

impl Policy {
    /// A policy that defines nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a permission.
    pub fn permission(mut self, name: &str, description: &str) -> Checked<Self> {
        let is_one_name = parse_joint(name) == Ok(Some(Joint::All)) && !name.contains(',');
        if !is_one_name || name.trim_ascii() != name {
            let rule = "is blank, has spaces around it, or holds `,` or `+`";
            return Err(PolicyError::new(name, format!("the permission name `{name}` {rule}")));
        }
        if self.require_permission(name).is_ok() {
            return Err(PolicyError::twice("permission", name));
        }
        self.permissions.push((name.to_owned(), description.to_owned()));
        Ok(self)
    }

    /// Defines a role. `anonymous` applies to callers who have not signed in, and `authenticated`
    /// to all who have; define that one before any member.
    pub fn role(
        self,
        name: &str,
        permissions: impl IntoIterator<Item: AsRef<str>>,
    ) -> Checked<Self> {
        let permissions = Some(self.defined(permissions)?);
        self.with_role(Role { name: name.to_owned(), permissions })
    }

    /// Defines a role that holds every permission.
    pub fn administrator_role(self, name: &str) -> Checked<Self> {
        if name == ANONYMOUS {
            return Err(PolicyError::new(
                name,
                "anonymous callers cannot be administrators".into(),
            ));
        }
        self.with_role(Role { name: name.to_owned(), permissions: None })
    }

    fn with_role(mut self, role: Role) -> Checked<Self> {
        if self.find_role(&role.name).is_ok() {
            return Err(PolicyError::twice("role", &role.name));
        }
        if role.name == AUTHENTICATED && !self.members.is_empty() {
            return Err(PolicyError::new(
                AUTHENTICATED,
                "define `authenticated` before any member".into(),
            ));
        }
        self.roles.push(role);
        Ok(self)
    }

    /// Defines an account with these roles.
    pub fn member(self, name: &str, roles: impl IntoIterator<Item: AsRef<str>>) -> Checked<Self> {
        self.member_from(Account::named(name), roles)
    }

    /// Like [`member`](Self::member), for an account that has a tenant or a user already.
    pub fn member_from(
        mut self,
        account: Account,
        roles: impl IntoIterator<Item: AsRef<str>>,
    ) -> Checked<Self> {
        let name = account.name().ok_or(PolicyError::new("", "an account needs a name".into()))?;
        let name = name.to_owned();
        let account = self.with_roles(account, roles)?;
        match self.members.insert(name.clone(), account) {
            Some(_) => Err(PolicyError::twice("account", &name)),
            None => Ok(self),
        }
    }

    /// Lets the bearer of a token act as an account. `hash` is `sha256:` and 64 hex digits.
    pub fn token(mut self, account: &str, hash: &str) -> Checked<Self> {
        self.account(account)?;
        let digits = hash.strip_prefix("sha256:").unwrap_or("");
        if digits.len() != 64 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            // The text may be the token itself, so it is not repeated.
            let message = format!("a token of `{account}` is not a hash like `sha256:…`");
            return Err(PolicyError::new(hash, message));
        }
        match self.tokens.insert(hash.to_ascii_lowercase(), account.to_owned()) {
            Some(other) => Err(PolicyError::new(hash, format!("`{other}` has this token already"))),
            None => Ok(self),
        }
    }

    /// Says which of its user's permissions a token with this OAuth scope may use.
    pub fn scope(
        mut self,
        name: &str,
        permissions: impl IntoIterator<Item: AsRef<str>>,
    ) -> Checked<Self> {
        if self.scopes.iter().any(|(known, _)| known == name) {
            return Err(PolicyError::twice("scope", name));
        }
        self.scopes.push((name.to_owned(), self.defined(permissions)?));
        Ok(self)
    }

    fn defined(&self, permissions: impl IntoIterator<Item: AsRef<str>>) -> Checked<Vec<String>> {
        let owned = |name: &str| self.require_permission(name).map(|()| name.to_owned());
        permissions.into_iter().map(|name| owned(name.as_ref())).collect()
    }

    /// Fails, naming the nearest permission, if this one is not defined.
    pub(crate) fn require_permission(&self, name: &str) -> Checked<()> {
        let known = || self.permissions().map(|(known, _)| known);
        if known().any(|known| known == name) {
            Ok(())
        } else {
            Err(PolicyError::unknown("permission", name, known()))
        }
    }

    /// An error for each name in the expression that is not defined.
    pub(crate) fn undefined_in(&self, permission: &Permission) -> Vec<PolicyError> {
        permission.names().iter().filter_map(|name| self.require_permission(name).err()).collect()
    }

    fn find_role(&self, name: &str) -> Checked<&Role> {
        let role = self.roles.iter().find(|role| role.name == name);
        role.ok_or_else(|| PolicyError::unknown("role", name, self.roles()))
    }

    /// Gives any account the permissions of these roles, and of `anonymous` or `authenticated`.
    pub fn with_roles(
        &self,
        account: Account,
        roles: impl IntoIterator<Item: AsRef<str>>,
    ) -> Checked<Account> {
        let implied = if account.is_anonymous() { ANONYMOUS } else { AUTHENTICATED };
        let implied = self.roles.iter().filter(|role| role.name == implied).map(Ok);
        let mut roles = roles.into_iter().map(|name| self.find_role(name.as_ref())).chain(implied);
        roles.try_fold(account, |account, role| match &role?.permissions {
            Some(permissions) => Ok(account.grant(permissions)),
            None => Ok(account.administrator()),
        })
    }

    /// The account of that name.
    pub fn account(&self, name: &str) -> Checked<Account> {
        let unknown =
            || PolicyError::unknown("account", name, self.members.keys().map(String::as_str));
        self.members.get(name).cloned().ok_or_else(unknown)
    }

    /// The caller who has not signed in.
    pub fn anonymous(&self) -> Account {
        self.with_roles(Account::anonymous(), [""; 0]).unwrap_or_default()
    }

    /// An account that has this role and no other.
    pub fn account_in_role(&self, role: &str) -> Checked<Account> {
        match role {
            ANONYMOUS => Ok(self.anonymous()),
            _ => self.with_roles(Account::named(format!("role:{role}")), [role]),
        }
    }

    /// The account whose token has this hash.
    pub(crate) fn account_with_token(&self, hash: &str) -> Option<Account> {
        self.members.get(self.tokens.get(hash)?).cloned()
    }

    /// Whether any account has a token.
    pub(crate) fn has_tokens(&self) -> bool {
        !self.tokens.is_empty()
    }

    /// Each permission with its description.
    pub fn permissions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.permissions.iter().map(|(name, description)| (&**name, &**description))
    }

    /// The names of the roles.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|role| &*role.name)
    }

    /// Each scope with the permissions that it covers.
    pub fn scopes(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.scopes.iter().map(|(name, permissions)| (&**name, &**permissions))
    }
}
