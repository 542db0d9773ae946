//! Code around a tool that could trip what the macro emits.

use tool_core::{Code, json, tools};

use crate::{call, code, holder, outputs, registry};

#[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
mod shadowed {
    struct Result;
    struct Option;
    struct Box;
    struct Vec;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct u64;
    struct str;
    mod core {}
    mod std {}

    /// Uses the names that the emitted code does.
    #[::tool_core::tool(operation = Read, permission = "a", access = |caller| call + verdict + value0 > 0)]
    pub fn tools(
        #[input(range(max = 9))] call: u8,
        verdict: u8,
        value0: u8,
        #[input(length(max = 2))] tools: &[u8],
        this: u8,
    ) -> u8 {
        call + verdict + value0 + tools[0] + this
    }
}

#[test]
fn the_users_names_shadow_nothing() {
    let arguments = json!({"call": 1, "verdict": 2, "value0": 3, "tools": [4], "this": 5});
    assert_eq!(
        outputs(registry(tools![shadowed::tools]).call(&holder(&["a"]), "tools", arguments)),
        json!({"result": 15})
    );
}

/// Has keywords for names.
///
/// # Arguments
/// * `type` - The kind.
#[tool_core::tool(operation = Read, public)]
fn r#match(r#type: u8) -> u8 {
    r#type
}

#[test]
fn raw_identifiers_lose_their_prefix() {
    let registry = registry(tools![r#match]);
    assert_eq!(outputs(call(&registry, "match", json!({"type": 1}))), json!({"result": 1}));
    assert_eq!(
        registry.definition("match").unwrap().input_schema["properties"]["type"]["description"],
        "The kind."
    );
}

macro_rules! getter {
    ($name:ident, $input:ident: $kind:ty, $docs:expr, $permission:expr, $operation:ident, $max:expr, $body:block) => {
        #[doc = $docs]
        #[tool_core::tool(operation = $operation, permission = $permission, access = |_| !$input.is_empty())]
        fn $name(#[input(length(max = $max))] $input: $kind) -> usize $body
    };
}

getter!(measure, text: &str, concat!("Measures", "."), "a", Read, 3, { text.len() });

macro_rules! service {
    ($name:ty) => {
        #[tool_core::tool]
        impl $name {
            /// Gives the value.
            #[tool(operation = Read, access = |_| self.0 > 0)]
            fn value(&self) -> u8 {
                self.0
            }
        }
    };
}

struct Holder(u8);
service!(Holder);

#[test]
fn a_tool_can_come_from_macro_rules() {
    let registry = registry(tools![measure].with(Holder(7)));
    let measured = |text| code(registry.call(&holder(&["a"]), "measure", json!({"text": text})));
    assert_eq!(
        ["abc", "", "abcd"].map(measured),
        [None, Some(Code::Denied), Some(Code::InvalidInput)]
    );
    assert_eq!(registry.definition("measure").unwrap().description, "Measures.");
    assert_eq!(outputs(call(&registry, "value", json!({}))), json!({"result": 7}));
}

mod facade {
    pub use tool_core as renamed;
}

/// Finds tool-core under another name.
#[facade::renamed::tool(operation = Read, permission = PERMISSION, crate = facade::renamed, description = DESCRIPTION)]
fn elsewhere() {}

const PERMISSION: &str = " a + b ";
const DESCRIPTION: &str = "From a constant.";

#[test]
fn the_crate_can_be_renamed_and_texts_can_be_constants() {
    let registry = registry(tools![elsewhere]);
    assert!(registry.call(&holder(&["b"]), "elsewhere", ()).is_ok());
    assert_eq!(registry.definition("elsewhere").unwrap().description, DESCRIPTION);
}

/// The emitted code passes the strictest lints, or this does not compile.
#[deny(
    warnings,
    missing_docs,
    unused,
    rust_2018_idioms,
    unused_qualifications,
    unused_results,
    missing_debug_implementations
)]
#[deny(clippy::all, clippy::pedantic, clippy::nursery, clippy::unwrap_used, clippy::panic)]
pub mod strict {
    use tool_core::tool;

    /// Is old.
    #[deprecated]
    #[tool(operation = Read, access = |caller| caller.is(name))]
    #[must_use]
    pub const fn old(#[input(default = "ada", length(min = 1))] name: &str) -> usize {
        name.len()
    }
}

#[test]
fn a_deprecated_function_can_be_listed() {
    assert!(registry(tools![strict::old]).call(&holder(&[]), "old", ()).is_ok());
}
