//! One tool, checked and compiled for the gate.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::fallbacks::Fallback;
use super::outputs::Returns;
use super::stages::Stages;
use crate::call::Signature;
use crate::definition::Definition;
use crate::tool::{Prepare, Requirement, Rule};

pub(crate) struct Entry {
    pub(crate) definition: Arc<Definition>,
    /// The type of the annotated function, by which nested calls name it.
    pub(crate) function: Option<TypeId>,
    pub(crate) gates: Vec<Rule>,
    /// The application user that the caller must carry.
    pub(crate) user_type: Option<TypeId>,
    pub(crate) requirements: Vec<Requirement>,
    /// Which of the registry's resources it takes.
    pub(crate) resources: Vec<usize>,
    pub(crate) signature: Signature,
    pub(crate) fallbacks: Vec<Fallback>,
    pub(crate) stages: Stages,
    /// The rules over its inputs, apart from one that `prepare` asks.
    pub(crate) rules: Vec<Rule>,
    pub(crate) has_rule_in_prepare: bool,
    pub(crate) prepare: Prepare,
    pub(crate) returns: Arc<Returns>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_in_flight: Option<usize>,
    /// Its function or one of its rules is `async`.
    pub(crate) waits: bool,
    pub(super) blocks: AtomicBool,
}

impl Entry {
    /// Whether a call may block its thread, so that a server should keep it off the executor.
    pub(crate) fn blocks(&self) -> bool {
        self.blocks.load(Ordering::Relaxed)
    }

    /// For an `async` tool that turns out to make a blocking nested call which `#[tool]` could not
    /// see, as from a helper function.
    pub(crate) fn note_that_it_blocks(&self) {
        self.blocks.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_locked(&self, input: &str) -> bool {
        self.fallbacks.iter().any(|fallback| fallback.is_locked && fallback.input == input)
    }
}
