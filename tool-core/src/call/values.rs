//! The checked arguments of one call.

use std::any::{Any, TypeId, type_name};
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::Value;

use super::Context;
use crate::access::Account;
use crate::check::Violation;
use crate::entity::{EntityInput, Loaded};
use crate::json::{Absent, DecodeError, Json, given_null};
use crate::result::{Cause, Failure, ToolError};
use crate::sync::lock;
use crate::text::{cut_at, pointer};

/// The arguments of a call that has come this far through the gate.
///
/// Only the gate makes one, and it cannot outlive the call. It is the only source of arguments
/// that a tool has.
pub struct Call<'a> {
    context: &'a Context,
    arguments: Option<Json<'a>>,
    entities: &'a [(String, Vec<Loaded>)],
    /// What is wrong with the inputs, including what their own types have refused so far.
    violations: Mutex<Vec<Violation>>,
    has_violations: bool,
    /// An entity operation has denied already, so the tool's rule is not asked.
    pub(crate) is_denied: bool,
}

impl<'a> Call<'a> {
    #[inline]
    pub(crate) fn new(
        context: &'a Context,
        arguments: Option<Json<'a>>,
        entities: &'a [(String, Vec<Loaded>)],
        violations: Vec<Violation>,
    ) -> Self {
        let has_violations = !violations.is_empty();
        Self {
            context,
            arguments,
            entities,
            violations: violations.into(),
            has_violations,
            is_denied: false,
        }
    }

    /// A call as it stands before its arguments have been read.
    pub(crate) fn without_arguments(context: &'a Context) -> Self {
        Self::new(context, None, &[], Vec::new())
    }

    /// Who is calling.
    pub fn account(&self) -> &'a Account {
        &self.context.account
    }

    /// The call's surroundings.
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// One argument, after presets and conversion. Ask for an `Option` if it may be absent.
    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Result<T, ToolError> {
        let failure = |error| Failure::invalid(vec![self.violation(name, &error)]);
        self.decode(name).map_err(|error| ToolError(Cause::Public(failure(error))))
    }

    /// All the arguments, after presets and conversion. Secret ones are among them.
    pub fn arguments(&self) -> Value {
        self.arguments.map(Json::to_value).unwrap_or_default()
    }

    /// The data that a derived tool was given, or else the application state, of this type.
    pub fn data<T: 'static>(&self) -> Result<&'a T, ToolError> {
        let missing = || ToolError::internal(format!("no `{}` was provided", type_name::<T>()));
        self.provided().ok_or_else(missing)
    }

    #[inline]
    fn decode<T: Deserialize<'a>>(&self, name: &str) -> Result<T, DecodeError> {
        let Some(value) = self.field(name) else { return T::deserialize(Absent) };
        match if value.is_null() { given_null() } else { None } {
            Some(cleared) => Ok(cleared),
            None => T::deserialize(value),
        }
    }

    #[inline]
    fn field(&self, name: &str) -> Option<Json<'a>> {
        self.arguments?.field(name)
    }

    #[cold]
    fn violation(&self, name: &str, error: &DecodeError) -> Violation {
        // A type's own message may quote the value, and the path its keys.
        if self.context.is_nested() || self.context.entry().inputs.holds_secret(name) {
            return Violation::new(pointer([name]), "is not valid");
        }
        Violation::new(
            pointer([name].into_iter().chain(error.segments())),
            cut_at(&error.to_string(), 160),
        )
    }

    /// Decodes a parameter, or notes why not.
    #[inline]
    pub(crate) fn input<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        if self.has_violations && self.is_at_fault(name) {
            return None;
        }
        match self.decode(name) {
            Ok(value) => Some(value),
            Err(error) => self.note(name, &error).and(None),
        }
    }

    #[cold]
    fn note(&self, name: &str, error: &DecodeError) -> Option<()> {
        lock(&self.violations).push(self.violation(name, error));
        None
    }

    #[cold]
    fn is_at_fault(&self, name: &str) -> bool {
        lock(&self.violations).iter().any(|violation| violation.concerns(name))
    }

    pub(crate) fn entity<T: EntityInput>(&self, name: &str) -> Option<T> {
        let loaded = self.entities.iter().find(|(input, _)| input == name);
        T::from_loaded(loaded.map(|(_, loaded)| &**loaded))
    }

    /// Whether step 4 found nothing wrong.
    #[inline]
    pub(crate) fn is_sound(&self) -> bool {
        !self.has_violations
    }

    pub(crate) fn take_violations(&self) -> Vec<Violation> {
        std::mem::take(&mut lock(&self.violations))
    }

    /// Whatever `#[context]` can name.
    #[inline]
    pub(crate) fn provided<T: 'static>(&self) -> Option<&'a T> {
        self.provided_any(TypeId::of::<T>())?.downcast_ref()
    }

    fn provided_any(&self, wanted: TypeId) -> Option<&'a dyn Any> {
        let context = self.context;
        if wanted == TypeId::of::<Account>() {
            return Some(&context.account);
        }
        if wanted == TypeId::of::<Context>() {
            return Some(context);
        }
        let own = context.entry().data.iter().find(|data| (***data).type_id() == wanted);
        if let Some(value) = own.or_else(|| context.registry.settings().states.get(&wanted)) {
            return Some(&**value);
        }
        match context.resource_index(wanted) {
            Some(index) => Some(&**context.scope.get()?.resources[index].get()?),
            None => Some(context.account.any_user()?),
        }
    }
}
