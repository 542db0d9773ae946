//! From declared inputs and presets to the schemas that are enforced and published.

use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use super::Stage;
use super::known::Known;
use super::preset::{Presets, convert};
use crate::check::{Compiled, compile};
use crate::schema::{self, Direction, mark, walk};
use crate::text::suggestion;
use crate::tool::{Declared, Input, SchemaFn, Source};

/// Unless the tool says otherwise. Each is a copy, so a short id repeated could fill the memory.
const MAX_ENTITIES: u32 = 1000;

/// The value that an input has when the call gives none.
pub(crate) struct Fallback {
    pub(crate) input: String,
    pub(crate) value: Value,
    /// The call may not give one.
    pub(crate) is_locked: bool,
}

pub(super) struct Inputs {
    pub(super) compiled: Compiled,
    pub(super) published: Value,
    pub(super) fallbacks: Vec<Fallback>,
}

pub(super) fn build(
    tool: &Declared,
    presets: &Presets,
    known: &mut Known,
    faults: &mut Vec<String>,
) -> Option<Inputs> {
    let mut fallbacks = Vec::new();
    let root = match &tool.input_schema {
        Some(_) if !tool.inputs.is_empty() => Err("cannot stand beside typed inputs".into()),
        Some(written) => schema::written_root(written.clone(), Direction::Input),
        None => Ok(inferred_root(&tool.inputs, known, &mut fallbacks, faults)),
    };
    let compiled = root.and_then(|mut root| {
        for (input, narrower) in &tool.narrowings {
            let narrower = schema::embed_written(narrower.clone(), input);
            property(&mut root, input, "its derivative", faults).into_iter().for_each(|declared| {
                schema::intersect(declared, narrower.clone());
            });
        }
        apply_presets(&mut root, presets, &mut fallbacks, faults)?;
        Ok((compile(&root)?, root))
    });
    let (compiled, root) =
        compiled.map_err(|cause| faults.push(format!("its input schema: {cause}"))).ok()?;
    let mut published = mark::published(root);
    if let Some(Value::Object(properties)) = published.get_mut("properties") {
        properties.retain(|name, _| !presets.lock.contains_key(name));
    }
    Some(Inputs { compiled, published, fallbacks })
}

fn inferred_root(
    inputs: &[Input],
    known: &mut Known,
    fallbacks: &mut Vec<Fallback>,
    faults: &mut Vec<String>,
) -> Value {
    let mut generator = schema::generator(Direction::Input);
    let (mut properties, mut required) =
        (Map::with_capacity(inputs.len()), Vec::with_capacity(inputs.len()));
    for input in inputs {
        let name = &input.name;
        let schema = input_schema(input, &mut generator, known).unwrap_or_else(|cause| {
            faults.push(format!("input `{name}`: {cause}"));
            json!({})
        });
        if properties.insert(name.clone(), schema).is_some() {
            faults.push(format!("has two inputs named `{name}`"));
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
    known: &mut Known,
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
    let holds_secret = input.is_secret
        || walk::any(&schema, &mut |part| part.get("writeOnly").is_some_and(|flag| flag == true));
    let default =
        input.default.clone().transpose().map_err(|cause| format!("its default {cause}"))?;
    if let Some(default) = default.filter(|default| !default.is_null() && !holds_secret) {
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

fn schema_of_type(infer: SchemaFn, generator: &mut SchemaGenerator, known: &mut Known) -> Value {
    if let Some(schema) = known.inputs.get(&infer) {
        return schema.clone();
    }
    let schema = infer(generator).to_value();
    if generator.definitions().is_empty() {
        known.inputs.insert(infer, schema.clone());
    }
    schema
}

fn property<'r>(
    root: &'r mut Value,
    input: &str,
    who: &str,
    faults: &mut Vec<String>,
) -> Option<&'r mut Value> {
    let properties = root.get_mut("properties")?.as_object_mut()?;
    if !properties.contains_key(input) {
        let near = suggestion(input, properties.keys().map(String::as_str));
        faults.push(format!("{who} names `{input}`, which is not an input{near}"));
    }
    properties.get_mut(input).filter(|schema| schema.is_object())
}

fn apply_presets(
    root: &mut Value,
    presets: &Presets,
    fallbacks: &mut Vec<Fallback>,
    faults: &mut Vec<String>,
) -> Result<(), String> {
    if presets.set.is_empty() && presets.lock.is_empty() {
        return Ok(());
    }
    let declared = compile(root)?;
    let configured = presets.set.iter().filter(|(input, _)| !presets.lock.contains_key(*input));
    let locked = presets.lock.iter().map(|preset| (preset, true));
    for ((input, value), is_locked) in configured.map(|preset| (preset, false)).chain(locked) {
        let (Some(schema), Some(node)) =
            (property(root, input, "a preset", faults), declared.property(input))
        else {
            continue;
        };
        let mut value = value.clone();
        let violations = convert(&declared, node, input, &mut value);
        faults.extend(violations.iter().map(|violation| format!("its preset: {violation}")));
        if is_locked {
            (schema[mark::HIDDEN], schema["writeOnly"]) = (true.into(), true.into());
        } else if !declared.nodes[node].holds_secret {
            schema["default"] = value.clone();
        }
        if let Some(Value::Array(required)) = root.get_mut("required") {
            required.retain(|name| name != input);
        }
        fallbacks.retain(|earlier| earlier.input != *input);
        fallbacks.push(Fallback { input: input.clone(), value, is_locked });
    }
    Ok(())
}

/// The inputs that are refined or loaded, each after those that it depends on.
pub(super) fn stages(tool: &Declared, faults: &mut Vec<String>) -> Vec<Stage> {
    fn dependencies(input: &Input) -> impl Iterator<Item = &String> {
        input.refiner.iter().flat_map(|refiner| &refiner.depends_on)
    }
    let names = || tool.inputs.iter().map(|input| &*input.name);
    let is_staged = |input: &&Input| input.refiner.is_some() || input.entity_type().is_some();
    let mut waiting: Vec<_> = tool.inputs.iter().filter(is_staged).collect();
    for unknown in waiting
        .iter()
        .flat_map(|input| dependencies(input))
        .filter(|name| !names().any(|n| n == *name))
    {
        faults.push(format!(
            "a refiner depends on `{unknown}`, which is not an input{}",
            suggestion(unknown, names())
        ));
    }
    let mut stages = Vec::new();
    while !waiting.is_empty() {
        let is_waiting = |name: &String| waiting.iter().any(|input| input.name == *name);
        let Some(ready) = waiting.iter().position(|input| !dependencies(input).any(is_waiting))
        else {
            faults.push(format!("the refiner of `{}` is part of a cycle", waiting[0].name));
            break;
        };
        let input = waiting.remove(ready);
        stages.push(Stage {
            input: input.name.clone(),
            refiner: input.refiner.clone(),
            entity: input.entity_type(),
            operations: input.operations.clone(),
        });
    }
    stages
}
