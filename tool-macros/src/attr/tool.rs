//! `#[tool(...)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, LitStr, Path, Token, token};

use super::{Code, Keys, parenthesized, value};
use crate::errors::{Errors, suggestion};
use crate::tokens::{string_literal, ungrouped};

const TOOL: Keys = Keys {
    list: "#[tool]",
    known: &[
        "operation",
        "permission",
        "access",
        "gate",
        "public",
        "id",
        "label",
        "description",
        "destructive",
        "idempotent",
        "output",
        "confirm",
        "timeout",
        "max_in_flight",
        "tags",
        "icon",
        "forms",
        "requirements",
        "deriver",
        "crate",
    ],
    repeatable: &[],
};
const OUTPUT: Keys = Keys { list: "output", known: &["name", "label", "schema"], repeatable: &[] };
const FORMS: Keys = Keys { list: "forms", known: &["execute", "configure"], repeatable: &[] };
const OPERATIONS: [&str; 5] = ["Explain", "Read", "Transform", "Trigger", "Write"];

pub struct ToolOptions {
    /// The attribute, for what is missing from it.
    pub span: Span,
    meant: Vec<String>,
    pub operation: Option<Ident>,
    pub permission: Option<Expr>,
    pub access: Option<(Ident, Code)>,
    pub gate: Option<(Ident, Code)>,
    pub public: Option<Ident>,
    pub id: Option<LitStr>,
    pub description: Option<Expr>,
    pub output_schema: Option<Path>,
    pub requirements: Option<(Ident, Code)>,
    pub deriver: Option<Path>,
    pub krate: Option<Path>,
    /// The options that only pass a value on: the variant of `Setting`, and its fields.
    pub plain: Vec<(&'static str, TokenStream)>,
}

impl ToolOptions {
    pub fn parse(tokens: TokenStream, span: Span, errors: &mut Errors) -> Self {
        let mut options = Self {
            span,
            meant: Vec::new(),
            operation: None,
            permission: None,
            access: None,
            gate: None,
            public: None,
            id: None,
            description: None,
            output_schema: None,
            requirements: None,
            deriver: None,
            krate: None,
            plain: Vec::new(),
        };
        options.meant =
            TOOL.parse(tokens, errors, |key, input, errors| options.take(key, input, errors));
        options
    }

    /// Whether the author wrote this key, or tried to.
    pub fn means(&self, key: &str) -> bool {
        self.meant.iter().any(|meant| meant == key)
    }

    pub fn describes_a_tool(&self) -> bool {
        self.meant.iter().any(|meant| meant != "crate")
    }

    fn take(
        &mut self,
        key: &Ident,
        input: ParseStream<'_>,
        errors: &mut Errors,
    ) -> syn::Result<()> {
        let expr = |example| value::<Expr>(key, input, example);
        let code = |parameters, example| {
            Ok::<_, syn::Error>((
                key.clone(),
                Code::new(key, expr(example)?, Some(parameters), example)?,
            ))
        };
        let flag = || {
            if input.peek(Token![=]) {
                expr("false").map(|flag| quote!(#flag))
            } else {
                Ok(quote!(true))
            }
        };
        match &*key.to_string() {
            "operation" => self.operation = Some(operation(&value(key, input, "Read")?)?),
            "permission" if input.peek2(syn::token::Bracket) => {
                return Err(syn::Error::new(
                    key.span(),
                    "write one string: `\"a, b\"` needs both permissions, and `\"a+b\"` either",
                ));
            }
            "permission" => self.permission = Some(expr("\"access content\"")?),
            "access" => self.access = Some(code(1, "|caller| ...")?),
            "gate" => self.gate = Some(code(1, "|caller| ...")?),
            "requirements" => self.requirements = Some(code(0, "|| ...")?),
            "public" if input.peek(Token![=]) => {
                return Err(syn::Error::new(
                    key.span(),
                    "`public` takes no value; write it alone, or leave it out",
                ));
            }
            "public" => self.public = Some(key.clone()),
            "id" => self.id = Some(value(key, input, "\"send_mail\"")?),
            "description" => self.description = Some(expr("\"...\"")?),
            "deriver" => self.deriver = Some(value(key, input, "path::to_a_function")?),
            "crate" => self.krate = Some(value(key, input, "::renamed_tool_core")?),
            "label" => self.pass("Label", expr("\"...\"")?),
            "icon" => self.pass("Icon", expr("\"pack:icon\"")?),
            "max_in_flight" => self.pass("MaxInFlight", expr("4")?),
            "destructive" => self.pass("Destructive", flag()?),
            "idempotent" => self.pass("Idempotent", flag()?),
            "confirm" => self.pass("Confirm", flag()?),
            "timeout" => self.pass("Timeout", duration(&expr("\"30s\"")?)?),
            "tags" => {
                for tag in tags(key, input)? {
                    self.pass("Tag", tag);
                }
            }
            "forms" => {
                FORMS.parse(
                    parenthesized(key, input, "execute = \"name\"")?,
                    errors,
                    |key, input, _| {
                        let purpose = key.to_string();
                        let name = value::<Expr>(key, input, "\"name\"")?;
                        self.pass("Form", quote!(#purpose, #name));
                        Ok(())
                    },
                );
            }
            _ if input.peek(token::Paren) => {
                self.take_output(parenthesized(key, input, "")?, errors);
            }
            _ => self.pass("OutputName", expr("\"name\"")?),
        }
        Ok(())
    }

    fn take_output(&mut self, tokens: TokenStream, errors: &mut Errors) {
        let meant = OUTPUT.parse(tokens, errors, |key, input, _| {
            match &*key.to_string() {
                "name" => self.pass("OutputName", value::<Expr>(key, input, "\"name\"")?),
                "label" => self.pass("OutputLabel", value::<Expr>(key, input, "\"...\"")?),
                _ => self.output_schema = Some(value(key, input, "path::to_a_function")?),
            }
            Ok(())
        });
        if !meant.iter().any(|key| key == "name") {
            self.pass("OutputName", "result");
        }
    }

    fn pass(&mut self, setting: &'static str, fields: impl quote::ToTokens) {
        self.plain.push((setting, fields.into_token_stream()));
    }
}

fn operation(expr: &Expr) -> syn::Result<Ident> {
    let word = match (ungrouped(expr), string_literal(expr)) {
        (Expr::Path(path), _) => path.path.segments.last().map(|last| last.ident.clone()),
        (_, Some(text)) => {
            let near = crate::errors::nearest(&text.value(), OPERATIONS).unwrap_or("Read");
            return Err(syn::Error::new_spanned(
                text,
                format!("write the operation without quotes: `{near}`"),
            ));
        }
        _ => None,
    };
    let name = word.as_ref().map(Ident::to_string).unwrap_or_default();
    word.filter(|_| OPERATIONS.contains(&&*name)).ok_or_else(|| {
        syn::Error::new_spanned(
            expr,
            format!("this is not an operation; {}", suggestion(&name, &OPERATIONS)),
        )
    })
}

fn tags(key: &Ident, input: ParseStream<'_>) -> syn::Result<Punctuated<Expr, Token![,]>> {
    if input.peek(token::Paren) {
        return Punctuated::parse_terminated.parse2(parenthesized(key, input, "")?);
    }
    Ok(value::<syn::ExprArray>(key, input, "[\"one\", \"another\"]")?.elems)
}

/// A literal such as `"30s"`, or any expression that gives a `Duration`.
fn duration(expr: &Expr) -> syn::Result<TokenStream> {
    if !matches!(ungrouped(expr), Expr::Lit(_)) {
        return Ok(quote!(#expr));
    }
    let text = string_literal(expr).map(LitStr::value).unwrap_or_default();
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
    let unit = units.into_iter().find(|(name, _)| *name == unit.trim()).map(|(_, millis)| millis);
    match count.parse::<u64>().ok().zip(unit).and_then(|(count, unit)| count.checked_mul(unit)) {
        Some(millis @ 1..) => {
            Ok(quote_spanned!(expr.span()=> ::core::time::Duration::from_millis(#millis)))
        }
        _ => Err(syn::Error::new_spanned(
            expr,
            "write a timeout like \"500ms\", \"30s\", \"5m\" or \"1h\", or give a `Duration`",
        )),
    }
}
