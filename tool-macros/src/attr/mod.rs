//! The options of `#[tool(...)]` and `#[input(...)]`.

mod input;
mod tool;

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, ExprClosure, Token, token};

pub use self::input::{Constraint, InputOptions};
pub use self::tool::ToolOptions;
use crate::errors::{Errors, nearest, suggestion};
use crate::tokens::ungrouped;

/// The keys that one list of options takes.
struct Keys {
    list: &'static str,
    known: &'static [&'static str],
    repeatable: &'static [&'static str],
}

/// Words of rmcp, serde and schemars, each with ours.
const FOREIGN: [(&str, &str); 6] = [
    ("name", "id"),
    ("name", "rename"),
    ("title", "label"),
    ("annotations", "operation"),
    ("pattern", "regex"),
    ("schema_with", "schema"),
];

impl Keys {
    /// Parses `key, key = value, key(...)`, going on after a mistake.
    ///
    /// Gives every key that was meant, also a misspelt one or one with a bad value, so that it is
    /// not reported as missing too.
    fn parse(
        &self,
        tokens: TokenStream,
        errors: &mut Errors,
        mut take: impl FnMut(&Ident, ParseStream<'_>, &mut Errors) -> syn::Result<()>,
    ) -> Vec<String> {
        let mut meant = Vec::new();
        let parser = |input: ParseStream<'_>| {
            while !input.is_empty() {
                let ahead = input.fork();
                match self.parse_one(&ahead, &mut meant, errors, &mut take) {
                    Ok(()) => input.advance_to(&ahead),
                    Err(error) => {
                        errors.push(error);
                        self.skip_to_next_key(input)?;
                    }
                }
            }
            Ok(())
        };
        parser.parse2(tokens).unwrap_or_else(|error| errors.push(error));
        meant
    }

    fn parse_one(
        &self,
        input: ParseStream<'_>,
        meant: &mut Vec<String>,
        errors: &mut Errors,
        take: &mut impl FnMut(&Ident, ParseStream<'_>, &mut Errors) -> syn::Result<()>,
    ) -> syn::Result<()> {
        let expected = |error: syn::Error| {
            syn::Error::new(
                error.span(),
                format!("expected an option of `{}`, such as `{}`", self.list, self.known[0]),
            )
        };
        let key = input.call(Ident::parse_any).map_err(expected)?;
        let name = key.to_string();
        if !self.known.contains(&&*name) {
            let ours =
                FOREIGN.iter().find(|(theirs, ours)| *theirs == name && self.known.contains(ours));
            let like = ours.map_or(&*name, |(_, ours)| ours);
            meant.extend(nearest(like, self.known.iter().copied()).map(str::to_owned));
            let message =
                format!("`{}` has no option `{name}`; {}", self.list, suggestion(like, self.known));
            return Err(syn::Error::new(key.span(), message));
        }
        if meant.contains(&name) && !self.repeatable.contains(&&*name) {
            return Err(syn::Error::new(key.span(), format!("`{name}` is given twice; keep one")));
        }
        meant.push(name);
        take(&key, input, errors)?;
        if input.is_empty() { Ok(()) } else { input.parse::<Token![,]>().map(drop) }
    }

    /// A closure has commas of its own, so only one before something like an option ends the value.
    fn skip_to_next_key(&self, input: ParseStream<'_>) -> syn::Result<()> {
        input.parse::<TokenTree>()?;
        while !input.is_empty() {
            let ahead = input.fork();
            let follows_comma = ahead.parse::<Token![,]>().is_ok();
            let key = ahead.call(Ident::parse_any).ok().map(|key| key.to_string());
            let is_known = key.as_deref().is_some_and(|key| self.known.contains(&key));
            let is_option =
                is_known || (key.is_some() && (ahead.peek(Token![=]) || ahead.is_empty()));
            if follows_comma && is_option {
                return input.parse::<Token![,]>().map(drop);
            }
            input.parse::<TokenTree>()?;
        }
        Ok(())
    }
}

/// `= value`, with an example of the right form in the error.
fn value<T: Parse>(key: &Ident, input: ParseStream<'_>, example: &str) -> syn::Result<T> {
    let usage = |span| syn::Error::new(span, format!("write `{key} = {example}`"));
    input.parse::<Token![=]>().map_err(|_| usage(key.span()))?;
    let span = if input.is_empty() { key.span() } else { input.span() };
    input.parse().map_err(|_| usage(span))
}

/// `(...)`, with an example of the right form in the error.
fn parenthesized(key: &Ident, input: ParseStream<'_>, example: &str) -> syn::Result<TokenStream> {
    match input.peek(token::Paren).then(|| input.parse()) {
        Some(Ok(TokenTree::Group(group))) => Ok(group.stream()),
        _ => Err(syn::Error::new(key.span(), format!("write `{key}({example})`"))),
    }
}

/// Code that the author gives for a rule.
pub enum Code {
    Closure(Box<ExprClosure>),
    Path(Box<Expr>),
}

impl Code {
    /// `parameters` is how many a closure must take, where that is fixed.
    fn new(key: &Ident, expr: Expr, parameters: Option<usize>, example: &str) -> syn::Result<Self> {
        let usage = format!("`{key}` takes a closure like `{example}`, or the path of a function");
        match ungrouped(&expr) {
            Expr::Closure(closure)
                if parameters.is_some_and(|count| count != closure.inputs.len()) =>
            {
                let open = closure.inputs_begin;
                let inputs = &closure.inputs;
                let close = closure.inputs_end;
                let message = format!(
                    "write `{example}`; the closure reaches the tool's parameters by capturing them"
                );
                Err(syn::Error::new_spanned(quote::quote!(#open #inputs #close), message))
            }
            Expr::Closure(closure) => Ok(Self::Closure(Box::new(closure.clone()))),
            Expr::Path(_) => Ok(Self::Path(Box::new(expr))),
            _ => Err(syn::Error::new_spanned(expr, usage)),
        }
    }

    pub fn is_async(&self) -> bool {
        matches!(self, Self::Closure(closure) if closure.asyncness.is_some())
    }

    /// What it does, without the braces that rustfmt may add or remove.
    pub fn body(&self) -> TokenStream {
        match self {
            Self::Closure(closure) => match &*closure.body {
                Expr::Block(block) => {
                    block.block.stmts.iter().map(quote::ToTokens::to_token_stream).collect()
                }
                body => quote::quote!(#body),
            },
            Self::Path(path) => quote::quote!(#path),
        }
    }
}
