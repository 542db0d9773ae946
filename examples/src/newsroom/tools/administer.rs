//! Tools that keep the newsroom running.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolError, tool};

use crate::newsroom::Transaction;
use crate::newsroom::content::{COLUMNS, Content};
use crate::newsroom::user::User;

fn all_content(transaction: &Transaction) -> Result<Vec<Content>, ToolError> {
    Content::select(
        transaction,
        &format!("SELECT {COLUMNS} FROM content WHERE tenant = ?"),
        [transaction.tenant()],
    )
}

/// Lists the people who work here.
#[tool(operation = Read, permission = "administer users", output = "users", tags = ["users"])]
fn list_users(#[context] transaction: &Transaction) -> Result<Vec<User>, ToolError> {
    User::select(transaction, None)
}

/// Shuts a user out of all content, or lets them in again.
#[tool(operation = Write, idempotent, confirm, permission = "administer users", tags = ["users"])]
fn block_user(
    #[context] transaction: &Transaction,
    /// Whom to block.
    #[input(entity(op = "block"))]
    user: User,
    /// False lets them in again.
    #[input(default = true)]
    blocked: bool,
) -> rusqlite::Result<User> {
    let query = "UPDATE users SET blocked = ? WHERE tenant = ? AND name = ?";
    transaction.sql().execute(query, (blocked, transaction.tenant(), &user.name))?;
    Ok(User { blocked, ..user })
}

/// Builds the search index again from all content.
#[tool(
    operation = Trigger,
    destructive = false,
    idempotent,
    permission = "administer search",
    timeout = "10m",
    max_in_flight = 1,
    output = "indexed",
    tags = ["search"],
)]
fn rebuild_index(
    #[context] transaction: &Transaction,
    #[context] context: &Context,
) -> Result<u64, ToolError> {
    let all = all_content(transaction)?;
    let total = all.len() as u64;
    let clear = "DELETE FROM search WHERE rowid IN (SELECT id FROM content WHERE tenant = ?)";
    transaction.sql().execute(clear, [transaction.tenant()])?;
    for (content, done) in all.iter().zip(1..) {
        context.check_cancelled()?;
        content.index(transaction)?;
        context.progress(done, Some(total), Some(content.text("title")));
    }
    Ok(total)
}

/// Where exports go, if anywhere.
#[derive(Debug)]
pub struct ExportFolder(pub Option<PathBuf>);

#[derive(Serialize, JsonSchema)]
struct Export {
    /// The file, within the export folder.
    file: String,
    /// How many items it holds.
    items: usize,
}

/// Writes all published content to a new JSON file in the export folder.
#[tool(id = "export_content", operation = Trigger, destructive = false, permission = "export content", tags = ["content"])]
impl ExportFolder {
    fn check_requirements(&self) -> Result<(), &'static str> {
        self.folder().map(drop)
    }

    fn folder(&self) -> Result<&PathBuf, &'static str> {
        self.0.as_ref().ok_or("no export folder is set; start with `--export-dir FOLDER`")
    }

    fn invoke(
        &self,
        #[context] transaction: &Transaction,
        /// The file's name, without `.json`.
        #[input(default = "content", regex(pattern = "^[A-Za-z0-9_-]{1,64}$"))]
        name: &str,
    ) -> Result<Export, ToolError> {
        let mut published = all_content(transaction)?;
        published.retain(|content| content.published);
        // A tenant's name could be any text, so it goes into the path as hex digits.
        let prefix: String =
            transaction.tenant().bytes().map(|byte| format!("{byte:02x}")).collect();
        let file = if prefix.is_empty() {
            format!("{name}.json")
        } else {
            format!("{prefix}.{name}.json")
        };
        std::fs::create_dir_all(self.folder()?)?;
        let mut target =
            File::create_new(self.folder()?.join(&file)).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => {
                    ToolError::conflict(format!("{file} exists already; choose another name"))
                }
                _ => error.into(),
            })?;
        target.write_all(&serde_json::to_vec_pretty(&published)?)?;
        target.sync_all()?;
        Ok(Export { file, items: published.len() })
    }
}
