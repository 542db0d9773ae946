//! The TOML files that operators write.

mod policy;
mod preset;

use std::fmt;
use std::ops::Range;

use serde::de::DeserializeOwned;
use toml::Spanned;

/// The version of both formats. A file without one is version 1.
const VERSION: u32 = 1;

/// What is wrong with a policy or preset file, and on which line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError {
    line: usize,
    message: String,
}

impl FileError {
    fn at(text: &str, span: Range<usize>, message: impl fmt::Display) -> Self {
        let line = text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        Self { line, message: message.to_string() }
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for FileError {}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, FileError> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: Option<Spanned<u32>>,
    }
    // toml would also quote the line, and serde a misplaced string. Either may be a secret.
    let located = |error: toml::de::Error| {
        let message = match error.message().trim().rsplit_once("\", expected ") {
            Some((found, wanted)) if found.starts_with("invalid type: string") => {
                format!("expected {wanted}, not a string")
            }
            _ => error.message().trim().to_owned(),
        };
        FileError::at(text, error.span().unwrap_or_default(), message)
    };
    match toml::from_str::<Header>(text).map_err(located)?.version {
        Some(version) if *version.get_ref() != VERSION => {
            let message = format!("this build reads version {VERSION}, not {}", version.get_ref());
            Err(FileError::at(text, version.span(), message))
        }
        _ => toml::from_str(text).map_err(located),
    }
}
