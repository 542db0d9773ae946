//! Holds what a tool gave against what it promised.

use super::look_up::Found;
use crate::call::Call;
use crate::check::{Compiled, Reading, Violation};
use crate::compile::Shape;
use crate::json::{BoxedTape, EncodeError, EncodeFault};
use crate::result::{Code, Failure, Outputs};
use crate::text::{listing, pointer};

/// The outputs as one object, redacted by the hooks and checked against their schema.
#[inline]
pub(super) fn checked(
    found: &Found<'_>,
    call: &Call<'_>,
    encoded: Result<BoxedTape, EncodeError>,
) -> Result<Outputs, Failure> {
    let entry = found.entry;
    let mut tape = encoded.map_err(|error| unencodable(found, &error))?;
    let object = match &entry.returns.shape {
        Shape::Fields => None,
        Shape::Nothing => Some(tape.object_of(&[])),
        Shape::Single(name) => {
            let output = (tape.string(name), tape.token(0));
            Some(tape.object_of(&[output]))
        }
    };
    let root = object.map_or(0, |object| tape.push(object));
    let mut outputs = Outputs { tape, root };
    for hook in &found.settings().hooks {
        hook.redact(call, &mut outputs);
    }
    let schema = &entry.returns.schema;
    if !schema.accepts(outputs.json()) {
        return Err(mismatch(&schema.violations(
            Compiled::ROOT,
            outputs.json(),
            Reading::new(true, 0),
        )));
    }
    Ok(outputs)
}

/// The caller learns where; the values, which were never meant to be seen, go to the log.
#[cold]
fn mismatch(violations: &[Violation]) -> Failure {
    let cause = violations.iter().map(Violation::to_string).collect::<Vec<_>>().join("; ");
    let mut failure = Failure::internal(format!("the outputs break their schema: {cause}"));
    let paths =
        listing(violations.iter().take(3).map(|violation| format!("`{}`", violation.path)), "and");
    failure.0.message =
        format!("the tool's output at {paths} breaks its schema: {}", failure.0.message);
    failure
}

#[cold]
fn unencodable(found: &Found<'_>, error: &EncodeError) -> Failure {
    let name = match &found.entry.returns.shape {
        Shape::Single(name) => Some(&**name),
        _ => None,
    };
    let path = pointer(name.into_iter().chain(error.segments()));
    match error.fault() {
        EncodeFault::TooLarge => {
            let limit = found.entry.signature.max_output_bytes;
            let message = format!(
                "the outputs are larger than the limit of {limit} bytes; ask for less, with a narrower call"
            );
            Failure::new(Code::OutputTooLarge, message)
        }
        EncodeFault::Unrepresentable(what) => {
            Failure::new(Code::Failed, format!("the tool's output at `{path}` {what}"))
        }
        EncodeFault::Custom(cause) => {
            Failure::internal(format!("the output at `{path}` did not serialize: {cause}"))
        }
    }
}
