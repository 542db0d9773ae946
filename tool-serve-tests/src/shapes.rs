//! Inputs of every shape that the Explorer has a control for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::tool;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Line {
    sku: String,
    #[schemars(range(min = 1, max = 99))]
    quantity: u32,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Payment {
    Cash,
    Card { number: String },
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Folder {
    name: String,
    parent: Option<Box<Folder>>,
}

fn day() -> Value {
    json!({"type": "string", "format": "date"})
}

/// Takes an order. <img src=x onerror="document.title='broken'">
#[tool(operation = Transform, public, icon = "absent:icon", tags = ["<b>shapes</b>"], output = "order")]
#[expect(clippy::too_many_arguments, reason = "one for each shape")]
fn order(
    /// What is bought.
    lines: Vec<Line>,
    payment: Payment,
    #[input(example = "it's $HOME")] customer: &str,
    #[input(secret)] pin: Option<&str>,
    #[input(schema = day)] due: Option<&str>,
    gift: Option<bool>,
    account: Option<u64>,
    folder: Option<Folder>,
    labels: Option<BTreeMap<String, u8>>,
) -> Value {
    json!({
        "lines": lines, "payment": payment, "customer": customer, "pin_length": pin.map(str::len), "due": due,
        "gift": gift, "account": account, "folder": folder, "labels": labels,
    })
}

/// Has forms of its own.
#[tool(operation = Transform, public, forms(execute = "letter", configure = "letter"))]
fn letter(#[input(length(max = 5))] name: &str) -> String {
    format!("Dear {name}")
}
