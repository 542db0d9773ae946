//! Keeps an item that did not parse, so that one mistake does not bring a second error.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// The item without the attributes that only this macro understands.
pub fn without_helper_attributes(item: TokenStream) -> TokenStream {
    strip(item, &["tool"], 2)
}

/// `depth` reaches a method's parameters: the impl's braces, then the parentheses.
fn strip(tokens: TokenStream, names: &[&str], depth: usize) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        let follows_hash =
            matches!(kept.last(), Some(TokenTree::Punct(hash)) if hash.as_char() == '#');
        let name =
            group.stream().into_iter().next().map(|first| first.to_string()).unwrap_or_default();
        let inner = match group.delimiter() {
            Delimiter::Bracket if follows_hash && names.contains(&&*name) => {
                kept.pop();
                continue;
            }
            Delimiter::Parenthesis => strip(group.stream(), &["doc", "input", "context"], 0),
            Delimiter::Brace | Delimiter::None if depth > 0 => {
                strip(group.stream(), names, depth - 1)
            }
            _ => group.stream(),
        };
        let mut rebuilt = Group::new(group.delimiter(), inner);
        rebuilt.set_span(group.span());
        kept.push(rebuilt.into());
    }
    kept.into_iter().collect()
}
