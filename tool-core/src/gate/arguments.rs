//! Step 4, up to where the application's code is needed: bytes to checked values.

use crate::call::Context;
use crate::check::{Compiled, Reading, Unreadable, Violation};
use crate::json::{Position, Tape, Token};
use crate::registry::Entry;
use crate::result::{Code, Failure};
use crate::text::pointer;

pub(super) struct Read<'a> {
    pub(super) tape: Tape<'a>,
    pub(super) root: Position,
    pub(super) reading: Reading,
    pub(super) violations: Vec<Violation>,
}

impl<'a> Read<'a> {
    /// Bytes that are text within the limit, and have not been looked into.
    #[inline(always)]
    pub(super) fn new(context: &Context, bytes: &'a [u8], exact: bool) -> Result<Self, Failure> {
        let limits = context.registry.limits();
        let text = limits.text_of(bytes).map_err(unreadable)?;
        let tape = Tape::over(if text.trim_ascii_start().is_empty() { "{}" } else { text });
        Ok(Self {
            tape,
            root: 0,
            reading: Reading { exact, conceals: context.is_nested(), depth: limits.depth() },
            violations: Vec::new(),
        })
    }

    /// Fails if they are no object, and otherwise gathers their violations.
    #[inline]
    pub(super) fn check(&mut self, context: &Context) -> Result<(), Failure> {
        let (entry, settings) = (context.entry(), context.registry.settings());
        let mut repeats_keys = settings.limits.lex(&mut self.tape).map_err(unreadable)?;
        if !matches!(self.tape.token(0), Token::Object { .. }) {
            repeats_keys |= self.find_object(context)?;
        }
        if repeats_keys {
            self.violations = entry.inputs.repeated_keys(self.tape.get(self.root));
        }
        if !(entry.fallbacks.is_empty() && settings.ignored_keys.is_empty()) {
            self.apply_presets(entry, &settings.ignored_keys)?;
        }
        let violations =
            entry.inputs.check(Compiled::ROOT, &mut self.tape, self.root, self.reading);
        if !violations.is_empty() {
            self.violations.extend(violations);
        }
        Ok(())
    }
}

#[cold]
fn unreadable(cause: Unreadable) -> Failure {
    let code = match cause {
        Unreadable::TooLarge(_) => Code::TooLarge,
        Unreadable::TooDeep(_) => Code::InvalidInput,
        Unreadable::Malformed(_) => Code::MalformedJson,
    };
    let mut failure = Failure::new(code, format!("the arguments are {cause}"));
    failure.0.violations.push(Violation::new("", cause.to_string()));
    failure
}

impl Read<'_> {
    /// Reads `null`, `""` and an object inside a string. Gives whether that object repeats a key.
    #[cold]
    fn find_object(&mut self, context: &Context) -> Result<bool, Failure> {
        let given = self.tape.get(0);
        let text = if given.is_null() { Some("") } else { given.as_str() };
        let text = text.map(str::trim).filter(|text| text.is_empty() || text.starts_with('{'));
        let Some(text) = text.filter(|_| !self.reading.exact).map(str::to_owned) else {
            return Err(Failure::invalid(vec![Violation::new(
                "",
                "the arguments must be a JSON object",
            )]));
        };
        let lexed = self.tape.lex(if text.is_empty() { "{}" } else { &text }, self.reading.depth);
        let lexed = lexed.map_err(|error| {
            unreadable(Unreadable::from_lexing(error, context.registry.limits()))
        })?;
        self.root = lexed.position;
        Ok(lexed.repeats_keys)
    }

    fn apply_presets(&mut self, entry: &Entry, ignored_keys: &[String]) -> Result<(), Failure> {
        let schema = &entry.inputs;
        let mut is_given = vec![false; entry.fallbacks.len()];
        let mut entries = self.tape.entries_where(self.root, |key, value| {
            let Some(index) = entry.fallbacks.iter().position(|fallback| fallback.input == key)
            else {
                return schema.property(key).is_some()
                    || !ignored_keys.iter().any(|ignored| ignored == key);
            };
            if entry.fallbacks[index].is_locked {
                self.violations
                    .push(Violation::new(pointer([key]), "is locked, and cannot be given"));
                return false;
            }
            let means_absent = |node| !self.reading.exact && schema.means_absent(node, value);
            is_given[index] = !schema.property(key).is_some_and(means_absent);
            is_given[index]
        });
        for (fallback, _) in entry.fallbacks.iter().zip(is_given).filter(|(_, is_given)| !is_given)
        {
            let value = self.tape.encode(&fallback.value, usize::MAX).map_err(Failure::internal)?;
            entries.push((self.tape.string(&fallback.input), self.tape.token(value)));
        }
        let object = self.tape.object_of(&entries);
        self.root = self.tape.push(object);
        Ok(())
    }

    pub(super) fn position_of(&self, input: &str) -> Option<Position> {
        self.tape.get(self.root).field(input).map(|value| value.position)
    }

    pub(super) fn is_at_fault(&self, input: &str) -> bool {
        self.violations.iter().any(|violation| violation.concerns(input))
    }

    pub(super) fn remove(&mut self, input: &str) {
        let entries = self.tape.entries_where(self.root, |key, _| key != input);
        let object = self.tape.object_of(&entries);
        self.root = self.tape.push(object);
    }
}

/// The tool and the arguments that a call of `call_tool` stands for.
#[cold]
pub(super) fn forwarded(
    context: &Context,
    bytes: &[u8],
    exact: bool,
) -> Result<(String, Vec<u8>), Failure> {
    let mut read = Read::new(context, bytes, exact)?;
    read.check(context)?;
    if !read.violations.is_empty() {
        return Err(Failure::invalid(read.violations));
    }
    let root = read.tape.get(read.root);
    let tool = root.field("tool").and_then(|tool| tool.as_str()).unwrap_or("").to_owned();
    let arguments = root.field("arguments").map(|arguments| serde_json::to_vec(&arguments));
    Ok((tool, arguments.transpose().map_err(Failure::internal)?.unwrap_or_default()))
}
