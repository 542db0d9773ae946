//! What provides each of a tool's `#[context]` parameters.

use std::any::TypeId;

use super::fault::{FaultKind, Faults};
use crate::context::{Provided, Role};
use crate::tool::{Declared, Need};

/// What the gate must see to before the tool can be given its parameters.
#[derive(Default)]
pub(super) struct Needs {
    pub(super) user_type: Option<TypeId>,
    pub(super) resources: Vec<usize>,
}

pub(super) fn resolve(
    tool: &Declared,
    provided: &Provided,
    needs_state: bool,
    faults: &mut Faults,
) -> Needs {
    let mut fault = |message: String| faults.add(FaultKind::Context, message);
    let data_types: Vec<_> = tool.data.iter().map(|data| (**data).type_id()).collect();
    for &data in &data_types {
        if let (Some(role), Some(name)) = (provided.role_of(data), provided.name_of(data)) {
            fault(format!(
                "`{name}` is both its derivative's data and {}, so `#[context]` cannot tell which is meant; wrap one in a type of its own",
                role.in_words()
            ));
        }
    }
    let mut needs = Needs::default();
    for &Need { type_id, type_name: name, is_optional, is_early } in &tool.needs {
        match provided.role_of(type_id) {
            Some(Role::Resource(_)) if is_early => {
                fault(format!(
                    "its gate or requirements use `{name}`, which opens only after them"
                ));
            }
            Some(Role::Resource(index)) => needs.resources.push(*index),
            Some(Role::User) if is_optional => {}
            Some(Role::User) if needs.user_type.is_some_and(|other| other != type_id) => {
                fault(format!(
                    "needs a `{name}` and another user type, and an account carries only one"
                ));
            }
            Some(Role::User) => needs.user_type = Some(type_id),
            Some(Role::Framework | Role::State(_)) => {}
            None if is_optional || !needs_state || data_types.contains(&type_id) => {}
            None => fault(format!(
                "needs a `{name}`, which nobody provided; {}",
                remedy(name, provided)
            )),
        }
    }
    report_user_as_input(tool, provided, faults);
    needs
}

fn remedy(wanted: &str, provided: &Provided) -> &'static str {
    let is_arc_of = |outer: &str, inner: &str| outer.ends_with(&format!("::Arc<{inner}>"));
    let states = || provided.iter().filter(|(_, role)| matches!(role, Role::State(_)));
    if states().any(|(state, _)| is_arc_of(state, wanted)) {
        "`.state(...)` got it inside an `Arc`, so give that to `.shared_state(...)` instead"
    } else if states().any(|(state, _)| is_arc_of(wanted, state)) {
        "it is there without the `Arc`, so take a plain reference to it"
    } else {
        "give one to `.state(...)`, or declare the type with `.resource()` or `.user()`"
    }
}

/// Without its `#[context]`, a user that can be deserialized is whoever the caller says.
fn report_user_as_input(tool: &Declared, provided: &Provided, faults: &mut Faults) {
    for (user, _) in provided.iter().filter(|(_, role)| matches!(role, Role::User)) {
        for input in tool.inputs.iter().filter(|input| !input.is_marked) {
            let name = input.kind.type_name;
            let in_option =
                name.split_once("::Option<").and_then(|(_, inner)| inner.strip_suffix('>'));
            if in_option.unwrap_or(name) == user {
                let message = format!(
                    "callers could send any user as `{}`; mark it `#[context]` for their own, or `#[input]` if that is meant",
                    input.name
                );
                faults.add(FaultKind::Context, message);
            }
        }
    }
}
