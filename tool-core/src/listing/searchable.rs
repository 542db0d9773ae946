//! Three tools that stand for a catalog too large to show a model.

use serde_json::{Value, json};

use super::{Listed, search};
use crate::definition::Operation;
use crate::registry::{Entry, Registry};
use crate::result::ToolError;
use crate::schema::Constraint;
use crate::tool::{Input, Tool};

impl Registry {
    /// A view that offers `search_tools`, `describe_tool` and `call_tool` in place of its tools.
    ///
    /// The first two show only what the caller may use. `call_tool` hands the whole request to the
    /// tool that it names, so that tool's gate and confirmation apply unchanged.
    #[must_use]
    pub fn searchable(&self) -> Self {
        let blocks = self.entries().any(|entry| entry.blocks);
        let call = self.entry_for(self.call_tool()).map(|entry| Entry {
            forwards_to: Some(self.clone()),
            blocks,
            ..entry
        });
        let entries =
            [self.entry_for(self.search_tool()), self.entry_for(self.describe_tool()), call];
        self.fronted_by(entries.into_iter().flatten())
    }

    fn search_tool(&self) -> Tool {
        let registry = self.clone();
        let limit = Input::of::<u8>("limit").description("The most tools to give.").default(10);
        Tool::builder("search_tools", Operation::Explain)
            .description("Finds the tools that you may use. Then read one with describe_tool.")
            .public()
            .input(Input::of::<String>("query").description("A few words about the task."))
            .input(limit.constraint(Constraint::MinInteger(1)))
            .output("tools")
            .run_async(move |call| {
                let registry = registry.clone();
                Box::pin(async move {
                    let mut tools = registry.list_async(call.account()).await;
                    tools.retain(Listed::is_available);
                    let found =
                        search(tools, call.get("query")?).into_iter().take(call.get("limit")?);
                    Ok(found.map(|tool| summary(&tool)).collect::<Vec<_>>())
                })
            })
    }

    fn describe_tool(&self) -> Tool {
        let registry = self.clone();
        Tool::builder("describe_tool", Operation::Explain)
            .description("Gives a tool's inputs and outputs. Then use it with call_tool.")
            .public()
            .input(tool_input())
            .output_schema(json!({"type": "object"}))
            .run_async(move |call| {
                let registry = registry.clone();
                Box::pin(async move {
                    let tool = registry.describe(call.account(), call.get("tool")?).await;
                    let tool =
                        tool.map_err(|failure| ToolError::input("tool", failure.message()))?;
                    if let Some(reason) = tool.unmet_requirement() {
                        return Err(ToolError::input(
                            "tool",
                            format!("is not available: {reason}"),
                        ));
                    }
                    let mut described = summary(&tool);
                    described["input_schema"] = tool.input_schema.clone();
                    described["output_schema"] = tool.output_schema.clone();
                    Ok(described)
                })
            })
    }

    fn call_tool(&self) -> Tool {
        let modifies = self.definitions().any(|tool| tool.operation.modifies_state());
        let arguments = Input::of::<Option<serde_json::Map<String, Value>>>("arguments");
        Tool::builder("call_tool", if modifies { Operation::Write } else { Operation::Transform })
            .description("Calls a tool that search_tools found.")
            .public()
            .destructive(self.definitions().any(|tool| tool.destructive))
            .input(tool_input())
            // They may hold the secrets of any tool.
            .input(arguments.secret().description("Its arguments, as describe_tool gives them."))
            .output_schema(json!({"type": "object"}))
            .run(|_| Err::<Value, _>(ToolError::internal("the gate forwards this tool's calls")))
    }
}

fn tool_input() -> Input {
    Input::of::<String>("tool").description("The tool's id.")
}

fn summary(tool: &Listed) -> Value {
    json!({"id": tool.id, "description": tool.description, "operation": tool.operation.as_str(), "destructive": tool.destructive})
}
