//! Questions about a tool that validation and expansion both ask.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::{FnArg, Pat};

use crate::attr::Code;
use crate::model::{Check, Tool};
use crate::signature::Param;

/// Whether the tool has, or was meant to have, a rule apart from its permission.
pub fn has_other_rule(tool: &Tool) -> bool {
    let means_one = ["access", "gate", "public"].iter().any(|key| tool.options.means(key));
    means_one || tool.check_access.is_some() || tool.has_entities() || tool.is_broken
}

/// The name of each parameter of a check after its first.
pub fn checked_inputs(check: &Check) -> impl Iterator<Item = (Option<&Ident>, &syn::PatType)> {
    let typed = check.sig.inputs.iter().filter_map(|arg| match arg {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    });
    typed.map(|param| (named(&param.pat), param))
}

pub fn named(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(named) => Some(&named.ident),
        Pat::Type(typed) => named(&typed.pat),
        _ => None,
    }
}

/// The parameter that a check or refiner means by `name`, which may carry a `_` to mark it unused.
pub fn param_meant<'t>(tool: &'t Tool, name: &Ident) -> Option<&'t Param> {
    let plain = |ident: &Ident| ident.unraw().to_string().trim_start_matches('_').to_owned();
    tool.param(name).or_else(|| tool.params.iter().find(|param| plain(&param.ident) == plain(name)))
}

/// The patterns of a refiner's closure that name the inputs it depends on.
pub fn dependencies(param: &Param) -> impl Iterator<Item = &Pat> {
    let closure = param.input().and_then(|input| match &input.refine {
        Some(Code::Closure(closure)) => Some(closure),
        _ => None,
    });
    closure.into_iter().flat_map(|closure| closure.inputs.iter().skip(1))
}
