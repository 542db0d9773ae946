//! What provides a tool's `#[context]` parameters.

use std::any::TypeId;

use super::Settings;
use crate::access::Account;
use crate::call::Context;
use crate::tool::Declared;

/// Finds what provides each `#[context]` parameter: gives the user type and the resources among them.
pub(super) fn resolve(
    tool: &Declared,
    settings: &Settings,
    needs_state: bool,
    faults: &mut Vec<String>,
) -> (Option<TypeId>, Vec<usize>) {
    let (mut user_type, mut resources) = (None, Vec::new());
    for need in &tool.needs {
        let (wanted, name) = (need.type_id, need.type_name);
        if let Some(index) = settings.resources.iter().position(|known| known.type_id == wanted) {
            resources.push(index);
            if need.is_early {
                faults.push(format!(
                    "its gate or requirements use `{name}`, which opens only after them"
                ));
            }
        } else if settings.user_types.iter().any(|(user, _)| *user == wanted) {
            user_type = user_type.or((!need.is_optional).then_some(wanted));
        } else {
            let is_provided = [TypeId::of::<Account>(), TypeId::of::<Context>()].contains(&wanted)
                || settings.states.contains_key(&wanted)
                || tool.data.iter().any(|data| (**data).type_id() == wanted);
            if needs_state && !is_provided && !need.is_optional {
                faults.push(format!(
                    "needs a `{name}`, which nobody provided; {}",
                    remedy(name, &settings.state_names)
                ));
            }
        }
    }
    (user_type, resources)
}

fn remedy(wanted: &str, provided: &[&str]) -> &'static str {
    let is_arc_of = |outer: &str, inner: &str| outer.ends_with(&format!("::Arc<{inner}>"));
    if provided.iter().any(|state| is_arc_of(state, wanted)) {
        "`.state(...)` got it inside an `Arc`, so give that to `.shared_state(...)` instead"
    } else if provided.iter().any(|state| is_arc_of(wanted, state)) {
        "it is there without the `Arc`, so take a plain reference to it"
    } else {
        "give one to `.state(...)`, or declare the type with `.resource()` or `.user()`"
    }
}

/// Without its `#[context]`, a user that can be deserialized is whoever the caller says.
pub(super) fn report_user_as_input(tool: &Declared, settings: &Settings, faults: &mut Vec<String>) {
    for input in tool.inputs.iter().filter(|input| !input.is_marked) {
        let name = input.kind.type_name;
        let plain = name
            .split_once("::Option<")
            .and_then(|(_, inner)| inner.strip_suffix('>'))
            .unwrap_or(name);
        if settings.user_types.iter().any(|(_, user)| *user == plain) {
            faults.push(format!(
                "callers could send any user as `{}`; mark it `#[context]` for their own, or `#[input]` if that is meant",
                input.name
            ));
        }
    }
}
