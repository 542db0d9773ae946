//! `list`, `search` and `info`.

use serde_json::Value;
use tool_core::server::{list_all, nearest, undefined_permissions};
use tool_core::{Code, Listed, Registry};

use super::args::{Info, List};
use super::exit::{Ended, Exit, Stop};
use super::program::Program;
use super::terminal::{self, BOLD, inert, styled};
use crate::present::listing::{ListJson, ListedJson, summary};
use crate::present::schema_table;

/// Every tool for an operator, or a named caller's own.
pub(super) async fn shown(program: &Program, registry: &Registry) -> Vec<Listed> {
    if program.options.names_a_caller() {
        registry.list_async(&program.caller).await
    } else {
        list_all(registry, &program.caller).await
    }
}

pub(super) async fn list(mut program: Program, list: &List, words: &str) -> Ended {
    let registry = list.narrowing.apply(program.connect().await?);
    let mut tools = shown(&program, &registry).await;
    if !words.is_empty() {
        tools = tool_core::search(tools, words);
    }
    if list.json {
        terminal::print_json(&ListJson::from(&*tools))?;
    } else if tools.is_empty() {
        terminal::note(if program.options.names_a_caller() {
            "no tool that this caller may use matches"
        } else {
            "no tool matches"
        });
    } else {
        terminal::print(&terminal::table(
            &["ID", "OPERATION", "DESCRIPTION"],
            tools.iter().map(row),
        ))?;
    }
    Ok(Exit::Success)
}

fn row(tool: &Listed) -> Vec<String> {
    let mut description = summary(&tool.description);
    description.extend(tool.destructive.then_some(" [destructive]"));
    description.extend(tool.unmet_requirement().map(|reason| format!(" [unavailable: {reason}]")));
    vec![tool.id.clone(), tool.operation.to_string(), description]
}

pub(super) async fn info(mut program: Program, info: &Info) -> Ended {
    let registry = program.connect().await?;
    let tool = find(&program, &registry, &info.id).await?;
    if let Some((policy, permission)) = program.policy().zip(tool.access.permission.as_ref()) {
        for error in undefined_permissions(policy, permission) {
            terminal::warning(&error.to_string());
        }
    }
    if info.json {
        terminal::print_json(&ListedJson::from(&tool))?;
    } else {
        terminal::print(&page(&tool))?;
    }
    Ok(Exit::Success)
}

async fn find(program: &Program, registry: &Registry, id: &str) -> Result<Listed, Stop> {
    if program.options.names_a_caller() {
        return registry.describe(&program.caller, id).await.map_err(|failure| {
            let hint = (failure.code() == Code::Denied)
                .then(|| format!("; {}", program.denial_hint(registry, id)));
            Stop(Exit::of(&failure), failure.to_string() + &hint.unwrap_or_default())
        });
    }
    let wanted = registry.definition(id).map(|tool| &tool.id);
    let only_it = registry.view(|tool| Some(&tool.id) == wanted);
    list_all(&only_it, &program.caller).await.pop().ok_or_else(|| {
        let near = nearest(id, registry.definitions().map(|tool| &*tool.id));
        let near = near.map_or("; see `list`".into(), |near| format!("; did you mean `{near}`?"));
        Stop(Exit::UnknownTool, format!("there is no tool `{id}`{near}"))
    })
}

fn page(tool: &Listed) -> String {
    let traits = [
        (tool.operation.modifies_state(), "modifies state"),
        (tool.destructive, "destructive"),
        (tool.idempotent, "idempotent"),
        (tool.confirm, "needs confirmation"),
    ];
    let traits =
        traits.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| format!(", {words}"));
    let facts = [
        ("Operation", Some(tool.operation.to_string() + &traits.collect::<String>())),
        ("Access", Some(tool.access.in_words())),
        ("Unavailable", tool.unmet_requirement().map(str::to_owned)),
        (
            "Timeout",
            tool.timeout_ms.map(|millis| format!("{:?}", std::time::Duration::from_millis(millis))),
        ),
        ("Tags", (!tool.tags.is_empty()).then(|| tool.tags.join(", "))),
        ("Icon", tool.icon.clone()),
    ];
    let facts = facts.into_iter().filter_map(|(name, fact)| {
        Some(format!("{} {}\n", styled(BOLD, &format!("{name}:")), inert(&fact?)))
    });
    let heading =
        format!("{} ({})\n\n{}\n\n", styled(BOLD, &tool.label), tool.id, inert(&tool.description));
    heading
        + &facts.collect::<String>()
        + &section("INPUT", &tool.input_schema)
        + &section("OUTPUT", &tool.output_schema)
}

fn section(title: &str, schema: &Value) -> String {
    let rows = schema_table::rows(schema);
    if rows.is_empty() {
        return format!("\nNo {}s.\n", title.to_lowercase());
    }
    let cells = rows.into_iter().map(|row| {
        let rules = (!row.rules.is_empty()).then(|| format!("({})", row.rules.join("; ")));
        let text = row
            .description
            .split_whitespace()
            .chain(rules.as_deref())
            .collect::<Vec<_>>()
            .join(" ");
        vec![
            "  ".repeat(row.depth) + &row.name,
            row.kind,
            if row.is_required { "yes" } else { "no" }.into(),
            text,
        ]
    });
    format!("\n{}\n", terminal::table(&[title, "TYPE", "REQUIRED", "DESCRIPTION"], cells))
}
