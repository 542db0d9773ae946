//! The answer of an access rule.

use std::borrow::Cow;

/// Allowed, neutral or forbidden. Only allowed grants.
///
/// A reason is shown to the caller who was denied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Access {
    state: State,
    reason: Option<Cow<'static, str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Allowed,
    Neutral,
    Forbidden,
}

impl Access {
    /// Grants.
    pub const fn allowed() -> Self {
        Self { state: State::Allowed, reason: None }
    }

    /// Does not grant, and leaves it open for [`or`](Self::or) to.
    pub const fn neutral() -> Self {
        Self { state: State::Neutral, reason: None }
    }

    /// Denies, whatever it is combined with.
    pub fn forbidden(reason: impl Into<Cow<'static, str>>) -> Self {
        Self { state: State::Forbidden, reason: Some(reason.into()) }
    }

    /// Allowed if the condition holds, and otherwise neutral.
    pub const fn allowed_if(condition: bool) -> Self {
        if condition { Self::allowed() } else { Self::neutral() }
    }

    /// Forbidden if the condition holds, and otherwise neutral.
    pub fn forbidden_if(condition: bool, reason: impl Into<Cow<'static, str>>) -> Self {
        if condition { Self::forbidden(reason) } else { Self::neutral() }
    }

    /// Gives the reason that applies if this does not grant.
    pub fn because(self, reason: impl Into<Cow<'static, str>>) -> Self {
        if self.is_allowed() { self } else { Self { reason: Some(reason.into()), ..self } }
    }

    /// Allowed if both are. Forbidden wins.
    pub fn and(self, other: impl Into<Self>) -> Self {
        self.unless_outranked_by(other.into(), [State::Allowed, State::Neutral, State::Forbidden])
    }

    /// Allowed if either is. Forbidden wins.
    pub fn or(self, other: impl Into<Self>) -> Self {
        self.unless_outranked_by(other.into(), [State::Neutral, State::Allowed, State::Forbidden])
    }

    fn unless_outranked_by(self, other: Self, weakest_first: [State; 3]) -> Self {
        let rank = |access: &Self| {
            (weakest_first.iter().position(|state| *state == access.state), access.reason.is_some())
        };
        if rank(&other) > rank(&self) { other } else { self }
    }

    /// Whether it grants.
    pub fn is_allowed(&self) -> bool {
        self.state == State::Allowed
    }

    /// Whether it denies in a way that nothing overrides.
    pub fn is_forbidden(&self) -> bool {
        self.state == State::Forbidden
    }

    /// Why it does not grant, if that was said.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }
}

impl From<bool> for Access {
    fn from(allowed: bool) -> Self {
        Self::allowed_if(allowed)
    }
}
