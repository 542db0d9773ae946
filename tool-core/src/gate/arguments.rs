//! From bytes to values that fit the declared schema. None of the application's code runs here.

use super::given::Given;
use super::view::Settings;
use crate::call::{Call, Unchecked};
use crate::check::{Compiled, Limits, Reading, Unreadable, Violation};
use crate::compile::Entry;
use crate::context::Context;
use crate::entity::LoadedInput;
use crate::json::{Json, Position, Tape, Token};
use crate::result::{Code, Failure};
use crate::text::pointer;

/// A call's arguments, and how far they have been checked.
#[derive(Default)]
pub(super) struct Checked<'a> {
    pub(super) tape: Tape<'a>,
    root: Position,
    pub(super) reading: Reading,
    pub(super) unchecked: Unchecked<'a>,
    /// In the order in which they were loaded.
    pub(super) entities: Vec<LoadedInput<'a>>,
    /// The inputs that a default or a preset has filled in.
    pub(super) filled_in: Vec<&'a str>,
}

impl<'a> Checked<'a> {
    /// Fails if the arguments are no JSON object within the limits. Otherwise it converts them, and
    /// gathers their violations.
    #[inline]
    pub(super) fn read(
        &mut self,
        settings: &Settings,
        entry: &'a Entry,
        given: &'a Given<'_>,
        reading: Reading,
    ) -> Result<(), Failure> {
        let schema = &entry.signature.inputs;
        self.reading = reading;
        let mut repeats_keys = match given {
            Given::Text(bytes) => self.parse(bytes, &settings.limits).map_err(unreadable)?,
            Given::Nothing => self.parse(b"", &settings.limits).map_err(unreadable)?,
            Given::Forwarded(parsed) => {
                self.tape = Tape::clone(parsed);
                false
            }
        };
        if !matches!(self.tape.token(0), Token::Object { .. }) {
            repeats_keys |= self.find_object(&settings.limits)?;
        }
        if repeats_keys {
            self.unchecked.violations = schema.repeated_keys(self.tape.get(self.root));
        }
        if !(entry.fallbacks.is_empty() && settings.ignored_keys.is_empty()) {
            self.apply_fallbacks(entry, &settings.ignored_keys)?;
        }
        let violations = schema.check(Compiled::ROOT, &mut self.tape, self.root, self.reading);
        if !violations.is_empty() {
            self.unchecked.violations.extend(violations);
        }
        Ok(())
    }

    /// Gives whether some object repeats a key.
    #[inline(always)]
    fn parse(&mut self, bytes: &'a [u8], limits: &Limits) -> Result<bool, Unreadable> {
        let text = limits.text_of(bytes)?;
        self.tape.begin(if text.trim_ascii_start().is_empty() { "{}" } else { text });
        limits.lex(&mut self.tape)
    }

    /// Reads `null`, `""` and an object inside a string. Gives whether that object repeats a key.
    #[cold]
    fn find_object(&mut self, limits: &Limits) -> Result<bool, Failure> {
        let given = self.tape.get(0);
        let text = if given.is_null() { Some("") } else { given.as_str().map(str::trim) };
        let object = match text {
            Some("") if !self.reading.exact => "{}".to_owned(),
            Some(text) if !self.reading.exact && text.starts_with('{') => text.to_owned(),
            _ => {
                return Err(Failure::invalid(vec![Violation::new(
                    "",
                    "the arguments must be a JSON object",
                )]));
            }
        };
        let lexed = self.tape.lex(&object, self.reading.depth);
        let lexed = lexed.map_err(|error| unreadable(Unreadable::from_lexing(error, limits)))?;
        self.root = lexed.position;
        Ok(lexed.repeats_keys)
    }

    /// Drops the keys to ignore, refuses locked inputs, and fills in defaults and presets.
    fn apply_fallbacks(
        &mut self,
        entry: &'a Entry,
        ignored_keys: &[String],
    ) -> Result<(), Failure> {
        let schema = &entry.signature.inputs;
        self.filled_in = entry.fallbacks.iter().map(|fallback| &*fallback.input).collect();
        let mut entries = self.tape.entries_where(self.root, |key, value| {
            let Some(fallback) = entry.fallbacks.iter().find(|fallback| fallback.input == key)
            else {
                return schema.property(key).is_some()
                    || !ignored_keys.iter().any(|ignored| ignored == key);
            };
            if fallback.is_locked {
                let violation = Violation::new(pointer([key]), "is locked, and cannot be given");
                self.unchecked.violations.push(violation);
                return false;
            }
            let means_absent = |node| !self.reading.exact && schema.means_absent(node, value);
            let is_given = !schema.property(key).is_some_and(means_absent);
            if is_given {
                self.filled_in.retain(|input| *input != key);
            }
            is_given
        });
        for fallback in &entry.fallbacks {
            if self.filled_in.contains(&&*fallback.input) {
                let value =
                    self.tape.encode(&fallback.value, usize::MAX).map_err(Failure::internal)?;
                entries.push((self.tape.string(&fallback.input), self.tape.token(value)));
            }
        }
        self.replace_root(&entries);
        Ok(())
    }

    pub(super) fn remove(&mut self, input: &str) {
        let entries = self.tape.entries_where(self.root, |key, _| key != input);
        self.replace_root(&entries);
    }

    fn replace_root(&mut self, entries: &[(Token, Token)]) {
        let object = self.tape.object_of(entries);
        self.root = self.tape.push(object);
    }

    #[inline]
    pub(super) fn all(&self) -> Json<'_> {
        self.tape.get(self.root)
    }

    pub(super) fn value_of(&self, input: &str) -> Option<Json<'_>> {
        self.all().field(input)
    }

    /// As the application's code sees them, which is without any input that is still unchecked.
    #[inline]
    pub(super) fn as_call<'c>(&'c self, context: &'c Context, entry: &'c Entry) -> Call<'c> {
        let unchecked = (!self.unchecked.is_empty()).then_some(&self.unchecked);
        Call::new(context, &entry.signature, Some(self.all()), &self.entities, unchecked)
    }

    /// A refiner is run only when the inputs that it declares are checked.
    pub(super) fn as_refiners_call<'c>(
        &'c self,
        context: &'c Context,
        entry: &'c Entry,
    ) -> Call<'c> {
        Call::new(context, &entry.signature, Some(self.all()), &self.entities, None)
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
