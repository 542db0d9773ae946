//! The checker against the jsonschema crate. Four bytes choose a schema, and the rest is the value.
#![no_main]

#[allow(dead_code)]
#[path = "../../tool-core/tests/core/generate.rs"]
mod generate;

use serde_json::Value;
use tool_core::Checker;

/// Validators differ, within the standard, over numbers that a float cannot hold exactly, and the
/// oracle's `.` and `$` are not ECMAScript's at a line break.
fn is_comparable(value: &Value) -> bool {
    let is_plain = |text: &str| !text.contains(['\r', '\n', '\u{2028}', '\u{2029}']);
    match value {
        Value::Number(number) => number
            .as_f64()
            .is_some_and(|float| float.abs() < 1e9 && (float * 1024.0).fract() == 0.0),
        Value::String(text) => is_plain(text),
        Value::Array(items) => items.iter().all(is_comparable),
        Value::Object(entries) => {
            entries.iter().all(|(key, entry)| is_plain(key) && is_comparable(entry))
        }
        _ => true,
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((seed, Ok(text))) =
        bytes.split_first_chunk().map(|(seed, rest)| (seed, str::from_utf8(rest)))
    else {
        return;
    };
    let schema = generate::schema(&mut fastrand::Rng::with_seed(u32::from_le_bytes(*seed).into()));
    let checker = Checker::new(&schema).unwrap();
    let (exact, converted) = (checker.exact(text), checker.convert(text));
    let Ok(value) = serde_json::from_str::<Value>(text) else {
        return assert!(exact.is_err() && converted.is_err());
    };
    // A repeated key, or nesting past the limit, is refused whatever the schema. The oracle takes
    // exponential time over deep recursion.
    let is_shallow = text.matches(['[', '{']).count() < 12;
    if !is_comparable(&value)
        || !is_shallow
        || Checker::new(&Value::Bool(true)).unwrap().exact(text).is_err()
    {
        return;
    }
    let oracle = jsonschema::draft202012::new(&schema).unwrap();
    assert_eq!(exact.is_ok(), oracle.is_valid(&value), "{schema} on {text}");
    assert!(exact.is_err() || exact == converted, "{schema} changed {text}");
    assert!(
        converted.iter().all(|changed| !is_comparable(changed) || oracle.is_valid(changed)),
        "{schema} on {text}"
    );
});
