//! The secrets that a tool has copied into a handle.
//!
//! An approval shows what a handle holds, long after the call whose input was marked secret. So a
//! handle that contains such a value carries a note of it, in front of the entity's JSON.

/// The digit is the format's version. A list in JSON follows, and then another zero byte.
const MARK: &[u8] = b"\0secrets 1\0";

/// The secrets that a handle's value is known to contain, and the entity's JSON.
pub(crate) fn split_secrets(value: &[u8]) -> (Vec<String>, &[u8]) {
    let Some(rest) = value.strip_prefix(MARK) else { return (Vec::new(), value) };
    let mut parts = rest.splitn(2, |byte| *byte == 0);
    let secrets = parts.next().and_then(|list| serde_json::from_slice(list).ok());
    // Without its note, the entity cannot be shown safely, so it counts as unreadable.
    secrets.zip(parts.next()).unwrap_or_default()
}

/// Notes those of `candidates` that the value contains, beside any that it has noted already.
pub(crate) fn note_secrets(value: &mut Vec<u8>, candidates: &[String]) {
    if candidates.is_empty() {
        return;
    }
    let (mut secrets, entity) = split_secrets(value);
    let text = String::from_utf8_lossy(entity);
    for candidate in candidates {
        let quoted = serde_json::Value::from(&**candidate).to_string();
        if text.contains(&quoted[1..quoted.len() - 1]) && !secrets.contains(candidate) {
            secrets.push(candidate.clone());
        }
    }
    if !secrets.is_empty() {
        *value =
            [MARK, serde_json::Value::from(secrets).to_string().as_bytes(), b"\0", entity].concat();
    }
}
