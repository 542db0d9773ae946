//! Keywords that tell the checker what serde will do. They are never published.

use serde_json::Value;

use super::walk;

const PREFIX: &str = "x-tool-core-";

/// The schemars format of a Rust type, such as `uint64`.
pub(crate) const RUST_FORMAT: &str = "x-tool-core-format";
/// On an object that we closed and serde leaves open.
pub(crate) const SKIPS_UNKNOWN: &str = "x-tool-core-skips-unknown";
/// Beside an `anyOf` that is a serde untagged enum.
pub(crate) const UNTAGGED: &str = "x-tool-core-untagged";
/// On an optional field whose type reads a null by itself.
pub(crate) const READS_NULL: &str = "x-tool-core-reads-null";
/// On a property that callers do not know of.
pub(crate) const HIDDEN: &str = "x-tool-core-hidden";
/// On an output that is a handle.
pub(crate) const HANDLE: &str = "x-tool-core-handle";
/// On an output that is text or media rather than data.
pub(crate) const CONTENT: &str = "x-tool-core-content";

/// The schema as callers see it.
pub(crate) fn published(mut enforced: Value) -> Value {
    walk::rewrite(&mut enforced, &mut |object| object.retain(|key, _| !key.starts_with(PREFIX)));
    enforced
}
