use serde_json::{Value, json};

use crate::{Folder, GREETING, NEWSROOM, as_saved};

fn changed(change: impl FnOnce(&mut Value)) -> Folder {
    let folder = Folder::new();
    let mut catalog = folder.run(GREETING, "schema").json();
    change(&mut catalog);
    folder.write("old.json", catalog.to_string());
    folder
}

#[test]
fn diff_exits_by_what_changed() {
    let diff = |change: fn(&mut Value)| changed(change).run(GREETING, "diff old.json");
    diff(|_| {}).assert(0, "No changes");
    diff(|old| old["tools"][0]["input_schema"]["properties"]["name"]["maxLength"] = json!(20))
        .assert(0, "compatible");
    diff(|old| old["tools"][0]["input_schema"]["properties"]["name"]["maxLength"] = json!(99))
        .assert(1, "breaking");
    diff(|old| old["tools"][0]["access"]["permission"] = json!("access content, more"))
        .assert(1, "weakened");
    diff(|old| old["version"] = json!(99)).assert(2, "version 99");
    diff(|old| *old = json!([1])).assert(2, "old.json");
    let folder = changed(|old| old["tools"][0]["id"] = json!("gone"));
    assert_eq!(folder.run(GREETING, "diff old.json --json").json()["safe"], false);
}

#[test]
fn a_catalog_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    for saved in as_saved(&folder.run(GREETING, "schema").out) {
        folder.write("old.json", saved);
        folder.run(GREETING, "diff old.json").assert(0, "No changes");
    }
}

#[test]
fn the_contract_needs_no_database_and_is_the_same_each_time() {
    let folder = Folder::new();
    folder.write("catalog.json", include_str!("../../newsroom/catalog.json"));
    folder.write("access.json", include_str!("../../newsroom/access.json"));
    for format in [
        "catalog",
        "mcp",
        "openapi",
        "openai",
        "openai-responses --strict",
        "anthropic --strict",
        "gemini",
    ] {
        let schema = || folder.run(NEWSROOM, &format!("schema --format {format}")).out;
        assert!(schema().contains("set_field") && schema() == schema(), "{format}");
    }
    folder.run(NEWSROOM, "check").assert(0, "errors: 0");
    folder.run(NEWSROOM, "diff catalog.json").assert(0, "No changes");
    folder.run(NEWSROOM, "access --check access.json").assert(0, "No changes");
    folder.run(NEWSROOM, "access").assert(0, "depends");
    assert!(!folder.0.path().join("newsroom.db").exists());
}

#[test]
fn a_change_of_policy_fails_the_access_check() {
    let folder = Folder::new();
    folder.write("access.json", include_str!("../../newsroom/access.json"));
    let policy = include_str!("../../newsroom/policy.toml");
    folder.write(
        "policy.toml",
        policy.replace("[\"access content\"]", "[\"access content\", \"administer users\"]"),
    );
    folder.run(NEWSROOM, "access --check access.json --policy policy.toml").assert(1, "list_users");
}

#[test]
fn warnings_fail_the_check_only_on_request() {
    let folder = Folder::new();
    folder.write("policy.toml", "[permissions]\n\"access content\" = \"\"\n");
    folder.run(GREETING, "check --policy policy.toml").assert(0, "warnings: 1");
    folder.run(GREETING, "check --policy policy.toml --deny-warnings").assert(1, "no role");
}
