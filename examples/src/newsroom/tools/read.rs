//! Tools that read content.

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Account, ToolError, tool};

use crate::newsroom::Transaction;
use crate::newsroom::content::{COLUMNS, Content, VIEWABLE};
use crate::newsroom::content_type::ContentType;

#[derive(Serialize, JsonSchema)]
struct Teaser {
    id: Option<u32>,
    #[serde(rename = "type")]
    kind: ContentType,
    title: String,
    author: String,
    published: bool,
}

fn teasers(found: Vec<Content>) -> Vec<Teaser> {
    let teaser = |content: Content| Teaser {
        title: content.text("title").to_owned(),
        id: content.id,
        kind: content.kind,
        author: content.author,
        published: content.published,
    };
    found.into_iter().map(teaser).collect()
}

/// Lists the content that you may read, newest first.
#[tool(operation = Read, permission = "access content", output = "items", tags = ["content"])]
fn list_content(
    #[context] transaction: &Transaction,
    #[context] caller: &Account,
    /// Only this type.
    r#type: Option<ContentType>,
    /// Only ids below this one, to get the next page.
    before: Option<u32>,
    /// The most items to give.
    #[input(default = 20, range(min = 1, max = 200))]
    limit: u32,
) -> Result<Vec<Teaser>, ToolError> {
    let query = format!(
        "SELECT {COLUMNS} FROM content WHERE tenant = ?1 AND {VIEWABLE} AND (?4 IS NULL OR type = ?4) AND id < ?5 ORDER BY id DESC LIMIT ?6"
    );
    let kind = r#type.map(ContentType::name);
    let before = before.unwrap_or(u32::MAX);
    let values = (
        transaction.tenant(),
        caller.name(),
        caller.has("view unpublished content"),
        kind,
        before,
        limit,
    );
    Content::select(transaction, &query, values).map(teasers)
}

/// Finds the content that has all of some words in its title or body, best first.
#[tool(operation = Read, permission = "access content", output = "items", tags = ["content", "search"])]
fn search_content(
    #[context] transaction: &Transaction,
    #[context] caller: &Account,
    /// The words to look for.
    #[input(length(min = 1, max = 200), example = "harbour")]
    query: &str,
    /// The most items to give.
    #[input(default = 20, range(min = 1, max = 200))]
    limit: u32,
) -> Result<Vec<Teaser>, ToolError> {
    let words = distinct_words(query);
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let (ranked, further) = words.split_at(words.len().min(RANKED_WORDS));
    // The `+` keeps SQLite from searching once for each row that has the further words.
    let query = format!(
        "SELECT {COLUMNS} FROM search JOIN content ON content.id = search.rowid WHERE tenant = ?1 AND {VIEWABLE} AND search MATCH ?4
         AND (?5 = '' OR +search.rowid IN (SELECT rowid FROM search(?5))) ORDER BY rank LIMIT ?6"
    );
    let values = (
        transaction.tenant(),
        caller.name(),
        caller.has("view unpublished content"),
        ranked.join(" "),
        further.join(" "),
        limit,
    );
    Content::select(transaction, &query, values).map(teasers)
}

/// Ranking costs the square of the number of words, for every row that matches. Further words must
/// still occur.
const RANKED_WORDS: usize = 8;

/// Quoted, so that none is read as an operator of the index.
fn distinct_words(query: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let quoted = format!("\"{}\"", word.to_ascii_lowercase());
        if !words.contains(&quoted) {
            words.push(quoted);
        }
    }
    words
}

/// Gives an article or a page with all its fields.
#[tool(operation = Read, permission = "access content", tags = ["content"])]
fn get_content(
    /// What to read.
    #[input(entity(op = "view"))]
    content: Content,
) -> Content {
    content
}

/// Draws how much has been published of each type.
#[tool(operation = Read, permission = "access content", tags = ["content"])]
fn chart_content(#[context] transaction: &Transaction) -> Result<tool_core::Content, ToolError> {
    let query = "SELECT count(*) FROM content WHERE tenant = ? AND type = ? AND published";
    let count = |kind: ContentType| {
        transaction
            .sql()
            .query_row(query, (transaction.tenant(), kind.name()), |row| row.get::<_, u32>(0))
    };
    let counts = ContentType::ALL
        .into_iter()
        .map(|kind| Ok((kind.name(), count(kind)?)))
        .collect::<rusqlite::Result<Vec<_>>>()?;
    let most = counts.iter().map(|(_, count)| u64::from(*count)).max().unwrap_or(0).max(1);
    let bars = counts.iter().zip((12..).step_by(36)).map(|((name, count), y)| {
        let width = 220 * u64::from(*count) / most;
        format!(r##"<text x="12" y="{}">{name}s: {count}</text><rect x="110" y="{y}" width="{width}" height="24" rx="4" fill="#4f6bed"/>"##, y + 17)
    });
    let frame = r##"<svg xmlns="http://www.w3.org/2000/svg" width="344" height="84" font-family="sans-serif" font-size="14"><rect width="344" height="84" fill="#fff"/>"##;
    let svg = format!("{frame}{}</svg>", bars.collect::<String>());
    let words: Vec<_> = counts.iter().map(|(name, count)| format!("{name}s: {count}")).collect();
    let caption = tool_core::Content::text(format!("Published {}.", words.join(", ")));
    Ok(caption.and(tool_core::Content::image("image/svg+xml", svg.as_bytes())))
}
