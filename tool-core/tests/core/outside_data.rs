//! Others' schemas, from the folder that `TOOL_TEST_DATA` names.

use std::path::PathBuf;

use serde_json::Value;
use tool_core::{Checker, Registry, Tools};

use crate::{echo_tool, public_tool};

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TOOL_TEST_DATA").expect("TOOL_TEST_DATA is set")).join(path)
}

fn read(path: PathBuf) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs TOOL_TEST_DATA"]
fn the_json_schema_test_suite_passes_in_exact_mode() {
    let files =
        std::fs::read_dir(data("json-schema-suite")).unwrap().map(|entry| entry.unwrap().path());
    let mut passed = 0;
    let mut refused = 0;
    for file in files.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        for group in read(file).as_array().unwrap() {
            let checker = match Checker::new(&group["schema"]) {
                Ok(checker) => checker,
                Err(error) => {
                    let cause = error.to_string();
                    assert!(
                        cause.contains("remote reference") || cause.contains("$dynamicRef"),
                        "{}: {cause}",
                        group["description"]
                    );
                    refused += 1;
                    continue;
                }
            };
            for case in group["tests"].as_array().unwrap() {
                let verdict = checker.exact(&case["data"].to_string());
                assert_eq!(
                    case["valid"],
                    verdict.is_ok(),
                    "{}, {}: {verdict:?}",
                    group["description"],
                    case["description"]
                );
                passed += 1;
            }
        }
    }
    println!("{passed} cases passed; {refused} schemas have a remote or dynamic reference");
    assert!(passed > 500);
}

#[test]
#[ignore = "needs TOOL_TEST_DATA"]
fn every_github_tool_loads() {
    let list = read(data("github-tools/tools.json"));
    let tools = list["tools"].as_array().unwrap();
    let load = |tool: &Value| {
        echo_tool(
            public_tool(tool["name"].as_str().unwrap()).input_schema(tool["inputSchema"].clone()),
        )
    };
    let registry = Registry::new(tools.iter().map(load).collect::<Tools>()).unwrap();
    assert_eq!(registry.definitions().len(), tools.len());
}
