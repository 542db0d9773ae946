//! `schema`, `check`, `diff` and `access`, which need no state.

use std::path::Path;

use anyhow::{Context, anyhow};
use serde_json::json;
use tool_core::Policy;
use tool_core::catalog::{self, AccessTable, Catalog, Impact, Severity};
use tool_core::providers::Provider;

use super::args::{Access, Check, Diff, Format, Schema};
use super::browse;
use super::exit::{Ended, Exit, Stop};
use super::program::Program;
use super::terminal::{self, BOLD, GREEN, RED, YELLOW, inert, styled};
use crate::export::{mcp_tool, openapi};
use crate::files::read_text;

pub(super) async fn schema(mut program: Program, schema: &Schema) -> Ended {
    let provider = match schema.format {
        Format::Openai => Some(Provider::OpenAi),
        Format::OpenaiResponses => Some(Provider::OpenAiResponses),
        Format::Anthropic => Some(Provider::Anthropic),
        Format::Gemini => Some(Provider::Gemini),
        Format::Catalog | Format::Mcp | Format::Openapi => None,
    };
    if schema.strict && provider.is_none() {
        return Err(
            anyhow!("`--strict` is for a provider's format, such as `--format openai`").into()
        );
    }
    // What one caller may use can depend on state.
    let is_filtered = program.options.names_a_caller();
    let registry = schema.narrowing.apply(if is_filtered {
        program.connect().await?
    } else {
        program.definitions()?
    });
    let mut listed = browse::shown(&program, &registry).await;
    let is_for_models = provider.is_some() || schema.format == Format::Mcp;
    listed.retain(|tool| tool.is_available() || !(is_filtered && is_for_models));
    let host = program.host(registry);
    let tools = listed.iter().map(|tool| &**tool);
    match (schema.format, provider) {
        (_, Some(provider)) => {
            let export = provider.export(tools, schema.strict);
            for remark in &export.remarks {
                terminal::warning(&about(&remark.tool, &remark.message));
            }
            terminal::print_json(&export.tools)?;
        }
        (Format::Mcp, _) => terminal::print_json(
            &json!({"tools": tools.map(|tool| mcp_tool(&host, tool)).collect::<Vec<_>>()}),
        )?,
        (Format::Openapi, _) => terminal::print_json(&openapi(&host, tools))?,
        _ => {
            // The whole catalog also names locked inputs, which are not a caller's to know.
            let catalog =
                if is_filtered { tools.cloned().collect() } else { Catalog::of(&host.registry) };
            terminal::print_data(catalog.to_json().trim_end())?;
        }
    }
    Ok(Exit::Success)
}

fn about(tool: &str, message: &str) -> String {
    if tool.is_empty() { message.to_owned() } else { format!("{tool}: {message}") }
}

pub(super) fn check(program: &Program, check: &Check) -> Ended {
    let mut lints = catalog::lint(&program.definitions()?, program.policy());
    for finding in lints
        .findings
        .iter_mut()
        .filter(|finding| check.strict && finding.severity == Severity::Note)
    {
        finding.severity = Severity::Warning;
    }
    let errors = lints.count(Severity::Error);
    let warnings = lints.count(Severity::Warning);
    if program.policy().is_none() {
        terminal::note("without `--policy`, permission names and roles are not checked");
    }
    if check.json {
        terminal::print_json(&lints)?;
    } else {
        let sizes = lints.sizes.iter().map(|(tool, bytes)| vec![tool.clone(), bytes.to_string()]);
        let mut text = terminal::table(&["TOOL", "BYTES"], sizes) + "\n\n";
        for finding in &lints.findings {
            let heading = match finding.severity {
                Severity::Error => styled(RED, "error"),
                Severity::Warning => styled(YELLOW, "warning"),
                _ => styled(BOLD, "note"),
            };
            text += &format!(
                "{heading}[{}]: {}\n",
                finding.lint,
                inert(&about(&finding.tool, &finding.message))
            );
        }
        let tools = lints.sizes.len();
        let bytes = lints.sizes.values().sum::<usize>();
        terminal::print(&format!(
            "{text}tools: {tools}, bytes for a model: {bytes}, errors: {errors}, warnings: {warnings}"
        ))?;
    }
    Ok(Exit::unless(errors > 0 || (check.deny_warnings && warnings > 0)))
}

fn read_catalog(path: &Path) -> Result<Catalog, Stop> {
    Ok(Catalog::from_json(&read_text(path)?).with_context(|| path.display().to_string())?)
}

pub(super) fn diff(program: &Program, diff: &Diff) -> Ended {
    let old = read_catalog(&diff.old)?;
    let new = match &diff.new {
        Some(path) => read_catalog(path)?,
        None => Catalog::of(&program.definitions()?),
    };
    let found = catalog::diff(&old, &new);
    if diff.json {
        terminal::print_json(&json!({"safe": found.is_safe(), "changes": found.changes}))?;
    } else if found.changes.is_empty() {
        terminal::print("No changes.")?;
    } else {
        let lines = found.changes.iter().map(|change| {
            let impact = styled(
                if change.impact == Impact::Compatible { GREEN } else { RED },
                &change.impact.to_string(),
            );
            format!(
                "{impact}: {}\n",
                inert(&about(
                    format!("{} {}", change.tool, change.path).trim_end(),
                    &change.message
                ))
            )
        });
        terminal::print(&lines.collect::<String>())?;
    }
    Ok(Exit::unless(!found.is_safe()))
}

pub(super) fn access(program: &Program, access: &Access) -> Ended {
    if program.policy().is_none() {
        terminal::note("without `--policy`, the only role is anonymous");
    }
    let table =
        AccessTable::new(&program.definitions()?, program.policy().unwrap_or(&Policy::new()));
    if let Some(path) = &access.check {
        let committed = serde_json::from_str(&read_text(path)?)
            .with_context(|| format!("{} is not the output of `access --json`", path.display()))?;
        let changes = table.changes_since(&committed);
        terminal::print_data(&if changes.is_empty() {
            "No changes.".into()
        } else {
            changes.join("\n")
        })?;
        if !changes.is_empty() {
            terminal::note(&format!(
                "if this is meant, commit the output of `access --json` as {}",
                path.display()
            ));
        }
        return Ok(Exit::unless(!changes.is_empty()));
    }
    if access.json {
        terminal::print_json(&table)?;
    } else {
        let heading: Vec<_> =
            ["TOOL"].into_iter().chain(table.roles.iter().map(String::as_str)).collect();
        let rows = table.tools.iter().map(|(tool, row)| {
            [tool.clone()]
                .into_iter()
                .chain(table.roles.iter().map(|role| row[role].to_string()))
                .collect()
        });
        terminal::print(&terminal::table(&heading, rows))?;
    }
    Ok(Exit::Success)
}
