//! The application's own user, signing in, requirements and languages.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tool_core::{Account, Code, Registry, json, tool, tools};

use crate::{call, code, holder, outputs, registry};

struct User {
    id: u32,
}

/// Needs a user.
#[tool(operation = Read, permission = "a")]
fn profile(#[context] user: &User) -> u32 {
    user.id
}

/// Can do without one.
#[tool(operation = Read, public)]
fn welcome(
    #[context] user: Option<&User>,
    /// A name.
    _name: Option<&str>,
) -> Option<u32> {
    user.map(|user| user.id)
}

#[test]
fn a_tool_that_takes_the_applications_user_is_denied_and_hidden_without_one() {
    let registry = Registry::builder(tools![profile, welcome]).user::<User>().build().unwrap();
    let ada = holder(&["a"]).with_user(User { id: 7 });
    assert_eq!(
        [outputs(registry.call(&ada, "profile", ())), outputs(registry.call(&ada, "welcome", ()))],
        [json!({"result": 7}), json!({"result": 7})]
    );
    assert_eq!(ada.user::<User>().map(|user| user.id), Some(7));
    for stranger in [holder(&["a"]), holder(&["a"]).with_user("another type")] {
        assert_eq!(
            (code(registry.call(&stranger, "profile", ())), registry.list(&stranger).len()),
            (Some(Code::Denied), 1)
        );
        assert_eq!(outputs(registry.call(&stranger, "welcome", ())), json!({"result": null}));
    }
}

/// Has a rule that anonymous callers pass.
#[tool(operation = Read, access = |_| true)]
fn lax() {}

#[test]
fn a_registry_can_demand_a_signed_in_caller_for_all_that_is_not_public() {
    let registry = Registry::builder(tools![lax, welcome]).demand_sign_in().build().unwrap();
    assert_eq!(
        call(&registry, "lax", json!({"bad": 1})).unwrap_err().message(),
        "access denied: sign in first"
    );
    assert!(
        call(&registry, "welcome", json!({})).is_ok()
            && registry.call(&holder(&[]), "lax", ()).is_ok()
    );
    assert_eq!(registry.list(&Account::anonymous()).len(), 1);
}

#[test]
fn state_that_is_provided_twice_is_a_fault() {
    assert!(
        Registry::new(tools![lax].state(1_u8).state(2_u8)).unwrap_err().faults()[0]
            .message
            .contains("`u8` is provided twice")
    );
}

/// Needs a key.
#[tool(operation = Read, permission = "a", requirements = || if has_key.load(Ordering::Relaxed) { Ok(()) } else { Err("no key is set") })]
fn forecast(#[context] has_key: &AtomicBool) -> bool {
    has_key.load(Ordering::Relaxed)
}

#[test]
fn an_unmet_requirement_is_listed_with_its_reason_and_fails_a_call_after_step_2() {
    let has_key = std::sync::Arc::new(AtomicBool::new(false));
    let registry = registry(tools![forecast].shared_state(has_key.clone()));
    let ada = holder(&["a"]);
    assert_eq!(registry.list(&ada)[0].unmet_requirement(), Some("no key is set"));
    let failure = registry.call(&ada, "forecast", "{not json").unwrap_err();
    assert_eq!(
        (failure.code(), failure.message()),
        (Code::Unavailable, "`forecast` is not available: no key is set")
    );
    assert_eq!(code(call(&registry, "forecast", json!({}))), Some(Code::Denied));
    has_key.store(true, Ordering::Relaxed);
    assert!(registry.list(&ada)[0].is_available() && registry.call(&ada, "forecast", ()).is_ok());
}

#[test]
fn a_translator_changes_what_one_caller_reads_and_not_the_definition() {
    let translate = |locale: &str, text: &str| {
        (locale == "shout" && text != "Welcome").then(|| text.to_uppercase())
    };
    let registry = Registry::builder(tools![welcome]).translator(translate).build().unwrap();
    let tool = &registry.list(&Account::anonymous().with_locale("shout"))[0];
    assert_eq!(
        (
            &*tool.label,
            &*tool.description,
            &tool.input_schema["properties"]["_name"]["description"]
        ),
        ("Welcome", "CAN DO WITHOUT ONE.", &json!("A NAME."))
    );
    assert_eq!(*registry.list(&Account::anonymous())[0], *registry.definition("welcome").unwrap());
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Member {
    _login: String,
}

/// Lacks its `#[context]`.
#[tool(operation = Read, public)]
fn forgetful(_one: &Member, _maybe: Option<Member>, #[input] _meant: Member, _many: Vec<Member>) {}

#[test]
fn the_applications_user_is_an_input_only_on_purpose() {
    let error =
        Registry::builder(tools![forgetful]).user::<Member>().build_without_state().unwrap_err();
    let blamed: Vec<_> =
        error.faults().iter().map(|fault| fault.message.split('`').nth(1).unwrap()).collect();
    assert_eq!(blamed, ["_one", "_maybe"], "{error}");
}

#[test]
fn state_on_the_wrong_side_of_an_arc_says_so() {
    /// Wants the `Arc` itself.
    #[tool(operation = Read, public)]
    fn wrapped(#[context] _has_key: &Arc<AtomicBool>) {}
    let fault = |tools: tool_core::Tools| Registry::new(tools).unwrap_err().to_string();
    let shared = Arc::new(AtomicBool::new(true));
    assert!(
        fault(tools![forecast].state(shared.clone())).ends_with("to `.shared_state(...)` instead")
    );
    assert!(
        fault(tools![wrapped].shared_state(shared.clone()))
            .ends_with("take a plain reference to it")
    );
    assert!(Registry::builder(tools![forecast]).shared_state(shared).build().is_ok());
}

#[test]
fn a_restricted_account_modifies_state_only_through_a_permission_or_a_public_tool() {
    /// Asks only who the caller is.
    #[tool(operation = Write, access = |caller| caller.is("ada"))]
    fn by_rule() {}
    /// Has a gate that does the same.
    #[tool(operation = Write, gate = |caller| caller.is("ada"))]
    fn by_gate() {}
    /// Names a permission.
    #[tool(operation = Write, permission = "edit")]
    fn by_permission() {}
    /// Only reads.
    #[tool(operation = Read, access = |caller| caller.is("ada"))]
    fn reading() {}
    let registry = crate::entities::builder()
        .with(tools![by_rule, by_gate, by_permission, reading])
        .ignore_keys(["one"])
        .build()
        .unwrap();
    let ada = Account::named("ada").administrator();
    let agent = ada.clone().restrict_to(["edit"]);
    let rows = [
        ("by_rule", false),
        ("by_gate", false),
        ("touch", false),
        ("by_permission", true),
        ("reading", true),
        ("draft", true),
    ];
    for (tool, is_allowed) in rows {
        assert!(registry.call(&ada, tool, json!({"one": 1})).is_ok(), "{tool}");
        assert_eq!(registry.call(&agent, tool, json!({"one": 1})).is_ok(), is_allowed, "{tool}");
        assert_eq!(
            registry.list(&agent).iter().any(|listed| listed.id == tool),
            is_allowed,
            "{tool}"
        );
    }
}
