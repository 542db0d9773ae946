//! Write a Rust function once. Its signature and doc comments become a contract, the compiler
//! refuses it without an access rule, and every caller reaches it through the same gate.
//!
//! ```
//! use tool_core::{Account, Registry, json, tool, tools};
//!
//! /// Generates a greeting message.
//! #[tool(operation = Transform, permission = "access content", output = "message")]
//! fn greeting_tool(
//!     /// The name to greet.
//!     #[input(length(min = 1, max = 80))]
//!     name: &str,
//! ) -> String {
//!     format!("Hello, {name}!")
//! }
//!
//! let registry = Registry::new(tools![greeting_tool])?;
//! let ada = Account::named("ada").grant(["access content"]);
//! let done = registry.call(&ada, "greeting_tool", json!({"name": "Ada"}))?;
//! assert_eq!(done.outputs.get("message"), Some("Hello, Ada!"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`tool`](macro@tool) to write tools and at [`Registry`] to call them. The `tool-serve`
//! crate offers a registry on the command line, over MCP and over HTTP.
//!
//! # Features
//!
//! None is on by default, so a library that only declares tools builds quickly.
//!
//! | Feature | Adds |
//! |---|---|
//! | `catalog` | The `catalog` and `testing` modules: contracts as files, diffs, lints and access tables. Also serde for [`Definition`] |
//! | `derive` | The derive macros of the re-exported [`serde`] and [`schemars`]. `tool-serve` turns it on |
//! | `providers` | The `providers` module: function calling with OpenAI, Anthropic and Gemini |
//! | `toml` | Policy and preset files |
//! | `chrono`, `jiff`, `rust_decimal`, `url`, `uuid` | Those crates' types as inputs and outputs |

mod access;
mod call;
#[cfg(feature = "catalog")]
pub mod catalog;
mod check;
mod compile;
mod context;
mod definition;
mod entity;
#[cfg(feature = "toml")]
mod files;
mod gate;
mod json;
mod listing;
#[cfg(feature = "providers")]
pub mod providers;
mod registry;
mod result;
mod schema;
mod seal;
pub mod server;
mod store;
mod sync;
#[cfg(feature = "catalog")]
pub mod testing;
mod text;
mod tool;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use schemars;
pub use serde;
pub use serde_json::{self, Value, json};
pub use tool_core_macros::tool;

pub use crate::access::{Access, Account, Permission, PermissionError, Policy, PolicyError};
pub use crate::call::{AuditAction, AuditEvent, Call, Hook};
pub use crate::check::{Checker, Limits, SchemaError, Violation};
pub use crate::compile::{BuildError, BuildFault, FaultKind};
pub use crate::context::{Cancellation, Context, Progress, Resource};
pub use crate::definition::{AccessRule, Definition, EntityRule, Operation};
pub use crate::entity::{Entity, EntityInput, Handle, Handled};
#[cfg(feature = "toml")]
pub use crate::files::FileError;
pub use crate::gate::{Arguments, Request};
pub use crate::listing::{Listed, search};
pub use crate::registry::{Registry, RegistryBuilder};
pub use crate::result::{
    Approval, Block, CallResult, Category, Code, Content, Failure, Outcome, Output, Outputs,
    PublicError, Question, Success, ToolError, result_json,
};
pub use crate::schema::Constraint;
pub use crate::store::{MemoryStore, Store, StoreKey};
pub use crate::sync::BoxFuture;
pub use crate::tool::{
    Derivative, Input, IntoTools, Parameter, Preset, Refinement, Service, Tool, ToolBuilder,
    ToolSource, Tools, Verdict,
};

/// Lists annotated functions as [`Tools`]: `tools![greet, shop::refund]`.
///
/// A type whose impl has `#[tool]` can be listed too. Its instance then comes later, from
/// [`Tools::state`], and commands that read only definitions need none.
#[macro_export]
macro_rules! tools {
    ($($($segment:ident)::+ $(($($value:tt)*))?),+ $(,)?) => {
        $crate::__private::list(&[$($crate::__list_tool!([$($segment)::+] $(($($value)*))?)),+])
    };
    ($($tool:ty),* $(,)?) => {
        $crate::__private::list(&[$(<$tool as $crate::ToolSource>::add_to),*])
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __list_tool {
    ([$tool:ty]) => {
        <$tool as $crate::ToolSource>::add_to
    };
    ($path:tt $arguments:tt) => {
        ::core::compile_error!(
            "`tools!` lists functions and types; add a value with `tools![].with(value)`"
        )
    };
}

/// Every annotated free function of the calling crate, as [`Tools`]. Add those of an impl with
/// [`Tools::with`].
///
/// Other crates are never searched, so a dependency cannot add a tool by accident.
#[macro_export]
macro_rules! discover {
    () => {
        $crate::__private::discover(::core::module_path!())
    };
}

/// Stands in for a `check_access` that a tool's impl lacks. One in another impl block, which the
/// gate would never ask, then fails to compile, and the error names this macro.
#[doc(hidden)]
#[macro_export]
macro_rules! move_check_access_into_the_tool_impl {
    ($name:ident) => {
        #[allow(dead_code, non_upper_case_globals)]
        const $name: () = ();
    };
}
