//! The user's item, and beside it a table and a closure for each tool.

mod closures;
mod table;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::model::{FreeFunction, ImplBlock, Tool};

/// Where the emitted code finds tool-core.
struct Paths {
    krate: TokenStream,
    private: TokenStream,
}

impl Paths {
    fn new(renamed: Option<&Path>) -> Self {
        let krate = renamed.map_or_else(|| quote!(::tool_core), ToTokens::to_token_stream);
        Self { private: quote!(#krate::__private), krate }
    }

    /// The same paths at the user's code, so that an error in what follows points there.
    fn at(&self, span: Span) -> Self {
        let moved = |tokens: &TokenStream| {
            let move_one = |mut token: proc_macro2::TokenTree| {
                // `$crate` must keep its own resolution.
                token.set_span(if token.to_string() == "$crate" {
                    token.span().located_at(span)
                } else {
                    span
                });
                token
            };
            tokens.clone().into_iter().map(move_one).collect()
        };
        Self { krate: moved(&self.krate), private: moved(&self.private) }
    }
}

/// A local that the user's code cannot see or shadow.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub fn function(FreeFunction { function, tool }: &FreeFunction) -> TokenStream {
    let Some(tool) = tool else { return function.to_token_stream() };
    let paths = Paths::new(tool.options.krate.as_ref());
    let Paths { krate, private } = &paths;
    let vis = &function.vis;
    let name = &function.sig.ident;
    let add_to = add_to(std::slice::from_ref(tool), &paths);
    // A braced struct lives in the type namespace, so `use` carries it along with the function.
    let mut companion = name.clone();
    companion.set_span(name.span().located_at(Span::call_site()));
    quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(::core::fmt::Debug)]
        #vis struct #companion {}

        #[automatically_derived]
        impl #krate::ToolSource for #companion {
            #add_to
        }

        #private::inventory::submit! {
            #private::Discovered {
                module: ::core::module_path!(),
                add_to: <#companion as #krate::ToolSource>::add_to,
            }
        }
    }
}

pub fn impl_block(
    ImplBlock { block, krate, tools, has_check_access, .. }: &ImplBlock,
) -> TokenStream {
    let paths = Paths::new(krate.as_ref());
    let krate = &paths.krate;
    let self_ty = &block.self_ty;
    let add_to = add_to(tools, &paths);
    let (generics, _, own_where) = block.generics.split_for_impl();
    let mut shared = block.generics.clone();
    let bound = syn::parse_quote_spanned!(self_ty.span()=> #self_ty: ::core::marker::Send + ::core::marker::Sync + 'static);
    shared.make_where_clause().predicates.push(bound);
    let shared_where = &shared.where_clause;
    let guard = (!has_check_access).then(|| {
        quote!(impl #generics #self_ty #own_where { #krate::move_check_access_into_the_tool_impl!(check_access); })
    });
    quote! {
        #block

        #guard

        #[automatically_derived]
        impl #generics #krate::ToolSource for #self_ty #shared_where {
            #add_to
        }

        #[automatically_derived]
        impl #generics #krate::Service for #self_ty #shared_where {}
    }
}

fn add_to(tools: &[Tool], paths: &Paths) -> TokenStream {
    let Paths { krate, private } = paths;
    let all = local("tools");
    let entries = tools.iter().map(|tool| {
        let cfgs = &tool.cfgs;
        let permission = permission_constant(tool, paths);
        let spec = (!tool.is_broken).then(|| table::spec(tool, paths));
        let add = spec.map(|spec| quote!(#private::add(#all, &#spec);));
        quote!(#(#cfgs)* { #permission #add })
    });
    quote! {
        #[allow(deprecated, unused_imports, unused_variables, clippy::all, clippy::pedantic, clippy::nursery)]
        fn add_to(#all: &mut #krate::Tools) {
            use #private::{Converts as _, NoHandles as _, NotAResult as _, NotAnOutcome as _, OnlyPrints as _, SaysNothing as _};
            #(#entries)*
        }
    }
}

/// A free constant, because `cargo check` evaluates those and not associated or inline ones.
fn permission_constant(tool: &Tool, paths: &Paths) -> Option<TokenStream> {
    let permission = tool.options.permission.as_ref()?;
    // An empty literal has been reported in better words.
    let is_literal = crate::tokens::string_literal(permission).is_some();
    let is_only_rule = !is_literal && !crate::query::has_other_rule(tool);
    let private = paths.at(permission.span()).private;
    let checked =
        quote_spanned!(permission.span()=> #private::permission(#permission, #is_only_rule));
    Some(quote!(const __TOOL_PERMISSION: &::core::primitive::str = #checked;))
}
