//! About what some JSON takes as a `serde_json::Value`, the costliest type that a tool can ask for.

const BYTES_FOR_MARK: [(u8, usize); 4] = [(b'[', 320), (b'{', 384), (b':', 64), (b',', 96)];

/// Up to `rough_below` it may be too high, since telling strings from structure takes far longer.
pub(super) fn size_as_tree(json: &[u8], rough_below: usize) -> usize {
    let rough = size_of_marks(json);
    if rough <= rough_below {
        return rough;
    }
    let plain_text = strings(json).filter(|text| text.len() > 16 && !may_hold_json(text));
    plain_text.map(size_of_marks).fold(rough, usize::saturating_sub)
}

fn size_of_marks(text: &[u8]) -> usize {
    let sizes = BYTES_FOR_MARK
        .map(|(mark, bytes)| memchr::memchr_iter(mark, text).count().saturating_mul(bytes));
    sizes.into_iter().fold(0, usize::saturating_add)
}

/// What stands between the quotes of each.
fn strings(mut json: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let rest = &json[memchr::memchr(b'"', json)? + 1..];
        let mut end = 0;
        loop {
            end += memchr::memchr2(b'"', b'\\', rest.get(end..)?)?;
            if rest[end] == b'"' {
                json = &rest[end + 1..];
                return Some(&rest[..end]);
            }
            end += 2;
        }
    })
}

/// Conversion reads a list or an object from a string. An escape could hide its first bracket.
fn may_hold_json(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| text.trim_start().starts_with(['[', '{', '\\']))
}
