//! What a person is shown before they approve a call, and what their yes then covers.
//!
//! A yes covers everything that the tool will get. So they are shown all of it but its secrets, and
//! where that would be too much, they are told so first.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::arguments::Checked;
use crate::check::MASK;
use crate::compile::Entry;
use crate::entity::{HandleCodec, Loaded, LoadedInput};
use crate::result::Approval;
use crate::sync::lock;
use crate::text::cut_at;

const MAX_SHOWN_CHARS: usize = 64_000;
/// However many lines there are, one that is shown at all gets this much.
const MIN_CHARS_A_LINE: usize = 200;

pub(super) fn approval_for(entry: &Entry, arguments: &Checked<'_>) -> Approval {
    let schema = &entry.signature.inputs;
    let mut shown = Map::new();
    let mut lines = Vec::new();
    for (name, value) in arguments.all().entries() {
        // Those are the operator's, and hidden from the caller.
        if entry.is_locked(name) {
            continue;
        }
        let masked = schema.masked(name, value);
        lines.push(match masked.as_str() {
            Some(MASK) if value.as_str() != Some(MASK) => format!("{name}: {MASK}"),
            _ => format!("{name}: {masked}"),
        });
        if let Some(loaded) = arguments.entities.iter().find(|loaded| loaded.input == name)
            && !schema.holds_secret(name)
        {
            lines.extend(entity_lines(entry, loaded));
        }
        shown.insert(name.to_owned(), masked);
    }
    Approval {
        tool: (*entry.definition).clone(),
        arguments: Value::from(shown).to_string(),
        lines: within_limit(lines.iter().map(|line| visible(line)).collect()),
        subject: subject(entry, arguments),
    }
}

/// An id or a handle says nothing to a person, and what it names can be changed by calls that ask
/// nobody. Only a `Handled` entity has a hint to show and a revision to bind.
fn entity_lines(entry: &Entry, LoadedInput { input, entities }: &LoadedInput<'_>) -> Vec<String> {
    let Some(entity) = entry.stages.entity(input).map(|stage| stage.entity) else {
        return Vec::new();
    };
    let Some(codec) = entity.handles else { return Vec::new() };
    let mut lines = Vec::new();
    for (index, loaded) in entities.iter().enumerate() {
        let place = if entity.is_list { format!("{input}/{index}") } else { (*input).to_owned() };
        lines.push(match &loaded.lease {
            Some(lease) => format!(
                "{place} holds {}",
                what_is_held(entity.kind, codec, loaded, &lease.secrets)
            ),
            None => format!(
                "{place} is the {} {}",
                entity.kind,
                Value::from((codec.hint)(&loaded.value))
            ),
        });
    }
    lines
}

fn what_is_held(kind: &str, codec: HandleCodec, loaded: &Loaded, secrets: &[String]) -> String {
    let hint = without(secrets, (codec.hint)(&loaded.value).into());
    let held = (codec.to_approve)(&loaded.value).unwrap_or_default();
    let Some(id) = (codec.id)(&loaded.value) else {
        return format!("an unsaved {kind}, {hint}: {}", without(secrets, held));
    };
    // The rest of a saved record may have fields that no tool gives this caller.
    match changes(&(codec.to_approve)(&loaded.authority).unwrap_or_default(), held) {
        Some(changes) => {
            format!("{kind} {id}, {hint}, with unsaved changes: {}", without(secrets, changes))
        }
        None => format!("{kind} {id}, {hint}, as it is saved"),
    }
}

/// The value with each of these secrets masked, also where one is only a part of some text.
fn without(secrets: &[String], value: Value) -> Value {
    let masked = |text: String| {
        let mut longest_first: Vec<_> = secrets.iter().collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        // By way of one character, so that no secret is then looked for inside a mask.
        longest_first
            .iter()
            .fold(text, |text, secret| text.replace(*secret, "\u{fffc}"))
            .replace('\u{fffc}', MASK)
    };
    match value {
        _ if secrets.is_empty() => value,
        Value::String(text) => masked(text).into(),
        Value::Number(number) if secrets.contains(&number.to_string()) => MASK.into(),
        Value::Array(items) => items.into_iter().map(|item| without(secrets, item)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, without(secrets, field))).collect()
        }
        other => other,
    }
}

/// The parts of `held` that differ from `saved`, with null for a key that it has lost.
fn changes(saved: &Value, held: Value) -> Option<Value> {
    match (saved, held) {
        (saved, held) if *saved == held => None,
        (Value::Object(saved), Value::Object(held)) => {
            let lost = saved.keys().filter(|key| !held.contains_key(*key));
            let mut changed: Map<_, _> = lost.map(|key| (key.clone(), Value::Null)).collect();
            for (key, value) in held {
                let change = match saved.get(&key) {
                    Some(saved) => changes(saved, value),
                    None => Some(value),
                };
                changed.extend(change.map(|change| (key, change)));
            }
            Some(changed.into())
        }
        (_, held) => Some(held),
    }
}

/// Spells out each character that could break a line, hide text or turn it around.
fn visible(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for character in line.chars() {
        let is_invisible = character.is_control()
            || matches!(character, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
        if is_invisible {
            text.extend(character.escape_default());
        } else {
            text.push(character);
        }
    }
    text
}

/// Cuts the longest lines first, so that one long argument cannot push the others out of sight.
fn within_limit(lines: Vec<String>) -> Vec<String> {
    let mut lengths: Vec<_> = lines.iter().map(|line| line.chars().count()).collect();
    let total: usize = lengths.iter().sum();
    if total <= MAX_SHOWN_CHARS {
        return lines;
    }
    lengths.sort_unstable();
    let mut room = MAX_SHOWN_CHARS;
    let mut share = 0;
    for (done, &length) in lengths.iter().enumerate() {
        share = room / (lengths.len() - done);
        if length > share {
            break;
        }
        room -= length;
    }

    let share = share.max(MIN_CHARS_A_LINE);
    let mut shown = vec![String::new()];
    let mut shown_chars = 0;
    for line in &lines {
        let chars = line.chars().count().min(share);
        if shown_chars + chars > MAX_SHOWN_CHARS {
            break;
        }
        shown_chars += chars;
        shown.push(cut_at(line, share).into_owned());
    }
    let hidden_lines = lines.len() + 1 - shown.len();
    let warning = &mut shown[0];
    let _ = write!(warning, "{} of {total} characters are not shown", total - shown_chars);
    if hidden_lines > 0 {
        let _ = write!(warning, ", among them {hidden_lines} whole lines");
    }
    warning.push_str("; a yes covers them too");
    shown
}

/// The same bytes for the same call, however its arguments were spaced, ordered or converted.
fn subject(entry: &Entry, arguments: &Checked<'_>) -> Vec<u8> {
    let mut call = serde_json::json!([entry.definition.id, arguments.all()]);
    call.sort_all_objects();
    let mut subject = call.to_string().into_bytes();
    for LoadedInput { input, entities } in &arguments.entities {
        let Some(codec) = entry.stages.entity(input).and_then(|stage| stage.entity.handles) else {
            continue;
        };
        for loaded in entities {
            subject.extend((codec.revision)(&loaded.value).unwrap_or(0).to_be_bytes());
            let Some(lease) = &loaded.lease else { continue };
            // As stored, since an entity with a `HashSet` serializes differently each time.
            let stored = lock(&lease.stored);
            subject.extend(stored.len().to_be_bytes());
            subject.extend(&*stored);
        }
    }
    subject
}
