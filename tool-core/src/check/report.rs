//! Collects the faults of one walk. Paths are built on the way back up, and only for faults.

use super::explain::Fault;
use super::finding::{Finding, Step};
use super::node::Compiled;
use super::violation::{MAX_VIOLATIONS, Violation};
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
    pub(super) fn file_under(&mut self, mark: usize, step: Step<'_>) {
        for finding in &mut self.findings[mark..] {
            finding.segments.push(step.into());
        }
    }

    /// Drops the caller's values and keys from the findings since `mark`.
    pub(super) fn conceal_from(&mut self, mark: usize) {
        for finding in &mut self.findings[mark..] {
            finding.echo.clear();
            let keys = finding.segments.iter_mut().filter(|segment| segment.is_callers);
            for key in keys {
                key.text = "*".into();
            }
        }
    }

    /// Finds every key that an object at or below `value` holds twice.
    pub(super) fn add_repeated_keys(&mut self, schema: &Compiled, value: Json<'_>, is_root: bool) {
        for key in value.repeated_keys() {
            self.add(schema, &Fault::RepeatedKey(key), value);
        }
        let items = value.items().enumerate().map(|(index, item)| (Step::Index(index), item));
        for (step, child) in
            items.chain(value.entries().map(|(key, entry)| (Step::Key(key), entry)))
        {
            let mark = self.len();
            self.add_repeated_keys(schema, child, false);
            if is_root
                && self.len() > mark
                && matches!(step, Step::Key(key) if schema.holds_secret(key))
            {
                self.conceal_from(mark);
            }
            self.file_under(mark, step);
        }
    }

    /// One for each finding, equal ones too, so that a list which was cut short has its full length.
    pub(super) fn into_violations(self) -> Vec<Violation> {
        let violation = |Finding { segments, wanted, echo }| {
            Violation::new(
                pointer(segments.iter().rev().map(|segment| &*segment.text)),
                wanted + &echo,
            )
        };
        self.findings.into_iter().map(violation).collect()
    }
}
