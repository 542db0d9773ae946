//! Reading and writing JSON text, against serde_json.

use fastrand::Rng;
use serde_json::{Value, json};
use tool_core::{Checker, result_json};

use crate::generate::pick;
use crate::{call, cases, echo};

const PIECES: [&str; 40] = [
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\"",
    "\"",
    "\"a\":",
    "\"b\"",
    " ",
    "\n",
    "\t",
    "\u{b}",
    "\0",
    "null",
    "true",
    "fals",
    "-",
    "0",
    "1",
    "9007199254740993",
    "18446744073709551616",
    ".",
    ".5",
    "e",
    "E-2",
    "e400",
    "+",
    "\\",
    "\\n",
    "\\/",
    "\\u00e9",
    "\\ud83c",
    "\\udf0d",
    "\\u+123",
    "é",
    "🌍",
    "\u{7f}",
    "thirty-two bytes of plain text...",
];

fn any_number(rng: &mut Rng) -> String {
    let digits = |rng: &mut Rng| (0..rng.u8(1..21)).map(|_| rng.digit(10)).collect::<String>();
    let fraction = if rng.bool() { format!(".{}", digits(rng)) } else { String::new() };
    format!(
        "{}{}{fraction}{}",
        pick(rng, &["", "-"]),
        digits(rng),
        pick(rng, &["", "", "", "e5", "E-300"])
    )
}

/// What a number is worth, however serde_json was built to hold it.
fn by_value(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Number(number) if number.as_f64() == Some(0.0) => json!(0),
        Value::Number(number) => number
            .as_u64()
            .map(Value::from)
            .or(number.as_i64().map(Value::from))
            .or(number.as_f64().map(Value::from))?,
        Value::Array(items) => items.iter().map(by_value).collect::<Option<_>>()?,
        Value::Object(entries) => entries
            .iter()
            .map(|(key, entry)| Some((key.clone(), by_value(entry)?)))
            .collect::<Option<_>>()?,
        other => other.clone(),
    })
}

#[test]
fn text_is_read_as_serde_json_reads_it() {
    let checker = Checker::new(&json!(true)).unwrap();
    let mut accepted = 0;
    for seed in cases(60_000) {
        let mut rng = Rng::with_seed(seed);
        let middle: String = (0..rng.u8(..5)).map(|_| pick(&mut rng, &PIECES)).collect();
        let text = match rng.u8(..5) {
            0 => any_number(&mut rng),
            1 => format!("\"{middle}\""),
            2 => format!("[1{middle}]"),
            3 => format!("{{\"k\":{middle}}}"),
            _ => middle,
        };
        let theirs = serde_json::from_str(&text).ok().and_then(|value| by_value(&value));
        accepted += usize::from(theirs.is_some());
        assert_eq!(
            checker.exact(&text).ok().and_then(|value| by_value(&value)),
            theirs,
            "{text:?}"
        );
    }
    assert!(accepted > 15_000, "only {accepted} texts were JSON");
}

#[test]
fn a_result_is_written_as_serde_json_writes_it() {
    let registry = echo(json!({"additionalProperties": true}));
    for seed in cases(2000) {
        let mut rng = Rng::with_seed(seed);
        let mut text = || {
            (0..rng.u8(..90))
                .map(|_| if rng.u8(..20) == 0 { rng.char('\0'..'\u{100}') } else { 'a' })
                .collect::<String>()
        };
        let arguments = json!({text(): [text(), null, true, -7, 0.25, 1e300, {}, []]});
        let result = call(&registry, &arguments.to_string());
        assert_eq!(result_json(&result), serde_json::to_string(result.as_ref().unwrap()).unwrap());
        assert_eq!(result.unwrap().outputs.to_value()["arguments"], arguments);
    }
}

#[test]
fn a_syntax_error_has_its_place_and_none_of_the_text() {
    let message =
        |text| Checker::new(&json!(true)).unwrap().exact(text).unwrap_err().remove(0).message;
    assert_eq!(
        message("{\n\"é\": hunter2}"),
        "not valid JSON: expected a value at line 2 column 6"
    );
    assert_eq!(message("[1,"), "not valid JSON: the text ends too early at line 1 column 4");
}

#[test]
fn an_escape_is_found_at_every_offset_of_a_long_string() {
    let registry = crate::echo(serde_json::json!({"properties": {"text": {"type": "string"}}}));
    for offset in 0..600 {
        let text = format!("{}\"{}", "a".repeat(offset), "b".repeat(600 - offset));
        let arguments = serde_json::json!({"text": text}).to_string();
        let echoed = crate::call(&registry, &arguments).unwrap().outputs.to_json();
        assert_eq!(echoed, format!(r#"{{"arguments":{arguments}}}"#));
    }
}
