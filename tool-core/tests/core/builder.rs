//! Tools without the macro, and what building a registry refuses.

use serde_json::json;
use tool_core::{
    Account, Category, Code, Derivative, Input, Operation, Registry, Tool, ToolBuilder, Tools,
};

use crate::{call, echo, echo_tool, public_tool};

fn ruleless(id: &str) -> ToolBuilder {
    Tool::builder(id, Operation::Read).description("A tool.")
}

#[test]
fn every_fault_is_reported_at_once_with_its_location() {
    let tools = [
        ruleless("open"),
        ruleless("empty").permission(""),
        ruleless("mixed").permission("a,b+c"),
        public_tool("both").permission("a"),
        public_tool("public_gate").gate(|_| true),
        ruleless("gated").gate(|_| true).access(|_| true),
        public_tool("twice"),
        public_tool("twice"),
        public_tool("a:b"),
        public_tool("a_b"),
        public_tool("bad id"),
        public_tool("mute").description(" "),
        public_tool("remote").input_schema(json!({"$ref": "https://example.com/a"})),
        public_tool("list").input_schema(json!({"type": "array"})),
        public_tool("cycle").input(Input::of::<u8>("a").refine(["a"], |_| json!({}))),
        public_tool("stranger").input(Input::of::<u8>("size").refine(["sise"], |_| json!({}))),
    ];
    let error = Registry::new(tools.map(echo_tool).into_iter().collect::<Tools>()).unwrap_err();
    let expected = [
        "have the same id",
        "are both `a_b` to MCP",
        "no access rule",
        "no access rule",
        "cannot mix",
        "is public, and has another",
        "is public, and has another",
        "has a gate",
        "an id is",
        "no description",
        "remote reference",
        "must describe an object",
        "cycle",
        "did you mean `size`?",
    ];
    assert_eq!(error.faults().len(), expected.len(), "{error}");
    for (fault, words) in error.faults().iter().zip(expected) {
        assert!(
            fault.message.contains(words) && fault.to_string().contains(".rs:"),
            "{fault} should say {words}"
        );
    }
}

#[test]
fn a_registry_without_tools_is_a_fault() {
    assert!(Registry::new(Tools::new()).unwrap_err().to_string().contains("there are no tools"));
}

#[test]
fn every_rule_of_a_built_tool_must_allow() {
    let guarded = ruleless("echo").permission("read").input(Input::of::<u8>("n"));
    let guarded = guarded
        .access(|call| call.get::<u8>("n").map(|n| n > 1))
        .access(|call| call.account().is("ada"));
    let registry = Registry::new(echo_tool(guarded)).unwrap();
    let category = |account: Account, n| {
        registry.call(&account, "echo", json!({"n": n})).err().map(|failure| failure.category())
    };
    let reader = |name| Account::named(name).grant(["read"]);
    assert_eq!(category(reader("ada"), json!("2")), None);
    assert_eq!(category(reader("ada"), json!(1)), Some(Category::Access));
    assert_eq!(category(reader("bob"), json!(2)), Some(Category::Access));
    assert_eq!(category(Account::named("ada"), json!(2)), Some(Category::Access));
    assert_eq!(category(reader("bob"), json!("x")), Some(Category::Input));
}

#[test]
fn a_written_schema_is_taken_as_written_but_for_its_root() {
    let nested = json!({"type": "object", "properties": {"n": {"type": "integer", "default": 1}}});
    let registry = echo(
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"inner": nested, "any": true}}),
    );
    let published = &registry.definition("echo").unwrap().input_schema;
    assert_eq!(
        *published,
        json!({"type": "object", "properties": {"inner": nested, "any": {}}, "additionalProperties": false})
    );
    assert_eq!(
        call(&registry, r#"{"inner": {"other": 1}}"#).unwrap().outputs.to_value(),
        json!({"arguments": {"inner": {"other": 1}}})
    );
    assert_eq!(call(&registry, r#"{"other": 1}"#).unwrap_err().violations()[0].path, "/other");
    assert!(call(&echo(json!({"additionalProperties": true})), r#"{"other": 1}"#).is_ok());
}

#[test]
fn a_root_that_declares_keys_in_its_parts_is_closed_around_them_all() {
    let registry = echo(json!({"allOf": [{"properties": {"size": {"type": "integer"}}}]}));
    assert!(call(&registry, r#"{"size": "1"}"#).is_ok());
    assert_eq!(
        call(&registry, r#"{"sise": 1}"#).unwrap_err().violations()[0].to_string(),
        "/sise: is not a known key; did you mean `size`?"
    );
    assert_eq!(call(&registry, r#"{"size": []}"#).unwrap_err().violations().len(), 1);
}

#[test]
fn a_host_can_list_keys_to_ignore_but_not_hide_an_input() {
    let tool = echo_tool(public_tool("echo").input_schema(json!({"properties": {"action": {}}})));
    let registry = Registry::builder(tool).ignore_keys(["sessionId", "action"]).build().unwrap();
    assert_eq!(
        call(&registry, r#"{"sessionId": 1, "action": 2}"#).unwrap().outputs.to_value(),
        json!({"arguments": {"action": 2}})
    );
    assert!(call(&registry, r#"{"other": 1}"#).is_err());
}

#[test]
fn outputs_that_break_their_schema_fail_without_being_shown() {
    let schema = json!({"type": "object", "properties": {"card": {"type": "integer"}}});
    let registry = Registry::new(
        public_tool("echo").output_schema(schema).run(|_| Ok(json!({"card": "4111"}))),
    )
    .unwrap();
    let failure = call(&registry, "{}").unwrap_err();
    assert_eq!((failure.code(), failure.started()), (Code::Internal, true));
    assert!(
        failure.message().contains("`/card`")
            && !tool_core::result_json(&Err(failure)).contains("4111\\\"")
    );
}

#[test]
fn a_second_permission_gate_or_requirement_adds_to_the_first() {
    let derived = || [Derivative::new("one").permission("admin").permission("read")];
    let tools = [
        ruleless("permissions").permission("admin").permission("read"),
        ruleless("implied").permission("admin+read").permission("admin"),
        ruleless("gates").gate(|caller| caller.has("admin")).gate(|caller| caller.has("read")),
        ruleless("derived").permission("other").deriver(derived),
        public_tool("requirements")
            .requirements(|context| context.account().has("admin").then_some(()).ok_or("no"))
            .requirements(|_| Ok::<_, &str>(())),
    ];
    let registry = Registry::new(tools.map(echo_tool).into_iter().collect::<Tools>()).unwrap();
    for tool in registry.definitions() {
        let is_allowed = |held: &[&str]| {
            registry.call(&Account::named("ada").grant(held.iter().copied()), &tool.id, ()).is_ok()
        };
        assert_eq!(
            (is_allowed(&["read"]), is_allowed(&["read", "admin"])),
            (false, true),
            "{}",
            tool.id
        );
    }
}

#[test]
fn what_cannot_be_added_up_fails_the_registry() {
    let twice = Input::of::<u8>("n")
        .refine([""; 0], |_| json!({"maximum": 1}))
        .refine([""; 0], |_| json!({}));
    for (tool, words) in [
        (ruleless("mixed").permission("a+b").permission("c"), "cannot mix"),
        (public_tool("refined").input(twice), "two refiners"),
    ] {
        assert!(Registry::new(echo_tool(tool)).unwrap_err().to_string().contains(words));
    }
}
