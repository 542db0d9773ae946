//! The `#[tool]` attribute. Depend on `tool-core`, which re-exports it.
//!
//! The stages are `syntax` and `attr` (parse), `docs`, `model`, `validate` and `expand`. Mistakes
//! are collected along the way, and the user's item is always emitted.

mod attr;
mod docs;
mod errors;
mod expand;
mod fallback;
mod model;
mod query;
mod signature;
mod syntax;
mod tokens;
mod validate;

use proc_macro2::TokenStream;

use crate::errors::Errors;
use crate::syntax::Item;

#[doc = include_str!("tool.md")]
#[proc_macro_attribute]
pub fn tool(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    expand_tool(options.into(), item.into()).into()
}

fn expand_tool(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let options = attr::ToolOptions::parse(options, proc_macro2::Span::call_site(), &mut errors);
    let mut output = match syn::parse2(item.clone()) {
        Ok(Item::Function(function)) => {
            let mut function = model::free_function(options, *function, &mut errors);
            if let Some(tool) = &mut function.tool {
                validate::tool(tool, &mut errors);
            }
            expand::function(&function)
        }
        Ok(Item::Impl(block)) => {
            let mut block = model::impl_block(options, *block, &mut errors);
            validate::impl_block(&mut block, &mut errors);
            expand::impl_block(&block)
        }
        Err(error) => {
            errors.push(error);
            fallback::without_helper_attributes(item)
        }
    };
    output.extend(errors.into_tokens());
    output
}

#[cfg(test)]
mod tests;
