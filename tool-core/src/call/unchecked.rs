//! The inputs of a call that the application's code may not have.
//!
//! This is also how a rule can be asked before every input has been checked. Nothing declares which
//! inputs a rule reads. It is simply asked, and if it reaches for one that is not checked yet, it
//! does not get it and its answer is thrown away.

use std::sync::Mutex;

use crate::check::{MAX_VIOLATIONS, Violation};
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct Unchecked<'a> {
    /// Inputs that were given, and that their refiner has yet to see.
    pub(crate) unrefined: Vec<&'a str>,
    pub(crate) violations: Vec<Violation>,
    /// The inputs that were asked for and withheld.
    wanted: Mutex<Vec<String>>,
}

impl Unchecked<'_> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.unrefined.is_empty() && self.violations.is_empty()
    }

    pub(crate) fn is_at_fault(&self, input: &str) -> bool {
        // A full list may have been cut before the violation of this input.
        self.violations.len() >= MAX_VIOLATIONS
            || self.violations.iter().any(|violation| violation.concerns(input))
    }

    pub(crate) fn includes(&self, input: &str) -> bool {
        self.unrefined.contains(&input) || self.is_at_fault(input)
    }

    pub(super) fn withhold(&self, input: &str) -> bool {
        let is_withheld = self.includes(input);
        if is_withheld {
            lock(&self.wanted).push(input.to_owned());
        }
        is_withheld
    }

    /// For code that asks for all the arguments at once.
    pub(super) fn withhold_all(&self) {
        let mut wanted = lock(&self.wanted);
        wanted.extend(self.unrefined.iter().map(|input| (*input).to_owned()));
        // No refiner has a path for its input, so the rule then waits for what will not come.
        wanted.extend(self.violations.first().map(|violation| violation.path.clone()));
    }

    pub(crate) fn take_wanted(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.wanted))
    }
}
