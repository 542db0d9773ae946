//! Step 6.

use super::Options;
use crate::call::{Call, Context};
use crate::result::{Code, Failure};
use crate::text::cut_at;

const MAX_SHOWN_CHARS: usize = 200;

#[inline]
pub(super) fn is_demanded(context: &Context, options: &Options) -> bool {
    let tool = context.definition();
    tool.confirm
        || (tool.destructive
            && (options.confirms_destructive || context.registry.confirms_destructive()))
}

#[cold]
pub(super) fn wanted(call: &Call<'_>) -> Failure {
    let (entry, arguments) = (call.context().entry(), call.arguments());
    let mut failure = Failure::new(
        Code::NeedsConfirmation,
        format!("`{}` needs confirmation", entry.definition.id),
    );
    // Locked inputs are the operator's, and hidden from the caller.
    let is_locked = |name: &str| {
        entry.fallbacks.iter().any(|fallback| fallback.is_locked && fallback.input == name)
    };
    let given = arguments.as_object().into_iter().flatten().filter(|(name, _)| !is_locked(name));
    failure.0.to_approve.extend(given.map(|(name, value)| {
        let text =
            if entry.inputs.holds_secret(name) { "(not shown)".into() } else { value.to_string() };
        format!("{}: {}", name.escape_debug(), cut_at(&text, MAX_SHOWN_CHARS))
    }));
    failure
}
