//! The calls, each with the answer that it must get.

use serde::Serialize;
use serde_json::Value;

use crate::tools::{self, *};

pub struct Case {
    pub name: &'static str,
    pub tool: &'static str,
    pub arguments: String,
    pub outputs: Value,
    /// Text that only the right answer holds, for checking each answer cheaply.
    pub mark: String,
}

impl Case {
    fn new<In: Serialize, Out: Serialize>(
        name: &'static str,
        tool: &'static str,
        input: In,
        body: fn(In) -> Out,
    ) -> Self {
        let arguments = serde_json::to_string(&input).unwrap();
        let outputs = serde_json::to_value(body(input)).unwrap();
        let last_title =
            outputs["lines"].as_array().and_then(|lines| lines.last()?["title"].as_str());
        let mark = outputs["message"]
            .as_str()
            .or(last_title)
            .map_or_else(|| outputs["total"].to_string(), str::to_owned);
        Self { name, tool, arguments, outputs, mark }
    }

    /// Panics unless the outputs are somewhere in the answer, as data or as JSON text.
    pub fn verify(&self, answer: &[u8]) {
        fn holds(value: &Value, wanted: &Value) -> bool {
            match value {
                _ if value == wanted => true,
                Value::String(text) => {
                    serde_json::from_str(text).is_ok_and(|inner: Value| inner == *wanted)
                }
                Value::Array(items) => items.iter().any(|item| holds(item, wanted)),
                Value::Object(entries) => entries.values().any(|entry| holds(entry, wanted)),
                _ => false,
            }
        }
        let is_right =
            serde_json::from_slice(answer).is_ok_and(|answer| holds(&answer, &self.outputs));
        assert!(is_right, "{}: wrong answer: {:.300}", self.name, String::from_utf8_lossy(answer));
    }
}

pub fn order(name: &'static str, count: u32) -> Case {
    let address = Address {
        street: "12 Harbour Road".into(),
        city: "Portsmouth".into(),
        postcode: "PO1 3AX".into(),
    };
    let customer =
        Customer { name: "Ada Lovelace".into(), email: "ada@example.com".into(), address };
    let order =
        Order { customer, shipping: Shipping::Express, lines: stock(Stock { count }).lines };
    Case::new(name, "place", Place { order }, tools::place)
}

pub fn sizes() -> Vec<Case> {
    let greeting = Greet { name: "Ada Lovelace".into(), greeting: Some("Hi".into()) };
    vec![Case::new("small", "greet", greeting, greet), order("medium", 20), order("large", 10_000)]
}

pub fn large_output() -> Case {
    Case::new("large output", "stock", Stock { count: 10_000 }, stock)
}

pub fn shapes() -> Vec<Case> {
    let text = |name, piece: &str| {
        Case::new(name, "measure", Measure { text: piece.repeat(200_000 / piece.len()) }, measure)
    };
    let shape = |index: u32| match index % 3 {
        0 => Shape::Circle { radius: index },
        1 => Shape::Box { width: index % 90, height: 40 },
        _ => Shape::Label { text: format!("label {index}") },
    };
    let numbers = (0..20_000).map(|index| f64::from(index * 37 % 100_003) / 16.0).collect();
    let counts = (0..5000).map(|index| (format!("word{}", index * 7919 % 10_007), index)).collect();
    let codes = (0..5000).map(|index| Code(format!("ABC-{index:06}"))).collect();
    vec![
        text("long string", "The quick brown fox jumps over the lazy dog. "),
        text("escaped string", "println!(\"{}\", \"a\\b\");\n\treturn total;\n"),
        text("non-ASCII text", "Größe 東京タワー привет 🌍 "),
        Case::new("many numbers", "sum", Sum { numbers }, sum),
        Case::new("tagged enums", "draw", Draw { shapes: (0..5000).map(shape).collect() }, draw),
        Case::new("map", "tally", Tally { counts }, tally),
        Case::new("patterns", "register", Register { codes }, register),
        large_output(),
    ]
}
