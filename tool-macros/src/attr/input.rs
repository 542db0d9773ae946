//! `#[input(...)]`.

use proc_macro2::{Ident, TokenStream};
use syn::parse::ParseStream;
use syn::{Expr, ExprClosure, LitStr, Path, Token, token};

use super::{Code, Keys, parenthesized, value};
use crate::errors::Errors;
use crate::tokens::ungrouped;

const INPUT: Keys = Keys {
    list: "#[input]",
    known: &[
        "default", "range", "length", "regex", "email", "url", "inner", "rename", "label",
        "example", "secret", "schema", "entity", "refine",
    ],
    repeatable: &["example"],
};
const INNER: Keys = Keys {
    list: "inner",
    known: &["range", "length", "regex", "email", "url", "inner"],
    repeatable: &[],
};
const RANGE: Keys = Keys { list: "range", known: &["min", "max"], repeatable: &[] };
const LENGTH: Keys = Keys { list: "length", known: &["min", "max", "equal"], repeatable: &[] };
const REGEX: Keys = Keys { list: "regex", known: &["pattern"], repeatable: &[] };
const ENTITY: Keys = Keys { list: "entity", known: &["op"], repeatable: &["op"] };

pub enum Constraint {
    Min(Expr),
    Max(Expr),
    MinLength(Expr),
    MaxLength(Expr),
    Pattern(Expr),
    Email,
    Url,
}

#[derive(Default)]
pub struct InputOptions {
    /// Each with how many `inner`s are around it.
    pub constraints: Vec<(usize, Constraint)>,
    pub default: Option<Expr>,
    pub examples: Vec<Expr>,
    pub rename: Option<LitStr>,
    pub label: Option<Expr>,
    pub is_secret: bool,
    /// The parameter has `#[input]`, bare or not.
    pub is_marked: bool,
    pub schema: Option<Path>,
    /// The key, and the operations.
    pub entity: Option<(Ident, Vec<Expr>)>,
    pub refine: Option<Code>,
}

impl InputOptions {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        INPUT.parse(tokens, errors, |key, input, errors| options.take(key, input, errors));
        options
    }

    fn take(
        &mut self,
        key: &Ident,
        input: ParseStream<'_>,
        errors: &mut Errors,
    ) -> syn::Result<()> {
        match &*key.to_string() {
            "default" if !input.peek(Token![=]) => {
                self.default = Some(
                    syn::parse_quote_spanned!(key.span()=> ::core::default::Default::default()),
                );
            }
            "default" => self.default = Some(value(key, input, "10")?),
            "example" => self.examples.push(value(key, input, "10")?),
            "rename" => self.rename = Some(value(key, input, "\"name\"")?),
            "label" => self.label = Some(value(key, input, "\"...\"")?),
            "secret" => self.is_secret = true,
            "schema" => self.schema = Some(value(key, input, "path::to_a_function")?),
            "entity" => self.entity = Some((key.clone(), operations(key, input, errors)?)),
            "refine" => self.refine = Some(refiner(key, input)?),
            _ => self.take_constraint(key, input, 0, errors)?,
        }
        Ok(())
    }

    fn take_constraint(
        &mut self,
        key: &Ident,
        input: ParseStream<'_>,
        depth: usize,
        errors: &mut Errors,
    ) -> syn::Result<()> {
        let (keys, example) = match &*key.to_string() {
            "email" | "url" => {
                self.constraints
                    .push((depth, if key == "url" { Constraint::Url } else { Constraint::Email }));
                return Ok(());
            }
            "inner" => {
                let inner = parenthesized(key, input, "length(max = 80)")?;
                INNER.parse(inner, errors, |key, input, errors| {
                    self.take_constraint(key, input, depth + 1, errors)
                });
                return Ok(());
            }
            "regex" => (REGEX, "pattern = \"^[a-z]+$\""),
            "range" => (RANGE, "min = 1, max = 10"),
            _ => (LENGTH, "min = 1, max = 80"),
        };
        let before = errors.count();
        let meant = keys.parse(parenthesized(key, input, example)?, errors, |bound, input, _| {
            let limit: Expr = value(bound, input, "...")?;
            let constraints = match (keys.list, &*bound.to_string()) {
                ("regex", _) => vec![Constraint::Pattern(limit)],
                ("range", "min") => vec![Constraint::Min(limit)],
                ("range", _) => vec![Constraint::Max(limit)],
                (_, "min") => vec![Constraint::MinLength(limit)],
                (_, "max") => vec![Constraint::MaxLength(limit)],
                _ => vec![Constraint::MinLength(limit.clone()), Constraint::MaxLength(limit)],
            };
            self.constraints.extend(constraints.into_iter().map(|constraint| (depth, constraint)));
            Ok(())
        });
        if meant.is_empty() && errors.count() == before {
            errors.on(key, format!("this constrains nothing; write `{key}({example})`"));
        }
        Ok(())
    }
}

fn operations(key: &Ident, input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<Vec<Expr>> {
    let mut operations = Vec::new();
    if input.peek(token::Paren) {
        ENTITY.parse(parenthesized(key, input, "")?, errors, |key, input, _| {
            operations.push(value(key, input, "\"update\"")?);
            Ok(())
        });
    }
    if operations.is_empty() {
        operations.push(syn::parse_quote!("view"));
    }
    Ok(operations)
}

fn refiner(key: &Ident, input: ParseStream<'_>) -> syn::Result<Code> {
    const EXAMPLE: &str = "|caller, other_input| ...";
    let expr = syn::parse2::<Expr>(parenthesized(key, input, EXAMPLE)?)?;
    match ungrouped(&expr) {
        Expr::Closure(closure @ ExprClosure { inputs, .. }) if !inputs.is_empty() => {
            Ok(Code::Closure(Box::new(closure.clone())))
        }
        _ => Err(syn::Error::new_spanned(
            expr,
            format!("write `refine({EXAMPLE})`, naming the inputs that it depends on"),
        )),
    }
}
