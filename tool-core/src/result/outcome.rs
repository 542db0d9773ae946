//! What a tool's function may return.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use super::ToolError;
use super::minting::{Minted, Minting};
use crate::json::{BoxedTape, EncodeError};
use crate::seal::Seal;

/// Outputs with a message, or a failure that may still carry outputs.
///
/// ```
/// use tool_core::{Outcome, ToolError, tool};
///
/// /// Sends the newsletter.
/// #[tool(operation = Trigger, permission = "send mail", output = "sent")]
/// fn send_newsletter(recipients: Vec<String>) -> Outcome<usize> {
///     match recipients.len() {
///         count @ ..=100 => Outcome::success(count).with_message("Everyone has it."),
///         _ => Outcome::failure(ToolError::runtime("the daily quota ran out")).with_outputs(100),
///     }
/// }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Outcome<T> {
    outputs: Option<T>,
    message: Option<String>,
    error: Option<ToolError>,
}

impl<T> Outcome<T> {
    /// The tool worked.
    pub fn success(outputs: T) -> Self {
        Self { outputs: Some(outputs), message: None, error: None }
    }

    /// The tool failed. The error gives the category and the message.
    pub fn failure(error: ToolError) -> Self {
        Self { outputs: None, message: None, error: Some(error) }
    }

    /// Says something about a success.
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// Gives outputs with a failure. They are checked like any others.
    ///
    /// They are left out if they hold a new [`Handle`](crate::Handle), which a failure does not store.
    pub fn with_outputs(self, outputs: T) -> Self {
        Self { outputs: Some(outputs), ..self }
    }

    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { outputs: self.outputs.map(change), message: self.message, error: self.error }
    }
}

/// A tool's return value, serialized and not yet checked. Its root is at position 0.
#[doc(hidden)]
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub struct Produced {
    pub(crate) value: Option<Result<BoxedTape, EncodeError>>,
    pub(crate) extras: Option<Box<Extras>>,
}

/// What most calls have none of.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) message: Option<String>,
    pub(crate) error: Option<ToolError>,
    pub(crate) handles: Vec<Minted>,
}

impl Produced {
    #[cold]
    pub(crate) fn failed(error: ToolError) -> Self {
        Self {
            value: None,
            extras: Some(Box::new(Extras { error: Some(error), ..Extras::default() })),
        }
    }
}

/// What a tool can return, alone or in a `Result`: any `Serialize + JsonSchema`, or an [`Outcome`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's output",
    label = "needs `Serialize` and `JsonSchema`",
    note = "add `#[derive(Serialize, JsonSchema)]` to the type",
    note = "if it has both, check that its schemars is version 1, as `tool_core::schemars` is"
)]
pub trait Output {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn schema(generator: &mut SchemaGenerator) -> Schema;
    #[doc(hidden)]
    fn produce(self, max_bytes: usize) -> Produced;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> Output for T {
    const SEAL: Seal = Seal;

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }

    #[inline]
    fn produce(self, max_bytes: usize) -> Produced {
        let mut tape = BoxedTape::default();
        let minting = Minting::begin();
        let value = Some(tape.encode(&self, max_bytes).map(|_| tape));
        Produced {
            value,
            extras: minting.take().map(|handles| Box::new(Extras { handles, ..Extras::default() })),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> Output for Outcome<T> {
    const SEAL: Seal = Seal;

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }

    fn produce(self, max_bytes: usize) -> Produced {
        let mut produced =
            self.outputs.map(|outputs| outputs.produce(max_bytes)).unwrap_or_default();
        let extras = produced.extras.get_or_insert_default();
        extras.message = self.message;
        extras.error = self.error;
        produced
    }
}
