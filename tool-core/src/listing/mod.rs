//! Tools as one caller sees them, and finding one among many.

mod listed;
mod search;

pub use self::listed::Listed;
pub(crate) use self::listed::Translate;
pub use self::search::search;
