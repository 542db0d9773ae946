//! From declared inputs and presets to the schemas that are enforced and published.

use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use super::fallbacks::{Fallback, apply_presets, check_defaults, property};
use super::fault::{FaultKind, Faults};
use super::presets::Presets;
use crate::check::{Compiled, compile};
use crate::schema::{self, Direction, mark, walk};
use crate::tool::{Declared, Input, SchemaFn, Source};

/// Unless the tool says otherwise. Each is a copy, so a short id repeated could fill the memory.
const MAX_ENTITIES: u32 = 1000;

pub(super) struct Inputs {
    pub(super) compiled: Compiled,
    pub(super) published: Value,
    pub(super) fallbacks: Vec<Fallback>,
}

/// What schemars says of each type that refers to no definition.
pub(super) type KnownTypes = foldhash::HashMap<SchemaFn, Value>;

/// `None` only after a fault.
pub(super) fn build(
    tool: &Declared,
    presets: &Presets,
    known: &mut KnownTypes,
    faults: &mut Faults,
) -> Option<Inputs> {
    match schemas(tool, presets, known, faults) {
        Ok(inputs) => Some(inputs),
        Err(cause) => {
            faults.add(FaultKind::Input, format!("its input schema: {cause}"));
            None
        }
    }
}

fn schemas(
    tool: &Declared,
    presets: &Presets,
    known: &mut KnownTypes,
    faults: &mut Faults,
) -> Result<Inputs, String> {
    let mut fallbacks = Vec::new();
    let mut root = match &tool.input_schema {
        Some(_) if !tool.inputs.is_empty() => return Err("cannot stand beside typed inputs".into()),
        Some(written) => schema::written_root(written.clone(), Direction::Input)?,
        None => inferred_root(&tool.inputs, known, &mut fallbacks, faults),
    };
    for (input, narrower) in &tool.narrowings {
        match property(&mut root, input, "its derivative") {
            Ok(declared) => {
                schema::intersect(declared, schema::embed_written(narrower.clone(), input));
            }
            Err(fault) => faults.add(FaultKind::Input, fault),
        }
    }
    apply_presets(&mut root, presets, &mut fallbacks, faults)?;
    let compiled = compile(&root)?;
    check_defaults(&compiled, presets, &mut fallbacks, faults);

    let mut published = mark::published(root);
    if let Some(Value::Object(properties)) = published.get_mut("properties") {
        properties.retain(|name, _| !presets.lock.contains_key(name));
        for secret in fallbacks.iter().filter(|fallback| compiled.holds_secret(&fallback.input)) {
            if let Some(Value::Object(schema)) = properties.get_mut(&secret.input) {
                schema.shift_remove("default");
            }
        }
    }
    Ok(Inputs { compiled, published, fallbacks })
}

fn inferred_root(
    inputs: &[Input],
    known: &mut KnownTypes,
    fallbacks: &mut Vec<Fallback>,
    faults: &mut Faults,
) -> Value {
    let mut generator = schema::generator(Direction::Input);
    let mut properties = Map::with_capacity(inputs.len());
    let mut required = Vec::with_capacity(inputs.len());
    for input in inputs {
        let name = &input.name;
        let schema = input_schema(input, &mut generator, known).unwrap_or_else(|cause| {
            faults.add(FaultKind::Input, format!("input `{name}`: {cause}"));
            json!({})
        });
        if properties.insert(name.clone(), schema).is_some() {
            faults.add(FaultKind::Input, format!("has two inputs named `{name}`"));
        }
        match &input.default {
            Some(Ok(Value::Null)) if input.kind.is_optional => {}
            Some(Ok(value)) => {
                fallbacks.push(Fallback {
                    input: name.clone(),
                    value: value.clone(),
                    is_locked: false,
                });
            }
            _ if input.kind.is_optional => {}
            _ => required.push(Value::from(&**name)),
        }
    }
    let mut root = Map::with_capacity(4);
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    if !required.is_empty() {
        root.insert("required".into(), required.into());
    }
    root.insert("additionalProperties".into(), false.into());
    schema::finish_definitions(&mut root, generator, Direction::Input);
    root.into()
}

fn input_schema(
    input: &Input,
    generator: &mut SchemaGenerator,
    known: &mut KnownTypes,
) -> Result<Value, String> {
    let mut schema = match (&input.written, input.kind.source) {
        (Some(written), _) => schema::embed_written(written.clone(), &input.name),
        (None, Source::Type(infer)) => schema_of_type(infer, generator, known),
        (None, Source::Entity(infer, entity)) => {
            infer(generator, entity.handles.is_some()).to_value()
        }
    };
    if schema == true {
        schema = json!({});
    }
    if input.written.is_none() && input.kind.is_optional && !input.kind.is_nullable {
        schema::remove_null(&mut schema);
    }
    let object = schema.as_object_mut().ok_or("its schema must be a JSON object")?;
    // Before tidying, which adds the variants of an enum to the description.
    object.extend(input.label.clone().map(|label| ("title".into(), label.into())));
    object.extend(input.description.clone().map(|text| ("description".into(), text.into())));
    if let Some(entity) = input.entity_type() {
        let or_handle = if entity.handles.is_some() { " or handle" } else { "" };
        walk::append_description(
            object,
            " ",
            &format!("Give the {}'s id{or_handle}.", entity.kind),
        );
    }
    if input.written.is_none() {
        schema::tidy(&mut schema, Direction::Input);
    }
    for (depth, constraint) in &input.constraints {
        if !constraint.apply(&mut schema, *depth) {
            let place = if *depth == 0 { "its type" } else { "the type inside it" };
            return Err(format!("`{}` cannot be enforced on {place}", constraint.word()));
        }
    }
    if input.entity_type().is_some_and(|entity| entity.is_list) && schema.get("maxItems").is_none()
    {
        schema["maxItems"] = MAX_ENTITIES.into();
    }
    let default =
        input.default.clone().transpose().map_err(|cause| format!("its default {cause}"))?;
    if let Some(default) = default.filter(|default| !default.is_null()) {
        schema["default"] = default;
    }
    if !input.examples.is_empty() {
        let examples = input.examples.iter().cloned().collect::<Result<Value, _>>();
        schema["examples"] = examples.map_err(|cause| format!("an example {cause}"))?;
    }
    if input.is_secret {
        schema["writeOnly"] = true.into();
    }
    Ok(schema)
}

fn schema_of_type(
    infer: SchemaFn,
    generator: &mut SchemaGenerator,
    known: &mut KnownTypes,
) -> Value {
    if let Some(schema) = known.get(&infer) {
        return schema.clone();
    }
    let schema = infer(generator).to_value();
    if generator.definitions().is_empty() {
        known.insert(infer, schema.clone());
    }
    schema
}
