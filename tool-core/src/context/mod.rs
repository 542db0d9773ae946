//! What the application's code can reach during one call: the caller, state, resources and other
//! tools.

mod cancellation;
mod controls;
mod current;
mod provided;
mod resource;
mod scope;

pub use self::cancellation::Cancellation;
pub(crate) use self::controls::Controls;
pub use self::controls::{BlockingPool, Progress};
pub use self::current::Context;
pub(crate) use self::current::{Nesting, Toolset};
pub(crate) use self::provided::{Provided, Role, Shared};
pub use self::resource::Resource;
pub(crate) use self::resource::ResourceType;
pub(crate) use self::scope::{AnyResource, Scope};
