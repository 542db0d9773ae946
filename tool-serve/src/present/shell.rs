//! Command lines for people to copy.

/// One word for a POSIX shell, whatever is in it.
pub(crate) fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| "''".into(), Into::into)
}
