//! `enum` and `const`. With many choices, finding one must not cost a comparison with each.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::scalar::{choice_in, folded};
use crate::json::{Json, Position, Tape, View, equal};

/// Up to this many are found sooner by comparing.
const FEW: usize = 8;

#[derive(Debug)]
pub(crate) struct Choices {
    /// Where each choice is on the schema's tape of constants.
    pub(crate) values: Vec<Position>,
    /// Made when it is first needed, since most tools of a large registry are never called.
    index: OnceLock<Box<Index>>,
}

#[derive(Debug, Default)]
struct Index {
    strings: HashSet<Box<str>>,
    integers: HashSet<i128>,
    /// The strings, by what is left of them when case and outer spaces are set aside.
    by_folded: HashMap<String, Vec<Position>>,
}

impl Choices {
    pub(super) fn new(values: Vec<Position>) -> Self {
        Self { values, index: OnceLock::new() }
    }

    fn index(&self, constants: &Tape<'_>) -> Option<&Index> {
        let build = || {
            let mut index = Box::<Index>::default();
            for &at in &self.values {
                match constants.get(at).view() {
                    View::String(text) => {
                        index.strings.insert(text.into());
                        index.by_folded.entry(folded(text).collect()).or_default().push(at);
                    }
                    View::Number(number) => index.integers.extend(number.as_integer()),
                    _ => {}
                }
            }
            index
        };
        (self.values.len() > FEW).then(|| &**self.index.get_or_init(build))
    }

    pub(crate) fn contains(&self, constants: &Tape<'_>, value: Json<'_>) -> bool {
        let mut choices = self.values.iter().map(|position| constants.get(*position));
        match (value.view(), self.index(constants)) {
            (View::String(text), Some(index)) => index.strings.contains(text),
            (View::String(text), None) => choices.any(|choice| choice.is_text(text)),
            (View::Number(number), Some(index))
                if number.as_integer().is_some_and(|whole| index.integers.contains(&whole)) =>
            {
                true
            }
            _ => choices.any(|choice| equal(choice, value)),
        }
    }

    /// The one choice that `text` equals, case and outer spaces aside.
    pub(super) fn meant_by<'c>(&self, constants: &'c Tape<'_>, text: &str) -> Option<&'c str> {
        let candidates = match self.index(constants) {
            Some(index) => index.by_folded.get(&folded(text).collect::<String>())?,
            None => &self.values,
        };
        choice_in(text, candidates.iter().filter_map(|at| constants.get(*at).as_str()))
    }
}
