//! Questions and changes that need only tokens.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use syn::{Expr, ExprLit, Lit, LitStr};

/// Rewrites identifiers at any depth. `change` also sees the tokens before and after.
fn map_idents(
    tokens: TokenStream,
    change: &impl Fn(Option<&TokenTree>, &Ident, Option<&TokenTree>) -> Option<Ident>,
) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mapped = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Ident(ident) => {
            let before = index.checked_sub(1).map(|before| &tokens[before]);
            change(before, ident, tokens.get(index + 1))
                .map_or_else(|| token.clone(), TokenTree::from)
        }
        TokenTree::Group(group) => {
            let mut mapped = Group::new(group.delimiter(), map_idents(group.stream(), change));
            mapped.set_span(group.span());
            mapped.into()
        }
        other => other.clone(),
    });
    mapped.collect()
}

fn is_joint(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character && punct.spacing() == Spacing::Joint)
}

/// Turns `'a` into `'_`, since the function's lifetimes have no names where its table stands.
pub fn without_named_lifetimes(tokens: TokenStream) -> TokenStream {
    map_idents(tokens, &|before, ident, _| {
        (is_joint(before, '\'') && ident != "static").then(|| Ident::new("_", ident.span()))
    })
}

/// Turns the value `self`, but not the path `self::`, into `this`.
pub fn with_self_as(tokens: TokenStream, this: &Ident) -> TokenStream {
    map_idents(tokens, &|_, ident, after| {
        (ident == "self" && !is_joint(after, ':')).then(|| {
            let mut renamed = this.clone();
            renamed.set_span(this.span().located_at(ident.span()));
            renamed
        })
    })
}

/// The first use of a name, also inside a format string. A field or method of that name is not one.
pub fn find_name(tokens: TokenStream, name: &str) -> Option<TokenTree> {
    let mut follows_dot = false;
    let mut follows_joint_dot = false;
    tokens.into_iter().find_map(|token| {
        let is_member = std::mem::take(&mut follows_dot);
        let ends_range = std::mem::take(&mut follows_joint_dot);
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == '.' => {
                follows_joint_dot = punct.spacing() == Spacing::Joint;
                follows_dot = !ends_range;
                None
            }
            TokenTree::Ident(ident) if ident == name && !is_member => Some(token),
            TokenTree::Group(group) => find_name(group.stream(), name),
            TokenTree::Literal(literal) => {
                is_in_format_string(&literal.to_string(), name).then_some(token)
            }
            _ => None,
        }
    })
}

/// Whether a format string would capture `name`, as in `{name}`, `{name:?}` or `{:name$}`.
fn is_in_format_string(text: &str, name: &str) -> bool {
    let mut holes = text.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    holes.any(|(hole, _)| {
        let (argument, format) = hole.split_once(':').unwrap_or((hole, ""));
        argument.trim_end() == name || format.contains(&format!("{name}$"))
    })
}

/// Whether the tokens have `receiver.method`, for one of these methods.
pub fn calls_method(tokens: TokenStream, receiver: &Ident, methods: &[&str]) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| match (token, &tokens[at + 1..]) {
        (TokenTree::Group(group), _) => calls_method(group.stream(), receiver, methods),
        (TokenTree::Ident(name), [TokenTree::Punct(dot), TokenTree::Ident(method), ..]) => {
            name == receiver
                && dot.as_char() == '.'
                && methods.iter().any(|wanted| method == wanted)
        }
        _ => false,
    })
}

/// A hash of code that does not change with its layout, comments or trailing commas.
pub fn fingerprint(tokens: TokenStream) -> String {
    fn write(tokens: TokenStream, text: &mut String) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::None => ("", ""),
                    };
                    text.push_str(open);
                    write(group.stream(), text);
                    text.truncate(text.trim_end_matches(',').len());
                    text.push_str(close);
                }
                TokenTree::Punct(punct) => text.push(punct.as_char()),
                word => text.push_str(&format!("{word} ")),
            }
        }
    }
    let mut text = String::new();
    write(tokens, &mut text);
    // FNV-1a: unlike the standard library's hasher, it is the same in every release.
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

/// Looks through the invisible groups that `macro_rules!` puts around its arguments.
pub fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungrouped(&group.expr),
        expr => expr,
    }
}

pub fn string_literal(expr: &Expr) -> Option<&LitStr> {
    match ungrouped(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        _ => None,
    }
}

/// Whether the code has `self.name` or `Self::name`, at any depth.
pub fn uses_method(tokens: TokenStream, name: &str) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_word =
        |token: &TokenTree, word| matches!(token, TokenTree::Ident(ident) if ident == word);
    tokens.iter().enumerate().any(|(index, token)| match (token, &tokens[..index]) {
        (TokenTree::Group(group), _) => uses_method(group.stream(), name),
        (_, [.., owner, TokenTree::Punct(_), TokenTree::Punct(_)]) => {
            is_word(owner, "Self") && is_word(token, name)
        }
        (_, [.., owner, TokenTree::Punct(dot)]) => {
            is_word(owner, "self") && dot.as_char() == '.' && is_word(token, name)
        }
        _ => false,
    })
}
