//! Lints for CI: what compiles and registers, and is still likely to hurt.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::access_table::{AccessTable, Standing};
use crate::access::Policy;
use crate::check::Checker;
use crate::definition::Definition;
use crate::providers::Provider;
use crate::registry::Registry;
use crate::schema::rebase_references;
use crate::schema::walk::{self, any_value};
use crate::text::pointer;

/// Some clients cut a description here.
const MAX_DESCRIPTION: usize = 2048;

/// How grave a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Certainly a mistake.
    Error,
    /// Probably one.
    Warning,
    /// A tool that a provider takes, but not in its strict mode.
    Note,
}

/// One thing that a lint found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How grave it is.
    pub severity: Severity,
    /// The lint's stable name, such as `undefined_permission`.
    pub lint: &'static str,
    /// The tool's id; empty if it concerns them all.
    pub tool: String,
    /// What is wrong.
    pub message: String,
}

/// What the lints found, the gravest first, and what each tool costs a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lints {
    /// The findings.
    pub findings: Vec<Finding>,
    /// By tool, the bytes of its name, description and input schema as compact JSON.
    pub sizes: BTreeMap<String, usize>,
}

impl Lints {
    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    fn add(
        &mut self,
        severity: Severity,
        lint: &'static str,
        tool: &str,
        message: impl Into<String>,
    ) {
        self.findings.push(Finding {
            severity,
            lint,
            tool: tool.to_owned(),
            message: message.into(),
        });
    }

    fn warn(&mut self, lint: &'static str, tool: &Definition, message: impl Into<String>) {
        self.add(Severity::Warning, lint, &tool.id, message);
    }
}

/// Lints every tool. Without a policy, the lints about permissions and roles are skipped.
pub fn lint(registry: &Registry, policy: Option<&Policy>) -> Lints {
    let mut lints = Lints { findings: Vec::new(), sizes: BTreeMap::new() };
    let table = policy.map(|policy| AccessTable::new(registry, policy));
    for tool in registry.definitions() {
        let offered = json!({"name": tool.portable_name(), "description": tool.description, "inputSchema": tool.input_schema});
        lints.sizes.insert(tool.id.clone(), offered.to_string().len());
        lints.access(tool, policy.zip(table.as_ref()));
        lints.wording(tool);
        lints.subschema(tool, &tool.input_schema, &tool.input_schema, "");
    }
    lints.providers(registry);
    lints
        .findings
        .sort_by(|left, right| (left.severity, &left.tool).cmp(&(right.severity, &right.tool)));
    lints
}

impl Lints {
    fn access(&mut self, tool: &Definition, policy: Option<(&Policy, &AccessTable)>) {
        let access = &tool.access;
        if let Some((policy, table)) = policy {
            let undefined =
                access.permission.iter().flat_map(|permission| policy.undefined_in(permission));
            for error in undefined {
                self.add(Severity::Error, "undefined_permission", &tool.id, error.to_string());
            }
            if table.tools[&tool.id].values().all(|standing| *standing == Standing::No) {
                self.warn("uncallable", tool, "no role can call it");
            }
        }
        if access.public && tool.operation.modifies_state() {
            self.warn("public_write", tool, "it modifies state, and anyone may call it");
        }
        let is_screened = access.permission.is_some() || access.signed_in || access.needs_user;
        if access.depends_on_input() && !is_screened {
            let message = "it is listed to everyone, because its only rule runs after the input is read; add a permission, or use `gate` for a rule that needs no input";
            self.warn("listed_to_everyone", tool, message);
        }
    }

    fn wording(&mut self, tool: &Definition) {
        let length = tool.description.chars().count();
        if length > MAX_DESCRIPTION {
            self.warn("long_description", tool, format!("its description has {length} characters, and some clients cut it at {MAX_DESCRIPTION}"));
        }
        for (name, schema) in tool.inputs() {
            if schema["description"].as_str().is_none_or(|text| text.trim().is_empty()) {
                self.warn(
                    "undocumented_input",
                    tool,
                    format!("the input `{name}` has no description"),
                );
            }
            if schema["anyOf"] == any_value() && !tool.refined.contains_key(name) {
                self.warn("untyped_input", tool, format!("the input `{name}` takes any JSON, so models must guess; give it a type or a schema"));
            }
        }
    }

    fn subschema(&mut self, tool: &Definition, root: &Value, schema: &Value, path: &str) {
        let examples = schema["examples"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|example| ("an example", example));
        for (what, value) in schema
            .get("default")
            .map(|default| ("the default", default))
            .into_iter()
            .chain(examples)
        {
            let violations = checker_at(root, schema, path)
                .and_then(|checker| checker.exact(&value.to_string()).err());
            for violation in violations.into_iter().flatten() {
                let place = path.replace("/properties/", "/");
                self.add(
                    Severity::Error,
                    "bad_default_or_example",
                    &tool.id,
                    format!("{what} of `{place}` breaks its schema: {violation}"),
                );
            }
        }
        walk::children(schema, &mut |keyword, key, child| {
            if let Some(name) = key.filter(|name| keyword == "properties" && !is_portable(name)) {
                let rule = "use up to 64 ASCII letters, digits and `_`, starting with a letter";
                self.warn(
                    "unportable_name",
                    tool,
                    format!("some providers refuse the property name `{name}`; {rule}"),
                );
            }
            self.subschema(
                tool,
                root,
                child,
                &format!("{path}{}", pointer([keyword].into_iter().chain(key))),
            );
        });
    }

    fn providers(&mut self, registry: &Registry) {
        let mut by_message: BTreeMap<(Severity, String, String), Vec<&str>> = BTreeMap::new();
        for provider in [Provider::OpenAi, Provider::Anthropic, Provider::Gemini] {
            for remark in provider.export(registry.definitions(), true).remarks {
                let severity = if remark.only_strict { Severity::Note } else { Severity::Warning };
                by_message
                    .entry((severity, remark.tool, remark.message))
                    .or_default()
                    .push(provider.name());
            }
        }
        for ((severity, tool, message), providers) in by_message {
            let lint = if severity == Severity::Note { "not_strict" } else { "provider_limit" };
            self.add(severity, lint, &tool, format!("{}: {message}", providers.join(", ")));
        }
    }
}

fn is_portable(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A checker for one subschema, whose references lead into the whole.
fn checker_at(root: &Value, schema: &Value, path: &str) -> Option<Checker> {
    if !walk::any(schema, &mut |schema| schema.contains_key("$ref")) {
        return Checker::new(schema).ok();
    }
    let mut root = root.clone();
    rebase_references(&mut root, "/$defs/root");
    Checker::new(&json!({"$defs": {"root": root}, "$ref": format!("#/$defs/root{path}")})).ok()
}
