//! Helpers for an application's own tests. They panic with what to do next.
//!
//! To test one tool, no helper is needed: build a [`Registry`] and [`call`](Registry::call) it.

use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

use crate::access::Account;
use crate::catalog::{Catalog, diff};
use crate::gate::is_listed;
use crate::registry::Registry;
use crate::result::{Category, Failure};

/// Set this environment variable to have [`assert_catalog`] write the file.
const UPDATE: &str = "UPDATE_CATALOG";

/// Asserts that the committed catalog is that of the registry. With `UPDATE_CATALOG=1` in the
/// environment, it writes the file instead.
///
/// ```no_run
/// # let registry: tool_core::Registry = unimplemented!();
/// tool_core::testing::assert_catalog(&registry, "catalog.json");
/// ```
#[track_caller]
pub fn assert_catalog(registry: &Registry, path: impl AsRef<Path>) {
    let path = path.as_ref();
    let current = Catalog::of(registry);
    let shown = path.display();
    if std::env::var_os(UPDATE).is_some_and(|value| value == "1") {
        return std::fs::write(path, current.to_json())
            .unwrap_or_else(|error| panic!("cannot write {shown}: {error}"));
    }
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
    let problem = match text.and_then(|text| {
        Catalog::from_json(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())
    }) {
        Ok(committed) if committed == current => return,
        Ok(committed) => format!("is out of date:\n{}", diff(&committed, &current)),
        Err(cause) => format!("cannot be read: {cause}\n"),
    };
    panic!("{shown} {problem}To update it, run this test with {UPDATE}=1 and commit the file.");
}

/// What the gate should decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// Every rule allows the call.
    Allowed,
    /// It fails with the category `access`.
    Denied,
    /// It fails with the category `input`, as it does for an entity that the caller may not view.
    Refused,
}

/// Runs each row of account, tool, arguments and decision through the gate's rules. No tool
/// runs.
///
/// It also fails if a tool whose rule depends on the input lacks a row that is allowed, or one
/// that the rule itself turns away; a denial for want of a permission does not count. To test some
/// tools only, pass a [view](Registry::view).
///
/// ```
/// use tool_core::testing::{Decision::*, assert_access};
/// use tool_core::{Account, Registry, json, tool, tools};
///
/// /// Shows a payslip.
/// #[tool(operation = Read, permission = "view payslips", access = |caller| caller.is(employee))]
/// fn payslip(employee: &str) {}
///
/// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
/// let ada = Account::named("ada").grant(["view payslips"]);
/// assert_access(&Registry::new(tools![payslip]).unwrap(), [
///     (&ada, "payslip", json!({"employee": "ada"}), Allowed),
///     (&ada, "payslip", json!({"employee": "bob"}), Denied),
/// ]).await;
/// # });
/// ```
pub async fn assert_access<'a>(
    registry: &Registry,
    rows: impl IntoIterator<Item = (&'a Account, &'a str, Value, Decision)>,
) {
    let mut problems = String::new();
    let mut proven = std::collections::HashSet::new();
    for (account, tool, arguments, expected) in rows {
        let result = registry.request(account, tool, &arguments).decide().await;
        let decision = match result.as_ref().map_err(Failure::category) {
            Ok(()) => Some(Decision::Allowed),
            Err(Category::Access) => Some(Decision::Denied),
            Err(Category::Input) if registry.definition(tool).is_some() => Some(Decision::Refused),
            Err(_) => None,
        };
        if decision != Some(expected) {
            let got = result.as_ref().map_or_else(
                |failure| failure.private_cause().unwrap_or(failure.message()),
                |()| "allowed",
            );
            let kind = decision.map_or("a failure".into(), |decision| format!("{decision:?}"));
            let name = account.name().unwrap_or("anonymous");
            let _ = writeln!(
                problems,
                "- {name} calling `{tool}` with {arguments}: expected {expected:?}, got {kind}: {got}"
            );
        } else if let Ok(listed) = is_listed(&registry.0, account, tool).await {
            // Where the only operation is `view`, a refusal is how the rule says no.
            let only_views = listed.access.rule.is_none()
                && listed.access.entities.iter().all(|rule| rule.operation == "view");
            let is_turned_away =
                expected == Decision::Denied || (only_views && expected == Decision::Refused);
            proven.extend(is_turned_away.then(|| (listed.id.clone(), Decision::Denied)));
            proven.insert((listed.id.clone(), expected));
        }
    }
    for tool in registry.definitions().filter(|tool| tool.access.depends_on_input()) {
        for (decision, row) in
            [(Decision::Allowed, "is allowed"), (Decision::Denied, "its rule turns away")]
        {
            if !proven.contains(&(tool.id.clone(), decision)) {
                let _ = writeln!(
                    problems,
                    "- the rule of `{}` depends on the input; add a row that {row}",
                    tool.id
                );
            }
        }
    }
    assert!(problems.is_empty(), "access is not as the table says:\n{problems}");
}
