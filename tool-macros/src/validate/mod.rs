//! The rules that a tool must meet. Each message says what to write.

mod block;

use proc_macro2::Ident;
use quote::ToTokens;
use syn::Pat;

pub use self::block::impl_block;
use crate::attr::Code;
use crate::errors::{Errors, suggestion};
use crate::model::Tool;
use crate::query::{checked_inputs, dependencies, has_other_rule, named, param_meant};
use crate::signature::{Param, check_receiver, reference};
use crate::tokens::{find_name, string_literal};

pub fn tool(tool: &mut Tool, errors: &mut Errors) {
    let options = &tool.options;
    if !options.means("operation") {
        errors.at(options.span, "a tool needs an operation; add `operation = Read`, or `Explain`, `Transform`, `Trigger` or `Write`");
    }
    let has_description = match &options.description {
        Some(given) => string_literal(given).is_none_or(|text| !text.value().trim().is_empty()),
        None => options.means("description") || !tool.description.is_empty(),
    };
    if !has_description {
        errors.on(
            &tool.sig.ident,
            "a tool needs a description, since callers and models rely on it; add a doc comment",
        );
    }
    id(tool, errors);
    access_rules(tool, errors);
    distinct_input_names(tool, errors);
    let before = errors.count();
    early_code(tool, errors);
    checks(tool, errors);
    refiners(tool, errors);
    tool.is_broken |= errors.count() > before;
}

fn id(tool: &Tool, errors: &mut Errors) {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let is_valid = tool.id.len() <= 64
        && tool.id.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && tool.id.split(':').count() <= 2
        && tool.id.split(':').all(|part| !part.is_empty() && part.chars().all(is_allowed));
    const RULE: &str = "an id starts with a letter and has up to 64 ASCII letters, digits, `_` and `-`, or is `group:name`";
    match &tool.options.id {
        _ if is_valid => {}
        Some(given) => errors.on(given, RULE),
        None if tool.options.means("id") => {}
        None => errors.on(
            &tool.sig.ident,
            format!("`{}` cannot be the id, so add `id = \"...\"`: {RULE}", tool.id),
        ),
    }
}

/// Whether a permission is given and is not the empty literal, which is none.
fn names_a_permission(tool: &Tool) -> bool {
    let permission = tool.options.permission.as_ref();
    permission
        .is_some_and(|given| string_literal(given).is_none_or(|text| !text.value().is_empty()))
}

fn access_rules(tool: &Tool, errors: &mut Errors) {
    const NO_RULE: &str = "a tool needs an access rule; add `permission = \"...\"`, `access = |caller| ...`, or `public` if anyone may call it";
    let options = &tool.options;
    if !has_other_rule(tool) {
        match &options.permission {
            Some(_) if names_a_permission(tool) => {}
            Some(empty) => errors.on(empty, format!("`\"\"` is no permission, and {NO_RULE}")),
            None if options.means("permission") => {}
            None => errors.at(options.span, NO_RULE),
        }
    }
    let ordinary = [
        (names_a_permission(tool), "`permission`"),
        (options.access.is_some(), "`access`"),
        (tool.check_access.is_some(), "`check_access`"),
        (tool.has_entities(), "an entity input, whose operations always apply"),
    ];
    let ordinary = ordinary.into_iter().find_map(|(is_there, name)| is_there.then_some(name));
    let gate = options.gate.as_ref().map(|(key, _)| key);
    if let (Some(public), Some(other)) = (&options.public, ordinary.or(gate.map(|_| "`gate`"))) {
        errors.on(
            public,
            format!(
                "`public` lets anyone call, so it cannot stand beside {other}; remove `public`"
            ),
        );
    }
    if let (Some(gate), Some(other)) = (gate, ordinary) {
        errors.on(gate, format!("`gate` is a whole rule, so it cannot stand beside {other}; write `access` to add to the other rules"));
    }
}

fn distinct_input_names(tool: &Tool, errors: &mut Errors) {
    let inputs = || tool.params.iter().filter(|param| param.input().is_some());
    for param in inputs() {
        let Some(renamed) = param.input().and_then(|input| input.rename.as_ref()) else { continue };
        let earlier_or_plain = |other: &&Param| {
            other.input().is_some_and(|input| input.rename.is_none())
                || std::ptr::from_ref(*other) < param
        };
        if renamed.value().is_empty() {
            errors.on(renamed, "an input's name cannot be empty");
        } else if inputs().filter(earlier_or_plain).any(|other| other.name() == param.name()) {
            errors.on(
                renamed,
                format!("another input is named `{}`; choose a different name", param.name()),
            );
        }
    }
}

/// A gate and a requirement run before the arguments are read.
fn early_code(tool: &Tool, errors: &mut Errors) {
    for (key, code) in [&tool.options.gate, &tool.options.requirements].into_iter().flatten() {
        let Code::Closure(closure) = code else { continue };
        let is_shadowed = |name: &str| find_name(closure.inputs.to_token_stream(), name).is_some();
        let names = tool
            .params
            .iter()
            .filter(|param| param.input().is_some())
            .map(|param| param.ident.to_string());
        let mut uses = names
            .filter(|name| !is_shadowed(name))
            .filter_map(|name| find_name(code.body(), &name));
        if let Some(used) = uses.next() {
            errors.on(
                used,
                format!(
                    "`{key}` runs before the inputs are read; use `access` for a rule over them"
                ),
            );
        }
        if let Some(keyword) = closure.asyncness.filter(|_| key == "requirements") {
            errors.on(keyword, "a requirement is static configuration, so it cannot be `async`");
        }
    }
}

fn report_unknown_input(
    tool: &Tool,
    name: Option<&Ident>,
    tokens: impl ToTokens,
    who: &str,
    errors: &mut Errors,
) {
    let known: Vec<_> = tool
        .params
        .iter()
        .filter(|param| param.input().is_some())
        .map(|param| param.ident.to_string())
        .collect();
    let near = suggestion(
        &name.map(Ident::to_string).unwrap_or_default(),
        &known.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    errors
        .on(tokens, format!("{who} takes the tool's inputs by name, and this is not one; {near}"));
}

fn checks(tool: &Tool, errors: &mut Errors) {
    if let Some(check) = &tool.check_access {
        check_receiver(&check.sig, errors);
        let mut params = checked_inputs(check);
        let is_input = |name: Option<&Ident>| {
            name.and_then(|name| param_meant(tool, name))
                .is_some_and(|param| param.input().is_some())
        };
        let takes_account = |(name, param): &(Option<&Ident>, &syn::PatType)| {
            reference(&param.ty).is_some()
                && (find_name(param.ty.to_token_stream(), "Account").is_some() || !is_input(*name))
        };
        if params.next().filter(takes_account).is_none() {
            return errors.on(&check.sig.ident, "`check_access` takes the caller first: `fn check_access(&self, caller: &Account, ...)`");
        }
        for (name, param) in
            params.filter(|(name, _)| name.and_then(|name| param_meant(tool, name)).is_none())
        {
            report_unknown_input(
                tool,
                name,
                &param.pat,
                "after the caller, `check_access`",
                errors,
            );
        }
    }
    if let Some(check) = &tool.check_requirements {
        check_receiver(&check.sig, errors);
        if check.sig.asyncness.is_some() || checked_inputs(check).next().is_some() {
            errors.on(&check.sig.ident, "write `fn check_requirements(&self) -> Result<(), String>`; a requirement is static configuration");
        }
        if let Some((key, _)) = &tool.options.requirements {
            errors.on(key, "this impl has `check_requirements` too; keep one of them");
        }
    }
}

fn refiners(tool: &Tool, errors: &mut Errors) {
    let input_of =
        |pattern: &Pat| param_meant(tool, named(pattern)?).filter(|param| param.input().is_some());
    let mut has_cycle = false;
    for param in &tool.params {
        for pattern in dependencies(param) {
            let Some(first) = input_of(pattern) else {
                report_unknown_input(
                    tool,
                    named(pattern),
                    pattern,
                    "after the caller, a refiner",
                    errors,
                );
                continue;
            };
            let mut reached = vec![first];
            for index in 0..tool.params.len() {
                let Some(&current) = reached.get(index) else { break };
                let next = dependencies(current).filter_map(input_of);
                let unseen: Vec<_> = next
                    .filter(|next| !reached.iter().any(|seen| seen.ident == next.ident))
                    .collect();
                reached.extend(unseen);
            }
            if !has_cycle && reached.iter().any(|reached| reached.ident == param.ident) {
                has_cycle = true;
                errors.on(
                    pattern,
                    format!(
                        "through this, the refiner of `{}` depends on itself; break the cycle",
                        param.ident
                    ),
                );
            }
        }
    }
}
