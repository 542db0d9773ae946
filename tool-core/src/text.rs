//! Wording shared by every message.

use std::borrow::Cow;

/// How much of a caller's value a message repeats.
const ECHO_CHARS: usize = 80;

pub(crate) fn cut_at(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

pub(crate) fn cut(text: &str) -> Cow<'_, str> {
    cut_at(text, ECHO_CHARS)
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |text: &str| -> String {
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let name = letters(&cut(name));
    let distance = |candidate: &str| {
        let candidate = letters(candidate);
        let short = name.len().min(candidate.len());
        let long = name.len().max(candidate.len());
        let is_part = short >= 3 && (candidate.contains(&name) || name.contains(&candidate));
        let allowed = long.div_ceil(3).min(short.saturating_sub(1));
        if long - short > allowed && !is_part {
            return None;
        }
        let distance = strsim::osa_distance(&name, &candidate);
        (is_part || distance <= allowed).then_some(distance)
    };
    let scored = known.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate)));
    scored.min().map(|(_, candidate)| candidate)
}

/// `; did you mean ...?`, or nothing when no known name is close.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// `a, b or c`, cut short when there are very many.
pub(crate) fn listing(words: impl IntoIterator<Item = String>, last_joint: &str) -> String {
    const SHOWN: usize = 40;
    let mut words = words.into_iter();
    let mut shown: Vec<String> = words.by_ref().take(SHOWN).collect();
    match words.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {last_joint} {last}", others.join(", ")),
        None => String::new(),
    }
}

pub(crate) fn backticked<S: AsRef<str>>(name: S) -> String {
    format!("`{}`", name.as_ref())
}

pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A JSON Pointer from keys and indices.
pub(crate) fn pointer<'a>(segments: impl IntoIterator<Item = &'a str>) -> String {
    let mut path = String::new();
    for segment in segments {
        path.push('/');
        path.push_str(&cut(segment).replace('~', "~0").replace('/', "~1"));
    }
    path
}

/// `send_email` as `Send email`.
pub(crate) fn in_words(name: &str) -> String {
    let words = name.split(['_', '-', ':', '.']).filter(|word| !word.is_empty());
    let text = words.collect::<Vec<_>>().join(" ");
    let mut chars = text.chars();
    chars.next().map(|first| first.to_uppercase().chain(chars).collect()).unwrap_or_default()
}
