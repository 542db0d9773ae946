//! Steps 2 and 3, which need no arguments, and what a rule's verdict means.

use super::Options;
use crate::access::{Access, Account, Permission};
use crate::call::{Call, Context};
use crate::registry::{Entry, Registry};
use crate::result::{Code, Failure, ToolError};
use crate::sync::{catch, now};
use crate::text::{cut, suggestion};

/// Suggests only what the caller would be shown anyway.
#[cold]
pub(crate) fn unknown_tool(registry: &Registry, tool: &str, account: &Account) -> Failure {
    let shown = registry
        .entries()
        .filter(|entry| entry.gate.is_none() && check_standing(entry, account).is_ok());
    let near = suggestion(tool, shown.map(|entry| &*entry.definition.id));
    Failure::new(Code::UnknownTool, format!("there is no tool `{}`{near}", cut(tool)))
}

/// Why step 2 said no. A listing drops it unworded.
pub(crate) enum Refusal<'a> {
    SignIn,
    NoUser,
    Lacks(&'a Permission),
}

impl Refusal<'_> {
    #[cold]
    pub(crate) fn explain(&self) -> Failure {
        denied(Some(&match self {
            Self::SignIn => "sign in first".to_owned(),
            Self::NoUser => "this tool is for users of the application".to_owned(),
            Self::Lacks(permission) => format!("this needs {}", permission.in_words()),
        }))
    }
}

#[cold]
pub(super) fn denied(reason: Option<&str>) -> Failure {
    Failure::new(
        Code::Denied,
        reason.map_or("access denied".into(), |reason| format!("access denied: {reason}")),
    )
}

/// The part of step 2 that runs none of the application's code.
#[inline]
pub(crate) fn check_standing<'e>(entry: &'e Entry, account: &Account) -> Result<(), Refusal<'e>> {
    let access = &entry.definition.access;
    if access.signed_in && account.is_anonymous() {
        return Err(Refusal::SignIn);
    }
    if let Some(permission) =
        access.permission.as_ref().filter(|wanted| !wanted.is_held_by(account))
    {
        return Err(Refusal::Lacks(permission));
    }
    if entry.user_type.is_some() && account.any_user().map(|user| user.type_id()) != entry.user_type
    {
        return Err(Refusal::NoUser);
    }
    Ok(())
}

/// The rest of step 2: the tool's own gate, if it has one.
pub(crate) async fn check_gate(context: &Context) -> Result<(), Failure> {
    let Some(gate) = &context.entry().gate else { return Ok(()) };
    let call = Call::without_arguments(context);
    let verdict = gate(&call).value().await;
    require(context, verdict)
}

/// Only a rule that ran and allowed grants.
pub(super) fn require(
    context: &Context,
    verdict: Option<Result<Access, ToolError>>,
) -> Result<(), Failure> {
    match verdict {
        Some(Ok(access)) if access.is_allowed() => Ok(()),
        Some(Ok(access)) => Err(denied(access.reason())),
        Some(Err(error)) => Err(context.expose(error)),
        None => Err(missing_state()),
    }
}

fn missing_state() -> Failure {
    Failure::internal("state that the tool needs was not provided")
}

/// Why the author's code could not be given its parameters.
#[cold]
pub(super) fn unprepared(call: &Call<'_>) -> Failure {
    let violations = call.take_violations();
    if violations.is_empty() { missing_state() } else { Failure::invalid(violations) }
}

pub(crate) fn unmet_requirement(context: &Context) -> Option<String> {
    let requirements = context.entry().requirements.as_ref()?;
    let call = Call::without_arguments(context);
    match catch(|| now(requirements(&call).value())) {
        Ok(Some(Some(checked))) => checked.err(),
        Ok(_) => Some("state that it needs was not provided".into()),
        Err(panic) => Some(Failure::internal(panic.0).to_string()),
    }
}

/// Step 3, with the conditions that the framework itself has.
#[inline]
pub(super) fn check_requirements(context: &Context, options: &Options) -> Result<(), Failure> {
    let entry = context.entry();
    let id = &entry.definition.id;
    if let Some(reason) = entry.requirements.as_ref().and_then(|_| unmet_requirement(context)) {
        return Err(Failure::new(Code::Unavailable, format!("`{id}` is not available: {reason}")));
    }
    if entry.waits && options.cannot_wait {
        return Err(Failure::new(
            Code::Failed,
            format!("`{id}` is async; call it with `call_async`"),
        ));
    }
    if entry.returns.has_handles && context.account().key().is_none() {
        return Err(denied(Some("this tool gives a handle, which needs an owner; sign in first")));
    }
    let limit = context.registry.limits().nested_calls;
    if context.depth > limit {
        return Err(Failure::new(
            Code::Failed,
            format!("tools call each other more than {limit} deep"),
        ));
    }
    Ok(())
}
