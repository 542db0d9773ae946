//! Whatever reads as a catalog can be compared, exported and compiled.
#![no_main]

use tool_core::Checker;
use tool_core::catalog::{Catalog, diff};
use tool_core::providers::Provider;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(catalog) = Catalog::from_json(text) else { return };
    assert_eq!(Catalog::from_json(&catalog.to_json()).unwrap(), catalog);
    assert!(diff(&catalog, &catalog).changes.is_empty());
    let mut swapped = catalog.clone();
    for tool in &mut swapped.tools {
        std::mem::swap(&mut tool.input_schema, &mut tool.output_schema);
    }
    let edited = Catalog::from_json(&text.replace('1', "2").replacen('2', "1", 1));
    for other in edited.iter().chain([&swapped]) {
        drop((diff(&catalog, other), diff(other, &catalog)));
    }
    for tool in &catalog.tools {
        if let Ok(checker) = Checker::new(&tool.input_schema) {
            drop(checker.convert(r#"{"a": [["1"], {"a": null}], "b": "{}"}"#));
        }
        for provider in Provider::ALL {
            drop(provider.export([tool], true));
        }
    }
});
