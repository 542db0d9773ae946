//! The caller.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashSet;
use serde_json::Value;

/// Who is calling, and which permissions they hold. Cloning one is cheap.
///
/// ```
/// use tool_core::Account;
///
/// let ada = Account::named("ada").grant(["edit articles", "delete articles"]);
/// let her_agent = ada.clone().restrict_to(["edit articles"]);
/// assert!(ada.has("delete articles"));
/// assert!(her_agent.is("ada") && !her_agent.has("delete articles"));
/// ```
#[derive(Clone, Default)]
pub struct Account(Arc<Details>);

#[derive(Clone, Default)]
struct Details {
    name: Option<String>,
    tenant: Option<String>,
    session: Option<String>,
    locale: Option<String>,
    permissions: HashSet<String>,
    is_administrator: bool,
    ceiling: Option<HashSet<String>>,
    /// A second ceiling. It is kept apart because a token with more scopes would lift it.
    scoped_to: Option<Arc<HashSet<String>>>,
    claims: Option<Arc<Value>>,
    user: Option<Arc<dyn Any + Send + Sync>>,
    /// Set when a rule asks who this is, rather than what it holds.
    was_identified: Option<Arc<AtomicBool>>,
}

impl Account {
    /// Nobody, with no permissions.
    pub fn anonymous() -> Self {
        Self::default()
    }

    /// A signed-in account with no permissions yet. An empty name is anonymous.
    pub fn named(name: impl Into<String>) -> Self {
        let name = Some(name.into()).filter(|name| !name.is_empty());
        Self(Arc::new(Details { name, ..Details::default() }))
    }

    fn changed(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    fn identity(&self) -> &Details {
        if let Some(flag) = &self.0.was_identified {
            flag.store(true, Ordering::Relaxed);
        }
        &self.0
    }

    /// Asks about this account. `None` if the answer might differ for another that holds the same.
    #[cfg(feature = "catalog")]
    pub(crate) fn by_permissions_alone<T>(&self, ask: impl FnOnce(&Self) -> T) -> Option<T> {
        let flag = Arc::new(AtomicBool::new(false));
        let answer =
            ask(&self.clone().changed(|details| details.was_identified = Some(flag.clone())));
        (self.is_anonymous() || !flag.load(Ordering::Relaxed)).then_some(answer)
    }

    /// Adds permissions.
    #[must_use]
    pub fn grant(self, permissions: impl IntoIterator<Item: Into<String>>) -> Self {
        self.changed(|details| details.permissions.extend(permissions.into_iter().map(Into::into)))
    }

    /// Gives it every permission. It must still pass `access` and entity rules.
    #[must_use]
    pub fn administrator(self) -> Self {
        self.changed(|details| details.is_administrator = true)
    }

    /// Limits it to these permissions at most, for good: later grants stay within the limit.
    ///
    /// It can then modify state only through a tool that is public or names a permission.
    #[must_use]
    pub fn restrict_to(self, permissions: impl IntoIterator<Item: Into<String>>) -> Self {
        self.changed(|details| {
            let is_within =
                |name: &String| details.ceiling.as_ref().is_none_or(|c| c.contains(name));
            details.ceiling =
                Some(permissions.into_iter().map(Into::into).filter(is_within).collect());
        })
    }

    /// Restricts it to the permissions of its token's scopes, as [`restrict_to`](Self::restrict_to)
    /// would. The difference is that a server then tells a denied client which scope to ask for.
    #[must_use]
    pub fn scoped_to(self, permissions: impl IntoIterator<Item: Into<String>>) -> Self {
        self.changed(|details| {
            let is_within =
                |name: &String| details.scoped_to.as_ref().is_none_or(|s| s.contains(name));
            let permissions = permissions.into_iter().map(Into::into).filter(is_within);
            details.scoped_to = Some(Arc::new(permissions.collect()));
        })
    }

    /// Attaches the verified claims of the token that it signed in with.
    #[must_use]
    pub fn with_claims(self, claims: Value) -> Self {
        self.changed(|details| details.claims = Some(Arc::new(claims)))
    }

    /// The same account, bound by the token that `bearer` signed in with.
    pub(crate) fn under_token_of(mut self, bearer: &Self) -> Self {
        if let Some(scopes) = &bearer.0.scoped_to
            && !self.0.scoped_to.as_ref().is_some_and(|own| Arc::ptr_eq(own, scopes))
        {
            self = self.scoped_to(scopes.iter());
        }
        if self.0.claims.is_none() && bearer.0.claims.is_some() {
            self = self.changed(|details| details.claims.clone_from(&bearer.0.claims));
        }
        self
    }

    /// Places it in a tenant, which becomes part of every key and audit event.
    #[must_use]
    pub fn in_tenant(self, tenant: impl Into<String>) -> Self {
        self.changed(|details| details.tenant = Some(tenant.into()))
    }

    /// Attaches the application's own user, for `#[context]` and [`user`](Self::user).
    #[must_use]
    pub fn with_user<U: Send + Sync + 'static>(self, user: U) -> Self {
        self.changed(|details| details.user = Some(Arc::new(user)))
    }

    /// Tells one anonymous caller from another, so that each can have handles of its own.
    #[must_use]
    pub fn with_session(self, session: impl Into<String>) -> Self {
        self.changed(|details| details.session = Some(session.into()))
    }

    /// Chooses the language of labels and descriptions, where the registry has a translator.
    #[must_use]
    pub fn with_locale(self, locale: impl Into<String>) -> Self {
        self.changed(|details| details.locale = Some(locale.into()))
    }

    /// Whether this is the account of that name. The anonymous account is nobody.
    pub fn is(&self, name: impl AsRef<str>) -> bool {
        self.name() == Some(name.as_ref())
    }

    /// Whether it holds one permission.
    #[inline]
    pub fn has(&self, permission: &str) -> bool {
        self.has_apart_from_scopes(permission)
            && self.0.scoped_to.as_ref().is_none_or(|scopes| scopes.contains(permission))
    }

    #[inline]
    pub(crate) fn has_apart_from_scopes(&self, permission: &str) -> bool {
        (self.0.is_administrator || self.0.permissions.contains(permission))
            && self.0.ceiling.as_ref().is_none_or(|ceiling| ceiling.contains(permission))
    }

    /// Its name, unless it is anonymous.
    pub fn name(&self) -> Option<&str> {
        self.identity().name.as_deref()
    }

    /// Whether nobody has signed in.
    pub fn is_anonymous(&self) -> bool {
        self.0.name.is_none()
    }

    /// Whether it holds every permission, which a restricted account never does.
    pub fn is_administrator(&self) -> bool {
        self.0.is_administrator && !self.is_restricted()
    }

    #[inline]
    pub(crate) fn is_restricted(&self) -> bool {
        self.0.ceiling.is_some() || self.0.scoped_to.is_some()
    }

    /// Its tenant, if it has one.
    pub fn tenant(&self) -> Option<&str> {
        self.identity().tenant.as_deref()
    }

    /// The claims of the JSON Web Token that it signed in with, if it did.
    pub fn claims(&self) -> Option<&Value> {
        self.identity().claims.as_deref()
    }

    /// Its language, if it has chosen one.
    pub fn locale(&self) -> Option<&str> {
        self.0.locale.as_deref()
    }

    /// The application's own user, if one of this type is attached.
    pub fn user<U: 'static>(&self) -> Option<&U> {
        self.any_user()?.downcast_ref()
    }

    pub(crate) fn any_user(&self) -> Option<&(dyn Any + Send + Sync)> {
        self.identity().user.as_deref()
    }

    /// Text that is the same for this caller and no other, in any tenant.
    ///
    /// An anonymous account has one only if it has a session.
    pub fn key(&self) -> Option<String> {
        let (kind, id) = match (self.name(), &self.0.session) {
            (Some(name), _) => ("account", name),
            (None, session) => ("session", session.as_deref()?),
        };
        Some(match self.tenant() {
            Some(tenant) => format!("tenant:{}:{tenant}:{kind}:{id}", tenant.len()),
            None => format!("{kind}:{id}"),
        })
    }

    /// Its [`key`](Self::key), or else one that all anonymous callers of its tenant share.
    pub(crate) fn key_or_shared(&self) -> String {
        self.key().unwrap_or_else(|| ["anonymous:", self.tenant().unwrap_or("")].concat())
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Account");
        fields.field("name", &self.name()).field("tenant", &self.tenant()).finish_non_exhaustive()
    }
}
