//! Seeded schemas and values, drawn from small pools so that they often meet.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 4] = ["a", "b", "kind", "x1"];
const TEXTS: [&str; 14] =
    ["", "a", "b", "A", "ab", "é𝄞", "1", "3", " 2 ", "true", "2.5", "[1]", "{\"a\":1}", "x,y"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const PATTERNS: [&str; 4] = ["^a", "b$", "^\\d+$", "^.{2}$"];

pub fn pick<T: Clone>(rng: &mut Rng, pool: &[T]) -> T {
    pool[rng.usize(..pool.len())].clone()
}

fn number(rng: &mut Rng) -> Value {
    match rng.u8(..6) {
        0 => json!(f64::from(rng.i8(-4..8)) / 2.0),
        _ => json!(rng.i8(-1..5)),
    }
}

pub fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 11 }) {
        0 => Value::Null,
        1 => json!(rng.bool()),
        2 | 3 => number(rng),
        4 | 5 => json!(pick(rng, &TEXTS)),
        6 | 7 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => object(rng, depth),
    }
}

pub fn object(rng: &mut Rng, depth: usize) -> Value {
    (0..rng.u8(..4)).map(|_| (pick(rng, &KEYS), value(rng, depth - 1))).collect()
}

fn schemas(rng: &mut Rng, depth: usize, may_refer: bool) -> Value {
    (0..rng.u8(1..4)).map(|_| subschema(rng, depth, may_refer)).collect()
}

fn names(rng: &mut Rng) -> Value {
    KEYS.iter().filter(|_| rng.u8(..3) == 0).copied().collect()
}

/// `may_refer` is false where a reference could loop without consuming any of the value.
pub fn keyword(rng: &mut Rng, depth: usize, may_refer: bool) -> (&'static str, Value) {
    let deeper = depth.saturating_sub(1);
    match rng.u8(..if depth == 0 { 13 } else { 27 }) {
        0..=2 => ("type", json!(pick(rng, &TYPES))),
        3 => ("type", json!([pick(rng, &TYPES[..3]), pick(rng, &TYPES[3..])])),
        4 => (
            pick(rng, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]),
            number(rng),
        ),
        5 => ("multipleOf", pick(rng, &[json!(2), json!(0.5), json!(1.5)])),
        6 => (
            pick(
                rng,
                &[
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties",
                    "minContains",
                    "maxContains",
                ],
            ),
            json!(rng.u8(..3)),
        ),
        7 => ("pattern", json!(pick(rng, &PATTERNS))),
        8 => ("enum", json!([pick(rng, &TEXTS[..5]), number(rng), value(rng, 1)])),
        9 => ("const", value(rng, 1)),
        10 => ("required", names(rng)),
        11 if may_refer => ("$ref", json!("#/$defs/shared")),
        11 => ("uniqueItems", json!(true)),
        12 => ("dependentRequired", json!({pick(rng, &KEYS): names(rng)})),
        13..=15 => (
            "properties",
            (0..rng.u8(1..4)).map(|_| (pick(rng, &KEYS), subschema(rng, deeper, true))).collect(),
        ),
        16 => ("patternProperties", json!({pick(rng, &PATTERNS): subschema(rng, deeper, true)})),
        17 => (pick(rng, &["additionalProperties", "unevaluatedProperties"]), json!(false)),
        18 | 19 => (
            pick(
                rng,
                &[
                    "items",
                    "items",
                    "contains",
                    "additionalProperties",
                    "unevaluatedItems",
                    "unevaluatedProperties",
                    "propertyNames",
                ],
            ),
            subschema(rng, deeper, true),
        ),
        20 => ("prefixItems", schemas(rng, deeper, true)),
        21..=23 => {
            (pick(rng, &["anyOf", "anyOf", "oneOf", "allOf"]), schemas(rng, deeper, may_refer))
        }
        24 => (pick(rng, &["not", "if", "if", "then", "else"]), subschema(rng, deeper, may_refer)),
        25 => ("dependentSchemas", json!({pick(rng, &KEYS): subschema(rng, deeper, may_refer)})),
        _ => {
            let mut variant = |tag| json!({"type": "object", "required": ["kind"], "properties": {"kind": {"const": tag}, "a": subschema(rng, deeper, true)}});
            ("oneOf", json!([variant("a"), variant("b")]))
        }
    }
}

fn subschema(rng: &mut Rng, depth: usize, may_refer: bool) -> Value {
    if rng.u8(..14) == 0 {
        return json!(rng.bool());
    }
    let keywords = (0..rng.u8(1..4)).map(|_| keyword(rng, depth, may_refer));
    keywords.map(|(keyword, value)| (keyword.to_owned(), value)).collect::<Map<_, _>>().into()
}

/// A schema that may be recursive, through `$defs/shared`.
pub fn schema(rng: &mut Rng) -> Value {
    let mut root: Value = (0..rng.u8(1..4)).map(|_| keyword(rng, 2, true)).collect();
    root["$defs"] = json!({"shared": subschema(rng, 1, false)});
    root
}
