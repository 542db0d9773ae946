//! The commands and flags. Their doc comments are the `--help`.

use std::path::PathBuf;

use clap::{ArgAction, Args, Subcommand, ValueEnum};
use tool_core::{Operation, Registry};

/// The commands with their shared flags, to embed in an application's own clap command.
#[derive(Args, Debug)]
#[command(arg_required_else_help = true)]
pub struct Commands {
    /// The flags.
    #[command(flatten)]
    pub options: Options,
    /// The command.
    #[command(subcommand)]
    pub command: Command,
}

/// The flags that may follow any command.
#[derive(Args, Debug)]
#[command(next_help_heading = "Caller and settings", about = None, long_about = None)]
pub struct Options {
    /// Act as this account [default: anonymous]
    #[arg(long = "as", value_name = "NAME", global = true)]
    pub(super) account: Option<String>,
    /// Give the caller a permission; repeatable
    #[arg(long, value_name = "PERMISSION", global = true, value_delimiter = ',')]
    pub(super) grant: Vec<String>,
    /// Read permissions, roles and accounts from this TOML file
    #[arg(long, value_name = "FILE", global = true)]
    pub(super) policy: Option<PathBuf>,
    /// Configure or lock inputs from this TOML file; repeatable
    #[arg(long, value_name = "FILE", global = true)]
    pub(super) presets: Vec<PathBuf>,
    /// Take only values that fit the schema, converting nothing
    #[arg(long, global = true)]
    pub(super) exact: bool,
    /// Change the limit on a call's arguments [default: 4 MiB]
    #[arg(long, value_name = "BYTES", global = true)]
    pub(super) max_input_bytes: Option<usize>,
    /// Show labels and descriptions in this language, if the program has it
    #[arg(long, value_name = "LOCALE", global = true)]
    pub(super) locale: Option<String>,
    /// Log each call to stderr; twice for more (or set RUST_LOG)
    #[arg(long, short, action = ArgAction::Count, global = true)]
    pub(super) verbose: u8,
}

impl Options {
    pub(super) fn names_a_caller(&self) -> bool {
        self.account.is_some() || !self.grant.is_empty()
    }
}

/// One of the commands.
#[derive(Subcommand, Debug)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub enum Command {
    /// List the tools; with --as or --grant, those that the caller may use
    List(List),
    /// Find tools by a few words
    Search(Search),
    /// Show one tool's access rule, inputs and outputs
    Info(Info),
    /// Call a tool
    #[command(
        after_help = "Exit codes: 0 success, 1 runtime failure, 2 bad input or usage, 3 denied or unconfirmed, 4 unknown tool"
    )]
    Run(Run),
    /// Print the tools' contract as JSON
    Schema(Schema),
    /// Lint the tools for CI; exits 1 on an error
    Check(Check),
    /// Compare catalogs; exits 1 on a breaking change or weakened access
    Diff(Diff),
    /// Show which roles may call which tools
    Access(Access),
    /// Serve MCP on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(super::hosting::Hosting),
    /// Serve the Explorer, the HTTP API and MCP
    #[cfg(feature = "http")]
    Serve(Box<super::serve::Serve>),
    /// Mint a bearer token for an account of the policy
    #[cfg(feature = "http")]
    Token(super::serve::Mint),
    /// Print a completion script for a shell
    Completions(Completions),
}

/// Narrows what a command sees and may call.
#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Narrowing {
    /// Only tools with this operation; repeatable
    #[arg(long, value_name = "OPERATION")]
    operation: Vec<Operation>,
    /// Only tools with this tag; repeatable
    #[arg(long, value_name = "TAG")]
    tag: Vec<String>,
    /// Only tools that do not modify state
    #[arg(long)]
    read_only: bool,
}

impl Narrowing {
    pub(super) fn apply(&self, mut registry: Registry) -> Registry {
        if !self.operation.is_empty() {
            registry = registry.view(|tool| self.operation.contains(&tool.operation));
        }
        if !self.tag.is_empty() {
            registry = registry.tagged(&self.tag);
        }
        if self.read_only { registry.read_only() } else { registry }
    }
}

#[derive(Args, Debug)]
pub struct List {
    #[command(flatten)]
    pub(super) narrowing: Narrowing,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Args, Debug)]
pub struct Search {
    /// Words to look for in ids, labels, tags and descriptions
    #[arg(required = true)]
    pub(super) words: Vec<String>,
    #[command(flatten)]
    pub(super) list: List,
}

#[derive(Args, Debug)]
pub struct Info {
    /// The tool's id
    pub(super) id: String,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Args, Debug)]
pub struct Run {
    /// The tool's id
    pub(super) id: String,
    /// name=value, a JSON object, @file, or - for stdin; repeatable
    ///
    /// A value is typed by the input's schema, so zip=007 stays text. Repeat a name to build a
    /// list. A later input overrides one from an earlier JSON object.
    #[arg(long, short, value_name = "INPUT")]
    pub(super) input: Vec<String>,
    /// Inputs without their --input, such as name=value. They come after those with it
    #[arg(value_name = "INPUT")]
    pub(super) bare_input: Vec<String>,
    /// Print the result as JSON, failures too
    #[arg(long)]
    pub(super) json: bool,
    /// Confirm a destructive tool without being asked
    #[arg(long, short)]
    pub(super) yes: bool,
    /// Give up after this many seconds
    #[arg(long, value_name = "SECONDS")]
    pub(super) timeout: Option<u64>,
    /// A key that the tool can use to recognize a retry
    #[arg(long, value_name = "KEY")]
    pub(super) idempotency_key: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Format {
    /// Every tool's whole definition, for `diff` and for other services
    Catalog,
    /// An MCP tool list
    Mcp,
    /// An OpenAPI 3.1 document
    Openapi,
    /// The tools of an OpenAI Chat Completions request
    Openai,
    /// The tools of an OpenAI Responses request
    OpenaiResponses,
    /// The tools of an Anthropic request
    Anthropic,
    /// The tools of a Gemini request
    Gemini,
}

#[derive(Args, Debug)]
pub struct Schema {
    /// What to print
    #[arg(long, value_enum, default_value = "catalog")]
    pub(super) format: Format,
    /// Use the provider's strict mode for each tool that can
    #[arg(long)]
    pub(super) strict: bool,
    #[command(flatten)]
    pub(super) narrowing: Narrowing,
}

#[derive(Args, Debug)]
pub struct Check {
    /// Exit 1 on a warning too
    #[arg(long)]
    pub(super) deny_warnings: bool,
    /// Warn of each tool that a provider's strict mode cannot take
    #[arg(long)]
    pub(super) strict: bool,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Args, Debug)]
pub struct Diff {
    /// The earlier catalog
    pub(super) old: PathBuf,
    /// The later catalog [default: this build's]
    pub(super) new: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

#[derive(Args, Debug)]
pub struct Access {
    /// Print JSON, to commit
    #[arg(long)]
    pub(super) json: bool,
    /// Exit 1 if the table differs from this committed one
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    pub(super) check: Option<PathBuf>,
}

#[derive(Args, Debug)]
pub struct Completions {
    /// The shell
    pub(super) shell: clap_complete::Shell,
}

impl Command {
    pub(super) fn wants_every_core(&self) -> bool {
        match self {
            #[cfg(feature = "http")]
            Self::Serve(_) => true,
            _ => false,
        }
    }
}
