//! Many tools from one definition.

use tool_core::{Code, Derivative, Registry, json, tool, tools};

use crate::{code, holder, outputs, registry};

struct Table(&'static str);

fn tables() -> Vec<Derivative> {
    let orders = Derivative::new("orders")
        .label("Orders")
        .description("Counts orders.")
        .permission("orders")
        .icon("shop:cart")
        .tag("sales");
    vec![
        orders.narrow("n", json!({"maximum": 5, "minimum": -5})).data(Table("orders")),
        Derivative::new("users").data(Table("users")),
    ]
}

/// Counts.
#[tool(operation = Read, permission = "rows", access = |_| n != 3, deriver = tables)]
fn count(#[context] table: &Table, n: u8) -> String {
    format!("{n} {}", table.0)
}

#[test]
fn each_derivative_has_its_own_label_permission_icon_schema_and_data() {
    let registry = registry(tools![count]);
    let [orders, users] = registry.definitions().collect::<Vec<_>>()[..] else {
        panic!("{registry:?}")
    };
    assert_eq!(
        (&*orders.label, &*orders.description, orders.icon.as_deref(), &*orders.tags[0]),
        ("Orders", "Counts orders.", Some("shop:cart"), "sales")
    );
    assert_eq!(
        (&*users.id, &*users.label, &*users.description),
        ("count:users", "Count users", "Counts.")
    );
    assert_eq!(
        orders.input_schema["properties"]["n"],
        json!({"type": "integer", "minimum": 0, "maximum": 5})
    );
    let counted =
        |permission, tool, n| registry.call(&holder(&[permission]), tool, json!({"n": n}));
    assert_eq!(outputs(counted("rows", "count:users", 6))["result"], "6 users");
    assert_eq!(outputs(counted("orders", "count:orders", 5))["result"], "5 orders");
    let refused = [
        counted("rows", "count:orders", 1),
        counted("orders", "count:orders", 3),
        counted("orders", "count:orders", 6),
        counted("rows", "count", 1),
    ];
    assert_eq!(
        refused.map(code),
        [Code::Denied, Code::Denied, Code::InvalidInput, Code::UnknownTool].map(Some)
    );
}

fn faulty() -> [Derivative; 5] {
    let table = |key| Derivative::new(key).data(Table(""));
    [
        table("open").permission(""),
        table("mixed").permission("a,b+c"),
        table("bad key"),
        table("typo").narrow("nn", json!({})),
        Derivative::new("no_data"),
    ]
}

/// Derives badly.
#[tool(operation = Read, permission = "rows", deriver = faulty)]
fn derived(#[context] _: &Table, n: u8) -> u8 {
    n
}

#[test]
fn each_derivative_is_held_to_the_same_rules() {
    let error = Registry::new(tools![derived]).unwrap_err();
    let expected = [
        "no access rule",
        "cannot mix",
        "an id is",
        "`nn`, which is not an input",
        "nobody provided",
    ];
    assert!(
        error.faults().len() == 5
            && error
                .faults()
                .iter()
                .zip(expected)
                .all(|(fault, words)| fault.message.contains(words)),
        "{error}"
    );
}
