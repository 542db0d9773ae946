//! Each type that `#[context]` names has one role.

use tool_core::{
    Account, Context, Derivative, Failure, Registry, RegistryBuilder, Resource, ToolError, tool,
    tools,
};

#[derive(Clone)]
struct Thing;

impl Resource for Thing {
    async fn open(_: &Context) -> Result<Self, ToolError> {
        Ok(Self)
    }

    async fn finish(self, _: Result<(), &Failure>) -> Result<(), ToolError> {
        Ok(())
    }
}

/// Takes it.
#[tool(operation = Read, public)]
fn take(#[context] _thing: &Thing) {}

fn with_data() -> [Derivative; 1] {
    [Derivative::new("one").data(Thing)]
}

/// Is given it.
#[tool(operation = Read, public, deriver = with_data)]
fn derived(#[context] _thing: &Thing) {}

#[test]
fn a_type_with_two_roles_fails_the_registry() {
    let plain = || Registry::builder(tools![take]);
    let rows: [(RegistryBuilder, &str); 7] = [
        (plain().user::<Thing>().state(Thing), "both the user type and state"),
        (plain().resource::<Thing>().state(Thing), "both a per-call resource and state"),
        (plain().resource::<Thing>().user::<Thing>(), "both a per-call resource and the user type"),
        (plain().state(Thing).state(Account::named("root")), "both given by each call and state"),
        (Registry::builder(tools![derived]).user::<Thing>(), "data and the user type"),
        (Registry::builder(tools![derived]).resource::<Thing>(), "data and a per-call resource"),
        (Registry::builder(tools![derived]).state(Thing), "data and state"),
    ];
    for (builder, words) in rows {
        let error = builder.build().unwrap_err();
        assert!(error.faults().len() == 1 && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn the_same_role_can_be_declared_twice() {
    let registry =
        Registry::builder(tools![take]).resource::<Thing>().resource::<Thing>().build().unwrap();
    assert!(registry.call(&Account::anonymous(), "take", ()).is_ok());
}
