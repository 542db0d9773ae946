//! Where schemars and serde disagree, the checker sides with neither's laxness.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::{Account, Code, Value, json, tool, tools};

use crate::{call, outputs, registry, violations};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Limited {
    #[serde(alias = "m")]
    #[schemars(range(max = 10))]
    n: Option<u32>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Quantity(u16);

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
enum Untagged {
    Small {
        #[schemars(range(max = 10))]
        n: u32,
    },
    Other {
        n: i64,
        unit: Option<String>,
    },
    Byte(u8),
    Wide(i64),
    List(Vec<u32>),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Internal {
    Unit,
    Limited(Limited),
    Nested { inner: Box<Internal>, ratio: f32 },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum External {
    /// Documented.
    Unit,
    Limited(Limited),
    Pair(u8, bool),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "inner", rename_all = "lowercase")]
enum Adjacent {
    Unit,
    Limited(Limited),
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Flattened {
    #[schemars(range(max = 10))]
    count: Quantity,
    #[serde(flatten)]
    shape: Internal,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Mixed {
    limited: Option<Limited>,
    untagged: Option<Untagged>,
    internal: Option<Internal>,
    external: Option<External>,
    adjacent: Option<Adjacent>,
    flattened: Option<Flattened>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    by_number: BTreeMap<u32, Limited>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    set: BTreeSet<i8>,
}

impl Internal {
    fn largest(&self) -> u32 {
        match self {
            Self::Unit => 0,
            Self::Limited(limited) => limited.n.unwrap_or(0),
            Self::Nested { inner, ratio } => {
                inner.largest() + if ratio.is_finite() { 0 } else { 99 }
            }
        }
    }
}

/// Gives back what it gets, having made sure that every constraint holds.
#[tool(operation = Read, public)]
fn mixed(value: Mixed) -> Mixed {
    let external = value.external.iter().filter_map(|each| {
        if let External::Limited(limited) = each { Some(limited) } else { None }
    });
    let adjacent = value.adjacent.iter().filter_map(|each| {
        if let Adjacent::Limited(limited) = each { Some(limited) } else { None }
    });
    let limited = value
        .limited
        .iter()
        .chain(value.by_number.values())
        .chain(external)
        .chain(adjacent)
        .filter_map(|limited| limited.n);
    let small = value
        .untagged
        .iter()
        .filter_map(|each| if let Untagged::Small { n } = each { Some(*n) } else { None });
    let flattened =
        value.flattened.iter().flat_map(|each| [each.count.0.into(), each.shape.largest()]);
    assert!(
        limited
            .chain(small)
            .chain(flattened)
            .chain(value.internal.iter().map(Internal::largest))
            .all(|n| n <= 10)
    );
    value
}

#[test]
fn each_known_gap_is_closed() {
    let registry = registry(tools![mixed]);
    let rows = [
        (json!({"limited": {"m": 999}}), "/value/limited/m: is not a known key"),
        (json!({"limited": [999]}), "/value/limited: must be an object"),
        (json!({"untagged": {"n": 999}}), "/value/untagged/n: must be at most 10"),
        (json!({"untagged": {"n": 1, "unit": "kg"}}), "/value/untagged/unit: is not a known key"),
        (json!({"untagged": [999]}), "/value/untagged: must be an object with `n`"),
        (
            json!({"internal": {"n": 11, "kind": "limited"}}),
            "/value/internal/n: must be at most 10",
        ),
        (json!({"internal": {"kind": "unit", "n": 1}}), "/value/internal/n: is not a known key"),
        (json!({"external": {"limted": {}}}), "/value/external: must be"),
        (
            json!({"flattened": {"count": 11, "kind": "unit"}}),
            "/value/flattened/count: must be at most 10",
        ),
        (
            json!({"flattened": {"count": 1, "kind": "limited", "ratio": 1}}),
            "/value/flattened/ratio: is not a known key",
        ),
        (json!({"by_number": {"1": {}, "01": {}}}), "/value/by_number/01: is not a valid key"),
        (json!({"by_number": {"x": {}}}), "/value/by_number/x: is not a known key"),
        (json!({"set": [1, "1"]}), "/value/set: must not repeat"),
    ];
    for (value, expected) in rows {
        let found = violations(call(&registry, "mixed", json!({"value": value})));
        assert!(found.len() == 1 && found[0].starts_with(expected), "{value}: {found:?}");
    }
}

#[test]
fn conversion_reaches_into_what_serde_buffers() {
    let registry = registry(tools![mixed]);
    let rows = [
        ("internal", json!({"n": "5", "kind": "Limited"}), json!({"kind": "limited", "n": 5})),
        (
            "flattened",
            json!({"n": 5.0, "count": 1.0, "kind": "limited"}),
            json!({"count": 1, "kind": "limited", "n": 5}),
        ),
        ("untagged", json!(300.0), json!(300)),
        ("untagged", json!({"n": -1, "unit": 7}), json!({"n": -1, "unit": "7"})),
        ("untagged", json!([1, 2, 3]), json!([1, 2, 3])),
        ("external", json!({"pair": ["1", "yes"]}), json!({"pair": [1, true]})),
        ("external", json!(" UNIT "), json!("unit")),
    ];
    for (field, given, expected) in rows {
        assert_eq!(
            outputs(call(&registry, "mixed", json!({"value": {field: given}})))[field],
            expected
        );
    }
}

fn pick<T: Clone>(rng: &mut Rng, pool: &[T]) -> T {
    pool[rng.usize(..pool.len())].clone()
}

fn near_miss(rng: &mut Rng, depth: u8) -> Value {
    let scalars = [
        json!(0),
        json!(7),
        json!(7.0),
        json!("7"),
        json!(11),
        json!(999),
        json!(-1),
        json!(1e300),
        json!(null),
        json!(""),
        json!(true),
        json!("unit"),
    ];
    match rng.u8(..if depth == 0 { 1 } else { 5 }) {
        0 => pick(rng, &scalars),
        1 => (0..rng.u8(..3)).map(|_| near_miss(rng, depth - 1)).collect(),
        _ => {
            let keys = pick(
                rng,
                &[
                    &["n"][..],
                    &["n"],
                    &["m"],
                    &["n", "unit"],
                    &["inner", "ratio"],
                    &["inner"],
                    &["count", "n"],
                    &["limited"],
                    &["pair"],
                    &["1"],
                    &[],
                ],
            );
            let mut object: Value = keys
                .iter()
                .map(|key| {
                    (
                        *key,
                        near_miss(
                            rng,
                            if ["inner", "limited", "pair", "1"].contains(key) {
                                depth - 1
                            } else {
                                0
                            },
                        ),
                    )
                })
                .collect();
            if rng.bool() {
                object["kind"] = json!(pick(rng, &["unit", "limited", "limited", "nested"]));
            }
            object
        }
    }
}

#[test]
fn what_passes_decodes_within_its_constraints_and_what_returns_fits_its_schema() {
    let registry = registry(tools![mixed]);
    let tool = registry.definition("mixed").unwrap();
    let inputs = jsonschema::validator_for(&tool.input_schema).unwrap();
    let outputs = jsonschema::validator_for(&tool.output_schema).unwrap();
    let (account, mut passed) = (Account::anonymous(), BTreeMap::<_, u32>::new());
    for seed in 0..20_000 {
        let mut rng = Rng::with_seed(seed);
        let field = pick(
            &mut rng,
            &[
                "limited",
                "untagged",
                "internal",
                "external",
                "adjacent",
                "flattened",
                "by_number",
                "set",
            ],
        );
        let arguments = json!({"value": {field: near_miss(&mut rng, 3)}});
        let exact = rng.bool();
        match registry.request(&account, "mixed", &arguments).exact(exact).send() {
            Ok(done) => {
                assert!(
                    outputs.is_valid(&done.outputs.to_value()),
                    "{arguments} gave {:?}",
                    done.outputs
                );
                assert!(
                    !exact || inputs.is_valid(&arguments),
                    "{arguments} is not what was advertised"
                );
                *passed.entry(field).or_default() += 1;
            }
            Err(failure) => {
                let is_ours =
                    |message: &str| message.starts_with("must") || message.starts_with("is ");
                let by_checker =
                    failure.violations().iter().all(|violation| is_ours(&violation.message));
                assert!(
                    failure.code() == Code::InvalidInput && by_checker,
                    "{arguments}: {failure:?}"
                );
            }
        }
    }
    assert!(passed.len() == 8 && passed.values().all(|count| *count > 20), "{passed:?}");
}
