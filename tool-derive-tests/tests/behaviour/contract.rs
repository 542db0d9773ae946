//! Lints, the table of roles, and the helpers for an application's tests.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tool_core::catalog::{AccessTable, Catalog, Standing, diff, lint};
use tool_core::testing::{Decision, assert_access, assert_catalog};
use tool_core::{Account, Policy, Registry, Value, json, tool, tools};

use crate::entities::Note;
use crate::{holder, registry};

/// Is fine.
#[tool(operation = Read, permission = "read", access = |caller| caller.is(owner))]
fn fine(
    /// Whose.
    owner: &str,
) {
    panic!("{owner}: no helper runs a tool");
}

/// Has a gate.
#[tool(operation = Read, gate = |caller| caller.has("read"))]
fn gated() {}

/// Has a slip in its permission.
#[tool(operation = Read, permission = "raed")]
fn slip() {}

/// Has every other fault.
#[tool(operation = Write, public, description = include_str!("../../../LICENSE-APACHE"))]
fn sloppy(
    /// Has a bad example.
    #[input(example = "many", range(min = 1), rename = "ids[]")]
    n: u8,
    anything: Value,
    /// Cannot be strict.
    labels: HashMap<String, String>,
) {
    drop((n, anything, labels));
}

/// Is listed to everyone.
#[tool(operation = Read, access = |_| true)]
fn unscreened() {}

fn policy() -> Policy {
    Policy::new().permission("read", "").unwrap().role("reader", ["read"]).unwrap()
}

#[test]
fn each_lint_fires_where_it_should_and_nowhere_else() {
    let lints = lint(&registry(tools![fine, gated, slip, sloppy, unscreened]), Some(&policy()));
    let found: Vec<_> = lints
        .findings
        .iter()
        .map(|finding| format!("{:?} {} {}", finding.severity, finding.tool, finding.lint))
        .collect();
    let expected = [
        "Error slip undefined_permission",
        "Error sloppy bad_default_or_example",
        "Warning slip uncallable",
        "Warning sloppy public_write",
        "Warning sloppy long_description",
        "Warning sloppy undocumented_input",
        "Warning sloppy untyped_input",
        "Warning sloppy unportable_name",
        "Warning unscreened listed_to_everyone",
        "Note sloppy not_strict",
    ];
    assert_eq!(found, expected);
    assert!(
        lints.findings[0].message.ends_with("did you mean `read`?")
            && lints.sizes["sloppy"] > lints.sizes["fine"]
    );
}

#[test]
fn the_table_says_yes_no_or_depends_and_how_it_changed() {
    let table = AccessTable::new(&registry(tools![fine, gated]), &policy());
    assert_eq!(
        json!(table.tools),
        json!({"fine": {"anonymous": "no", "reader": "depends"}, "gated": {"anonymous": "no", "reader": "yes"}})
    );
    let mut earlier = table.clone();
    earlier.tools.get_mut("gated").unwrap().insert("reader".into(), Standing::No);
    assert_eq!(table.changes_since(&earlier), ["gated as reader: no -> yes"]);
}

mod later {
    use super::*;

    /// Is fine.
    #[tool(operation = Read, permission = "read", access = |caller| { caller.is(owner) || owner == "all" })]
    pub fn fine(
        /// Whose.
        owner: &str,
    ) {
        assert!(!owner.is_empty());
    }

    /// Touches a note.
    #[tool(operation = Write, id = "touch")]
    pub fn viewing(#[input(entity(op = "view"))] _note: Note) {}

    /// Touches a note.
    #[tool(operation = Write, id = "touch")]
    pub fn updating(#[input(entity(op = "update"))] _note: Note) {}
}

#[test]
fn a_diff_sees_a_rules_code_change_and_an_entity_operation_go() {
    let changes =
        |old, new| diff(&Catalog::of(&registry(old)), &Catalog::of(&registry(new))).to_string();
    assert_eq!(
        changes(tools![fine], tools![later::fine]),
        "access weakened: fine /access/rule: the code of the access rule changed; review it\n"
    );
    assert_eq!(
        changes(tools![later::updating], tools![later::viewing]),
        "access weakened: touch /access/entities: the `update` check on the note in `_note` was dropped\n"
    );
    assert!(changes(tools![later::viewing], tools![later::updating]).starts_with("breaking"));
}

fn panic_message(test: impl FnOnce()) -> String {
    catch_unwind(AssertUnwindSafe(test))
        .err()
        .map(|payload| *payload.downcast().unwrap())
        .unwrap_or_default()
}

#[test]
fn the_catalog_helper_shows_the_difference_and_how_to_update() {
    if std::env::var_os("UPDATE_CATALOG").is_some() {
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Catalog::of(&registry(tools![fine])).to_json()).unwrap();
    assert_catalog(&registry(tools![fine]), &file);
    let message = panic_message(|| assert_catalog(&registry(tools![fine, gated]), &file));
    assert!(
        message.contains("gated: the tool is new") && message.contains("UPDATE_CATALOG=1"),
        "{message}"
    );
}

#[test]
fn the_access_helper_runs_no_tool_and_demands_both_sides_of_each_rule() {
    let (registry, ada, nobody): (Registry, _, _) =
        (registry(tools![fine, gated]), holder(&["read"]), Account::anonymous());
    let problems = |rows: &[(&Account, &str, Decision)]| {
        let rows = rows.iter().map(|(account, owner, decision)| {
            (*account, "fine", json!({"owner": owner}), *decision)
        });
        panic_message(|| {
            tokio::runtime::Builder::new_current_thread()
                .build()
                .unwrap()
                .block_on(assert_access(&registry, rows));
        })
    };
    let allowed = (&ada, "ada", Decision::Allowed);
    let denied = (&ada, "bob", Decision::Denied);
    assert_eq!(problems(&[allowed, denied]), "");
    assert!(
        problems(&[allowed, (&nobody, "ada", Decision::Denied)])
            .contains("add a row that its rule turns away")
    );
    assert!(problems(&[denied]).contains("add a row that is allowed"));
    assert!(problems(&[allowed, denied, (&ada, "eve", Decision::Allowed)]).contains(
        r#"ada calling `fine` with {"owner":"eve"}: expected Allowed, got Denied: access denied"#
    ));
}

#[test]
fn a_gate_that_asks_who_the_caller_is_depends_on_more_than_the_role() {
    /// Is for one tenant.
    #[tool(operation = Read, gate = |caller| caller.has("read") && caller.tenant() == Some("north"))]
    fn northern() {}
    let registry = registry(tools![northern]);
    let policy = policy().role("idle", [""; 0]).unwrap();
    assert_eq!(
        json!(AccessTable::new(&registry, &policy).tools["northern"]),
        json!({"anonymous": "no", "idle": "no", "reader": "depends"})
    );
    assert!(lint(&registry, Some(&policy)).findings.is_empty());
}
