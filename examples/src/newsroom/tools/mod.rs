//! The newsroom's tools.

mod administer;
mod edit;
mod read;
mod text;

pub use administer::ExportFolder;
use tool_core::{Tools, discover, tools};

pub fn all() -> Tools {
    discover!().with(tools![ExportFolder])
}
