//! Collects the faults of one walk. Paths are built on the way back up, and only for faults.

use super::explain::{Fault, Finding};
use super::node::Compiled;
use super::{MAX_VIOLATIONS, Violation};
use crate::json::Json;
use crate::text::pointer;

#[derive(Default)]
pub(super) struct Report {
    findings: Vec<Finding>,
}

impl Report {
    pub(super) fn len(&self) -> usize {
        self.findings.len()
    }

    pub(super) fn has_room(&self) -> bool {
        self.findings.len() < MAX_VIOLATIONS
    }

    pub(super) fn add(&mut self, schema: &Compiled, fault: &Fault<'_>, value: Json<'_>) {
        if self.has_room() {
            self.findings.push(fault.explain(schema, value));
        }
    }

    /// Moves the findings since `mark` one level down.
    pub(super) fn file_under(&mut self, mark: usize, segment: &dyn std::fmt::Display) {
        for finding in &mut self.findings[mark..] {
            finding.segments.push(segment.to_string());
        }
    }

    /// Drops the caller's values from the findings since `mark`.
    pub(super) fn conceal_from(&mut self, mark: usize) {
        self.findings[mark..].iter_mut().for_each(|finding| finding.echo.clear());
    }

    /// Finds every key that an object at or below `value` holds twice.
    pub(super) fn add_repeated_keys(&mut self, schema: &Compiled, value: Json<'_>) {
        for key in value.repeated_keys() {
            self.add(schema, &Fault::RepeatedKey(key), value);
        }
        let mut below = |segment: &dyn std::fmt::Display, child: Json<'_>| {
            let mark = self.len();
            self.add_repeated_keys(schema, child);
            self.file_under(mark, segment);
        };
        value.items().enumerate().for_each(|(index, item)| below(&index, item));
        value.entries().for_each(|(key, entry)| below(&key, entry));
    }

    pub(super) fn into_violations(self) -> Vec<Violation> {
        let mut violations = Vec::with_capacity(self.findings.len());
        for Finding { segments, wanted, echo } in self.findings {
            let path = pointer(segments.iter().rev().map(String::as_str));
            let violation = Violation { path, message: wanted + &echo };
            if !violations.contains(&violation) {
                violations.push(violation);
            }
        }
        violations
    }
}
