//! What a tool's code can reach during one call.

mod cancellation;
mod context;
mod hook;
mod resource;
mod values;

pub use cancellation::Cancellation;
pub(crate) use context::Controls;
pub use context::{Context, Progress};
pub use hook::{AuditEvent, Hook};
pub use resource::Resource;
pub(crate) use resource::{ResourceType, Scope};
pub use values::Call;
