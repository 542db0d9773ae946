//! One tool as data.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Path};

use super::{Paths, closures};
use crate::attr::{Code, Constraint, InputOptions};
use crate::model::Tool;
use crate::query::{dependencies, named, param_meant};
use crate::signature::{Param, Passing};
use crate::tokens::{find_name, fingerprint, string_literal, ungrouped};

pub(super) fn spec(tool: &Tool, paths: &Paths) -> TokenStream {
    let Paths { krate, private } = paths;
    let id = &tool.id;
    let operation =
        tool.options.operation.clone().unwrap_or_else(|| Ident::new("Read", Span::call_site()));
    let location = quote_spanned!(tool.sig.ident.span()=> (::core::file!(), ::core::line!()));
    let function = closures::function_path(tool);
    let settings = settings(tool, paths);
    let params =
        tool.params.iter().filter_map(|param| Some(param_row(tool, param, param.input()?, paths)));
    let prepare = closures::prepare(tool, paths);
    quote! {
        #private::Spec {
            id: #id,
            operation: #krate::Operation::#operation,
            location: #location,
            function: #private::function_type(&#function),
            settings: &[#(#private::Setting::#settings),*],
            params: &[#(#params),*],
            prepare: #prepare,
        }
    }
}

fn settings(tool: &Tool, paths: &Paths) -> Vec<TokenStream> {
    let options = &tool.options;
    let description = &tool.description;
    let returns = &tool.returns;
    let mut settings = vec![match &options.description {
        Some(given) => quote!(Description(#given)),
        None => quote!(Description(#description)),
    }];
    settings.extend(options.plain.iter().map(|(setting, fields)| {
        let setting = format_ident!("{setting}");
        quote!(#setting(#fields))
    }));
    settings.extend(rule_settings(tool, paths));
    settings.extend(needs(tool, paths));
    settings.extend(closures::requirements(tool, paths).map(|check| quote!(Requirements(#check))));
    settings.extend(options.deriver.iter().map(|deriver| {
        quote_spanned!(deriver.span()=> Deriver(|| ::core::iter::FromIterator::from_iter(#deriver())))
    }));
    settings.push(match &options.output_schema {
        Some(schema) => written_schema(quote!(OutputSchema), schema),
        None => {
            let span = closures::return_span(tool);
            let private = paths.at(span).private;
            let returned = closures::returned_type(tool, paths);
            let success = closures::at_return(tool, "success");
            quote_spanned!(span=> Output({ let #success = #returned.success(); #private::output_schema(#success) }))
        }
    });
    settings.extend((!returns.is_empty()).then(|| quote!(OutputDescription(#returns))));
    settings.extend(tool.blocks.then(|| quote!(Blocks)));
    let gate_waits = options.gate.as_ref().is_some_and(|(_, code)| code.is_async());
    let waits = tool.sig.asyncness.is_some() || gate_waits || closures::rule_waits(tool);
    settings.extend(waits.then(|| quote!(Waits)));
    settings
}

fn written_schema(variant: TokenStream, function: &Path) -> TokenStream {
    quote_spanned!(function.span()=> #variant(|| ::core::convert::Into::into(#function())))
}

fn rule_settings(tool: &Tool, paths: &Paths) -> Vec<TokenStream> {
    let options = &tool.options;
    let mut settings = Vec::new();
    settings.extend(options.permission.iter().map(|_| quote!(Permission(__TOOL_PERMISSION))));
    settings.extend(options.public.iter().map(|_| quote!(Public)));
    if tool.asks_rules_apart() {
        settings
            .extend(closures::rules_apart(tool, paths).into_iter().map(|rule| quote!(Rule(#rule))));
    } else if tool.has_access_rule() {
        settings.push(quote!(RuleInPrepare));
    }
    settings.extend(closures::gate(tool, paths).map(|gate| quote!(Gate(#gate))));
    let mut code: TokenStream =
        options.access.iter().chain(&options.gate).map(|(_, code)| code.body()).collect();
    code.extend(tool.check_access.iter().map(|check| check.body.clone()));
    if !code.is_empty() {
        let fingerprint = fingerprint(code);
        settings.push(quote!(Fingerprint(#fingerprint)));
    }
    settings
}

fn needs(tool: &Tool, paths: &Paths) -> Vec<TokenStream> {
    let private = &paths.private;
    let early = tool
        .options
        .gate
        .iter()
        .chain(&tool.options.requirements)
        .map(|(_, code)| Code::body(code));
    let early: TokenStream = early.collect();
    let contexts = tool.params.iter().filter(|param| param.input().is_none()).map(|param| {
        let ty = &param.value_type;
        let is_optional = param.passing == Passing::LentIfSome;
        let is_early = find_name(early.clone(), &param.ident.to_string()).is_some();
        quote!(Needs(#private::need::<#ty>(#is_optional, #is_early)))
    });
    let this =
        closures::needs_self(tool).then(|| quote!(Needs(#private::need::<Self>(false, false))));
    contexts.chain(this).collect()
}

fn param_row(tool: &Tool, param: &Param, input: &InputOptions, paths: &Paths) -> TokenStream {
    let Paths { krate, private } = paths;
    let name = param.name();
    let ty = &param.value_type;
    let docs = &param.docs;
    let kind = match (&input.entity, &input.schema) {
        (Some(_), _) => quote!(#private::entity_type::<#ty>(#private::Type::<#ty>::NEW.handles())),
        (None, Some(_)) => quote!(#private::written_type::<#ty>()),
        (None, None) => quote!(<#ty as #krate::Parameter<'_>>::input_type()),
    };
    let mut options = Vec::new();
    options.extend((!docs.is_empty()).then(|| quote!(Description(#docs))));
    options.extend(input.label.iter().map(|label| quote!(Label(#label))));
    options.extend(input.is_marked.then(|| quote!(Marked)));
    options.extend(input.is_secret.then(|| quote!(Secret)));
    options.extend(input.schema.iter().map(|schema| written_schema(quote!(Schema), schema)));
    options.extend(
        input.default.iter().map(|value| value_option(quote!(Default), value, param, paths)),
    );
    options.extend(
        input.examples.iter().map(|value| value_option(quote!(Example), value, param, paths)),
    );
    options.extend(input.constraints.iter().map(|(depth, given)| {
        let constraint = constraint(given, paths);
        quote!(Constraint(#depth, #constraint))
    }));
    options.extend(
        input.entity.iter().flat_map(|(_, operations)| operations).map(|op| quote!(Operation(#op))),
    );
    options.extend(input.refine.iter().map(|code| {
        let names = dependencies(param)
            .filter_map(|pattern| Some(param_meant(tool, named(pattern)?)?.name()));
        let refine = closures::refiner(tool, param, code, paths);
        quote!(Refine(&[#(#names),*], #refine))
    }));
    quote!(#private::Param { name: #name, kind: #kind, options: &[#(#private::ParamOption::#options),*] })
}

/// A string literal is the value's JSON, whatever the type; anything else must have the type.
fn value_option(variant: TokenStream, value: &Expr, param: &Param, paths: &Paths) -> TokenStream {
    let private = &paths.private;
    let is_entity = param.input().is_some_and(|input| input.entity.is_some());
    // `Default::default()` and `x.into()` need to be told the type.
    let is_inferred = match ungrouped(value) {
        Expr::Call(call) => find_name(quote!(#call), "Default").is_some(),
        Expr::MethodCall(call) => call.method == "into",
        _ => false,
    };
    let is_array = matches!(ungrouped(value), Expr::Array(array) if !array.elems.is_empty());
    let ty = &param.value_type;
    match string_literal(value).is_some() || is_entity || is_array {
        true => quote!(#variant(|| #private::any_value(#value))),
        false if is_inferred => quote!(#variant(|| #private::value_of::<#ty, #ty>(#value))),
        false => quote_spanned!(value.span()=> #variant(|| #private::value_of::<#ty, _>(#value))),
    }
}

fn constraint(constraint: &Constraint, paths: &Paths) -> TokenStream {
    let Paths { krate, private } = paths;
    // An integer literal is an `i32` unless it is told otherwise.
    let widened = |limit: &Expr| {
        let magnitude = match ungrouped(limit) {
            Expr::Unary(negated) => ungrouped(&negated.expr),
            other => other,
        };
        let is_bare = matches!(magnitude, Expr::Lit(ExprLit { lit: Lit::Int(digits), .. }) if digits.suffix().is_empty());
        if is_bare {
            quote!(::core::convert::identity::<::core::primitive::i128>(#limit))
        } else {
            quote!(#limit)
        }
    };
    let call = |function: TokenStream, argument: TokenStream| quote!(#function(#argument));
    let count = |limit: &Expr| quote!((#limit) as ::core::primitive::u64);
    match constraint {
        Constraint::Min(limit) => call(quote!(#private::Limit::min), widened(limit)),
        Constraint::Max(limit) => call(quote!(#private::Limit::max), widened(limit)),
        Constraint::MinLength(limit) => call(quote!(#krate::Constraint::MinLength), count(limit)),
        Constraint::MaxLength(limit) => call(quote!(#krate::Constraint::MaxLength), count(limit)),
        Constraint::Pattern(pattern) => quote!(#krate::Constraint::Pattern(#pattern)),
        Constraint::Email => quote!(#krate::Constraint::Email),
        Constraint::Url => quote!(#krate::Constraint::Url),
    }
}
