//! Any doc comment parses, and gives text that is one Rust expression.
#![no_main]
#![allow(dead_code)]

#[path = "../../tool-macros/src/docs.rs"]
mod docs;
#[path = "../../tool-macros/src/tokens.rs"]
mod tokens;

use quote::ToTokens;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // A `|` parts the comments, so that one of them can have several lines.
    let comments: Vec<syn::Attribute> =
        text.split('|').map(|part| syn::parse_quote!(#[doc = #part])).collect();
    let docs = docs::Docs::parse(&comments);
    let arguments = docs.arguments.iter().map(|argument| &argument.text);
    for part in [&docs.description, &docs.returns, &docs::Text::whole(&comments)]
        .into_iter()
        .chain(arguments)
    {
        syn::parse2::<syn::Expr>(part.to_token_stream()).unwrap();
        assert!(part.literal().unwrap().len() <= 2 * text.len());
    }
});
