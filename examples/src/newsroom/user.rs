//! Somebody who works in the newsroom.

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Access, Context, Entity, ToolError};

use super::Transaction;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct User {
    /// Their account's name.
    pub name: String,
    /// Whether they are shut out.
    pub blocked: bool,
}

impl User {
    /// All users, or those in a JSON list of names.
    pub fn select(
        transaction: &Transaction,
        names: Option<String>,
    ) -> Result<Vec<Self>, ToolError> {
        let sql = transaction.sql();
        let query = "SELECT name, blocked FROM users WHERE tenant = ?1 AND (?2 IS NULL OR name IN (SELECT value FROM json_each(?2))) ORDER BY name";
        let mut statement = sql.prepare_cached(query)?;
        let users = statement.query_map((transaction.tenant(), names), |row| {
            Ok(Self { name: row.get(0)?, blocked: row.get(1)? })
        })?;
        Ok(users.collect::<Result<_, _>>()?)
    }
}

impl Entity for User {
    type Id = String;
    const KIND: &str = "user";
    const OPERATIONS: &[&str] = &["view", "block"];

    fn id(&self) -> Option<String> {
        Some(self.name.clone())
    }

    async fn load(names: &[String], context: &Context) -> Result<Vec<Self>, ToolError> {
        Self::select(context.resource().await?, Some(serde_json::to_string(names)?))
    }

    async fn access(&self, operation: &str, context: &Context) -> Result<Access, ToolError> {
        let caller = context.account();
        let is_self_block = operation == "block" && caller.is(&self.name);
        Ok(Access::forbidden_if(is_self_block, "you cannot block yourself")
            .or(caller.has("administer users")))
    }
}
