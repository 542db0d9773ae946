//! A newsroom that uses entities, handles, refiners, derivers, requirements and a transaction for
//! each call.

mod content;
mod content_type;
mod database;
mod tools;
mod user;

use tool_core::{FileError, Policy, Registry, RegistryBuilder};
use tool_serve::Icons;

pub use self::database::{Database, Transaction};
pub use self::tools::ExportFolder;

/// The tools. They need a [`Database`] and an [`ExportFolder`] before they can be called.
pub fn registry() -> RegistryBuilder {
    Registry::builder(tools::all()).resource::<Transaction>().map_errors(database::public_error)
}

/// Anonymous readers, authors, editors and administrators.
pub fn policy() -> Result<Policy, FileError> {
    Policy::from_toml(include_str!("../../newsroom/policy.toml"))
}

/// The pack `newsroom`.
pub fn icons() -> Icons {
    let svg = |path: &str| {
        let style = r##"fill="none" stroke="#000" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round""##;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" {style}><path d="{path}"/></svg>"#
        )
    };
    let article = svg("M3 5h18v14H3zM7 9h4v4H7zM14 9h3M14 13h3M7 16h10");
    let page = svg("M6 3h8l4 4v14H6zM14 3v4h4M9 13h6M9 17h6");
    Icons::default().pack("newsroom", [("article", &*article), ("page", &*page)])
}
