//! Our tools, behind a permission, with inputs and outputs checked.

mod features;
mod scaling;

use std::collections::BTreeMap;
use std::process::ExitCode;

use tool_core::{Account, Code as FailureCode, Registry, Tools, result_json, tool, tools};
use workloads::cases;
use workloads::timing::{in_process, ready, time};
use workloads::tools::{self as work, *};

macro_rules! declare {
    ($module:ident $($asyncness:ident)?) => {
        mod $module {
            use super::*;

            /// Greets.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn greet(#[input(length(min = 1, max = 80))] name: String, greeting: Option<String>) -> Greeting {
                work::greet(Greet { name, greeting })
            }

            /// Places an order.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn place(order: Order) -> Total {
                work::place(Place { order })
            }

            /// Measures text.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn measure(#[input(length(max = 1_000_000))] text: String) -> Total {
                work::measure(Measure { text })
            }

            /// Adds numbers.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn sum(numbers: Vec<f64>) -> Total {
                work::sum(Sum { numbers })
            }

            /// Draws shapes.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn draw(shapes: Vec<Shape>) -> Total {
                work::draw(Draw { shapes })
            }

            /// Adds counts.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn tally(counts: BTreeMap<String, u32>) -> Total {
                work::tally(Tally { counts })
            }

            /// Registers codes.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn register(codes: Vec<Code>) -> Total {
                work::register(Register { codes })
            }

            /// Lists stock.
            #[tool(operation = Transform, permission = "shop")]
            $($asyncness)? fn stock(count: u32) -> Lines {
                work::stock(Stock { count })
            }

            pub fn all() -> Tools {
                tools![greet, place, measure, sum, draw, tally, register, stock]
            }
        }
    };
}
declare!(waiting async);
declare!(plain);

fn shopper() -> Account {
    Account::named("ada").grant(["shop"])
}

/// Calls that no peer takes, or refuses in the same way.
fn faulty(registry: &Registry) {
    let (caller, nobody) = (shopper(), Account::anonymous());
    for case in cases::sizes().into_iter().skip(1) {
        let call =
            |caller, arguments: &str| ready(registry.call_async(caller, case.tool, arguments));
        let sloppy = (1..=7).fold(case.arguments.clone(), |text, n| {
            text.replace(&format!("y\":{n},"), &format!("y\":\"{n}\","))
        });
        let (before, after) = case.arguments.rsplit_once("\"quantity\":").unwrap();
        let invalid = format!("{before}\"quantity\":0{}", &after[1..]);
        assert!(sloppy.len() > case.arguments.len());
        case.verify(result_json(&call(&caller, &sloppy)).as_bytes());
        assert_eq!(call(&caller, &invalid).unwrap_err().violations().len(), 1);
        assert_eq!(call(&nobody, &case.arguments).unwrap_err().code(), FailureCode::Denied);
        let calls = [
            ("valid", &caller, &case.arguments),
            ("sloppy", &caller, &sloppy),
            ("invalid", &caller, &invalid),
            ("denied", &nobody, &case.arguments),
        ];
        for (kind, caller, arguments) in calls {
            time(&format!("{}, {kind}", case.name), || result_json(&call(caller, arguments)));
        }
    }
}

fn main() -> ExitCode {
    let all = if std::env::var_os("PLAIN").is_some() { plain::all() } else { waiting::all() };
    match &*std::env::args().nth(1).unwrap() {
        "in-process" => {
            let (registry, caller) = (Registry::new(all).unwrap(), shopper());
            in_process(|tool, arguments| {
                result_json(&ready(registry.call_async(&caller, tool, arguments))).into_bytes()
            });
        }
        "faulty" => faulty(&Registry::new(all).unwrap()),
        "features" => features::time_all(),
        "growth" => scaling::inputs(),
        "catalogs" => scaling::catalogs(),
        _ => return tool_serve::main(all),
    }
    ExitCode::SUCCESS
}
