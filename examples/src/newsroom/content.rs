//! An article or a page: how it is stored, and who may do what to it.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tool_core::{Access, Account, Context, Entity, Handled, ToolError};

use super::Transaction;
use super::content_type::ContentType;

/// The columns that `from_row` reads.
pub const COLUMNS: &str = "content.id, type, author, published, revision, fields";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    /// Its id.
    pub id: Option<u32>,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: ContentType,
    /// Who wrote it.
    pub author: String,
    /// Whether everyone can read it.
    pub published: bool,
    /// How often it has been saved.
    pub revision: u32,
    /// Its title, its body and the fields of its type.
    pub fields: Map<String, Value>,
}

impl Content {
    pub fn from_row(row: &Row<'_>) -> Result<Self, ToolError> {
        Ok(Self {
            id: row.get(0)?,
            kind: serde_json::from_value(Value::String(row.get(1)?))?,
            author: row.get(2)?,
            published: row.get(3)?,
            revision: row.get(4)?,
            fields: serde_json::from_str(&row.get::<_, String>(5)?)?,
        })
    }

    pub fn text(&self, field: &str) -> &str {
        self.fields.get(field).and_then(Value::as_str).unwrap_or("")
    }

    pub fn save(&mut self, transaction: &Transaction) -> Result<u32, ToolError> {
        self.revision += 1;
        let row = (
            self.id,
            transaction.tenant(),
            self.kind.name(),
            &self.author,
            self.published,
            self.revision,
            serde_json::to_string(&self.fields)?,
        );
        let query = "INSERT OR REPLACE INTO content VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id";
        let id = transaction.sql().prepare_cached(query)?.query_row(row, |row| row.get(0))?;
        self.id = Some(id);
        self.index(transaction)?;
        Ok(id)
    }

    pub fn index(&self, transaction: &Transaction) -> Result<(), ToolError> {
        let query = "INSERT OR REPLACE INTO search (rowid, title, body) VALUES (?, ?, ?)";
        transaction.sql().prepare_cached(query)?.execute((
            self.id,
            self.text("title"),
            self.text("body"),
        ))?;
        Ok(())
    }

    /// The content that a query over `COLUMNS` gives.
    pub fn select(
        transaction: &Transaction,
        query: &str,
        values: impl rusqlite::Params,
    ) -> Result<Vec<Self>, ToolError> {
        let sql = transaction.sql();
        let mut statement = sql.prepare_cached(query)?;
        let mut rows = statement.query(values)?;
        let mut found = Vec::new();
        while let Some(row) = rows.next()? {
            found.push(Self::from_row(row)?);
        }
        Ok(found)
    }

    fn editing(&self, caller: &Account) -> Access {
        Access::allowed_if(caller.has("edit any content"))
            .or(caller.has("edit own content") && caller.is(&self.author))
            .because("authors may change only their own work")
    }
}

/// The `view` rule as SQL, for lists. Its parameters are `?2`, the caller's name, and `?3`, whether
/// they may view all drafts.
pub const VIEWABLE: &str = "(published OR author = ?2 OR ?3)";

impl Entity for Content {
    type Id = u32;
    const KIND: &str = "content";
    const OPERATIONS: &[&str] = &["view", "create", "update", "delete", "publish"];

    fn id(&self) -> Option<u32> {
        self.id
    }

    async fn load(ids: &[u32], context: &Context) -> Result<Vec<Self>, ToolError> {
        let transaction = context.resource::<Transaction>().await?;
        let query = format!(
            "SELECT {COLUMNS} FROM content WHERE tenant = ? AND id IN (SELECT value FROM json_each(?))"
        );
        Self::select(transaction, &query, (transaction.tenant(), serde_json::to_string(ids)?))
    }

    async fn access(&self, operation: &str, context: &Context) -> Result<Access, ToolError> {
        let caller = context.account();
        Ok(match operation {
            "view" => (self.published
                || caller.is(&self.author)
                || caller.has("view unpublished content"))
            .into(),
            "create" => caller.has(&self.kind.create_permission()).into(),
            "update" | "delete" => self.editing(caller),
            "publish" => self.editing(caller).and(caller.has("publish content")),
            _ => Access::neutral(),
        })
    }
}

impl Handled for Content {
    fn revision(&self) -> u64 {
        self.revision.into()
    }

    fn hint(&self) -> String {
        format!("{}: {}", self.kind.name(), self.text("title"))
    }
}
