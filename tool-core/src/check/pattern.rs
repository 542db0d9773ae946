//! JSON Schema patterns, which are ECMAScript, on the engine of the regex crate.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use regex_automata::meta::Regex;

use crate::sync::lock;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t\n\x0B\f\r\u{2028}\u{2029}\u{FEFF}\p{Zs}";

/// Many tools share a pattern, and a refiner gives the same one at every call.
static COMPILED: LazyLock<Mutex<HashMap<String, Pattern>>> = LazyLock::new(Mutex::default);
const COMPILED_LIMIT: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Pattern(Arc<(String, Regex)>);

impl Pattern {
    pub(crate) fn new(source: &str) -> Result<Self, String> {
        if let Some(pattern) = lock(&COMPILED).get(source) {
            return Ok(pattern.clone());
        }
        let regex = Regex::new(&translate(source)).map_err(|error| {
            let error = error.syntax_error().map_or("it is too large".into(), ToString::to_string);
            let cause = error.lines().last().unwrap_or("").trim_start_matches("error: ");
            format!("the pattern `{source}` does not compile: {cause}")
        })?;
        let pattern = Self(Arc::new((source.to_owned(), regex)));
        let mut compiled = lock(&COMPILED);
        if compiled.len() == COMPILED_LIMIT {
            compiled.clear();
        }
        compiled.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }

    pub(crate) fn source(&self) -> &str {
        &self.0.0
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.0.1.is_match(text)
    }
}

/// Rewrites what the two dialects read differently, so that we enforce what clients are told.
fn translate(source: &str) -> String {
    let mut rust = String::with_capacity(source.len());
    let mut rest = source;
    let mut in_class = false;
    while let Some(current) = rest.chars().next() {
        let (taken, written) = match (current, in_class) {
            ('\\', _) => translate_escape(rest, in_class),
            ('[', false) if rest.starts_with("[^]") => (3, "(?s:.)".into()),
            ('[', false) if rest.starts_with("[]") => (2, "[a&&b]".into()),
            ('[', false) | (']', true) => {
                in_class = !in_class;
                (1, current.into())
            }
            ('[' | '&' | '~', true) => (1, format!("\\{current}")),
            ('.', false) => (1, r"[^\n\r\u{2028}\u{2029}]".into()),
            ('{', false) if !starts_with_repetition(rest) => (1, r"\{".into()),
            _ => (current.len_utf8(), current.into()),
        };
        rust.push_str(&written);
        rest = &rest[taken..];
    }
    rust
}

fn starts_with_repetition(text: &str) -> bool {
    text[1..].split_once('}').is_some_and(|(counts, _)| {
        counts.starts_with(|c: char| c.is_ascii_digit())
            && counts.chars().all(|c| c.is_ascii_digit() || c == ',')
    })
}

/// Takes the escape at the start of `text`, giving its length and its Rust spelling.
fn translate_escape(text: &str, in_class: bool) -> (usize, String) {
    let mut chars = text.chars().skip(1);
    let Some(letter) = chars.next() else { return (1, "\\".into()) };
    let written = match (letter, chars.next()) {
        ('d', _) => format!("[{DIGIT}]"),
        ('D', _) => format!("[^{DIGIT}]"),
        ('w', _) => format!("[{WORD}]"),
        ('W', _) => format!("[^{WORD}]"),
        ('s', _) => format!("[{SPACE}]"),
        ('S', _) => format!("[^{SPACE}]"),
        ('b', _) if in_class => r"\x08".into(),
        ('b' | 'B', _) => format!(r"(?-u:\{letter})"),
        ('0', _) => r"\x00".into(),
        ('<' | '>', _) => letter.into(),
        ('c', Some(control)) if control.is_ascii_alphabetic() => {
            return (3, format!(r"\x{:02X}", control as u8 % 32));
        }
        ('p' | 'P' | 'u', Some('{')) => {
            let end = text.find('}').map_or(text.len(), |brace| brace + 1);
            return (end, text[..end].into());
        }
        _ => format!("\\{letter}"),
    };
    (1 + letter.len_utf8(), written)
}
