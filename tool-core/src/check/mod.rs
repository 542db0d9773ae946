//! Checks JSON against a schema, converting what was plainly meant.
//!
//! A value that fits is walked once. One that does not is converted, and then walked again by the
//! same code, so nothing reaches a tool that the exact rules would refuse.

mod analyse;
mod choices;
mod compile;
mod convert;
mod explain;
mod finding;
mod format;
mod logic;
mod node;
mod pattern;
mod read;
mod references;
mod report;
mod scalar;
mod secrets;
mod validate;
mod violation;

use std::fmt;
use std::time::Instant;

use serde_json::Value;

pub(crate) use self::compile::compile;
use self::convert::Converter;
pub(crate) use self::node::{Compiled, NodeId};
pub use self::read::Limits;
pub(crate) use self::read::Unreadable;
use self::report::Report;
pub(crate) use self::secrets::MASK;
use self::validate::Walk;
pub(crate) use self::violation::MAX_VIOLATIONS;
pub use self::violation::Violation;
use crate::json::{Json, Position, Tape};

/// How a value is read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    pub(crate) exact: bool,
    /// Violations repeat nothing of the value.
    pub(crate) conceals: bool,
    /// How deeply the value may nest, JSON found inside its strings included.
    pub(crate) depth: usize,
    /// Conversion stops here, and leaves the rest of the value as it came.
    pub(crate) deadline: Option<Instant>,
}

impl Reading {
    pub(crate) const fn new(exact: bool, depth: usize) -> Self {
        Self { exact, conceals: false, depth, deadline: None }
    }
}

impl Compiled {
    /// Makes the value at `at` fit `node` if it can, and otherwise says what is wrong.
    #[inline]
    pub(crate) fn check(
        &self,
        node: NodeId,
        tape: &mut Tape<'_>,
        at: Position,
        reading: Reading,
    ) -> Vec<Violation> {
        let mut walk = Walk::new(self);
        let fits = walk.fits(node, tape.get(at), None);
        if fits && !walk.saw_whole_float {
            return Vec::new();
        }
        if fits || !reading.exact {
            Converter::new(self, tape, fits, reading.deadline).convert(node, at, reading.depth);
        }
        self.violations(node, tape.get(at), reading)
    }

    #[inline]
    pub(crate) fn accepts(&self, value: Json<'_>) -> bool {
        Walk::new(self).fits(Self::ROOT, value, None)
    }

    /// What is wrong with a value as it stands.
    pub(crate) fn violations(
        &self,
        node: NodeId,
        value: Json<'_>,
        reading: Reading,
    ) -> Vec<Violation> {
        let forgives_null = !reading.exact;
        let mut walk = Walk { report: Some(Report::default()), forgives_null, ..Walk::new(self) };
        if walk.fits(node, value, None) {
            return Vec::new();
        }
        if let (true, Some(report)) = (reading.conceals, &mut walk.report) {
            report.conceal_from(0);
        }
        let violations = walk.report.map(Report::into_violations).filter(|found| !found.is_empty());
        violations.unwrap_or_else(|| vec![Violation::new("", "does not fit the schema")])
    }

    pub(crate) fn repeated_keys(&self, value: Json<'_>) -> Vec<Violation> {
        let mut report = Report::default();
        report.add_repeated_keys(self, value, true);
        report.into_violations()
    }
}

/// The argument checker on its own, for any JSON Schema 2020-12 that has only local references.
///
/// ```
/// use tool_core::{Checker, json};
///
/// let checker = Checker::new(&json!({"type": "array", "items": {"type": "integer"}}))?;
/// assert_eq!(checker.convert(r#"[1, "2"]"#), Ok(json!([1, 2])));
/// assert_eq!(checker.exact(r#"[1, "2"]"#).unwrap_err()[0].path, "/1");
/// # Ok::<(), tool_core::SchemaError>(())
/// ```
#[derive(Debug)]
pub struct Checker(Compiled);

impl Checker {
    /// Compiles a schema, refusing one that could not be enforced.
    pub fn new(schema: &Value) -> Result<Self, SchemaError> {
        compile(schema).map(Self).map_err(SchemaError)
    }

    /// Checks JSON text with conversion off.
    pub fn exact(&self, json: &str) -> Result<Value, Vec<Violation>> {
        self.read(json, true)
    }

    /// Checks JSON text, and gives the value after any conversion.
    pub fn convert(&self, json: &str) -> Result<Value, Vec<Violation>> {
        self.read(json, false)
    }

    fn read(&self, json: &str, exact: bool) -> Result<Value, Vec<Violation>> {
        let limits = Limits::default();
        let whole = |unreadable: Unreadable| vec![Violation::new("", unreadable.to_string())];
        let mut tape = Tape::over(limits.text_of(json.as_bytes()).map_err(whole)?);
        if limits.lex(&mut tape).map_err(whole)? {
            return Err(Violation::distinct(self.0.repeated_keys(tape.get(0))));
        }
        let reading = Reading::new(exact, limits.depth());
        let violations = self.0.check(Compiled::ROOT, &mut tape, 0, reading);
        if violations.is_empty() {
            Ok(tape.get(0).to_value())
        } else {
            Err(Violation::distinct(violations))
        }
    }
}

/// Why a schema cannot be enforced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError(String);

impl fmt::Display for SchemaError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for SchemaError {}
