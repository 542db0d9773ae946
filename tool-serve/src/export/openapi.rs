//! Definitions as an OpenAPI 3.1 document.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};
use tool_core::{Code, Definition};

use crate::call::host::Host;

/// Each status that a call can fail with, and what it means.
const FAILURES: [(u16, &str); 14] = [
    (400, "The body is not JSON, or a header is malformed."),
    (401, "The token is bad, or the caller is anonymous and was denied."),
    (403, "The caller was denied."),
    (404, "There is no such tool, or what the call is about does not exist."),
    (408, "The body did not arrive in time."),
    (409, "The call is at odds with the present state."),
    (413, "The body is too large."),
    (415, "The body is not `application/json`."),
    (422, "The arguments break a rule; see `violations`."),
    (428, "Send the request again with the `Tool-Approval` header of this response."),
    (429, "Too many calls; see `Retry-After`."),
    (500, "The tool failed."),
    (503, "A requirement of the tool is not met, or a store is down."),
    (504, "The deadline passed."),
];

/// The HTTP status of a failure.
#[cfg(feature = "http")]
pub(crate) fn status_of(code: Code) -> u16 {
    match code {
        Code::MalformedJson => 400,
        Code::Denied | Code::Declined => 403,
        Code::UnknownTool | Code::NotFound => 404,
        Code::Conflict => 409,
        Code::TooLarge => 413,
        Code::InvalidInput => 422,
        Code::NeedsConfirmation => 428,
        Code::RetryLater => 429,
        Code::Unavailable => 503,
        Code::Timeout => 504,
        _ => 500,
    }
}

/// The document for these tools, each as `POST /tools/{id}`.
pub fn openapi<'a>(host: &Host, tools: impl IntoIterator<Item = &'a Definition>) -> Value {
    let tools: Vec<_> = tools.into_iter().collect();
    json!(document(host, &tools, None))
}

/// It serializes one tool at a time. As a tree, thousands of tools would take hundreds of megabytes.
pub(crate) fn document(host: &Host, tools: &[&Definition], server: Option<&str>) -> impl Serialize {
    let failure = json!({"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}});
    let responses = FAILURES.map(|(status, meaning)| {
        (status.to_string(), json!({"description": meaning, "content": failure}))
    });
    let header = |name, description| json!({"name": name, "in": "header", "description": description, "schema": {"type": "string", "maxLength": 255}});
    let mut info = json!({"title": host.name, "version": host.version});
    if let Some(text) = &host.description {
        info["description"] = text.clone().into();
    }
    let path = |tool: &&Definition| {
        let name = tool.portable_name();
        let methods = [("post", operation(tool, &name)), ("get", description(tool, &name))];
        (format!("/tools/{}", tool.id), Value::from_iter(methods))
    };
    let schemas = tools
        .iter()
        .flat_map(|tool| components(tool))
        .chain([("Failure".into(), failure_schema())]);
    Document {
        openapi: "3.1.0",
        info,
        security: json!([{"bearer": []}, {}]),
        paths: Entries(tools.iter().map(path)),
        components: Components {
            schemas: Entries(schemas),
            responses: Map::from_iter(responses),
            parameters: json!({
                "IdempotencyKey": header("Idempotency-Key", "The same for each retry of one request. The tool receives it."),
                "ToolApproval": header("Tool-Approval", "From a 428 response. It works once, for the same caller and arguments."),
            }),
            security_schemes: json!({"bearer": {"type": "http", "scheme": "bearer"}}),
        },
        servers: server.map(|url| json!([{"url": url}])),
    }
}

#[derive(Serialize)]
struct Document<P, S> {
    openapi: &'static str,
    info: Value,
    security: Value,
    paths: P,
    components: Components<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    servers: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Components<S> {
    schemas: S,
    responses: Map<String, Value>,
    parameters: Value,
    security_schemes: Value,
}

/// An object whose entries are made as it is written.
struct Entries<I>(I);

impl<I: Iterator<Item = (String, Value)> + Clone> Serialize for Entries<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

fn components(tool: &Definition) -> Vec<(String, Value)> {
    let name = tool.portable_name();
    let mut schemas = Vec::new();
    for (suffix, schema) in [("input", &tool.input_schema), ("outputs", &tool.output_schema)] {
        add_component(&mut schemas, format!("{name}.{suffix}"), schema.clone());
    }
    schemas
}

fn operation(tool: &Definition, name: &str) -> Value {
    let component = |suffix| json!({"$ref": format!("#/components/schemas/{name}.{suffix}")});
    let success = json!({
        "type": "object",
        "properties": {"success": {"const": true}, "message": {"type": "string"}, "outputs": component("outputs")},
        "required": ["success", "outputs"],
    });
    let mut responses = json!({"200": {"description": "The tool's outputs.", "content": {"application/json": {"schema": success}}}});
    for (status, _) in FAILURES {
        responses[status.to_string()] = json!({"$ref": format!("#/components/responses/{status}")});
    }
    json!({
        "operationId": name,
        "summary": tool.label,
        "description": format!("{}\n\n{}", tool.description, tool.access.in_words()),
        "tags": tool.tags,
        "x-operation": tool.operation,
        "x-destructive": tool.destructive,
        "parameters": [{"$ref": "#/components/parameters/IdempotencyKey"}, {"$ref": "#/components/parameters/ToolApproval"}],
        "requestBody": {
            "required": tool.inputs().any(|(input, _)| tool.requires(input)),
            "content": {"application/json": {"schema": component("input")}},
        },
        "responses": responses,
    })
}

fn description(tool: &Definition, name: &str) -> Value {
    let definition =
        json!({"application/json": {"schema": {"type": "object", "additionalProperties": true}}});
    let mut responses =
        json!({"200": {"description": "The tool's entry in the catalog.", "content": definition}});
    for status in ["401", "403", "500", "503"] {
        responses[status] = json!({"$ref": format!("#/components/responses/{status}")});
    }
    json!({"operationId": format!("{name}.definition"), "summary": format!("Definition of {}", tool.id), "tags": ["definitions"], "responses": responses})
}

/// In this document `#` is the document, and generators know only whole components as targets.
fn add_component(schemas: &mut Vec<(String, Value)>, name: String, mut schema: Value) {
    tool_core::server::map_references(&mut schema, &mut |reference| match reference
        .strip_prefix("#/$defs/")
    {
        Some(definition) => format!("#/components/schemas/{name}.{definition}"),
        None => format!("#/components/schemas/{name}{}", &reference[1..]),
    });
    if let Some(Value::Object(definitions)) =
        schema.as_object_mut().and_then(|root| root.shift_remove("$defs"))
    {
        schemas.extend(
            definitions
                .into_iter()
                .map(|(definition, schema)| (format!("{name}.{definition}"), schema)),
        );
    }
    schemas.push((name, schema));
}

fn failure_schema() -> Value {
    let violation = json!({
        "type": "object",
        "properties": {"path": {"type": "string", "description": "A JSON Pointer."}, "message": {"type": "string"}},
        "required": ["path", "message"],
    });
    let question = json!({
        "type": "object",
        "description": "What a person must answer before the call can go on.",
        "properties": {
            "kind": {"type": "string", "examples": ["approval"]},
            "tool": {"type": "string"},
            "lines": {"type": "array", "items": {"type": "string"}, "description": "What to show them."},
        },
        "required": ["kind", "tool", "lines"],
    });
    json!({
        "type": "object",
        "properties": {
            "success": {"const": false},
            "category": {"type": "string", "enum": ["input", "access", "runtime"]},
            "code": {"type": "string", "description": "Stable, and finer than the category.", "examples": [Code::InvalidInput, Code::Denied]},
            "message": {"type": "string"},
            "violations": {"type": "array", "items": violation},
            "started": {"type": "boolean", "description": "Whether the tool had started, and so may have taken effect."},
            "reference": {"type": "string", "description": "Finds an internal error in the server's log."},
            "retry_after_ms": {"type": "integer"},
            "question": question,
            "outputs": {"type": "object", "additionalProperties": true},
        },
        "required": ["success", "category", "code", "message", "violations", "started"],
    })
}
