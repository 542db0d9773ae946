//! The table that `#[tool]` emits for each tool, and how it fills in the builder.
//!
//! Rows are plain data with nothing to drop, which compiles far faster than a chain of calls.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::access::Access;
use crate::call::Call;
use crate::definition::Operation;
use crate::result::ToolError;
use crate::schema::Constraint;
use crate::tool::{
    Derivative, Input, InputType, Need, Prepared, Refiner, SchemaFn, Step, Tool, ToolBuilder, Tools,
};

type Pointer<T> = for<'a> fn(&'a Call<'a>) -> Step<'a, Option<T>>;

pub struct Spec<'t> {
    pub id: &'static str,
    pub operation: Operation,
    pub location: (&'static str, u32),
    pub function: TypeId,
    pub settings: &'t [Setting<'t>],
    pub params: &'t [Param<'t>],
    pub prepare: for<'a> fn(&'a Call<'a>) -> Step<'a, Option<Prepared<'a>>>,
}

#[derive(Clone, Copy)]
pub enum Setting<'t> {
    Label(&'t str),
    Description(&'t str),
    Permission(&'t str),
    Public,
    /// `Spec::prepare` asks the rule over the inputs.
    RuleInPrepare,
    /// A rule over the inputs that can be asked before a refiner runs.
    Rule(Pointer<Result<Access, ToolError>>),
    Gate(Pointer<Result<Access, ToolError>>),
    Fingerprint(&'t str),
    Destructive(bool),
    Idempotent(bool),
    Confirm(bool),
    Timeout(Duration),
    MaxInFlight(usize),
    Icon(&'t str),
    Tag(&'t str),
    Form(&'t str, &'t str),
    Requirements(Pointer<Result<(), String>>),
    Deriver(fn() -> Vec<Derivative>),
    Needs(Need),
    Output(SchemaFn),
    OutputName(&'t str),
    OutputLabel(&'t str),
    OutputDescription(&'t str),
    OutputSchema(fn() -> Value),
    Blocks,
    Waits,
}

pub struct Param<'t> {
    pub name: &'t str,
    pub kind: InputType,
    pub options: &'t [ParamOption<'t>],
}

#[derive(Clone, Copy)]
pub enum ParamOption<'t> {
    Description(&'t str),
    Label(&'t str),
    Default(fn() -> Result<Value, String>),
    Example(fn() -> Result<Value, String>),
    Secret,
    Marked,
    Schema(fn() -> Value),
    /// With how many lists or maps down it applies.
    Constraint(usize, Constraint),
    Operation(&'static str),
    Refine(&'t [&'t str], Pointer<Result<Value, ToolError>>),
}

pub fn add(tools: &mut Tools, spec: &Spec<'_>) {
    let builder = ToolBuilder::new(spec.id.into(), spec.operation, spec.location);
    let builder = spec.settings.iter().copied().fold(builder, apply_setting);
    let inputs = spec.params.iter().map(|param| {
        let mut input = Input::new(param.name.into(), param.kind);
        for option in param.options {
            apply_option(&mut input, *option);
        }
        input
    });
    let mut declared = builder.declared;
    declared.inputs = inputs.collect();
    declared.function = Some(spec.function);
    tools.tools.push(Tool { declared, prepare: Arc::new(spec.prepare) });
}

fn apply_setting(builder: ToolBuilder, setting: Setting<'_>) -> ToolBuilder {
    match setting {
        Setting::Label(label) => builder.label(label),
        Setting::Description(description) => builder.description(description.trim()),
        Setting::Permission(permission) => builder.permission(permission),
        Setting::Public => builder.public(),
        Setting::RuleInPrepare => builder.set(|tool| tool.rules.is_in_prepare = true),
        Setting::Rule(rule) => builder.set(|tool| tool.rules.over_inputs.push(Arc::new(rule))),
        Setting::Gate(gate) => builder.set(|tool| tool.rules.gates.push(Arc::new(gate))),
        Setting::Fingerprint(fingerprint) => builder.rule_fingerprint(fingerprint),
        Setting::Destructive(destructive) => builder.destructive(destructive),
        Setting::Idempotent(idempotent) => builder.idempotent(idempotent),
        Setting::Confirm(confirm) => builder.confirm(confirm),
        Setting::Timeout(timeout) => builder.timeout(timeout),
        Setting::MaxInFlight(calls) => builder.max_in_flight(calls),
        Setting::Icon(icon) => builder.icon(icon),
        Setting::Tag(tag) => builder.tag(tag),
        Setting::Form(purpose, name) => builder.form(purpose, name),
        Setting::Requirements(check) => builder.set(|tool| tool.requirements.push(Arc::new(check))),
        Setting::Deriver(derive) => builder.deriver(derive),
        Setting::Needs(need) => builder.set(|tool| tool.needs.push(need)),
        Setting::Output(schema) => builder.set(|tool| tool.output.inferred = Some(schema)),
        Setting::OutputName(name) => builder.output(name),
        Setting::OutputLabel(label) => builder.output_label(label),
        Setting::OutputDescription(text) => builder.output_description(text),
        Setting::OutputSchema(schema) => builder.output_schema(schema()),
        Setting::Blocks => builder.set(|tool| tool.blocks = true),
        Setting::Waits => builder.set(|tool| tool.waits = true),
    }
}

fn apply_option(input: &mut Input, option: ParamOption<'_>) {
    match option {
        ParamOption::Description(description) => {
            input.description = Some(description.trim().into());
        }
        ParamOption::Label(label) => input.label = Some(label.into()),
        ParamOption::Marked => input.is_marked = true,
        ParamOption::Secret => input.is_secret = true,
        ParamOption::Schema(schema) => input.written = Some(schema()),
        ParamOption::Default(value) => input.default = Some(value()),
        ParamOption::Example(value) => input.examples.push(value()),
        ParamOption::Constraint(depth, constraint) => input.constraints.push((depth, constraint)),
        ParamOption::Operation(operation) => input.operations.push(operation),
        ParamOption::Refine(depends_on, refine) => {
            let depends_on = depends_on.iter().map(|name| (*name).to_owned()).collect();
            input.refiners.push(Refiner { depends_on, refine: Arc::new(refine) });
        }
    }
}
