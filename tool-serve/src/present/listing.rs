//! A listed tool as JSON, the same on the command line and over HTTP.

use serde::Serialize;
use tool_core::{Definition, Listed};

#[derive(Serialize)]
pub(crate) struct ListedJson<'a> {
    #[serde(flatten)]
    definition: &'a Definition,
    #[serde(skip_serializing_if = "Option::is_none")]
    unmet_requirement: Option<&'a str>,
}

impl<'a> From<&'a Listed> for ListedJson<'a> {
    fn from(tool: &'a Listed) -> Self {
        Self { definition: tool, unmet_requirement: tool.unmet_requirement() }
    }
}

#[derive(Serialize)]
pub(crate) struct ListJson<'a> {
    tools: Vec<ListedJson<'a>>,
}

impl<'a> From<&'a [Listed]> for ListJson<'a> {
    fn from(tools: &'a [Listed]) -> Self {
        Self { tools: tools.iter().map(Into::into).collect() }
    }
}

/// The first sentence of a description, on one line.
pub(crate) fn summary(description: &str) -> String {
    let paragraph = description
        .split("\n\n")
        .next()
        .unwrap_or("")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    paragraph.split_inclusive(". ").next().unwrap_or("").trim_end().to_owned()
}
