//! Three tools that stand for a catalog too large to show a model.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::call::AuditAction;
use crate::compile::{Compiler, Faults};
use crate::definition::Operation;
use crate::gate::{self, Audited, View};
use crate::listing::{Listed, search};
use crate::result::ToolError;
use crate::schema::Constraint;
use crate::tool::{Input, Tool};

pub(super) fn in_front_of(behind: Arc<View>) -> Arc<View> {
    let settings = &behind.settings;
    let compiler = Compiler {
        provided: &settings.provided,
        limits: &settings.limits,
        demands_sign_in: false,
        needs_state: true,
    };
    let tools =
        vec![search_tool(behind.clone()), describe_tool(behind.clone()), call_tool(&behind)];
    let entries = compiler.compile(tools, Vec::new(), &mut Faults::default());
    let mut view = View::new(settings.clone(), entries.into_iter().map(Arc::new).collect());
    view.confirms_destructive = behind.confirms_destructive;
    view.behind = Some(behind);
    Arc::new(view)
}

fn search_tool(behind: Arc<View>) -> Tool {
    let limit = Input::of::<u8>("limit").description("The most tools to give.").default(10);
    Tool::builder("search_tools", Operation::Explain)
        .description("Finds the tools that you may use. Then read one with describe_tool.")
        .public()
        .input(Input::of::<String>("query").description("A few words about the task."))
        .input(limit.constraint(Constraint::MinInteger(1)))
        .output("tools")
        .run_async(move |call| {
            let behind = behind.clone();
            Box::pin(async move {
                let mut tools = gate::list(&behind, call.account(), None, usize::MAX).await;
                tools.retain(Listed::is_available);
                let found = search(tools, call.get("query")?).into_iter().take(call.get("limit")?);
                Ok(found.map(|tool| summary(&tool)).collect::<Vec<_>>())
            })
        })
}

fn describe_tool(behind: Arc<View>) -> Tool {
    Tool::builder("describe_tool", Operation::Explain)
        .description("Gives a tool's inputs and outputs. Then use it with call_tool.")
        .public()
        .input(tool_input())
        .output_schema(json!({"type": "object"}))
        .run_async(move |call| {
            let behind = behind.clone();
            Box::pin(async move {
                let enquiry = gate::enquiry(&behind, call.account(), call.get("tool")?);
                let tool =
                    gate::describe_tool(enquiry, Audited::Always(AuditAction::Describe)).await;
                let tool = tool.map_err(|failure| ToolError::input("tool", failure.message()))?;
                if let Some(reason) = tool.unmet_requirement() {
                    return Err(ToolError::input("tool", format!("is not available: {reason}")));
                }
                let mut described = summary(&tool);
                described["input_schema"] = tool.input_schema.clone();
                described["output_schema"] = tool.output_schema.clone();
                Ok(described)
            })
        })
}

fn call_tool(behind: &View) -> Tool {
    let tools = || behind.entries.iter().map(|entry| &entry.definition);
    let modifies = tools().any(|tool| tool.operation.modifies_state());
    let arguments = Input::of::<Option<serde_json::Map<String, Value>>>("arguments");
    Tool::builder(View::CALL_TOOL, if modifies { Operation::Write } else { Operation::Transform })
        .description("Calls a tool that search_tools found.")
        .public()
        .destructive(tools().any(|tool| tool.destructive))
        .input(tool_input())
        // They may hold the secrets of any tool.
        .input(arguments.secret().description("Its arguments, as describe_tool gives them."))
        .output_schema(json!({"type": "object"}))
        .run(|_| Err::<Value, _>(ToolError::internal("the gate forwards this tool's calls")))
}

fn tool_input() -> Input {
    Input::of::<String>("tool").description("The tool's id.")
}

fn summary(tool: &Listed) -> Value {
    json!({"id": tool.id, "description": tool.description, "operation": tool.operation.as_str(), "destructive": tool.destructive})
}
