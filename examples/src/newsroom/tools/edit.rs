//! Tools that draft, change, publish and delete content.

use serde_json::{Map, Value, json};
use tool_core::{Account, Context, Derivative, Handle, Outcome, ToolError, tool};

use crate::newsroom::Transaction;
use crate::newsroom::content::Content;
use crate::newsroom::content_type::ContentType;

type Draft = Result<Outcome<Handle<Content>>, ToolError>;

fn hand_back(mut content: Handle<Content>, save: bool, transaction: &Transaction) -> Draft {
    let message = if save {
        format!("Saved as {} {}.", content.kind.name(), content.save(transaction)?)
    } else {
        "Not saved yet: pass the handle to save_content.".to_owned()
    };
    Ok(Outcome::success(content).with_message(message))
}

fn one_for_each_type() -> [Derivative; 2] {
    ContentType::ALL.map(|kind| {
        Derivative::new(kind.name())
            .label(format!("Create {}", kind.name()))
            .description(format!("Starts a new {}, and gives a handle to go on with.", kind.name()))
            .permission(kind.create_permission())
            .icon(format!("newsroom:{}", kind.name()))
            .narrow("title", kind.fields()["title"].clone())
            .narrow("body", kind.fields()["body"].clone())
            .data(kind)
    })
}

/// Starts new content.
#[tool(
    operation = Write,
    destructive = false,
    permission = "create article, create page",
    deriver = one_for_each_type,
    output = "content",
    tags = ["content", "editing"],
)]
fn create(
    #[context] kind: &ContentType,
    #[context] caller: &Account,
    #[context] transaction: &Transaction,
    title: String,
    #[input(default = "")] body: String,
    /// Whether to save it at once, as a draft.
    #[input(default = false)]
    save: bool,
) -> Draft {
    let author = caller
        .name()
        .ok_or_else(|| ToolError::access("content needs an author; sign in first"))?
        .to_owned();
    let fields = Map::from_iter([("title".into(), title.into()), ("body".into(), body.into())]);
    let content = Content { id: None, kind: *kind, author, published: false, revision: 0, fields };
    hand_back(Handle::new(content), save, transaction)
}

/// Sets one field of an article or a page. The field decides what its value may be.
#[tool(
    operation = Write,
    destructive = false,
    idempotent,
    permission = "edit own content + edit any content",
    output = "content",
    tags = ["content", "editing"],
)]
fn set_field(
    #[context] transaction: &Transaction,
    /// What to change.
    #[input(entity(op = "update"))]
    mut content: Handle<Content>,
    /// One of the fields that explain_type gives.
    #[input(refine(|_, content| json!({"enum": content.kind.fields().keys().collect::<Vec<_>>()})))]
    field: &str,
    /// Its new value.
    #[input(refine(|_, content, field| content.kind.fields()[field].clone()))]
    value: Value,
    /// Whether to save the change at once.
    #[input(default = false)]
    save: bool,
) -> Draft {
    content.fields.insert(field.to_owned(), value);
    hand_back(content, save, transaction)
}

/// Saves a new draft, or the changes made through a handle.
#[tool(
    operation = Write,
    destructive = false,
    permission = "edit own content + edit any content",
    output = "content",
    tags = ["content", "editing"],
)]
fn save_content(
    #[context] transaction: &Transaction,
    /// What to save.
    #[input(entity(op = "update"))]
    content: Handle<Content>,
) -> Draft {
    hand_back(content, true, transaction)
}

/// Saves content and lets everyone read it, or withdraws it again.
#[tool(operation = Write, destructive = false, idempotent, permission = "publish content", output = "id", tags = ["content", "editing"])]
fn publish_content(
    #[context] transaction: &Transaction,
    /// What to publish.
    #[input(entity(op = "publish"))]
    mut content: Handle<Content>,
    /// False withdraws it.
    #[input(default = true)]
    published: bool,
) -> Result<u32, ToolError> {
    if published && content.text("body").trim().is_empty() {
        return Err(ToolError::input("content", "has no body yet"));
    }
    content.published = published;
    content.save(transaction)
}

/// Writes an article and publishes it in one step. If either part fails, nothing is saved.
#[tool(operation = Write, destructive = false, permission = "create article, publish content", output = "id", tags = ["content", "editing"])]
fn post_article(
    #[context] context: &Context,
    /// The headline.
    #[input(length(min = 1, max = 120))]
    title: &str,
    /// The text.
    #[input(length(max = 100_000))]
    body: &str,
) -> Result<u32, ToolError> {
    let draft =
        context.call_id("create:article", json!({"title": title, "body": body, "save": true}))?;
    let published = context
        .call(publish_content, json!({"content": draft.outputs.to_value()["content"]["id"]}))?;
    published.outputs.get("id").ok_or_else(|| ToolError::internal("publishing gave no id"))
}

/// Deletes content for good: all that is named, or none of it.
#[tool(operation = Write, permission = "edit own content + edit any content", output = "deleted", tags = ["content", "editing"])]
fn delete_content(
    #[context] transaction: &Transaction,
    /// What to delete.
    #[input(entity(op = "delete"), length(min = 1, max = 1000))]
    content: &[Content],
) -> rusqlite::Result<usize> {
    let sql = transaction.sql();
    let delete = |content: &Content| {
        sql.prepare_cached("DELETE FROM search WHERE rowid = ?")?.execute([content.id])?;
        sql.prepare_cached("DELETE FROM content WHERE id = ?")?.execute([content.id])
    };
    content.iter().map(delete).sum()
}
