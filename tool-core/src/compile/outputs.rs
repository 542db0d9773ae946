//! From a return type to the schema of a tool's outputs.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::fault::{FaultKind, Faults};
use crate::check::{Compiled, compile};
use crate::schema::walk::{self, Keywords};
use crate::schema::{self, Direction, mark};
use crate::tool::DeclaredOutput;

/// How the returned value becomes an object of outputs.
pub(crate) enum Shape {
    /// It is one already.
    Fields,
    /// It is `()`, and there are none.
    Nothing,
    /// It is the one output of this name.
    Single(String),
}

/// What a tool's outputs are held to.
pub(crate) struct Returns {
    pub(crate) schema: Compiled,
    pub(crate) shape: Shape,
    pub(crate) has_handles: bool,
    pub(super) is_content: bool,
    pub(super) published: Value,
}

pub(super) type KnownOutputs = foldhash::HashMap<DeclaredOutput, Arc<Returns>>;

/// `None` only after a fault.
pub(super) fn build(
    output: &DeclaredOutput,
    known: &mut KnownOutputs,
    faults: &mut Faults,
) -> Option<Arc<Returns>> {
    match returns(output, known) {
        Ok(returns) => Some(returns),
        Err(cause) => {
            faults.add(FaultKind::Output, format!("its output schema: {cause}"));
            None
        }
    }
}

fn returns(output: &DeclaredOutput, known: &mut KnownOutputs) -> Result<Arc<Returns>, String> {
    if let Some(returns) = known.get(output) {
        return Ok(returns.clone());
    }
    let (schema, shape) = schema_of(output)?;
    let returns = Arc::new(Returns {
        schema: compile(&schema)?,
        shape,
        has_handles: walk::any(&schema, &mut |schema| schema.has(mark::HANDLE)),
        is_content: schema.get(mark::CONTENT).is_some(),
        published: mark::published(schema),
    });
    // Equal JSON may differ in the order of its keys, which is published too.
    if output.written.is_none() {
        known.insert(output.clone(), returns.clone());
    }
    Ok(returns)
}

fn schema_of(output: &DeclaredOutput) -> Result<(Value, Shape), String> {
    let mut generator = schema::generator(Direction::Output);
    let mut schema = match (&output.written, output.inferred) {
        (Some(written), _) => written.clone(),
        (None, Some(infer)) => infer(&mut generator).to_value(),
        (None, None) => json!({}),
    };
    let is_written = output.written.is_some();
    let is_struct = schema["type"] == "object"
        && (is_written || schema.get("properties").is_some())
        && (is_written || schema.get("required").is_some() || !is_map(&schema));
    // Taken as data, a result that says it is an error would pass for a success.
    let is_mcp_result =
        ["content", "isError"].iter().all(|key| schema["properties"].get(key).is_some());
    if is_mcp_result && !is_written && output.name.is_none() {
        return Err("it is MCP's own result; return your data or `Content`, and a `ToolError` for a failure".into());
    }
    let shape = match &output.name {
        Some(name) => Shape::Single(name.clone()),
        None if is_struct => Shape::Fields,
        None if schema["type"] == "null" => Shape::Nothing,
        None => Shape::Single("result".into()),
    };
    walk::spell_out(&mut schema);
    if !schema.is_object() {
        return Err("must be a JSON object".into());
    }
    for (keyword, text) in [("title", &output.label), ("description", &output.description)] {
        if let Some(text) = text {
            schema[keyword] = text.clone().into();
        }
    }
    match (&shape, is_written) {
        (Shape::Fields, true) => schema = schema::written_root(schema, Direction::Output)?,
        (Shape::Single(name), true) => schema = schema::embed_written(schema, name),
        _ => schema::tidy(&mut schema, Direction::Output),
    }
    let mut root = match (&shape, schema) {
        (Shape::Fields, Value::Object(fields)) => fields,
        (Shape::Single(name), schema) => {
            object([("properties", json!({name: schema})), ("required", json!([name]))])
        }
        _ => object([("properties", json!({}))]),
    };
    schema::finish_definitions(&mut root, generator, Direction::Output);
    Ok((root.into(), shape))
}

/// A map whose keys are an enum has `properties` too, all alike and none of them required.
fn is_map(schema: &Value) -> bool {
    let mut values = schema["properties"].as_object().into_iter().flat_map(Map::values);
    let first = values.next();
    schema["additionalProperties"] == false && values.all(|value| Some(value) == first)
}

fn object<const N: usize>(keywords: [(&str, Value); N]) -> walk::Object {
    let keywords = [("type", "object".into())].into_iter().chain(keywords);
    keywords.map(|(keyword, value)| (keyword.to_owned(), value)).collect()
}
