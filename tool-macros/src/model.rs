//! The tools that an annotated item declares.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Meta, Path, Signature, Type};

use crate::attr::ToolOptions;
use crate::docs::{Docs, Text};
use crate::errors::{Errors, suggestion};
use crate::signature::{Param, take_params};
use crate::syntax::{Function, Impl};
use crate::tokens::{calls_method, find_name};

pub struct Tool {
    pub options: ToolOptions,
    pub id: String,
    pub sig: Signature,
    pub is_method: bool,
    pub params: Vec<Param>,
    pub description: Text,
    pub returns: Text,
    pub cfgs: Vec<Attribute>,
    /// It is a plain `fn`, or its body makes a nested call that blocks.
    pub blocks: bool,
    pub check_access: Option<Check>,
    pub check_requirements: Option<Check>,
    /// Code for it would only repeat a mistake that has been reported.
    pub is_broken: bool,
}

/// `check_access` or `check_requirements`.
pub struct Check {
    pub sig: Signature,
    pub body: TokenStream,
}

pub struct FreeFunction {
    pub function: Function,
    /// `None` for a method whose impl lacks the attribute.
    pub tool: Option<Tool>,
}

pub struct ImplBlock {
    pub block: Impl,
    pub krate: Option<Path>,
    pub tools: Vec<Tool>,
    /// Its methods are tools, rather than its `invoke`.
    pub is_service: bool,
    pub has_check_access: bool,
}

pub fn free_function(
    options: ToolOptions,
    mut function: Function,
    errors: &mut Errors,
) -> FreeFunction {
    let uses_self = find_name(function.sig.to_token_stream(), "Self");
    if let Some(token) = function
        .sig
        .receiver()
        .map(|receiver| receiver.self_token.span)
        .or(uses_self.map(|token| token.span()))
    {
        errors.at(
            token,
            "a method can be a tool only if its impl block has `#[tool]` too; add it there",
        );
        take_params(&mut function.sig, &mut Errors::default());
        return FreeFunction { function, tool: None };
    }
    let id = function.sig.ident.unraw().to_string();
    let tool = Tool::new(options, id, &mut function, errors);
    FreeFunction { function, tool: Some(tool) }
}

pub fn impl_block(options: ToolOptions, mut block: Impl, errors: &mut Errors) -> ImplBlock {
    let krate = options.krate.clone();
    let mut tools = Vec::new();
    for method in block.methods() {
        let Some(options) = take_tool_attribute(method, errors) else { continue };
        let id = method.sig.ident.unraw().to_string();
        tools.push(Tool { is_method: true, ..Tool::new(options, id, method, errors) });
    }
    let is_service = !tools.is_empty();
    let has_invoke = block.methods().any(|method| method.sig.ident == "invoke");
    if is_service && options.describes_a_tool() {
        errors.at(options.span, "in an impl whose methods are tools, options go on each method; write a bare `#[tool]` here");
    } else if !is_service && has_invoke {
        tools.extend(invoke_tool(options, &mut block, errors));
    }
    let has_check_access = block.methods().any(|method| method.sig.ident == "check_access");
    ImplBlock { block, krate, tools, is_service, has_check_access }
}

fn take_tool_attribute(method: &mut Function, errors: &mut Errors) -> Option<ToolOptions> {
    let is_tool =
        |attr: &Attribute| attr.path().segments.last().is_some_and(|last| last.ident == "tool");
    let (ours, others): (Vec<_>, Vec<_>) =
        std::mem::take(&mut method.attrs).into_iter().partition(is_tool);
    method.attrs = others;
    for extra in ours.iter().skip(1) {
        errors.on(extra, "a method is one tool; keep one `#[tool]`");
    }
    let attr = ours.first()?;
    let tokens = match &attr.meta {
        Meta::List(list) => list.tokens.clone(),
        _ => TokenStream::new(),
    };
    Some(ToolOptions::parse(tokens, attr.path().span(), errors))
}

fn invoke_tool(options: ToolOptions, block: &mut Impl, errors: &mut Errors) -> Option<Tool> {
    let id = snake_case(&type_name(&block.self_ty));
    let own_docs = Docs::parse(&block.attrs).description;
    let mut check = |name: &str| {
        let method = block.methods().find(|method| method.sig.ident == name)?;
        Some(Check { sig: method.sig.clone(), body: method.body.to_token_stream() })
    };
    let check_access = check("check_access");
    let check_requirements = check("check_requirements");
    let invoke = block.methods().find(|method| method.sig.ident == "invoke")?;
    let tool = Tool::new(options, id, invoke, errors);
    let description = if own_docs.is_empty() { tool.description } else { own_docs };
    Some(Tool { is_method: true, description, check_access, check_requirements, ..tool })
}

/// Whether the body has `context.call(...)` or `context.call_id(...)`.
fn makes_blocking_call(function: &Function, params: &[Param]) -> bool {
    let is_context = |param: &&Param| {
        param.input().is_none() && find_name(param.value_type.clone(), "Context").is_some()
    };
    let body = function.body.to_token_stream();
    params
        .iter()
        .filter(is_context)
        .any(|param| calls_method(body.clone(), &param.ident, &["call", "call_id"]))
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Path(path) => {
            path.path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default()
        }
        Type::Group(group) => type_name(&group.elem),
        _ => String::new(),
    }
}

/// `SendHTTPRequest` is `send_http_request`.
fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before =
            index.checked_sub(1).map(|before| letters[before]).filter(|before| *before != '_');
        let ends_acronym = letters.get(index + 1).is_some_and(|after| after.is_lowercase());
        if letter.is_uppercase()
            && before.is_some_and(|before| !before.is_uppercase() || ends_acronym)
        {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

impl Tool {
    fn new(
        options: ToolOptions,
        default_id: String,
        function: &mut Function,
        errors: &mut Errors,
    ) -> Self {
        let before = errors.count();
        let mut params = take_params(&mut function.sig, errors);
        let is_broken = errors.count() > before;
        let docs = Docs::parse(&function.attrs);
        function.attrs.extend(arguments_section(&params, docs.arguments.is_empty()));
        for argument in docs.arguments {
            let names: Vec<_> =
                params.iter().map(|param| param.ident.unraw().to_string()).collect();
            let is_named = |param: &&mut Param| {
                param.ident.unraw() == argument.name || param.name() == argument.name
            };
            match params.iter_mut().find(is_named) {
                Some(param) if param.docs.is_empty() => param.docs = argument.text,
                Some(_) => errors.at(
                    argument.span,
                    format!("`{}` is documented twice; keep one", argument.name),
                ),
                None if is_broken => {}
                None => {
                    let near = suggestion(
                        &argument.name,
                        &names.iter().map(String::as_str).collect::<Vec<_>>(),
                    );
                    errors.at(
                        argument.span,
                        format!(
                            "`{}` is documented, but is not a parameter; {near}",
                            argument.name
                        ),
                    );
                }
            }
        }
        Self {
            id: options.id.as_ref().map_or(default_id, syn::LitStr::value),
            blocks: function.sig.asyncness.is_none() || makes_blocking_call(function, &params),
            options,
            sig: function.sig.clone(),
            is_method: false,
            params,
            description: docs.description,
            returns: docs.returns,
            cfgs: function
                .attrs
                .iter()
                .filter(|attr| attr.path().is_ident("cfg"))
                .cloned()
                .collect(),
            check_access: None,
            check_requirements: None,
            is_broken,
        }
    }

    pub fn param(&self, ident: &Ident) -> Option<&Param> {
        self.params.iter().find(|param| param.ident.unraw() == ident.unraw())
    }

    pub fn has_entities(&self) -> bool {
        self.params.iter().filter_map(Param::input).any(|input| input.entity.is_some())
    }

    /// Beside a refiner, the gate must be able to ask each rule before all inputs are decoded.
    pub fn asks_rules_apart(&self) -> bool {
        self.params.iter().filter_map(Param::input).any(|input| input.refine.is_some())
    }

    pub fn has_access_rule(&self) -> bool {
        self.options.access.is_some() || self.check_access.is_some()
    }
}

/// rustc refuses docs on a parameter, so for rustdoc they move to the function's.
fn arguments_section(params: &[Param], needs_heading: bool) -> Vec<Attribute> {
    let documented =
        params.iter().filter_map(|param| Some((param.ident.unraw(), param.docs.literal()?)));
    let bullets = documented.filter(|(_, text)| !text.is_empty());
    let bullets: Vec<_> = bullets
        .map(|(name, text)| format!(" * `{name}` - {}", text.replace('\n', "\n   ")))
        .collect();
    let heading = if needs_heading { " # Arguments" } else { " # More arguments" };
    let lines = ["", heading, ""].into_iter().chain(bullets.iter().map(String::as_str));
    let attrs = lines.filter(|_| !bullets.is_empty()).map(|line| quote!(#[doc = #line])).collect();
    syn::parse::Parser::parse2(Attribute::parse_outer, attrs).unwrap_or_default()
}
