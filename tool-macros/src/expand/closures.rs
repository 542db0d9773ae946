//! The code of one tool: closures that capture nothing, and so are function pointers.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ReturnType;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::{Paths, local};
use crate::attr::Code;
use crate::model::{Check, Tool};
use crate::query::{checked_inputs, dependencies, named, param_meant};
use crate::signature::{Param, Passing, optional_reference, reference};
use crate::tokens::{find_name, with_self_as, without_named_lifetimes};

pub(super) fn function_path(tool: &Tool) -> TokenStream {
    let name = &tool.sig.ident;
    if tool.is_method { quote!(Self::#name) } else { quote!(#name) }
}

pub(super) fn needs_self(tool: &Tool) -> bool {
    let checks = tool.check_access.iter().chain(&tool.check_requirements).map(|check| &check.sig);
    checks.chain([&tool.sig]).any(|sig| sig.receiver().is_some())
}

pub(super) fn rule_waits(tool: &Tool) -> bool {
    tool.options.access.as_ref().is_some_and(|(_, code)| code.is_async())
        || tool.check_access.as_ref().is_some_and(|check| check.sig.asyncness.is_some())
}

pub(super) fn return_span(tool: &Tool) -> Span {
    match &tool.sig.output {
        ReturnType::Type(_, returned) => returned.span(),
        ReturnType::Default => tool.sig.ident.span(),
    }
}

/// A local that errors point at the return type through. rustc reports one error for one span.
pub(super) fn at_return(tool: &Tool, name: &str) -> Ident {
    Ident::new(&format!("__{name}"), return_span(tool))
}

pub(super) fn returned_type(tool: &Tool, Paths { private, .. }: &Paths) -> TokenStream {
    let returned = match &tool.sig.output {
        ReturnType::Type(_, returned) => without_named_lifetimes(quote!(#returned)),
        ReturnType::Default => quote!(()),
    };
    quote!(#private::Type::<#returned>::NEW)
}

/// A closure whose `body` gives an `Option`, and may wait.
fn closure(waits: bool, body: &TokenStream, Paths { private, .. }: &Paths) -> TokenStream {
    let call = local("call");
    if waits {
        quote!(|#call| #private::Step::Pending(#private::Box::pin(async move { #body })))
    } else {
        quote!(|#call| #private::Step::Ready(#private::evaluate(move || { #body })))
    }
}

/// Gives `Option<value>`; `None` if the value is at fault or was not provided.
fn fetch(param: &Param, Paths { krate, private }: &Paths) -> TokenStream {
    let call = local("call");
    let name = param.name();
    let ty = &param.value_type;
    match param.input() {
        Some(input) if input.entity.is_some() => quote!(#private::entity::<#ty>(#call, #name)),
        Some(input) if input.schema.is_some() => {
            quote!(#private::written_input::<#ty>(#call, #name))
        }
        Some(_) => quote!(<#ty as #krate::Parameter<'_>>::read(#call, #name)),
        None if param.passing == Passing::Lent => quote!(#private::provided::<#ty>(#call)),
        None => quote!(::core::option::Option::Some(#private::provided::<#ty>(#call))),
    }
}

/// The fetched value in `holder`, as the type that the parameter declares.
fn as_declared(param: &Param, holder: &Ident) -> TokenStream {
    match (param.input(), param.passing, param.is_slice) {
        (None, ..) | (_, Passing::AsIs, _) => quote!(#holder),
        (_, Passing::Lent, true) => quote!(#holder.as_slice()),
        (_, Passing::Lent, false) => quote!(&#holder),
        (_, Passing::LentIfSome, true) => quote!(#holder.as_deref()),
        (_, Passing::LentIfSome, false) => quote!(#holder.as_ref()),
    }
}

fn bind_self(tool: &Tool, Paths { private, .. }: &Paths) -> Option<TokenStream> {
    let call = local("call");
    let this = local("this");
    needs_self(tool).then(|| quote!(let #this = #private::provided::<Self>(#call)?;))
}

/// Binds `self` and the `#[context]` parameters that code without inputs mentions.
fn bind_context(tool: &Tool, code: &Code, paths: &Paths) -> TokenStream {
    let is_used = |name: &str| find_name(code.body(), name).is_some();
    let used = tool
        .params
        .iter()
        .filter(|param| param.input().is_none() && is_used(&param.ident.to_string()));
    let bindings = used.map(|param| {
        let name = &param.ident;
        let fetch = fetch(param, paths);
        quote!(let #name = #fetch?;)
    });
    bind_self(tool, paths).filter(|_| is_used("self")).into_iter().chain(bindings).collect()
}

/// Runs the author's closure or function, with the caller as its first argument if it takes one.
fn evaluate(tool: &Tool, code: &Code, takes_caller: bool, paths: &Paths) -> TokenStream {
    let call = local("call");
    let private = &paths.private;
    let caller = takes_caller.then(|| quote!(#call.account()));
    let closure = match code {
        Code::Path(path) => return quote_spanned!(path.span()=> #path(#caller)),
        Code::Closure(closure) => closure,
    };
    let output = &closure.output;
    let body =
        if needs_self(tool) { with_self_as(code.body(), &local("this")) } else { code.body() };
    let bind_caller = closure.inputs.first().map(|pattern| quote!(let #pattern = #caller;));
    match (closure.asyncness, output) {
        (None, _) => quote!(#private::evaluate(|| #output { #bind_caller #body })),
        (Some(_), ReturnType::Default) => quote!(async { #bind_caller #body }.await),
        (Some(_), ReturnType::Type(_, ty)) => {
            quote!(#private::typed::<#ty, _>(async { #bind_caller #body }).await)
        }
    }
}

/// Any error as a `ToolError`, by the best way that its type offers.
fn tool_error(error: &Ident, paths: &Paths) -> TokenStream {
    let private = paths.at(error.span()).private;
    let public = local("public");
    quote_spanned! {error.span()=>
        match #private::type_of(&#error).said_public(&#error) {
            ::core::option::Option::Some(#public) => #public,
            ::core::option::Option::None => (&&#private::type_of(&#error)).tool_error(#error),
        }
    }
}

/// What a rule gave, as a `Result<Access, ToolError>`.
fn verdict(answer: &TokenStream, span: Span, paths: &Paths) -> TokenStream {
    let Paths { krate, private } = paths.at(span);
    let given = Ident::new("__verdict", span);
    let error = Ident::new("__error", span);
    let converted = tool_error(&error, paths);
    quote_spanned! {span=> {
        let #given = #answer;
        match #private::type_of(&#given).split(#given) {
            ::core::result::Result::Ok(#given) => #krate::Verdict::into_access(#given),
            ::core::result::Result::Err(#error) => ::core::result::Result::Err(#converted),
        }
    }}
}

fn code_span(code: &Code) -> Span {
    match code {
        Code::Closure(closure) => closure.body.span(),
        Code::Path(path) => path.span(),
    }
}

pub(super) fn gate(tool: &Tool, paths: &Paths) -> Option<TokenStream> {
    let (_, code) = tool.options.gate.as_ref()?;
    let context = bind_context(tool, code, paths);
    let verdict = verdict(&evaluate(tool, code, true, paths), code_span(code), paths);
    Some(closure(code.is_async(), &quote!(#context ::core::option::Option::Some(#verdict)), paths))
}

pub(super) fn requirements(tool: &Tool, paths: &Paths) -> Option<TokenStream> {
    let (bindings, checked, span) = match (&tool.options.requirements, &tool.check_requirements) {
        (Some((_, code)), _) => {
            (bind_context(tool, code, paths), evaluate(tool, code, false, paths), code_span(code))
        }
        (None, Some(check)) => {
            let this = check.sig.receiver().map(|_| local("this"));
            let bindings = bind_self(tool, paths).filter(|_| this.is_some()).unwrap_or_default();
            (bindings, quote!(Self::check_requirements(#this)), check.sig.ident.span())
        }
        (None, None) => return None,
    };
    let private = paths.at(span).private;
    let answer = Ident::new("__checked", span);
    let body = quote_spanned!(span=> #bindings let #answer = #checked; ::core::option::Option::Some(#private::requirement(#answer)));
    Some(closure(false, &body, paths))
}

pub(super) fn refiner(tool: &Tool, param: &Param, code: &Code, paths: &Paths) -> TokenStream {
    let context = bind_context(tool, code, paths);
    let values = dependencies(param).filter_map(|pattern| {
        let dependency = param_meant(tool, named(pattern)?)?;
        let holder = local("value");
        let fetch = fetch(dependency, paths);
        let declared = as_declared(dependency, &holder);
        Some(quote!(let #holder = #fetch?; let #pattern = #declared;))
    });
    let span = code_span(code);
    let krate = paths.at(span).krate;
    let answer = evaluate(tool, code, true, paths);
    let schema = Ident::new("__schema", span);
    let refined = quote_spanned!(span=> let #schema = #answer; ::core::option::Option::Some(#krate::Refinement::into_schema(#schema)));
    closure(code.is_async(), &quote!(#context #(#values)* #refined), paths)
}

fn ask_check_access(tool: &Tool, check: &Check) -> TokenStream {
    let call = local("call");
    let this = check.sig.receiver().map(|_| local("this")).into_iter();
    let values = checked_inputs(check).skip(1).filter_map(|(name, wanted)| {
        let mut value = param_meant(tool, name?)?.ident.clone();
        value.set_span(value.span().located_at(wanted.ty.span()));
        Some(match (reference(&wanted.ty), optional_reference(&wanted.ty)) {
            (Some(_), _) => quote_spanned!(wanted.ty.span()=> &#value),
            (None, Some(inner)) => {
                let inner = without_named_lifetimes(quote!(#inner));
                quote!(#value.as_ref().map(|value| -> #inner { value }))
            }
            (None, None) => quote_spanned!(wanted.ty.span()=> ::core::clone::Clone::clone(&#value)),
        })
    });
    let wait = check.sig.asyncness.map(|_| quote!(.await));
    quote!(Self::check_access(#(#this,)* #call.account(), #(#values),*)#wait)
}

/// `access` and `check_access` as closures of their own, each of which fetches only the parameters
/// that it names. The gate can then ask them before the others have been checked.
pub(super) fn rules_apart(tool: &Tool, paths: &Paths) -> Vec<TokenStream> {
    let mut rules = Vec::new();
    if let Some((_, code)) = &tool.options.access {
        let is_named = |param: &&Param| {
            let mut spellings =
                [param.ident.to_string(), param.ident.unraw().to_string()].into_iter();
            matches!(code, Code::Closure(_))
                && spellings.any(|name| find_name(code.body(), &name).is_some())
        };
        let read: Vec<_> = tool.params.iter().filter(is_named).collect();
        let answer = verdict(&evaluate(tool, code, true, paths), code_span(code), paths);
        rules.push(rule_over(tool, &read, &answer, code.is_async(), paths));
    }
    if let Some(check) = &tool.check_access {
        let read: Vec<_> = checked_inputs(check)
            .skip(1)
            .filter_map(|(name, _)| param_meant(tool, name?))
            .collect();
        let answer = verdict(&ask_check_access(tool, check), check.sig.ident.span(), paths);
        rules.push(rule_over(tool, &read, &answer, check.sig.asyncness.is_some(), paths));
    }
    rules
}

fn rule_over(
    tool: &Tool,
    read: &[&Param],
    answer: &TokenStream,
    waits: bool,
    paths: &Paths,
) -> TokenStream {
    let holders: Vec<_> = (0..read.len()).map(|index| local(&format!("value{index}"))).collect();
    let fetches = read.iter().map(|param| fetch(param, paths));
    let names = read.iter().map(|param| &param.ident);
    let values = read.iter().zip(&holders).map(|(param, holder)| as_declared(param, holder));
    let this = bind_self(tool, paths);
    let result = local("verdict");
    // All are fetched before any `?`, so that the gate learns of every input that the rule lacks.
    let body = quote! {
        #(let #holders = #fetches;)*
        #(let #holders = #holders?;)*
        #this
        #(let #names = #values;)*
        let #result = #answer;
        ::core::option::Option::Some(#result)
    };
    closure(waits, &body, paths)
}

/// The verdict of `access` and `check_access`, with every parameter in scope as it is declared.
fn access_verdict(tool: &Tool, holders: &[Ident], paths: &Paths) -> TokenStream {
    let call = local("call");
    let private = &paths.private;
    let result = local("verdict");
    let no_rule = quote!(let #result = ::core::option::Option::None;);
    if tool.asks_rules_apart() {
        return no_rule;
    }
    let closure = tool
        .options
        .access
        .iter()
        .map(|(_, code)| verdict(&evaluate(tool, code, true, paths), code_span(code), paths));
    let method = tool
        .check_access
        .iter()
        .map(|check| verdict(&ask_check_access(tool, check), check.sig.ident.span(), paths));
    let Some(answer) =
        closure.chain(method).reduce(|first, second| quote!(#private::both(#first, #second)))
    else {
        return no_rule;
    };
    let names: Vec<_> = tool.params.iter().map(|param| &param.ident).collect();
    let values = tool.params.iter().zip(holders).map(|(param, holder)| as_declared(param, holder));
    // What the rule borrows by its declared name goes back to the holder for the tool.
    let is_moved = |param: &Param| param.input().is_some() && param.passing == Passing::AsIs;
    let (moved_names, moved_holders): (Vec<_>, Vec<_>) = tool
        .params
        .iter()
        .zip(holders)
        .filter(|(param, _)| is_moved(param))
        .map(|(param, holder)| (&param.ident, holder))
        .unzip();
    quote! {
        let (#result, #(#moved_holders,)*) = {
            #(let #names = #values;)*
            let #result = match #private::asks_rule(#call) {
                true => ::core::option::Option::Some(#answer),
                false => ::core::option::Option::None,
            };
            (#result, #(#moved_names,)*)
        };
    }
}

/// Calls the function and serializes what it returns, which may still borrow from the inputs.
fn run(tool: &Tool, holders: &[Ident], paths: &Paths) -> TokenStream {
    let call = local("call");
    let function = function_path(tool);
    let span = return_span(tool);
    let this = tool.sig.receiver().map(|_| local("this")).into_iter();
    let values = tool.params.iter().zip(holders).map(|(param, holder)| as_declared(param, holder));
    let wait = tool.sig.asyncness.map(|_| quote!(.await));
    let private = paths.at(span).private;
    let returned = returned_type(tool, paths);
    let success = at_return(tool, "success");
    let error = at_return(tool, "error");
    let result = local("returned");
    let converted = tool_error(&error, paths);
    let written = tool
        .options
        .output_schema
        .iter()
        .map(|_| quote!(let #success = #private::type_of(&#success).written(#success);));
    let produce = quote_spanned!(span=> #(#written)* #private::produce(#call, #success));
    let produced = local("produced");
    quote! {
        let #result = #function(#(#this,)* #(#values),*)#wait;
        let #produced = match #returned.split(#result) {
            ::core::result::Result::Ok(#success) => { #produce }
            ::core::result::Result::Err(#error) => #private::fail(#converted),
        };
        #produced
    }
}

/// Decodes every parameter, asks the rule, and hands the gate a tool that has not started.
pub(super) fn prepare(tool: &Tool, paths: &Paths) -> TokenStream {
    let call = local("call");
    let private = &paths.private;
    let verdict = local("verdict");
    let holders: Vec<_> =
        (0..tool.params.len()).map(|index| local(&format!("value{index}"))).collect();
    let fetches = tool.params.iter().map(|param| fetch(param, paths));
    let this = bind_self(tool, paths);
    let rule = access_verdict(tool, &holders, paths);
    let run = run(tool, &holders, paths);
    let span = tool.sig.ident.span();
    let near = paths.at(span).private;
    let prepared = match tool.sig.asyncness {
        Some(_) => {
            quote_spanned!(span=> #near::waiting(#verdict, #near::Box::pin(async move { #run })))
        }
        None => quote_spanned!(span=> #near::plain(#verdict, #near::Box::new(move || { #run }))),
    };
    // All are decoded before any `?`, so that every objection is reported at once.
    let body = quote! {
        #(let #holders = #fetches;)*
        #private::sound(#call)?;
        #(let #holders = #holders?;)*
        #this
        #rule
        #prepared
    };
    closure(rule_waits(tool) && !tool.asks_rules_apart(), &body, paths)
}
