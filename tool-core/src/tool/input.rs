//! One declared input.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::callback::{Callback, Refinement, Step};
use crate::call::Call;
use crate::entity::{EntityInput, EntityType, HandleCodec, Handled};
use crate::json::{Absent, given_null};
use crate::result::ToolError;
use crate::schema::Constraint;
use crate::seal::Seal;
use crate::sync::BoxFuture;

pub(crate) type SchemaFn = fn(&mut SchemaGenerator) -> Schema;

/// What a tool can take: any `Deserialize + JsonSchema` that is `Send`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's input",
    label = "needs `Deserialize`, `JsonSchema` and `Send`",
    note = "if it is state or the caller's user, mark the parameter `#[context]`; if it is loaded by id, `#[input(entity)]`",
    note = "if callers send it, add `#[derive(Deserialize, JsonSchema)]`, with schemars 1",
    note = "a type of chrono, jiff, rust_decimal, url or uuid needs that feature of tool-core, and its own `serde`"
)]
pub trait Parameter<'de>: Sized + Send {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn input_type() -> InputType;
    #[doc(hidden)]
    fn read(call: &Call<'de>, name: &str) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<'de, T: Deserialize<'de> + JsonSchema + Send> Parameter<'de> for T {
    const SEAL: Seal = Seal;

    fn input_type() -> InputType {
        InputType::decoding::<T>(Source::Type(SchemaGenerator::subschema_for::<T>))
    }

    #[inline]
    fn read(call: &Call<'de>, name: &str) -> Option<Self> {
        call.input(name)
    }
}

/// What an input's Rust type says about it.
#[doc(hidden)]
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub struct InputType {
    pub(crate) source: Source,
    pub(crate) type_name: &'static str,
    pub(crate) is_optional: bool,
    /// An `Option<Option<T>>`, to which null is a value of its own.
    pub(crate) is_nullable: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Type(SchemaFn),
    Entity(fn(&mut SchemaGenerator, bool) -> Schema, EntityType),
}

impl InputType {
    pub(crate) fn decoding<'de, T: Deserialize<'de>>(source: Source) -> Self {
        let is_optional = T::deserialize(Absent).is_ok();
        Self {
            source,
            type_name: type_name::<T>(),
            is_optional,
            is_nullable: is_optional && given_null::<T>().is_some(),
        }
    }

    pub(crate) fn entity<T: EntityInput>(handles: Option<HandleCodec>) -> Self {
        let source = Source::Entity(T::schema, EntityType::of::<T::Entity>(handles, T::IS_LIST));
        Self {
            source,
            type_name: type_name::<T>(),
            is_optional: T::IS_OPTIONAL,
            is_nullable: false,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Refiner {
    pub(crate) depends_on: Vec<String>,
    pub(crate) refine: Callback<Result<Value, ToolError>>,
}

/// One input of a tool that is made with [`ToolBuilder`](crate::ToolBuilder).
#[derive(Clone)]
#[must_use]
pub struct Input {
    pub(crate) name: String,
    pub(crate) kind: InputType,
    pub(crate) written: Option<Value>,
    pub(crate) description: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) default: Option<Result<Value, String>>,
    pub(crate) examples: Vec<Result<Value, String>>,
    pub(crate) is_secret: bool,
    /// Its author said that it is an input, rather than leaving out `#[context]`.
    pub(crate) is_marked: bool,
    /// Each with how many lists or maps down it applies.
    pub(crate) constraints: Vec<(usize, Constraint)>,
    pub(crate) operations: Vec<&'static str>,
    /// The registry refuses more than one.
    pub(crate) refiners: Vec<Refiner>,
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<Value, String> {
    let mut tape = crate::json::Tape::default();
    let root = tape.encode(value, usize::MAX).map_err(|error| error.to_string())?;
    let mut value = tape.get(root).to_value();
    crate::schema::without_null_fields(&mut value);
    Ok(value)
}

impl Input {
    /// An input whose schema, and whether it is optional, follow from `T`.
    pub fn of<'de, T: Parameter<'de>>(name: impl Into<String>) -> Self {
        Self { is_marked: true, ..Self::new(name.into(), T::input_type()) }
    }

    /// An input that takes an id, as `#[input(entity(op = "..."))]` does. The caller must be allowed
    /// to view the entity, and to do each of `operations`.
    ///
    /// `T` is an [`Entity`](crate::Entity) or a [`Handle`](crate::Handle), alone or in an `Option` or
    /// a `Vec`. Take it with [`Call::entity`]. It takes a handle too if `T` has a `Handle` in it.
    pub fn entity<T: EntityInput>(
        name: impl Into<String>,
        operations: impl IntoIterator<Item = &'static str>,
    ) -> Self {
        Self::of_entity(name.into(), InputType::entity::<T>(T::handle_codec()), operations)
    }

    /// Like [`entity`](Self::entity), for a tool that takes a handle and only reads what it holds.
    pub fn entity_or_handle<T: EntityInput<Entity: Handled>>(
        name: impl Into<String>,
        operations: impl IntoIterator<Item = &'static str>,
    ) -> Self {
        let kind = InputType::entity::<T>(Some(HandleCodec::of::<T::Entity>()));
        Self::of_entity(name.into(), kind, operations)
    }

    fn of_entity(
        name: String,
        kind: InputType,
        operations: impl IntoIterator<Item = &'static str>,
    ) -> Self {
        let mut operations: Vec<_> = operations.into_iter().collect();
        if operations.is_empty() {
            operations.push("view");
        }
        Self { is_marked: true, operations, ..Self::new(name, kind) }
    }

    pub(crate) fn new(name: String, kind: InputType) -> Self {
        Self {
            name,
            kind,
            written: None,
            description: None,
            label: None,
            default: None,
            examples: Vec::new(),
            is_secret: false,
            is_marked: false,
            constraints: Vec::new(),
            operations: Vec::new(),
            refiners: Vec::new(),
        }
    }

    /// Says what it is for.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Names it for people.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Gives the value that applies when the call has none.
    pub fn default(self, value: impl Serialize) -> Self {
        Self { default: Some(to_json(&value)), ..self }
    }

    /// Adds an example.
    pub fn example(mut self, value: impl Serialize) -> Self {
        self.examples.push(to_json(&value));
        self
    }

    /// Keeps its value out of every message.
    pub fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    /// Uses this schema instead of the type's.
    pub fn schema(self, schema: impl Into<Value>) -> Self {
        Self { written: Some(schema.into()), ..self }
    }

    /// Adds a rule.
    pub fn constraint(self, constraint: Constraint) -> Self {
        self.constraint_inside(0, constraint)
    }

    /// Adds a rule for what is `depth` lists or maps down, as `inner(...)` does.
    pub fn constraint_inside(mut self, depth: usize, constraint: Constraint) -> Self {
        self.constraints.push((depth, constraint));
        self
    }

    /// Narrows its schema at each call, from the inputs that it depends on.
    ///
    /// The closure should read no other input: only those have been checked when it runs.
    pub fn refine<R: Refinement>(
        self,
        depends_on: impl IntoIterator<Item: Into<String>>,
        refine: impl Fn(&Call<'_>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.refined_by(
            depends_on,
            Arc::new(move |call| Step::Ready(Some(refine(call).into_schema()))),
        )
    }

    /// Like [`refine`](Self::refine), for a closure that waits: `|call| Box::pin(async move { ... })`.
    pub fn refine_async<R: Refinement + 'static>(
        self,
        depends_on: impl IntoIterator<Item: Into<String>>,
        refine: impl for<'a> Fn(&'a Call<'a>) -> BoxFuture<'a, R> + Send + Sync + 'static,
    ) -> Self {
        self.refined_by(depends_on, Arc::new(move |call| Step::after(refine(call), R::into_schema)))
    }

    fn refined_by(
        mut self,
        depends_on: impl IntoIterator<Item: Into<String>>,
        refine: Callback<Result<Value, ToolError>>,
    ) -> Self {
        let depends_on = depends_on.into_iter().map(Into::into).collect();
        self.refiners.push(Refiner { depends_on, refine });
        self
    }

    pub(crate) fn entity_type(&self) -> Option<EntityType> {
        match self.kind.source {
            Source::Entity(_, entity) => Some(entity),
            Source::Type(_) => None,
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Input")
            .field("name", &self.name)
            .field("type", &self.kind.type_name)
            .finish_non_exhaustive()
    }
}
