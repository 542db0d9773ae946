//! From what schemars says about a type to the schema that is enforced and published.

mod flatten;
mod infer;
pub(crate) mod mark;
mod narrow;
pub(crate) mod walk;
mod written;

pub(crate) use infer::{
    Direction, any_value, finish_definitions, generator, range_of_rust_format, remove_null, tidy,
};
pub use narrow::Constraint;
pub(crate) use narrow::intersect;
pub(crate) use written::{embed_written, written_root};
