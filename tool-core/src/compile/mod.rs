//! From a tool as it was declared to an entry that the gate can run.
//!
//! Everything that can be known before the first call is checked here, once, and every fault is
//! collected so that one build reports them all.

mod compiler;
mod entry;
mod fallbacks;
mod fault;
mod inputs;
mod needs;
mod outputs;
mod presets;
mod rules;
mod stages;

pub(crate) use self::compiler::{Compiler, id_fault};
pub(crate) use self::entry::Entry;
pub(crate) use self::fallbacks::convert;
pub(crate) use self::fault::Faults;
pub use self::fault::{BuildError, BuildFault, FaultKind};
pub(crate) use self::outputs::Shape;
pub(crate) use self::stages::{EntityStage, RefinerStage};
