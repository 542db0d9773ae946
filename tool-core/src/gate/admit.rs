//! Whether the caller may try the tool at all. It needs no arguments, so it also decides listings,
//! and a caller who fails here has none of theirs read.

use super::look_up::Found;
use super::standing::{check_standing, denied};
use crate::result::{Code, Failure};

/// A caller who holds the tool's permission, or has passed its gate.
pub(super) struct Admitted<'a>(&'a Found<'a>);

impl<'a> Admitted<'a> {
    #[inline]
    pub(super) fn found(&self) -> &'a Found<'a> {
        self.0
    }
}

#[inline]
pub(super) async fn admit<'a>(found: &'a Found<'a>) -> Result<Admitted<'a>, Failure> {
    check_standing(found.entry, found.context.account()).map_err(|refusal| refusal.explain())?;
    // Before any of the application's code, since a gate can make nested calls too.
    if found.context.is_nested() {
        check_nesting(found)?;
    }
    if !found.entry.gates.is_empty() {
        Box::pin(ask_gates(found)).await?;
    }
    Ok(Admitted(found))
}

fn check_nesting(found: &Found<'_>) -> Result<(), Failure> {
    let limit = found.settings().limits.nested_calls;
    if found.context.depth > limit {
        return Err(Failure::new(
            Code::Failed,
            format!("tools call each other more than {limit} deep"),
        ));
    }
    let tool = &found.entry.definition;
    if tool.operation.modifies_state() && !found.may_modify_state {
        return Err(denied(&format!(
            "`{}` modifies state, so only the body of a `Write` or `Trigger` tool can call it",
            tool.id
        )));
    }
    Ok(())
}

async fn ask_gates(found: &Found<'_>) -> Result<(), Failure> {
    let call = found.without_arguments();
    for gate in &found.entry.gates {
        found.require(gate(&call).value().await)?;
    }
    Ok(())
}
