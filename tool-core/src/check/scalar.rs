//! The one lossless reading, if there is one, of a scalar of the wrong type.

use crate::json::{Number, Token};

pub(super) fn integer_in(text: &str) -> Option<Token> {
    let text = text.trim();
    // Not `1.000`, which is a thousand to many.
    Token::integer(text.strip_suffix(".0").unwrap_or(text).parse().ok()?)
}

pub(super) fn number_in(text: &str) -> Option<Token> {
    let text = text.trim();
    if !text.contains(['.', 'e', 'E']) {
        return integer_in(text);
    }
    match Number::from_serde(&text.parse().ok()?)? {
        Number::Float(float) => Some(Token::Float(float)),
        Number::Integer(integer) => Token::integer(integer),
    }
}

pub(super) fn boolean_in(text: &str) -> Option<Token> {
    let is_any = |words: [&str; 4]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    let yes = is_any(["true", "yes", "on", "1"]);
    let no = is_any(["false", "no", "off", "0"]);
    (yes || no).then_some(Token::Bool(yes))
}

/// The text without its case and outer spaces.
pub(super) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.trim().chars().flat_map(char::to_lowercase)
}

/// The one choice that `text` equals, case and outer spaces aside.
pub(super) fn choice_in<'c>(text: &str, choices: impl Iterator<Item = &'c str>) -> Option<&'c str> {
    let text = text.trim();
    let mut matches = choices.filter(|choice| folded(choice).eq(folded(text)));
    matches.next().filter(|first| matches.all(|other| other == *first))
}

/// Whether a string is surely one item, rather than a list written some other way.
pub(super) fn is_lone_item(text: &str) -> bool {
    let trimmed = text.trim();
    !trimmed.is_empty() && !trimmed.starts_with('[') && !text.contains([',', '\n', '\r'])
}
