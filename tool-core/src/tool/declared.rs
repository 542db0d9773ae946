//! Everything that the macro and the builder can say about a tool.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::callback::{Requirement, Rule};
use super::derivative::Derivative;
use super::input::{Input, SchemaFn};
use crate::context::Shared;
use crate::definition::Operation;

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
    pub(crate) requirements: Vec<Requirement>,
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
    /// It may block its thread, as a plain `fn` does, so a server keeps it off its executor.
    pub(crate) blocks: bool,
    /// Its function or one of its rules is `async`.
    pub(crate) waits: bool,
}

impl Declared {
    pub(super) fn new(id: String, operation: Operation, location: (&'static str, u32)) -> Self {
        Self {
            id,
            operation,
            location,
            label: None,
            description: String::new(),
            destructive: None,
            idempotent: None,
            confirm: false,
            timeout: None,
            max_in_flight: None,
            icon: None,
            tags: Vec::new(),
            forms: BTreeMap::new(),
            rules: Rules::default(),
            requirements: Vec::new(),
            inputs: Vec::new(),
            input_schema: None,
            narrowings: Vec::new(),
            output: DeclaredOutput::default(),
            needs: Vec::new(),
            data: Vec::new(),
            deriver: None,
            function: None,
            blocks: false,
            waits: false,
        }
    }

    /// The tool that a deriver has described, which is like this one in all else.
    pub(crate) fn derivative(&self, derivative: Derivative) -> Box<Self> {
        let Derivative { key, label, description, permissions, icon, tags, narrowings, data } =
            derivative;
        let mut tool = Box::new(self.clone());
        tool.id = format!("{}:{key}", self.id);
        tool.label = label.or_else(|| Some(format!("{}: {key}", self.label.as_ref()?)));
        if let Some(description) = description {
            tool.description = description;
        }
        if !permissions.is_empty() {
            tool.rules.permissions = permissions;
            tool.rules.public = false;
        }
        tool.icon = icon.or(tool.icon);
        tool.tags.extend(tags);
        tool.narrowings.extend(narrowings);
        tool.data.extend(data);
        tool.deriver = None;
        tool.function = None;
        tool
    }
}

/// Every part must allow, so adding one never lets another caller in.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub(crate) public: bool,
    pub(crate) permissions: Vec<String>,
    pub(crate) gates: Vec<Rule>,
    /// Rules over the inputs that can be asked on their own, and so before a refiner runs.
    pub(crate) over_inputs: Vec<Rule>,
    /// `Prepare` asks a rule over the inputs, which saves decoding them twice.
    pub(crate) is_in_prepare: bool,
    pub(crate) fingerprints: Vec<String>,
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
#[expect(missing_debug_implementations, reason = "only the macro's code can name it")]
pub struct Need {
    pub(crate) type_id: TypeId,
    pub(crate) type_name: &'static str,
    pub(crate) is_optional: bool,
    /// A `gate` or a requirement reads it, before any resource is open.
    pub(crate) is_early: bool,
}

impl Need {
    pub(crate) fn of<T: 'static>(is_optional: bool, is_early: bool) -> Self {
        Self { type_id: TypeId::of::<T>(), type_name: type_name::<T>(), is_optional, is_early }
    }
}
