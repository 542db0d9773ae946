//! One tool's page.

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use serde_json::{Map, Value, json};
use tool_core::providers::Provider;
use tool_core::server::demands_approval;
use tool_core::{Definition, Listed};

use super::{Frame, show};
use crate::export::{mcp_tool, openapi};
use crate::present::schema_table::{Row, rows};
use crate::present::shell::quote;

#[derive(Template)]
#[template(path = "tool.html")]
struct Page<'a> {
    frame: &'a Frame,
    tool: &'a Listed,
    tables: [(&'static str, Vec<Row>); 2],
    dialects: Vec<(String, String)>,
    commands: [(&'static str, String); 2],
    /// What the scripts need, as JSON.
    settings: String,
}

impl Page<'_> {
    /// A form that nobody has provided leaves the generated one.
    fn own_form(&self, purpose: &str) -> Option<&'static str> {
        Some(self.frame.site.settings.forms.get(self.tool.forms.get(purpose)?)?.0)
    }
}

pub(super) async fn page(frame: Frame, Path(id): Path<String>) -> Response {
    let tool = match frame.site.described(&frame.caller, &id).await {
        Ok(tool) => tool,
        Err(refusal) => return frame.refused(&refusal),
    };
    let settings = json!({
        "url": format!("{}/tools/{}", frame.base, tool.id),
        // Where the server asks, the page waits for its question, which shows the arguments.
        "asksFirst": tool.destructive && !demands_approval(&frame.site.host.registry, &tool.id),
        "returnsContent": tool.returns_content,
        "schema": tool.input_schema,
        "refined": tool.refined,
        "refinedBy": refined_by(&tool),
    });
    show(&Page {
        frame: &frame,
        tool: &tool,
        tables: [("Inputs", rows(&tool.input_schema)), ("Outputs", rows(&tool.output_schema))],
        dialects: dialects(&frame, &tool),
        commands: commands(&frame, &tool),
        settings: settings.to_string(),
    })
}

/// The inputs that can change the refined schema: those that a refiner reads, and those that a rule
/// may read, since nothing is refined until every rule allows.
fn refined_by(tool: &Definition) -> Vec<&String> {
    let matters = |name: &&String| {
        tool.access.rule.is_some()
            || tool.access.entities.iter().any(|rule| rule.input == **name)
            || tool.refined.values().flatten().any(|dependency| dependency == *name)
    };
    tool.inputs().map(|(name, _)| name).filter(matters).collect()
}

fn dialects(frame: &Frame, tool: &Definition) -> Vec<(String, String)> {
    let host = &frame.site.host;
    let mut all = vec![
        ("catalog".to_owned(), json!(tool)),
        ("mcp".into(), mcp_tool(host, tool)),
        ("openapi".into(), openapi(host, [tool])),
    ];
    for provider in Provider::ALL {
        let [plain, strict] = [false, true].map(|strict| provider.export([tool], strict).tools);
        let strict = (strict != plain).then(|| (format!("{}, strict", provider.name()), strict));
        all.extend([(provider.name().to_owned(), plain)].into_iter().chain(strict));
    }
    all.into_iter().map(|(name, schema)| (name, format!("{schema:#}"))).collect()
}

fn commands(frame: &Frame, tool: &Definition) -> [(&'static str, String); 2] {
    let arguments = quote(&sample(&tool.input_schema).to_string());
    let url = quote(&format!("{}{}/tools/{}", frame.origin, frame.base, tool.id));
    let is_signed_in = !frame.caller.is_anonymous();
    let token = if is_signed_in && frame.site.settings.callers.has_authenticator() {
        " -H \"Authorization: Bearer $TOKEN\""
    } else {
        ""
    };
    let account =
        frame.caller.name().map(|name| format!(" --as {}", quote(name))).unwrap_or_default();
    let program = quote(&frame.site.host.name);
    let id = quote(&tool.id);
    [
        ("curl", format!("curl {url}{token} -H 'Content-Type: application/json' -d {arguments}")),
        ("Command line", format!("{program} run {id}{account} --input {arguments}")),
    ]
}

/// A value to start from: an example, or the least that the schema asks for.
fn sample(schema: &Value) -> Value {
    let given = [
        &schema["examples"][0],
        &schema["default"],
        &schema["const"],
        &schema["enum"][0],
        &schema["minimum"],
    ];
    if let Some(value) = given.into_iter().find(|value| !value.is_null()) {
        return value.clone();
    }
    if let Some(branch) = ["oneOf", "anyOf"].into_iter().find_map(|keyword| schema[keyword].get(0))
    {
        return sample(branch);
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("object") => {
            let required =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            Map::from_iter(
                required.map(|name| (name.to_owned(), sample(&schema["properties"][name]))),
            )
            .into()
        }
        Some("array") => json!([sample(&schema["items"])]),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(false),
        _ => json!("..."),
    }
}
