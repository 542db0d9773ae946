//! From what schemars says about a type to the schema that is enforced and published.

mod flatten;
mod infer;
pub(crate) mod mark;
mod narrow;
pub(crate) mod walk;
mod written;

pub(crate) use infer::{
    Direction, finish_definitions, generator, range_of_rust_format, remove_null, tidy,
    without_null_fields,
};
pub use narrow::Constraint;
pub(crate) use narrow::intersect;
pub use written::map_references;
#[cfg(feature = "catalog")]
pub(crate) use written::rebase_references;
pub(crate) use written::{embed_written, written_root};
