//! Choosing by type what the macro cannot see in the tokens, so that aliases work.
//!
//! Method lookup prefers an inherent method to a trait's, and fewer references to more. Each
//! choice below rests on one of those.

use std::fmt::Debug;
use std::marker::PhantomData;

use serde::{Serialize, Serializer};

use crate::entity::{EntityInput, HandleCodec, Handled};
use crate::result::{Output, PublicError, ToolError};
use crate::tool::SchemaFn;

/// A type, as a value to call methods on.
pub struct Type<T>(PhantomData<fn() -> T>);

impl<T> Type<T> {
    pub const NEW: Self = Self(PhantomData);
}

/// Any `Result` is taken as one, whatever its error: as plain data, `Err` would pass for success.
impl<T, E> Type<Result<T, E>> {
    pub fn success(self) -> Type<T> {
        Type::NEW
    }

    #[inline]
    pub fn split(self, returned: Result<T, E>) -> Result<T, E> {
        returned
    }
}

pub trait NotAResult<T> {
    fn success(self) -> Type<T>;
    fn split(self, returned: T) -> Result<T, !>;
}

impl<T> NotAResult<T> for Type<T> {
    fn success(self) -> Type<T> {
        self
    }

    #[inline]
    fn split(self, returned: T) -> Result<T, !> {
        Ok(returned)
    }
}

pub fn type_of<T>(_: &T) -> Type<T> {
    Type::NEW
}

pub fn output_schema<T: Output>(_: Type<T>) -> SchemaFn {
    T::schema
}

/// An output whose schema is written by hand, and so needs no `JsonSchema`.
pub struct Written<T>(pub T);

impl<T: Serialize> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<T> schemars::JsonSchema for Written<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Written".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        true.into()
    }
}

impl<T> Type<crate::result::Outcome<T>> {
    pub fn written(self, outcome: crate::result::Outcome<T>) -> crate::result::Outcome<Written<T>> {
        outcome.map(Written)
    }
}

pub trait NotAnOutcome<T> {
    fn written(self, value: T) -> Written<T>;
}

impl<T> NotAnOutcome<T> for Type<T> {
    fn written(self, value: T) -> Written<T> {
        Written(value)
    }
}

/// Called as `(&&type_of(&error)).tool_error(error)`.
pub trait Converts<E> {
    fn tool_error(&self, error: E) -> ToolError;
}

impl<E: Into<ToolError>> Converts<E> for &Type<E> {
    fn tool_error(&self, error: E) -> ToolError {
        error.into()
    }
}

/// For errors that are not `std::error::Error`, or not `Send`.
pub trait OnlyPrints<E> {
    fn tool_error(&self, error: E) -> ToolError
    where
        E: Printable;
}

impl<E> OnlyPrints<E> for Type<E> {
    fn tool_error(&self, error: E) -> ToolError
    where
        E: Printable,
    {
        ToolError::internal(error.print())
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's error",
    label = "needs `Debug` at least, so that it can be logged"
)]
pub trait Printable {
    fn print(&self) -> String;
}

#[diagnostic::do_not_recommend]
impl<E: Debug> Printable for E {
    fn print(&self) -> String {
        format!("{self:?}")
    }
}

impl<E: PublicError> Type<E> {
    pub fn said_public(&self, error: &E) -> Option<ToolError> {
        error.public()
    }
}

pub trait SaysNothing<E> {
    fn said_public(&self, _: &E) -> Option<ToolError> {
        None
    }
}

impl<E> SaysNothing<E> for Type<E> {}

impl<T: EntityInput<Entity: Handled>> Type<T> {
    pub fn handles(self) -> Option<HandleCodec> {
        Some(HandleCodec::of::<T::Entity>())
    }
}

pub trait NoHandles: Sized {
    fn handles(self) -> Option<HandleCodec> {
        None
    }
}

impl<T> NoHandles for Type<T> {}
