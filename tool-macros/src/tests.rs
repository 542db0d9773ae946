//! What the macro emits, so that a change in its size or shape is seen in review.

use quote::quote;

use crate::docs::Docs;
use crate::tokens::fingerprint;

fn expansion(options: proc_macro2::TokenStream, item: proc_macro2::TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(crate::expand_tool(options, item)).unwrap())
}

#[test]
fn a_free_function_is_a_table_and_one_closure() {
    let item = quote! {
        /// Greets.
        fn greet(#[doc = " Whom."] #[input(length(max = 80))] name: &str) -> String { name.into() }
    };
    insta::assert_snapshot!(expansion(quote!(operation = Transform, permission = "greet"), item));
}

#[test]
fn a_half_typed_body_is_passed_on_unread() {
    let item = quote! {
        /// Greets.
        fn greet() { let = name. }
    };
    let output = crate::expand_tool(quote!(operation = Read, public), item).to_string();
    assert!(output.contains("let = name .") && !output.contains("compile_error"), "{output}");
}

#[test]
fn a_fingerprint_follows_the_code_and_not_its_layout() {
    let of = |code: &str| fingerprint(code.parse().unwrap());
    assert_eq!(of("f(a,b) && c"), of("f(\n  a, // why\n  b,\n)\n&& c"));
    assert_ne!(of("f(a, b) && c"), of("f(a, b) || c"));
    assert_ne!(of("(a || b) && c"), of("a || (b && c)"));
    assert_ne!(of(r#"is("a b")"#), of(r#"is("ab")"#));
}

fn docs(text: &str) -> Docs {
    let lines = text.lines().map(|line| format!(" {line}"));
    Docs::parse(&lines.map(|line| syn::parse_quote!(#[doc = #line])).collect::<Vec<_>>())
}

#[test]
fn the_description_keeps_markdown_and_drops_rust_examples() {
    let text = "Does it.\n\n- one\n  - two\n\n```\n# hidden();\n```\n\n```json\n# kept\n```\n\n# Errors\nNever.";
    assert_eq!(
        docs(text).description.literal().unwrap(),
        "Does it.\n\n- one\n  - two\n\n```json\n# kept\n```"
    );
}

#[test]
fn argument_lists_are_read_as_people_write_them() {
    let text = "Does it.\n## Arguments:\n\n\n* `a` - One\n  and more.\n\n- b: Two\n    - not a name\n* **c** Three\n\nProse.\n#Returns\nIt.";
    let docs = docs(text);
    let read: Vec<_> = docs
        .arguments
        .iter()
        .map(|each| format!("{}={}", each.name, each.text.literal().unwrap()))
        .collect();
    assert_eq!(read, ["a=One\nand more.", "b=Two\n- not a name", "c=Three"]);
    assert_eq!(docs.returns.literal().unwrap(), "It.");
}
