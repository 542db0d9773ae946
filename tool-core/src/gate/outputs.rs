//! Step 8: what the tool gave, against what it promised.

use serde_json::Value;

use crate::call::Call;
use crate::check::{Compiled, Reading, Violation};
use crate::json::{BoxedTape, EncodeError, EncodeFault};
use crate::registry::Shape;
use crate::result::{CallResult, Code, Failure, Outputs, Produced, Success};
use crate::text::{listing, pointer};

#[inline]
pub(super) fn check(call: &Call<'_>, produced: &mut Produced) -> CallResult {
    let context = call.context();
    match (produced.take_extra(|extras| &mut extras.error), produced.value.take()) {
        (None, Some(encoded)) => {
            let is_content = context.definition().returns_content;
            Ok(Success {
                outputs: checked(call, encoded)?,
                message: produced.take_extra(|extras| &mut extras.message),
                is_content,
            })
        }
        (error, encoded) => {
            let mut failure = error
                .map_or_else(|| Failure::internal("no outputs"), |error| context.expose(error));
            // A call that fails stores no handle, so outputs with a new one would name nothing.
            let encoded =
                encoded.filter(|_| produced.take_extra(|extras| &mut extras.handles).is_empty());
            failure.0.outputs = encoded.map(|encoded| checked(call, encoded)).transpose()?;
            Err(failure)
        }
    }
}

#[inline]
fn checked(call: &Call<'_>, encoded: Result<BoxedTape, EncodeError>) -> Result<Outputs, Failure> {
    let (context, entry) = (call.context(), call.context().entry());
    let mut tape = encoded.map_err(|error| unencodable(call, &error))?;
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
    for hook in &context.registry.settings().hooks {
        hook.redact(call, &mut outputs);
    }
    match entry.returns.schema.accepts(outputs.json()) {
        true => Ok(outputs),
        false => Err(mismatch(&entry.returns.schema.violations(
            Compiled::ROOT,
            outputs.json(),
            Reading::new(true, 0),
        ))),
    }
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
fn unencodable(call: &Call<'_>, error: &EncodeError) -> Failure {
    let name = match &call.context().entry().returns.shape {
        Shape::Single(name) => Some(&**name),
        _ => None,
    };
    let path = pointer(name.into_iter().chain(error.segments()));
    match error.fault() {
        EncodeFault::TooLarge => {
            let limit = call.context().registry.limits().bytes_out();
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

/// The result of a pass through the gate that runs no tool.
pub(super) fn none() -> Success {
    let mut tape = BoxedTape::default();
    let object = tape.object_of(&[]);
    let root = tape.push(object);
    Success { outputs: Outputs { tape, root }, message: None, is_content: false }
}

pub(super) fn of_value(value: &Value) -> CallResult {
    let mut tape = BoxedTape::default();
    let root = tape.encode(value, usize::MAX).map_err(Failure::internal)?;
    Ok(Success { outputs: Outputs { tape, root }, ..none() })
}
