//! A tool as its author declared it, before a registry has checked it.

mod builder;
mod callback;
mod derivative;
mod input;
mod set;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

pub use self::builder::ToolBuilder;
pub(crate) use self::callback::{Callback, Prepare, Run};
pub use self::callback::{Prepared, Refinement, Step, Verdict};
pub use self::derivative::Derivative;
pub use self::input::{Input, InputType, Parameter};
pub(crate) use self::input::{Refiner, SchemaFn, Source, to_json};
pub use self::set::{IntoTools, Service, ToolSource, Tools};
use crate::access::Access;
use crate::definition::Operation;
use crate::result::ToolError;

pub(crate) type Shared = Arc<dyn Any + Send + Sync>;

/// One tool, ready to join [`Tools`]. It can be called only through a registry.
#[derive(Clone)]
pub struct Tool {
    pub(crate) declared: Box<Declared>,
    pub(crate) prepare: Prepare,
}

impl Tool {
    /// Starts a tool without the macro. See [`ToolBuilder`].
    #[track_caller]
    pub fn builder(id: impl Into<String>, operation: Operation) -> ToolBuilder {
        let caller = std::panic::Location::caller();
        ToolBuilder::new(id.into(), operation, (caller.file(), caller.line()))
    }
}

/// Everything about a tool but its body.
#[derive(Clone)]
pub(crate) struct Declared {
    pub(crate) id: String,
    pub(crate) operation: Operation,
    pub(crate) location: (&'static str, u32),
    pub(crate) label: Option<String>,
    pub(crate) description: String,
    pub(crate) destructive: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) confirm: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_in_flight: Option<usize>,
    pub(crate) icon: Option<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) forms: BTreeMap<String, String>,
    pub(crate) rules: Rules,
    pub(crate) requirements: Option<Callback<Result<(), String>>>,
    pub(crate) inputs: Vec<Input>,
    /// A hand-written schema of all the inputs.
    pub(crate) input_schema: Option<Value>,
    /// What a derivative adds to the schemas of single inputs.
    pub(crate) narrowings: Vec<(String, Value)>,
    pub(crate) output: DeclaredOutput,
    pub(crate) needs: Vec<Need>,
    pub(crate) data: Vec<Shared>,
    pub(crate) deriver: Option<Arc<dyn Fn() -> Vec<Derivative> + Send + Sync>>,
    /// The type of the annotated function, by which nested calls name it.
    pub(crate) function: Option<TypeId>,
    /// A plain `fn`, which a server keeps off its executor.
    pub(crate) blocks: bool,
    /// Its function or one of its rules is `async`.
    pub(crate) waits: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub(crate) public: bool,
    pub(crate) permission: String,
    pub(crate) gate: Option<Callback<Result<Access, ToolError>>>,
    /// `Prepare` gives the verdict of a rule over the inputs.
    pub(crate) has_access_rule: bool,
    pub(crate) fingerprint: Option<String>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "equal pointers give equal schemas; unequal ones cost only time"
)]
pub(crate) struct DeclaredOutput {
    pub(crate) inferred: Option<SchemaFn>,
    pub(crate) written: Option<Value>,
    pub(crate) name: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) description: Option<String>,
}

/// A `#[context]` parameter.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Need {
    pub(crate) type_id: TypeId,
    pub(crate) type_name: &'static str,
    pub(crate) is_optional: bool,
    /// A `gate` or a requirement reads it, before any resource is open.
    pub(crate) is_early: bool,
}
