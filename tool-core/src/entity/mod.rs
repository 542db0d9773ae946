//! Inputs that name one of the application's records, and reach the tool loaded and checked.

mod erased;
mod handle;
mod input;
mod record;

pub(crate) use self::erased::{AnyEntity, Decoded};
pub use self::erased::{EntityType, HandleCodec};
pub(crate) use self::handle::{HANDLE_PREFIX, Lease};
pub use self::handle::{Handle, Handled};
pub(crate) use self::input::LoadedInput;
pub use self::input::{EntityInput, Loaded};
pub use self::record::Entity;
