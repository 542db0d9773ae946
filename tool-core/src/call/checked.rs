//! The checked arguments of one call.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::Value;

use super::unchecked::Unchecked;
use crate::access::Account;
use crate::check::{Compiled, Violation};
use crate::context::{Context, Shared};
use crate::entity::{EntityInput, LoadedInput};
use crate::json::{Absent, DecodeError, Json, given_null};
use crate::result::{Cause, Failure, Output, Produced, ToolError};
use crate::sync::lock;
use crate::text::{cut_at, pointer};

/// What a tool takes and may give, as far as a call of it must know.
pub(crate) struct Signature {
    pub(crate) inputs: Compiled,
    /// What a derivative was given.
    pub(crate) data: Vec<Shared>,
    pub(crate) max_output_bytes: usize,
}

/// The arguments of a call that has come this far through the gate.
///
/// Only the gate makes one, and it cannot outlive the call. It is the only source of arguments
/// that a tool has.
pub struct Call<'a> {
    context: &'a Context,
    signature: &'a Signature,
    arguments: Option<Json<'a>>,
    entities: &'a [LoadedInput<'a>],
    /// Set while some inputs are at fault or have yet to be checked.
    unchecked: Option<&'a Unchecked<'a>>,
    /// What the parameters' own types have refused, of values that fit the schema.
    objections: Mutex<Vec<Violation>>,
    is_denied: AtomicBool,
}

impl<'a> Call<'a> {
    /// Who is calling.
    pub fn account(&self) -> &'a Account {
        &self.context.account
    }

    /// The call's surroundings.
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// One argument, after presets and conversion. Ask for an `Option` if it may be absent.
    ///
    /// Fails as bad input if it is not a `T`. In an access rule it also fails while a refiner has
    /// yet to check that input; the rule is then asked again later.
    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Result<T, ToolError> {
        self.require_checked(name)?;
        self.decode(name).map_err(|error| {
            ToolError(Cause::Public(Failure::invalid(vec![self.violation(name, &error)])))
        })
    }

    /// What an [entity input](crate::Input::entity) names, loaded. `T` is the type that the input
    /// was declared with. Like [`get`](Self::get), it fails while the input is not checked.
    pub fn entity<T: EntityInput>(&self, name: &str) -> Result<T, ToolError> {
        self.require_checked(name)?;
        self.loaded(name).ok_or_else(|| {
            ToolError::internal(format!(
                "`{name}` is no entity input of type `{}`",
                type_name::<T>()
            ))
        })
    }

    /// All the arguments, after presets and conversion. Secret ones are among them.
    pub fn arguments(&self) -> Value {
        if let Some(unchecked) = self.unchecked {
            unchecked.withhold_all();
            return Value::Null;
        }
        self.arguments.map(Json::to_value).unwrap_or_default()
    }

    /// What `#[context]` would give for this type: a derivative's data, state, the caller's user or
    /// a resource. Fails if there is none; declare it with
    /// [`ToolBuilder::needs`](crate::ToolBuilder::needs) to learn that when the registry is built.
    pub fn data<T: 'static>(&self) -> Result<&'a T, ToolError> {
        let missing = || ToolError::internal(format!("no `{}` was provided", type_name::<T>()));
        self.provided().ok_or_else(missing)
    }

    #[inline]
    fn withholds(&self, name: &str) -> bool {
        self.unchecked.is_some_and(|unchecked| unchecked.withhold(name))
    }

    fn require_checked(&self, name: &str) -> Result<(), ToolError> {
        if self.withholds(name) {
            return Err(ToolError::internal(format!("`{name}` has not been checked yet")));
        }
        Ok(())
    }

    #[inline]
    fn decode<T: Deserialize<'a>>(&self, name: &str) -> Result<T, DecodeError> {
        let Some(value) = self.arguments.and_then(|arguments| arguments.field(name)) else {
            return T::deserialize(Absent);
        };
        if value.is_null()
            && let Some(cleared) = given_null()
        {
            return Ok(cleared);
        }
        T::deserialize(value)
    }

    #[cold]
    fn violation(&self, name: &str, error: &DecodeError) -> Violation {
        // A type's own message may quote the value, and the path its keys.
        if self.context.is_nested() || self.signature.inputs.holds_secret(name) {
            return Violation::new(pointer([name]), "is not valid");
        }
        Violation::new(
            pointer([name].into_iter().chain(error.segments())),
            cut_at(&error.to_string(), 160),
        )
    }
}

/// For the gate, and for the code that `#[tool]` emits.
impl<'a> Call<'a> {
    #[inline]
    pub(crate) fn new(
        context: &'a Context,
        signature: &'a Signature,
        arguments: Option<Json<'a>>,
        entities: &'a [LoadedInput<'a>],
        unchecked: Option<&'a Unchecked<'a>>,
    ) -> Self {
        Self {
            context,
            signature,
            arguments,
            entities,
            unchecked,
            objections: Mutex::default(),
            is_denied: AtomicBool::new(false),
        }
    }

    /// Decodes a parameter. `None` if it is withheld, or if its type objects, which is noted.
    #[inline]
    pub(crate) fn input<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        if self.withholds(name) {
            return None;
        }
        match self.decode(name) {
            Ok(value) => Some(value),
            Err(error) => {
                self.note_objection(name, &error);
                None
            }
        }
    }

    #[cold]
    fn note_objection(&self, name: &str, error: &DecodeError) {
        lock(&self.objections).push(self.violation(name, error));
    }

    pub(crate) fn take_objections(&self) -> Vec<Violation> {
        std::mem::take(&mut lock(&self.objections))
    }

    pub(crate) fn loaded<T: EntityInput>(&self, name: &str) -> Option<T> {
        if self.withholds(name) {
            return None;
        }
        let loaded = self.entities.iter().find(|loaded| loaded.input == name);
        T::from_loaded(loaded.map(|loaded| &*loaded.entities))
    }

    /// Whether every input has been checked, and none is at fault.
    #[inline]
    pub(crate) fn is_sound(&self) -> bool {
        self.unchecked.is_none()
    }

    /// Says that a rule has denied already, so that the tool's own is not asked.
    pub(crate) fn note_denial(&self) {
        self.is_denied.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn is_denied(&self) -> bool {
        self.is_denied.load(Ordering::Relaxed)
    }

    /// Whatever `#[context]` can name.
    #[inline]
    pub(crate) fn provided<T: 'static>(&self) -> Option<&'a T> {
        self.provided_any(TypeId::of::<T>())?.downcast_ref()
    }

    fn provided_any(&self, wanted: TypeId) -> Option<&'a dyn Any> {
        match self.signature.data.iter().find(|data| (***data).type_id() == wanted) {
            Some(data) => Some(&**data),
            None => self.context.provided(wanted),
        }
    }

    /// Serializes what the tool returned.
    #[inline(always)]
    pub(crate) fn produce<T: Output>(&self, result: Result<T, ToolError>) -> Produced {
        match result {
            Ok(value) => value.produce(self.signature.max_output_bytes),
            Err(error) => Produced::failed(error),
        }
    }
}

/// Leaves out the arguments, some of which may be secret.
impl fmt::Debug for Call<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Call").field("context", self.context).finish_non_exhaustive()
    }
}
