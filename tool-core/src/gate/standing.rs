//! The part of admission that runs none of the application's code: what the account itself holds.

use crate::access::{Account, Permission};
use crate::compile::Entry;
use crate::result::{Code, Failure};

/// Why an account may not try a tool. A listing drops it unworded.
pub(crate) enum Refusal<'a> {
    SignIn,
    Lacks(&'a Permission),
    Restricted,
    NoUser,
}

impl Refusal<'_> {
    #[cold]
    pub(super) fn explain(&self) -> Failure {
        match self {
            Self::SignIn => denied("sign in first"),
            Self::Lacks(permission) => denied(&format!("this needs {}", permission.in_words())),
            Self::Restricted => denied(
                "this account is restricted to some permissions, and this tool modifies state without naming one",
            ),
            Self::NoUser => denied("this tool is for users of the application"),
        }
    }
}

#[cold]
pub(super) fn denied(reason: &str) -> Failure {
    Failure::new(Code::Denied, format!("access denied: {reason}"))
}

#[inline]
pub(crate) fn check_standing<'e>(entry: &'e Entry, account: &Account) -> Result<(), Refusal<'e>> {
    let tool = &*entry.definition;
    if tool.access.signed_in && account.is_anonymous() {
        return Err(Refusal::SignIn);
    }
    match &tool.access.permission {
        Some(permission) if !permission.is_held_by(account) => {
            return Err(Refusal::Lacks(permission));
        }
        // A rule that asks only who the caller is would let an agent do all that its user may.
        None if account.is_restricted()
            && tool.operation.modifies_state()
            && !tool.access.public =>
        {
            return Err(Refusal::Restricted);
        }
        _ => {}
    }
    if entry.user_type.is_some() && account.any_user().map(|user| user.type_id()) != entry.user_type
    {
        return Err(Refusal::NoUser);
    }
    Ok(())
}
