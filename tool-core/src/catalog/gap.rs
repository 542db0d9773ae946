//! How one schema falls short of covering another.

use serde_json::Value;

/// A place where the outer schema may refuse what the inner one admits.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Gap {
    pub(super) path: String,
    pub(super) kind: GapKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum GapKind {
    /// Only the inner schema declares this property.
    Unlisted,
    /// Only the outer schema declares it, and the inner one lets anything through there.
    Listed,
    /// Only the outer schema requires it.
    Required,
    Rule {
        keyword: String,
        inner: Option<Value>,
        outer: Option<Value>,
    },
    /// The outer schema lacks this choice or form of a union.
    Form(String),
    /// A keyword that is not reasoned about differs.
    Unknown(String),
}

pub(super) fn gap(path: &str, kind: GapKind) -> Vec<Gap> {
    vec![Gap { path: path.to_owned(), kind }]
}

pub(super) fn unknown(path: &str, keyword: &str) -> Vec<Gap> {
    gap(path, GapKind::Unknown(keyword.to_owned()))
}
