//! What the code that `#[tool]` emits refers to. Not public API.
//!
//! Nothing here reaches a tool that someone else declared, so none of it is a way around the gate.

#![allow(missing_docs, missing_debug_implementations)]

mod dispatch;
mod table;

use std::any::TypeId;

pub use std::boxed::Box;
pub use std::vec::Vec;

pub use inventory;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::dispatch::*;
pub use self::table::{Param, ParamOption, Setting, Spec, add};
use crate::access::{Access, parse_joint};
pub use crate::call::Call;
use crate::entity::{EntityInput, HandleCodec};
use crate::result::{Output, Produced, ToolError};
use crate::schema::Constraint;
use crate::sync::BoxFuture;
pub use crate::tool::Step;
use crate::tool::{InputType, Need, Prepared, RuleAnswer, Run, Source, Tools};

/// Evaluated by the compiler, so that a bad permission is a compile error.
pub const fn permission(text: &'static str, is_only_rule: bool) -> &'static str {
    match parse_joint(text) {
        Err(error) => panic!("{}", error.message()),
        Ok(None) if is_only_rule => panic!(
            "an empty permission is no access rule; name a permission, add `access` or `gate`, or write `public`"
        ),
        Ok(_) => text,
    }
}

pub struct Discovered {
    pub module: &'static str,
    pub add_to: fn(&mut Tools),
}

inventory::collect!(Discovered);

pub fn discover(module: &str) -> Tools {
    fn crate_of(module: &str) -> &str {
        module.split_once(':').map_or(module, |(name, _)| name)
    }
    let found = inventory::iter::<Discovered>
        .into_iter()
        .filter(|tool| crate_of(tool.module) == crate_of(module));
    let mut tools = list(&found.map(|tool| tool.add_to).collect::<Vec<_>>());
    // The linker decides the order of discovery, and faults should not depend on it.
    tools.tools.sort_by_key(|tool| tool.declared.location);
    tools
}

pub fn list(sources: &[fn(&mut Tools)]) -> Tools {
    let mut tools = Tools::new();
    for add_to in sources {
        add_to(&mut tools);
    }
    tools
}

pub fn function_type<F: 'static>(_: &F) -> TypeId {
    TypeId::of::<F>()
}

pub fn need<T: Sync + 'static>(is_optional: bool, is_early: bool) -> Need {
    Need::of::<T>(is_optional, is_early)
}

/// The type of a parameter whose schema is written by hand, and so needs no `JsonSchema`.
pub fn written_type<'de, T: Deserialize<'de>>() -> InputType {
    InputType::decoding::<T>(Source::Type(|_| true.into()))
}

pub fn entity_type<T: EntityInput>(handles: Option<HandleCodec>) -> InputType {
    InputType::entity::<T>(handles)
}

#[inline]
pub fn written_input<'a, T: Deserialize<'a>>(call: &Call<'a>, name: &str) -> Option<T> {
    call.input(name)
}

pub fn entity<T: EntityInput>(call: &Call<'_>, name: &str) -> Option<T> {
    call.loaded(name)
}

#[inline]
pub fn provided<'a, T: 'static>(call: &Call<'a>) -> Option<&'a T> {
    call.provided()
}

#[inline]
pub fn sound(call: &Call<'_>) -> Option<()> {
    call.is_sound().then_some(())
}

#[inline]
pub fn asks_rule(call: &Call<'_>) -> bool {
    !call.is_denied()
}

type Verdict = Option<Result<Access, ToolError>>;

#[inline]
pub fn plain<'a>(
    verdict: Verdict,
    run: Box<dyn FnOnce() -> Produced + Send + 'a>,
) -> Option<Prepared<'a>> {
    Some(Prepared { answer: RuleAnswer::of(verdict), run: Run::Plain(run) })
}

#[inline]
pub fn waiting(verdict: Verdict, run: BoxFuture<'_, Produced>) -> Option<Prepared<'_>> {
    Some(Prepared { answer: RuleAnswer::of(verdict), run: Run::Async(run) })
}

#[inline]
pub fn produce<T: Output>(call: &Call<'_>, value: T) -> Produced {
    call.produce(Ok(value))
}

pub fn fail(error: ToolError) -> Produced {
    Produced::failed(error)
}

pub fn requirement<E: std::fmt::Display>(checked: Result<(), E>) -> Result<(), String> {
    checked.map_err(|reason| reason.to_string())
}

/// What `default = ...` and `example = ...` take for a parameter of type `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the default or example of a `{T}`",
    label = "expected a `{T}` that is `Serialize`, or its JSON as a string literal"
)]
pub trait ValueOf<T>: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> ValueOf<T> for T {}
#[diagnostic::do_not_recommend]
impl<T: Serialize> ValueOf<Option<T>> for T {}
#[diagnostic::do_not_recommend]
impl ValueOf<String> for &str {}
#[diagnostic::do_not_recommend]
impl ValueOf<Option<String>> for &str {}

pub fn value_of<T, V: ValueOf<T>>(value: V) -> Result<Value, String> {
    crate::tool::to_json(&value)
}

pub fn any_value(value: impl Serialize) -> Result<Value, String> {
    crate::tool::to_json(&value)
}

/// What `range(...)` takes.
#[diagnostic::on_unimplemented(message = "a bound of `range` must be a number, not `{Self}`")]
pub trait Limit {
    fn min(self) -> Constraint;
    fn max(self) -> Constraint;
}

macro_rules! limits {
    ($min:ident $max:ident $convert:expr; $($number:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(clippy::useless_conversion, clippy::unnecessary_fallible_conversions, reason = "one conversion serves every width")]
        impl Limit for $number {
            fn min(self) -> Constraint {
                Constraint::$min($convert(self))
            }

            fn max(self) -> Constraint {
                Constraint::$max($convert(self))
            }
        }
    )*};
}

limits!(MinInteger MaxInteger |limit| i128::try_from(limit).unwrap_or(i128::MAX); i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
// Through its digits, so that an `f32` limit of 0.1 is published as 0.1.
limits!(MinNumber MaxNumber |limit| format!("{limit}").parse().unwrap_or(f64::NAN); f32 f64);

/// Calls a closure at once, which gives `?` and `return` in a rule somewhere to land.
#[inline]
pub fn evaluate<T>(rule: impl FnOnce() -> T) -> T {
    rule()
}

/// Both rules must allow.
pub fn both(
    first: Result<Access, ToolError>,
    second: Result<Access, ToolError>,
) -> Result<Access, ToolError> {
    Ok(first?.and(second?))
}

/// Gives an `async` block the return type that its closure declared.
#[inline]
pub fn typed<T, F: Future<Output = T>>(rule: F) -> F {
    rule
}
