//! The checker against the jsonschema crate.

use fastrand::Rng;
use serde_json::{Value, json};
use tool_core::Checker;

use crate::{cases, generate};

fn is_same_number_for_number(left: &Value, right: &Value) -> bool {
    jsonschema::is_valid(&json!({"const": left}), right)
}

fn for_generated_pairs(mut test: impl FnMut(&Checker, &jsonschema::Validator, &Value, &str)) {
    for seed in cases(1500) {
        let mut rng = Rng::with_seed(seed);
        let schema = generate::schema(&mut rng);
        let ours = Checker::new(&schema).unwrap();
        let oracle = jsonschema::draft202012::new(&schema).unwrap();
        for _ in 0..20 {
            let value = generate::value(&mut rng, 3);
            test(&ours, &oracle, &value, &format!("seed {seed}: {schema} on {value}"));
        }
    }
}

#[test]
fn the_exact_verdict_is_the_oracles() {
    let mut verdicts = [0; 2];
    for_generated_pairs(|ours, oracle, value, case| {
        let result = ours.exact(&value.to_string());
        assert_eq!(result.is_ok(), oracle.is_valid(value), "{case}: {result:?}");
        let is_explained = result
            .err()
            .into_iter()
            .flatten()
            .all(|each| each.message != "does not fit the schema");
        assert!(is_explained, "{case}");
        verdicts[usize::from(oracle.is_valid(value))] += 1;
    });
    assert!(verdicts.iter().all(|count| *count > 5000), "the cases are one-sided: {verdicts:?}");
}

#[test]
fn a_value_that_fits_is_never_changed_and_one_that_was_changed_fits() {
    let mut converted = 0;
    for_generated_pairs(|ours, oracle, value, case| {
        match (oracle.is_valid(value), ours.convert(&value.to_string())) {
            (true, result) => assert!(
                is_same_number_for_number(value, result.as_ref().expect(case)),
                "{case}: {result:?}"
            ),
            (false, Ok(changed)) => {
                assert!(oracle.is_valid(&changed), "{case} became {changed}");
                converted += 1;
            }
            (false, Err(violations)) => assert!(!violations.is_empty(), "{case}"),
        }
    });
    assert!(converted > 300, "only {converted} cases were converted");
}
