//! The shapes in which the gate holds an author's code.

use std::sync::Arc;

use serde_json::Value;

use crate::access::Access;
use crate::call::Call;
use crate::result::{Produced, ToolError};
use crate::seal::Seal;
use crate::sync::BoxFuture;

/// A value now or later. Plain code needs no box.
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub enum Step<'a, T> {
    Ready(T),
    Pending(BoxFuture<'a, T>),
}

impl<'a, T> Step<'a, Option<T>> {
    /// What an `async` closure of the builder will give, converted.
    pub(super) fn after<A: 'a>(answer: BoxFuture<'a, A>, convert: fn(A) -> T) -> Self
    where
        T: 'a,
    {
        Self::Pending(Box::pin(async move { Some(convert(answer.await)) }))
    }
}

impl<T> Step<'_, T> {
    #[inline]
    pub(crate) async fn value(self) -> T {
        match self {
            Self::Ready(value) => value,
            Self::Pending(future) => future.await,
        }
    }
}

/// Gives `None` if a value that it needs is unchecked, is at fault or was not provided.
pub(crate) type Callback<T> =
    Arc<dyn for<'a> Fn(&'a Call<'a>) -> Step<'a, Option<T>> + Send + Sync>;

pub(crate) type Rule = Callback<Result<Access, ToolError>>;

/// Gives the reason why the tool is not available.
pub(crate) type Requirement = Callback<Result<(), String>>;

/// Decodes the arguments once, so that the rule sees the very values that the tool will get.
pub(crate) type Prepare =
    Arc<dyn for<'a> Fn(&'a Call<'a>) -> Step<'a, Option<Prepared<'a>>> + Send + Sync>;

/// The rule's verdict, and a tool that has not started. Only the gate can start it.
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub struct Prepared<'a> {
    pub(crate) answer: RuleAnswer,
    pub(crate) run: Run<'a>,
}

/// A verdict in few bytes, since this is moved several times in every call.
pub(crate) enum RuleAnswer {
    NotAsked,
    Allowed,
    Other(Box<Result<Access, ToolError>>),
}

impl RuleAnswer {
    #[inline]
    pub(crate) fn of(verdict: Option<Result<Access, ToolError>>) -> Self {
        match verdict {
            None => Self::NotAsked,
            Some(Ok(access)) if access.is_allowed() => Self::Allowed,
            Some(other) => Self::Other(Box::new(other)),
        }
    }

    pub(crate) fn into_verdict(self) -> Option<Result<Access, ToolError>> {
        match self {
            Self::NotAsked => None,
            Self::Allowed => Some(Ok(Access::allowed())),
            Self::Other(verdict) => Some(*verdict),
        }
    }
}

pub(crate) enum Run<'a> {
    Plain(Box<dyn FnOnce() -> Produced + Send + 'a>),
    Async(BoxFuture<'a, Produced>),
}

/// What an access rule may give: `bool`, [`Access`], or a `Result` of either.
#[diagnostic::on_unimplemented(
    message = "an access rule cannot give `{Self}`",
    label = "expected `bool`, `Access`, or a `Result` of either"
)]
pub trait Verdict {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn into_access(self) -> Result<Access, ToolError>;
}

impl Verdict for bool {
    const SEAL: Seal = Seal;

    fn into_access(self) -> Result<Access, ToolError> {
        Ok(self.into())
    }
}

impl Verdict for Access {
    const SEAL: Seal = Seal;

    fn into_access(self) -> Result<Access, ToolError> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<V: Verdict, E: Into<ToolError>> Verdict for Result<V, E> {
    const SEAL: Seal = Seal;

    fn into_access(self) -> Result<Access, ToolError> {
        self.map_err(Into::into)?.into_access()
    }
}

/// What a refiner may give: a schema as JSON or as schemars has it, or a `Result` of either.
#[diagnostic::on_unimplemented(
    message = "a refiner cannot give `{Self}`",
    label = "expected a schema such as `json!({{...}})`, or a `Result` of one"
)]
pub trait Refinement {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn into_schema(self) -> Result<Value, ToolError>;
}

impl Refinement for Value {
    const SEAL: Seal = Seal;

    fn into_schema(self) -> Result<Value, ToolError> {
        Ok(self)
    }
}

impl Refinement for schemars::Schema {
    const SEAL: Seal = Seal;

    fn into_schema(self) -> Result<Value, ToolError> {
        Ok(self.to_value())
    }
}

#[diagnostic::do_not_recommend]
impl<R: Refinement, E: Into<ToolError>> Refinement for Result<R, E> {
    const SEAL: Seal = Seal;

    fn into_schema(self) -> Result<Value, ToolError> {
        self.map_err(Into::into)?.into_schema()
    }
}
