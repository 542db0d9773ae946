//! The kinds of content, and the fields that each has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContentType {
    /// News, filed under a section.
    Article,
    /// A lasting page of the site.
    Page,
}

impl ContentType {
    pub const ALL: [Self; 2] = [Self::Article, Self::Page];

    pub fn name(self) -> &'static str {
        match self {
            Self::Article => "article",
            Self::Page => "page",
        }
    }

    pub fn create_permission(self) -> String {
        format!("create {}", self.name())
    }

    /// The schema of each field.
    pub fn fields(self) -> Map<String, Value> {
        let common = [
            (
                "title",
                json!({"type": "string", "minLength": 1, "maxLength": 120, "description": "The headline."}),
            ),
            ("body", json!({"type": "string", "maxLength": 100_000, "description": "The text."})),
        ];
        let own = match self {
            Self::Article => vec![
                (
                    "section",
                    json!({"type": "string", "enum": ["city", "culture", "sport"], "description": "Where it is filed."}),
                ),
                (
                    "priority",
                    json!({"type": "integer", "minimum": 1, "maximum": 5, "description": "5 leads the front page."}),
                ),
                (
                    "tags",
                    json!({"type": "array", "items": {"type": "string", "maxLength": 40}, "maxItems": 10, "uniqueItems": true, "description": "Its topics."}),
                ),
                (
                    "embargo",
                    json!({"type": "string", "format": "date", "description": "The day that its source allows it out."}),
                ),
            ],
            Self::Page => vec![
                (
                    "slug",
                    json!({"type": "string", "pattern": "^[a-z0-9]+(-[a-z0-9]+)*$", "description": "The last part of its address."}),
                ),
                (
                    "in_menu",
                    json!({"type": "boolean", "description": "Whether the menu links to it."}),
                ),
            ],
        };
        common.into_iter().chain(own).map(|(name, schema)| (name.to_owned(), schema)).collect()
    }
}
