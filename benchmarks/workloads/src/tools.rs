//! The tools' types and bodies. The bodies do next to nothing, so that the framework is what shows.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Deserialize, Serialize, JsonSchema)] $item)*};
}

data! {
    pub struct Greet {
        #[schemars(length(min = 1, max = 80))]
        pub name: String,
        pub greeting: Option<String>,
    }
    pub struct Place { pub order: Order }
    pub struct Measure { #[schemars(length(max = 1_000_000))] pub text: String }
    pub struct Sum { pub numbers: Vec<f64> }
    pub struct Draw { pub shapes: Vec<Shape> }
    pub struct Tally { pub counts: BTreeMap<String, u32> }
    pub struct Register { pub codes: Vec<Code> }
    pub struct Stock { pub count: u32 }

    pub struct Order { pub customer: Customer, pub shipping: Shipping, pub lines: Vec<Line> }
    pub struct Customer { pub name: String, pub email: String, pub address: Address }
    pub struct Address { pub street: String, pub city: String, pub postcode: String }
    #[serde(rename_all = "snake_case")]
    pub enum Shipping { Standard, Express }
    pub struct Line {
        pub sku: String,
        pub title: String,
        #[schemars(range(min = 1))]
        pub quantity: u32,
        pub price: f64,
    }
    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Shape { Circle { radius: u32 }, Box { width: u32, height: u32 }, Label { text: String } }
    pub struct Code(#[schemars(regex(pattern = "^[A-Z]{3}-[0-9]{6}$"))] pub String);

    pub struct Greeting { pub message: String }
    pub struct Total { pub items: usize, pub total: u64 }
    pub struct Lines { pub lines: Vec<Line> }
}

/// Calls the macro with each tool's function, argument type and output type.
#[macro_export]
macro_rules! with_each_tool {
    ($then:ident) => {
        $then! {
            greet Greet Greeting, place Place Total, measure Measure Total, sum Sum Total, draw Draw Total,
            tally Tally Total, register Register Total, stock Stock Lines
        }
    };
}

fn total(parts: impl ExactSizeIterator<Item = u64>) -> Total {
    Total { items: parts.len(), total: 7_000_000_000 + parts.sum::<u64>() }
}

pub fn greet(Greet { name, greeting }: Greet) -> Greeting {
    Greeting { message: format!("{}, {name}!", greeting.as_deref().unwrap_or("Hello")) }
}

pub fn place(Place { order }: Place) -> Total {
    total(
        order.lines.iter().map(|line| (line.price * 100.0 + 0.5) as u64 * u64::from(line.quantity)),
    )
}

pub fn measure(Measure { text }: Measure) -> Total {
    total([text.len() as u64].into_iter())
}

pub fn sum(Sum { numbers }: Sum) -> Total {
    total(numbers.iter().map(|number| *number as u64))
}

pub fn draw(Draw { shapes }: Draw) -> Total {
    total(shapes.iter().map(|shape| match shape {
        Shape::Circle { radius } => u64::from(*radius),
        Shape::Box { width, height } => u64::from(width * height),
        Shape::Label { text } => text.len() as u64,
    }))
}

pub fn tally(Tally { counts }: Tally) -> Total {
    total(counts.into_values().map(u64::from))
}

pub fn register(Register { codes }: Register) -> Total {
    total(codes.iter().map(|code| code.0.len() as u64))
}

pub fn stock(Stock { count }: Stock) -> Lines {
    let line = |index: u32| Line {
        sku: format!("SKU-{index:05}"),
        title: format!("Item number {index}"),
        quantity: 1 + index % 7,
        price: f64::from(199 + index % 5000) / 100.0,
    };
    Lines { lines: (0..count).map(line).collect() }
}
