//! Whether time grows in line with the input, and with the number of tools.

use serde_json::{Value, json};
use tool_core::catalog::{Catalog, diff, lint};
use tool_core::providers::Provider;
use tool_core::{Input, Operation, Registry, Tool, Tools, search};
use tool_serve::http::Server;
use tool_serve::http::axum::{self, body::Body, http::Request};
use tower_service::Service;
use workloads::timing::{ready, time};

/// The peak since the last call, which starts the count again.
fn peak_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok()
        })
        .unwrap()
        * 1024.0
}

/// A name, a schema and the text of each item.
type Shape = (&'static str, Value, fn(usize) -> String);

fn shapes() -> [Shape; 4] {
    let list = |items: Value| json!({"type": "array", "items": items});
    let nested = json!({"$ref": "#/$defs/node"});
    let branch = |last: &str| json!({"type": "object", "properties": {"inner": nested, last: {"type": "integer"}}, "required": [last]});
    let of = |value: Value, node: Value| json!({"type": "object", "properties": {"value": value}, "$defs": {"node": node}});
    [
        ("uniqueItems", of(json!({"type": "array", "uniqueItems": true}), json!({})), |n| {
            format!(r#"{{"id":{},"tags":["a"]}}"#, 1_000_000 + n)
        }),
        (
            "wide object",
            of(json!({"type": "object", "additionalProperties": {"type": "integer"}}), json!({})),
            |n| format!(r#""key{n:07}":1"#),
        ),
        (
            "nested unions",
            of(list(nested.clone()), json!({"anyOf": [branch("a"), branch("b")]})),
            |_| format!(r#"{}{{"b":1}}{}"#, r#"{"inner":"#.repeat(25), r#","b":1}"#.repeat(25)),
        ),
        ("recursive type", of(nested.clone(), list(nested.clone())), |_| {
            format!("{}[],[]{}", "[".repeat(50), "]".repeat(50))
        }),
    ]
}

/// One shape at one size in each process, or freed memory would hide the next peak.
pub fn inputs() {
    let Some(wanted) = std::env::args().nth(2) else {
        let rows = shapes()
            .into_iter()
            .flat_map(|(name, ..)| [700, 7000].map(|size| format!("{name}, {size}")));
        for row in rows {
            assert!(
                std::process::Command::new(std::env::current_exe().unwrap())
                    .args(["growth", &row])
                    .status()
                    .unwrap()
                    .success()
            );
        }
        return;
    };
    let (name, kilobytes) = wanted.split_once(", ").unwrap();
    let (_, schema, piece) = shapes().into_iter().find(|shape| shape.0 == name).unwrap();
    let (open, close) = if name == "wide object" { ('{', '}') } else { ('[', ']') };
    let mut arguments = format!("{{\"value\":{open}{}", piece(0));
    for n in 1..kilobytes.parse::<usize>().unwrap() * 1000 / (piece(0).len() + 1) {
        arguments.extend([",", &piece(n)]);
    }
    arguments.extend([close, '}']);
    let tool = Tool::builder("take", Operation::Read)
        .permission("shop")
        .description("Takes it.")
        .input_schema(schema)
        .run(|_| Ok(()));
    let registry = Registry::builder(Tools::from_iter([tool]))
        .limits(|limits| limits.argument_bytes = 16 << 20)
        .build()
        .unwrap();
    let caller = crate::shopper();
    let call = || registry.call(&caller, "take", &arguments).unwrap();
    let (_, before) = (peak_bytes(), peak_bytes());
    call();
    println!("{wanted}, bytes\t{}", peak_bytes() - before);
    time(&wanted, call);
}

fn registry(count: usize, limit: u8) -> Registry {
    let tool = |index: usize| {
        Tool::builder(format!("task_{index}"), Operation::Read)
            .permission("shop")
            .description(format!("Finds record {index} in the archive of region {}.", index % 50))
            .input(Input::of::<String>("query").description("The words."))
            .input(Input::of::<u8>("limit").description("The most to give.").default(limit))
            .run(|_| Ok(1))
    };
    Registry::new((0..count).map(tool).collect::<Tools>()).unwrap()
}

pub fn catalogs() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let caller = crate::shopper();
    for count in [10, 1000, 10_000] {
        let row = |name: &str, work: &mut dyn FnMut() -> bool| {
            time(&format!("{name}, {count}"), || assert!(work(), "{name}"))
        };
        let (tools, last) = (registry(count, 10), format!("task_{}", count - 1));
        let (old, new) = (Catalog::of(&tools).to_json(), Catalog::of(&registry(count, 20)));
        let mut router =
            Server::new(tools.clone()).anonymous(caller.clone()).rate_limit(100_000_000).router();
        let mut holds = |path: &str, text: &str| {
            runtime.block_on(async {
                let response = router
                    .call(
                        Request::get(path).header("host", "localhost").body(Body::empty()).unwrap(),
                    )
                    .await
                    .unwrap();
                str::from_utf8(
                    &axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap(),
                )
                .unwrap()
                .contains(text)
            })
        };
        row("building the registry", &mut || registry(count, 10).definitions().len() == count);
        row("listing", &mut || ready(tools.list_async(&caller)).len() == count);
        row("search", &mut || {
            search(tools.list(&caller), "archive record 7").iter().any(|tool| tool.id == "task_7")
        });
        row("`schema`", &mut || Catalog::of(&tools).to_json().len() == old.len());
        row("`schema --format openai --strict`", &mut || {
            Provider::OpenAi.export(tools.definitions(), true).tools[count - 1].is_object()
        });
        row("`diff`", &mut || {
            diff(&Catalog::from_json(&old).unwrap(), &new).changes.len() == count
        });
        row("`check`", &mut || lint(&tools, None).sizes.len() == count);
        row("`GET /tools`", &mut || holds("/tools", &last));
        row("`GET /openapi.json`", &mut || holds("/openapi.json", &last));
        row("the Explorer's list", &mut || holds("/", "task_1"));
    }
}
