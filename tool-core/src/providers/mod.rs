//! Function calling with OpenAI, Anthropic and Gemini, in both directions and with no HTTP client.
//!
//! An [`Agent`] gives the `tools` of a request, and turns the model's reply into the messages that
//! answer its calls. [`Provider::export`] gives definitions alone.

mod agent;
mod dialect;
mod limits;
mod reply;
mod results;

use serde_json::{Value, json};

pub use self::agent::Agent;
use self::dialect::Dialect;
use self::limits::Budget;
pub use self::reply::ReplyError;
use crate::definition::Definition;
pub use crate::result::Approval;

/// OpenAI and Vertex refuse a request that has more.
const MAX_TOOLS: usize = 128;

/// A model provider's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI's Chat Completions, and the many APIs that follow it.
    OpenAi,
    /// OpenAI's Responses.
    OpenAiResponses,
    /// Anthropic's Messages.
    Anthropic,
    /// Gemini's `generateContent`. Its strict mode is set on the request, as
    /// `toolConfig.functionCallingConfig.mode = "VALIDATED"`, and needs no other definitions.
    Gemini,
}

/// Tool definitions for one provider.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The array for the request's `tools`.
    pub tools: Value,
    /// What could not be exported as asked.
    pub remarks: Vec<Remark>,
}

/// Something that a provider cannot take.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The tool's id; empty if it concerns them all.
    pub tool: String,
    /// What it is, and what was done about it.
    pub message: String,
    /// The tool is exported whole, but not as strict.
    pub only_strict: bool,
}

impl Provider {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::OpenAi, Self::OpenAiResponses, Self::Anthropic, Self::Gemini];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }

    /// Writes definitions in this provider's dialect.
    ///
    /// What the dialect cannot express moves into a description, and the gate still enforces it.
    /// With `strict`, each tool that can be strict is, and each other one gets a remark.
    pub fn export<'a>(
        self,
        tools: impl IntoIterator<Item = &'a Definition>,
        strict: bool,
    ) -> Export {
        let mut remarks = Vec::new();
        let mut budget = Budget::default();
        let mut exported = Vec::new();
        for tool in tools {
            let mut remark = |message, only_strict| {
                remarks.push(Remark { tool: tool.id.clone(), message, only_strict });
            };
            let mut schema = tool.input_schema.clone();
            if let Some(keyword) = dialect::flatten_root(&mut schema) {
                remark(
                    format!(
                        "`{keyword}` is not allowed at the root of a schema, so it is only described"
                    ),
                    false,
                );
            }
            let as_strict =
                strict.then(|| self.strict_schema(&schema, &mut budget)).flatten().transpose();
            let as_strict = as_strict.unwrap_or_else(|reason| {
                remark(format!("not strict, because {reason}"), true);
                None
            });
            let is_strict = as_strict.is_some();
            let loose = if self == Self::Gemini { Dialect::Gemini } else { Dialect::Loose };
            let schema =
                as_strict.unwrap_or_else(|| loose.project(schema.clone()).unwrap_or(schema));
            exported.push(self.envelope(tool, schema, is_strict));
        }
        if exported.len() > MAX_TOOLS && self != Self::Anthropic {
            let message = format!(
                "{} tools are more than the {MAX_TOOLS} that a request may hold; offer a view, or a searchable one",
                exported.len()
            );
            remarks.push(Remark { tool: String::new(), message, only_strict: false });
        }
        let tools = match self {
            Self::Gemini if !exported.is_empty() => json!([{"functionDeclarations": exported}]),
            _ => exported.into(),
        };
        Export { tools, remarks }
    }

    /// `None` where strictness is not a property of the definition.
    fn strict_schema(self, schema: &Value, budget: &mut Budget) -> Option<Result<Value, String>> {
        let projected = |dialect: Dialect| {
            limits::plain_references(schema).and_then(|()| dialect.project(schema.clone()))
        };
        match self {
            Self::OpenAi | Self::OpenAiResponses => {
                Some(projected(Dialect::OpenAiStrict).and_then(limits::within_openai_limits))
            }
            Self::Anthropic => {
                Some(projected(Dialect::AnthropicStrict).and_then(|schema| budget.admit(schema)))
            }
            Self::Gemini => None,
        }
    }

    fn envelope(self, tool: &Definition, schema: Value, strict: bool) -> Value {
        let name = tool.portable_name();
        let description = &tool.description;
        match self {
            Self::OpenAi => json!({
                "type": "function",
                "function": {"name": name, "description": description, "parameters": schema, "strict": strict},
            }),
            // Left out, `strict` would default to true here.
            Self::OpenAiResponses => {
                json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": strict})
            }
            Self::Anthropic => {
                json!({"name": name, "description": description, "input_schema": schema, "strict": strict})
            }
            Self::Gemini => {
                json!({"name": name, "description": description, "parametersJsonSchema": schema})
            }
        }
    }
}
