//! The rules for an impl block as a whole.

use quote::ToTokens;
use syn::{Attribute, FnArg, Signature};

use crate::errors::{Errors, nearest};
use crate::model::{ImplBlock, Tool};
use crate::signature::take_params;
use crate::syntax::Impl;
use crate::tokens::{find_name, uses_method};

const CHECKS: [&str; 2] = ["check_access", "check_requirements"];

pub fn impl_block(ImplBlock { block, tools, is_service, .. }: &mut ImplBlock, errors: &mut Errors) {
    if tools.is_empty() {
        report_no_tools(block, errors);
    }
    let misspelt = checks_are_heard(block, *is_service, errors);
    for tool in &mut *tools {
        tool.is_broken |= misspelt;
        super::tool(tool, errors);
    }
    distinct_ids(tools, errors);
    // A helper attribute on a method that is no tool would bring rustc's own, unhelpful error.
    for method in block.methods() {
        if let Some(stray) = stray_helper(&method.sig) {
            if !tools.is_empty() {
                errors.on(
                    stray,
                    "this method is not a tool; give it `#[tool(...)]`, or remove this attribute",
                );
            }
            take_params(&mut method.sig, &mut Errors::default());
        }
    }
}

fn distinct_ids(tools: &[Tool], errors: &mut Errors) {
    let cfg_of = |tool: &Tool| {
        tool.cfgs.iter().map(|cfg| cfg.to_token_stream().to_string()).collect::<String>()
    };
    for (index, tool) in tools.iter().enumerate() {
        // Under different `cfg`s they may never meet; if they do, the registry says so.
        let may_exclude = |other: &Tool| {
            !tool.cfgs.is_empty() && !other.cfgs.is_empty() && cfg_of(other) != cfg_of(tool)
        };
        let Some(other) =
            tools[..index].iter().find(|other| other.id == tool.id && !may_exclude(other))
        else {
            continue;
        };
        let message = format!(
            "`{}` has the id `{}` already; give each tool its own",
            other.sig.ident, tool.id
        );
        match &tool.options.id {
            Some(id) => errors.on(id, message),
            None => errors.on(&tool.sig.ident, message),
        }
    }
}

fn report_no_tools(block: &mut Impl, errors: &mut Errors) {
    let misspelt = block
        .methods()
        .map(|method| method.sig.ident.clone())
        .find(|name| nearest(&name.to_string(), ["invoke"]).is_some());
    match misspelt {
        Some(name) => errors.on(name, "this impl has no tool; did you mean `invoke`?"),
        None => errors.on(&block.self_ty, "this impl has no tool; add `fn invoke(&self, ...)`, or put `#[tool(...)]` on its methods"),
    }
}

/// Reports each check that the gate would never ask. Gives whether there was one.
fn checks_are_heard(block: &mut Impl, is_service: bool, errors: &mut Errors) -> bool {
    let before = errors.count();
    let bodies: Vec<_> = block
        .methods()
        .map(|method| (method.sig.ident.clone(), method.body.to_token_stream()))
        .collect();
    for method in block.methods() {
        let ident = &method.sig.ident;
        let name = method.sig.ident.to_string();
        let letters = |name: &str| name.to_lowercase().replace('_', "");
        let is_like = |check: &&str| {
            let reversed = check.rsplit('_').collect::<String>();
            strsim::osa_distance(&letters(&name), &letters(check)) <= 2
                || letters(&name) == reversed
        };
        let Some(check) = CHECKS.into_iter().find(is_like) else { continue };
        let option = if check == "check_access" { "access" } else { "requirements" };
        let is_conditional = |attr: &&Attribute| {
            attr.path().is_ident("cfg") || find_name(attr.to_token_stream(), "cfg").is_some()
        };
        let is_called =
            bodies.iter().any(|(caller, body)| caller != ident && uses_method(body.clone(), &name));
        if name != check && is_called {
            // A helper that something calls is not ignored.
        } else if is_service {
            errors.on(ident, format!("`{name}` would be ignored in an impl of several tools; give each tool `{option} = ...` instead"));
        } else if name != check {
            errors.on(ident, format!("`{name}` would be ignored; did you mean `{check}`?"));
        } else if let Some(cfg) = method.attrs.iter().find(is_conditional) {
            errors.on(
                cfg,
                format!(
                    "`{check}` cannot be under `cfg`, where it might vanish; use `cfg!` in its body"
                ),
            );
        }
    }
    errors.count() > before
}

fn stray_helper(sig: &Signature) -> Option<Attribute> {
    let attrs = sig.inputs.iter().flat_map(|arg| match arg {
        FnArg::Typed(param) => &param.attrs,
        FnArg::Receiver(receiver) => &receiver.attrs,
    });
    attrs
        .into_iter()
        .find(|attr| ["input", "context", "doc"].iter().any(|name| attr.path().is_ident(name)))
        .cloned()
}
