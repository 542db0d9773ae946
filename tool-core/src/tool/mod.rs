//! A tool as its author declared it, before a registry has checked it.

mod builder;
mod callback;
mod declared;
mod derivative;
mod input;
mod preset;
mod set;

pub use self::builder::{Tool, ToolBuilder};
pub(crate) use self::callback::{Prepare, Requirement, Rule, RuleAnswer, Run};
pub use self::callback::{Prepared, Refinement, Step, Verdict};
pub use self::declared::Need;
pub(crate) use self::declared::{Declared, DeclaredOutput};
pub use self::derivative::Derivative;
pub use self::input::{Input, InputType, Parameter};
pub(crate) use self::input::{Refiner, SchemaFn, Source, to_json};
pub use self::preset::Preset;
pub use self::set::{IntoTools, Service, ToolSource, Tools};
