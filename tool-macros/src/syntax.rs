//! The annotated item, parsed only as far as its signatures: a half-typed body is no obstacle.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Generics, Signature, Token, Type, Visibility, braced, token};

pub enum Item {
    Function(Box<Function>),
    Impl(Box<Impl>),
}

pub struct Function {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub sig: Signature,
    pub body: TokenTree,
}

pub struct Impl {
    pub attrs: Vec<Attribute>,
    pub impl_token: Token![impl],
    pub generics: Generics,
    pub self_ty: Type,
    pub brace: token::Brace,
    pub inner_attrs: Vec<Attribute>,
    pub members: Vec<Member>,
}

pub enum Member {
    Method(Box<Function>),
    Other(TokenStream),
}

/// Whether a function starts here, once attributes are past.
fn is_function(input: ParseStream<'_>) -> bool {
    let ahead = input.fork();
    let qualifiers = || -> syn::Result<()> {
        ahead.parse::<Visibility>()?;
        ahead.parse::<Option<Token![const]>>()?;
        ahead.parse::<Option<Token![async]>>()?;
        ahead.parse::<Option<Token![unsafe]>>()?;
        ahead.parse::<Option<syn::Abi>>().map(drop)
    };
    qualifiers().is_ok() && ahead.peek(Token![fn])
}

impl Parse for Item {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        if is_function(input) {
            Ok(Self::Function(Box::new(Function::parse(attrs, input)?)))
        } else if input.peek(Token![impl]) {
            Ok(Self::Impl(Box::new(Impl::parse(attrs, input)?)))
        } else {
            Err(input.error("`#[tool]` goes on a function or on an impl block"))
        }
    }
}

impl Function {
    fn parse(attrs: Vec<Attribute>, input: ParseStream<'_>) -> syn::Result<Self> {
        let vis = input.parse()?;
        let sig = input.parse()?;
        if input.peek(Token![;]) {
            return Err(input.error("a tool needs a body"));
        }
        Ok(Self { attrs, vis, sig, body: input.parse()? })
    }
}

impl Impl {
    fn parse(attrs: Vec<Attribute>, input: ParseStream<'_>) -> syn::Result<Self> {
        let impl_token = input.parse()?;
        let mut generics: Generics = input.parse()?;
        let self_ty: Type = input.parse()?;
        if input.peek(Token![for]) {
            let message = "`#[tool]` cannot go on the impl of a trait; put it on an inherent impl whose methods call the trait's";
            return Err(syn::Error::new_spanned(self_ty, message));
        }
        generics.where_clause = input.parse()?;
        let content;
        let brace = braced!(content in input);
        let inner_attrs = content.call(Attribute::parse_inner)?;
        let mut members = Vec::new();
        while !content.is_empty() {
            let attrs = content.call(Attribute::parse_outer)?;
            members.push(if is_function(&content) {
                Member::Method(Box::new(Function::parse(attrs, &content)?))
            } else {
                let other: syn::ImplItem = content.parse()?;
                Member::Other(quote!(#(#attrs)* #other))
            });
        }
        Ok(Self { attrs, impl_token, generics, self_ty, brace, inner_attrs, members })
    }

    pub fn methods(&mut self) -> impl Iterator<Item = &mut Function> {
        self.members.iter_mut().filter_map(|member| match member {
            Member::Method(method) => Some(&mut **method),
            Member::Other(_) => None,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, vis, sig, body } = self;
        tokens.extend(quote!(#(#attrs)* #vis #sig #body));
    }
}

impl ToTokens for Member {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Method(method) => method.to_tokens(tokens),
            Self::Other(other) => other.to_tokens(tokens),
        }
    }
}

impl ToTokens for Impl {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, impl_token, generics, self_ty, brace, inner_attrs, members } = self;
        let where_clause = &generics.where_clause;
        tokens.extend(quote!(#(#attrs)* #impl_token #generics #self_ty #where_clause));
        brace.surround(tokens, |tokens| tokens.extend(quote!(#(#inner_attrs)* #(#members)*)));
    }
}
