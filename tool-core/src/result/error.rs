//! The errors that tools return. Only those made on purpose are shown to the caller.

use std::any::Any;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::failure::Details;
use super::{Code, Failure};
use crate::check::Violation;
use crate::text::pointer;

/// Why a tool, rule or loader failed.
///
/// The constructors give errors that the caller reads as plain text. `?` turns any other error
/// into one that is logged and shown only as a reference id. That blanket conversion is why this
/// type does not implement [`Error`] itself, and cannot be the `#[from]` of your own error: have the
/// tool return a `ToolError`, or an `anyhow::Error`, and `?` takes both kinds.
pub struct ToolError(pub(crate) Cause);

pub(crate) enum Cause {
    Public(Failure),
    Private(anyhow::Error),
    Boxed(Box<dyn Error + Send + Sync>),
}

/// Lets an application's error say which of its variants callers may see.
///
/// It applies where a tool or rule returns the type itself. For one that arrives through `?` or
/// inside `anyhow`, name it in [`RegistryBuilder::public_errors`](crate::RegistryBuilder::public_errors).
pub trait PublicError {
    /// The error as the caller should see it, or `None` to keep it in the log.
    fn public(&self) -> Option<ToolError>;
}

pub(crate) type ErrorMapper =
    Arc<dyn Fn(&(dyn Error + 'static)) -> Option<ToolError> + Send + Sync>;

impl ToolError {
    fn public(code: Code, message: impl Into<String>) -> Self {
        Self(Cause::Public(Failure::new(code, message)))
    }

    /// One input is wrong. A name that starts with `/` is taken as a JSON Pointer.
    pub fn input(name: &str, reason: impl Into<String>) -> Self {
        Self::inputs([name], reason)
    }

    /// Several inputs are wrong together. Each gets a violation.
    pub fn inputs<'a>(names: impl IntoIterator<Item = &'a str>, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        let path =
            |name: &str| if name.starts_with('/') { name.to_owned() } else { pointer([name]) };
        let violations: Vec<_> =
            names.into_iter().map(|name| Violation::new(path(name), &*reason)).collect();
        if violations.is_empty() {
            Self::public(Code::InvalidInput, reason)
        } else {
            Self(Cause::Public(Failure::invalid(violations)))
        }
    }

    /// The caller may not do this.
    pub fn access(reason: impl Into<String>) -> Self {
        Self::public(Code::Denied, reason)
    }

    /// The work failed, for a reason that the caller may know.
    pub fn runtime(reason: impl Into<String>) -> Self {
        Self::public(Code::Failed, reason)
    }

    /// What the call is about does not exist.
    pub fn not_found(reason: impl Into<String>) -> Self {
        Self::public(Code::NotFound, reason)
    }

    /// The call is at odds with the present state.
    pub fn conflict(reason: impl Into<String>) -> Self {
        Self::public(Code::Conflict, reason)
    }

    /// The same call may work after the delay.
    pub fn retry_later(reason: impl Into<String>, delay: Duration) -> Self {
        Self(Cause::Public(Failure::new(Code::RetryLater, reason).with_retry_after(delay)))
    }

    /// An error for the log alone.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self(Cause::Boxed(cause.to_string().into()))
    }

    /// A nested call's failure, in the terms of the call around it.
    fn from_nested(inner: &Details) -> Self {
        let tool = inner.nested_tool.as_deref();
        let text = Failure(Box::new(inner.clone())).to_string();
        // The violations point into arguments that the outer caller never sent.
        let text = match tool.filter(|_| !inner.violations.is_empty()) {
            Some(tool) => format!("in a nested call of `{tool}`: {text}"),
            None => text,
        };
        let mut outer = match inner.code {
            // Approving or renaming the outer call would not help.
            Code::NeedsConfirmation => {
                Failure::new(Code::Denied, format!("{text}, so no other tool can call it"))
            }
            Code::UnknownTool => Failure::new(Code::Denied, text),
            Code::MalformedJson | Code::TooLarge => Failure::new(Code::Failed, text),
            code => Failure::new(code, text),
        };
        outer.0.is_passed_on = inner.nested_tool.is_some() || inner.is_passed_on;
        outer.0.retry_after = inner.retry_after;
        outer.0.masked.clone_from(&inner.masked);
        Self(Cause::Public(outer))
    }

    /// What the caller may know of it.
    #[cold]
    pub(crate) fn to_failure(&self, mapper: Option<&ErrorMapper>) -> Failure {
        let error: &(dyn Error + 'static) = match &self.0 {
            Cause::Public(failure) => return failure.clone(),
            Cause::Private(error) => error.as_ref(),
            Cause::Boxed(error) => error.as_ref(),
        };
        let chain = || std::iter::successors(Some(error), |error| (*error).source());
        let public = chain().find_map(|error| {
            if let Some(Carried(carried)) = error.downcast_ref() {
                return Some(carried.to_failure(mapper));
            }
            let nested = error.downcast_ref().map(Self::from_nested);
            Some(nested.or_else(|| mapper?(error))?.to_failure(None))
        });
        public.unwrap_or_else(|| {
            Failure::internal(chain().map(ToString::to_string).collect::<Vec<_>>().join(": "))
        })
    }
}

/// A [`ToolError`] on its way through `anyhow`.
#[derive(Debug)]
struct Carried(ToolError);

impl fmt::Display for Carried {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Error for Carried {}

/// It stays as public, or as private, as it was.
impl From<ToolError> for anyhow::Error {
    fn from(error: ToolError) -> Self {
        match error.0 {
            Cause::Private(error) => error,
            _ => Self::new(Carried(error)),
        }
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>> + 'static> From<E> for ToolError {
    fn from(error: E) -> Self {
        // Boxing an anyhow error would hide the type inside it from the registry's mapper.
        let mut slot = Some(error);
        let as_anyhow = (&mut slot as &mut dyn Any).downcast_mut().and_then(Option::take);
        match (as_anyhow, slot) {
            (Some(error), _) => Self(Cause::Private(error)),
            (None, error) => Self(Cause::Boxed(error.map_or_else(|| "".into(), Into::into))),
        }
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Public(failure) => failure.fmt(formatter),
            Cause::Private(error) => write!(formatter, "{error:#}"),
            Cause::Boxed(error) => error.fmt(formatter),
        }
    }
}

impl fmt::Debug for ToolError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ToolError").field(&self.to_string()).finish()
    }
}
