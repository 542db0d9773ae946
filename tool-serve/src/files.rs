//! Text files as editors save them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Context;

/// Far above any catalog or policy, and low enough that a wrong path fails at once.
const MAX_FILE_BYTES: usize = 256 << 20;

/// Reads a text file: UTF-8, or UTF-16 with a byte-order mark. Errors name the file.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let text = File::open(path).and_then(|file| decode(file, MAX_FILE_BYTES));
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// Reads no further than `limit` bytes of text can reach.
pub(crate) fn decode(source: impl Read, limit: usize) -> io::Result<String> {
    // UTF-16 spends two bytes where UTF-8 spends one.
    let most = (limit as u64).saturating_mul(2).saturating_add(4);
    let mut bytes = Vec::new();
    if source.take(most).read_to_end(&mut bytes)? as u64 == most {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than the limit of {limit} bytes"),
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it is not UTF-8 text, or UTF-16 with a byte-order mark",
        )),
    }
}
