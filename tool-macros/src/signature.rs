//! A function's parameters: which are inputs, and how each is decoded and passed.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, FnArg, GenericArgument, GenericParam, Meta, Pat, PatType, PathArguments,
    ReceiverKind, ReturnType, Safety, Signature, Type,
};

use crate::attr::InputOptions;
use crate::docs::{Text, is_doc};
use crate::errors::Errors;
use crate::tokens::{find_name, without_named_lifetimes};

pub struct Param {
    pub ident: Ident,
    pub docs: Text,
    pub role: Role,
    /// The type that is decoded, loaded or looked up.
    pub value_type: TokenStream,
    pub passing: Passing,
    /// It is decoded as a `Vec`, and lent as a slice.
    pub is_slice: bool,
}

pub enum Role {
    Input(Box<InputOptions>),
    Context,
}

/// How the value becomes the declared type.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    AsIs,
    /// `&T` or `&[T]`.
    Lent,
    /// `Option<&T>` or `Option<&[T]>`.
    LentIfSome,
}

impl Param {
    /// The name that callers use.
    pub fn name(&self) -> String {
        let renamed = self.input().and_then(|options| options.rename.as_ref());
        renamed.map_or_else(|| self.ident.unraw().to_string(), syn::LitStr::value)
    }

    pub fn input(&self) -> Option<&InputOptions> {
        match &self.role {
            Role::Input(options) => Some(options),
            Role::Context => None,
        }
    }
}

/// Reads the parameters, and takes our attributes and their docs off them.
pub fn take_params(sig: &mut Signature, errors: &mut Errors) -> Vec<Param> {
    check_shape(sig, errors);
    let typed = sig.inputs.iter_mut().filter_map(|arg| match arg {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    });
    typed.filter_map(|param| take_param(param, errors)).collect()
}

fn check_shape(sig: &Signature, errors: &mut Errors) {
    if let Some(generic) =
        sig.generics.params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_)))
    {
        errors.on(
            generic,
            "a tool cannot be generic, since its schema must be known; name a concrete type",
        );
    }
    if let Safety::Unsafe(keyword) = &sig.safety {
        errors.on(
            keyword,
            "a tool cannot be `unsafe`; no caller of the gate could uphold its contract",
        );
    }
    if let ReturnType::Type(_, returned) = &sig.output {
        refuse_impl_trait(returned, errors);
    }
    check_receiver(sig, errors);
}

pub fn check_receiver(sig: &Signature, errors: &mut Errors) {
    if let Some(receiver) = sig
        .receiver()
        .filter(|receiver| !matches!(receiver.kind, ReceiverKind::Reference(_, _, None)))
    {
        errors.on(receiver, "calls share the instance, so write `&self`; keep what changes in a `Mutex` or an atomic");
    }
}

fn refuse_impl_trait(ty: &Type, errors: &mut Errors) {
    if let Some(keyword @ TokenTree::Ident(_)) = find_name(ty.to_token_stream(), "impl") {
        errors.on(
            keyword,
            "a tool cannot use `impl Trait`, since its schema must be known; name a concrete type",
        );
    }
}

fn take_param(param: &mut PatType, errors: &mut Errors) -> Option<Param> {
    let is_ours = |attr: &Attribute| {
        is_doc(attr) || attr.path().is_ident("input") || attr.path().is_ident("context")
    };
    let (ours, others): (Vec<_>, Vec<_>) =
        std::mem::take(&mut param.attrs).into_iter().partition(is_ours);
    let is_foreign =
        |attr: &Attribute| ["schemars", "serde"].iter().any(|name| attr.path().is_ident(name));
    let foreign: Vec<_>;
    (foreign, param.attrs) = others.into_iter().partition(is_foreign);
    for attr in foreign {
        errors.on(attr.path(), "on a tool's parameter, write `#[input(...)]`; it takes `range`, `length`, `default`, `rename` and more");
    }
    if let Some(cfg) = param.attrs.iter().find(|attr| attr.path().is_ident("cfg")) {
        errors.on(
            cfg,
            "a tool's parameter cannot be under `cfg`; put the `cfg` on two versions of the tool",
        );
    }
    refuse_impl_trait(&param.ty, errors);
    let role = role_of(&ours, errors);
    let ident = match (&*param.pat, &role) {
        (Pat::Ident(named), _) if named.by_ref.is_none() => named.ident.clone(),
        (Pat::Wild(wild), Role::Context) => Ident::new(
            "_context",
            proc_macro2::Span::mixed_site().located_at(wild.underscore_token.span),
        ),
        (pattern, _) => {
            errors.on(pattern, "a tool's parameter needs a name, which callers will use; take it apart in the body");
            return None;
        }
    };
    let (value_type, passing) = match &role {
        Role::Input(_) => input_type(&param.ty, errors),
        Role::Context => context_type(&param.ty, errors),
    };
    let borrowed = reference(&param.ty).or_else(|| optional_reference(&param.ty));
    let is_slice = borrowed.is_some_and(|borrowed| matches!(bare(&borrowed.elem), Type::Slice(_)));
    Some(Param {
        is_slice,
        ident,
        docs: Text::whole(&ours),
        role,
        value_type: without_named_lifetimes(value_type),
        passing,
    })
}

fn role_of(attrs: &[Attribute], errors: &mut Errors) -> Role {
    let inputs = || attrs.iter().filter(|attr| attr.path().is_ident("input"));
    if let Some(context) = attrs.iter().find(|attr| attr.path().is_ident("context")) {
        if !matches!(context.meta, Meta::Path(_)) {
            errors.on(
                context,
                "`#[context]` takes no options; the parameter's type says what it gets",
            );
        }
        if let Some(input) = inputs().next() {
            errors.on(
                input,
                "a `#[context]` parameter is not an input; remove one of the two attributes",
            );
        }
        return Role::Context;
    }
    let mut options = Vec::new();
    for attr in inputs() {
        match &attr.meta {
            Meta::List(list) if !list.tokens.is_empty() => {
                let tokens = list.tokens.clone().into_iter().collect::<Vec<_>>();
                let has_comma =
                    matches!(tokens.last(), Some(TokenTree::Punct(last)) if last.as_char() == ',');
                options.push(if has_comma { quote!(#(#tokens)*) } else { quote!(#(#tokens)*,) });
            }
            Meta::NameValue(_) => {
                errors.on(attr, "write the options in parentheses: `#[input(default = 10)]`");
            }
            _ => {}
        }
    }
    let options = InputOptions::parse(options.into_iter().collect(), errors);
    Role::Input(Box::new(InputOptions { is_marked: inputs().next().is_some(), ..options }))
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        ty => ty,
    }
}

fn last_name(ty: &Type) -> Option<&syn::PathSegment> {
    match bare(ty) {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    }
}

pub fn reference(ty: &Type) -> Option<&syn::TypeReference> {
    match bare(ty) {
        Type::Reference(reference) => Some(reference),
        _ => None,
    }
}

/// The reference in `Option<&T>`. Only lending goes by spelling; whether an input is optional goes by type.
pub fn optional_reference(ty: &Type) -> Option<&syn::TypeReference> {
    let PathArguments::AngleBracketed(generics) =
        &last_name(ty).filter(|last| last.ident == "Option")?.arguments
    else {
        return None;
    };
    match generics.args.first()? {
        GenericArgument::Type(inner) => reference(inner),
        _ => None,
    }
}

fn input_type(ty: &Type, errors: &mut Errors) -> (TokenStream, Passing) {
    let Some(borrowed) = reference(ty).or_else(|| optional_reference(ty)) else {
        return (quote!(#ty), Passing::AsIs);
    };
    let target = bare(&borrowed.elem);
    if let Some(mutability) = &borrowed.mutability {
        errors.on(mutability, "an input cannot be `&mut`; take it by value, or as a `Handle` to keep changes to an entity");
    } else if let Some(forever) =
        borrowed.lifetime.as_ref().filter(|lifetime| lifetime.ident == "static")
    {
        errors.on(forever, "an input lives only as long as the call; remove `'static`");
    }
    // These borrow straight from the arguments.
    if last_name(target).is_some_and(|last| last.ident == "str" || last.ident == "Path") {
        return (quote!(#ty), Passing::AsIs);
    }
    let owned = match target {
        Type::Slice(syn::TypeSlice { elem, bracket_token, .. }) => {
            quote::quote_spanned!(bracket_token.span.join()=> ::std::vec::Vec<#elem>)
        }
        target => quote!(#target),
    };
    match reference(ty) {
        Some(_) => (owned, Passing::Lent),
        None => (
            quote::quote_spanned!(syn::spanned::Spanned::span(target)=> ::core::option::Option<#owned>),
            Passing::LentIfSome,
        ),
    }
}

fn context_type(ty: &Type, errors: &mut Errors) -> (TokenStream, Passing) {
    let passing = if reference(ty).is_some() { Passing::Lent } else { Passing::LentIfSome };
    let Some(borrowed) = reference(ty).or_else(|| optional_reference(ty)) else {
        errors.on(
            ty,
            "a `#[context]` parameter is lent; write `&T`, or `Option<&T>` if it may be absent",
        );
        return (quote!(#ty), passing);
    };
    if let Some(mutability) = &borrowed.mutability {
        errors.on(
            mutability,
            "calls share their context, so write `&T`; keep what changes in a `Mutex` or an atomic",
        );
    } else if let Type::TraitObject(object) = bare(&borrowed.elem) {
        errors.on(
            object,
            "state is found by its concrete type; write `&Arc<dyn Trait>` and provide that `Arc`",
        );
    }
    (borrowed.elem.to_token_stream(), passing)
}
