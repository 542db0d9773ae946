//! The contract as a file: write it, read it back, compare two, and lint it.
//!
//! ```
//! use tool_core::catalog::{Catalog, diff};
//! use tool_core::{Registry, tool, tools};
//!
//! /// Tells the time.
//! #[tool(operation = Read, public)]
//! fn clock() -> u64 { 0 }
//!
//! let committed = Catalog::of(&Registry::new(tools![clock])?).to_json();
//! let now = Catalog::of(&Registry::new(tools![clock])?);
//! assert!(diff(&Catalog::from_json(&committed)?, &now).is_safe());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access_diff;
mod access_table;
mod change;
mod coverage;
mod diff;
mod file;
mod forms;
mod gap;
mod keywords;
mod lint;
mod schema_diff;

pub use self::access_table::{AccessTable, Standing};
pub use self::change::{Change, Impact};
pub use self::diff::{Diff, diff};
pub use self::file::{Catalog, CatalogError};
pub use self::lint::{Finding, Lints, Severity, lint};
