//! Faults in words: what was wanted, what came, and how to put it right.

use super::choices::Choices;
use super::finding::{Finding, Step};
use super::format::Format;
use super::node::{Bound, Compiled, Counts, NodeId, ObjectRules, Tag, Types, Union};
use super::pattern::Pattern;
use crate::json::{Json, Number, View};
use crate::text::{backticked, counted, cut, listing, nearest, suggestion};

pub(super) enum Fault<'a> {
    Type(NodeId),
    Choice(&'a Choices),
    Below(Bound),
    Above(Bound),
    Multiple(Number),
    Count { wanted: Counts, found: usize, noun: &'a str },
    Pattern(&'a Pattern),
    Format(Format),
    Contains { node: NodeId, wanted: Counts, found: usize },
    Repeat { index: usize, earlier: usize },
    Missing { key: &'a str, node: Option<NodeId> },
    Dependent { key: &'a str, given: &'a str },
    Unknown { key: &'a str, known: &'a [&'a ObjectRules] },
    KeyName { key: &'a str, node: NodeId },
    RepeatedKey(&'a str),
    Tag(&'a Tag),
    Union(&'a Union),
    Ambiguous(usize),
    Banned(NodeId),
}

impl Fault<'_> {
    pub(super) fn explain(&self, schema: &Compiled, value: Json<'_>) -> Finding {
        let plain = |wanted: String| Finding { segments: Vec::new(), wanted, echo: String::new() };
        let echoed = |wanted: String| Finding { echo: got(value), ..plain(wanted) };
        let below =
            |step: Step<'_>, wanted| Finding { segments: vec![step.into()], ..plain(wanted) };
        let at = |name: &str, wanted| below(Step::Name(name), wanted);
        match *self {
            Self::Type(id) if schema.nodes[id].possible == Types::NONE => {
                plain("is not allowed".into())
            }
            Self::Type(id) => {
                let wanted = format!("must be {}", schema.wanted(id));
                if schema.nodes[id].holds_secret {
                    plain(wanted)
                } else {
                    let echo = got(value) + &hint(schema.nodes[id].possible, value);
                    Finding { echo, ..plain(wanted) }
                }
            }
            Self::Choice(choices) => {
                let names =
                    choices.values.iter().filter_map(|at| schema.constants.get(*at).as_str());
                let near = value.as_str().filter(|_| choices.values.len() > 1);
                let echo =
                    got(value) + &near.map(|text| suggestion(text, names)).unwrap_or_default();
                Finding { echo, ..plain(format!("must be {}", schema.choices_in_words(choices))) }
            }
            Self::Below(bound) => echoed(format!("must be {}", lower_bound(bound))),
            Self::Above(bound) => echoed(format!("must be {}", upper_bound(bound))),
            Self::Multiple(divisor) => echoed(format!("must be a multiple of {divisor}")),
            Self::Count { wanted, found, noun } => {
                let wanted = format!("must have {}", count_in_words(wanted, found, noun));
                Finding { echo: format!(", got {found}"), ..plain(wanted) }
            }
            Self::Pattern(pattern) => echoed(format!("must match `{}`", pattern.source())),
            Self::Format(format) => echoed(format!("must be {}", format.wanted())),
            Self::Contains { node, wanted, found } => {
                let count = count_in_words(wanted, found, "item");
                plain(format!("must have {count} matching: {}; got {found}", schema.wanted(node)))
            }
            Self::Repeat { index, earlier } => {
                plain(format!("must not repeat an item; items {earlier} and {index} are equal"))
            }
            Self::Missing { key, node: Some(node) } => {
                at(key, format!("is required: {}", schema.wanted(node)))
            }
            Self::Missing { key, node: None } => at(key, "is required".into()),
            Self::Dependent { key, given } => {
                at(key, format!("is required when `{given}` is given"))
            }
            Self::Unknown { key, known } => below(Step::Key(key), unknown_key(key, known)),
            Self::KeyName { key, node } => below(
                Step::Key(key),
                format!("is not an allowed key; a key must be {}", schema.wanted(node)),
            ),
            Self::RepeatedKey(key) => below(Step::Key(key), "is given more than once".into()),
            Self::Tag(tag) => {
                let choices = one_of(tag.values.iter().map(|value| format!("{value:?}")).collect());
                match value.field(&tag.key) {
                    Some(given) => {
                        Finding { echo: got(given), ..at(&tag.key, format!("must be {choices}")) }
                    }
                    None => at(&tag.key, format!("is required: {choices}")),
                }
            }
            Self::Union(union) => echoed(format!("must be {}", schema.union_in_words(union, 1))),
            Self::Ambiguous(matches) => {
                plain(format!("must match exactly one of the allowed forms, and matches {matches}"))
            }
            Self::Banned(node) => plain(format!("must not be {}", schema.wanted(node))),
        }
    }
}

fn got(value: Json<'_>) -> String {
    format!(", got {}", in_brief(value))
}

fn in_brief(value: Json<'_>) -> String {
    match value.view() {
        View::Null => "null".into(),
        View::Bool(value) => value.to_string(),
        View::Number(number) => number.to_string(),
        View::String(text) => serde_json::Value::from(cut(text)).to_string(),
        View::Array(_) => "a list".into(),
        View::Object(_) => "an object".into(),
    }
}

/// Says why a value that looks convertible was not converted.
fn hint(wanted: Types, value: Json<'_>) -> String {
    match value.view() {
        View::Number(Number::Float(float))
            if wanted.has(Types::INTEGER) && float.fract() == 0.0 =>
        {
            "; write an integer this large in plain digits, within 64 bits".into()
        }
        View::String(text) if wanted.has(Types::ARRAY.or(Types::OBJECT)) => {
            if text.trim_start().starts_with(['[', '{']) {
                let broken = serde_json::from_str::<serde::de::IgnoredAny>(text).err();
                broken
                    .map(|error| format!("; the JSON in it is broken: {error}"))
                    .unwrap_or_default()
            } else if wanted.has(Types::ARRAY) && text.contains([',', '\n']) {
                r#"; write the items as a JSON list, like ["a", "b"]"#.into()
            } else {
                String::new()
            }
        }
        _ => String::new(),
    }
}

fn unknown_key(key: &str, known: &[&ObjectRules]) -> String {
    let names = known.iter().flat_map(|rules| rules.visible_names());
    if names.clone().any(|name| name == key) {
        return "is not allowed together with the other keys given".into();
    }
    if let Some(near) = nearest(key, names.clone()) {
        return format!("is not a known key; did you mean `{near}`?");
    }
    let patterns = known.iter().flat_map(|rules| &rules.patterns);
    let patterns = patterns.map(|(pattern, _)| format!("a match of `{}`", pattern.source()));
    match listing(names.map(backticked).chain(patterns), "or") {
        none if none.is_empty() => "is not a known key; none are expected here".into(),
        expected => format!("is not a known key; expected {expected}"),
    }
}

fn lower_bound(bound: Bound) -> String {
    format!("{} {}", if bound.exclusive { "more than" } else { "at least" }, bound.limit)
}

fn upper_bound(bound: Bound) -> String {
    format!("{} {}", if bound.exclusive { "less than" } else { "at most" }, bound.limit)
}

fn count_in_words(wanted: Counts, found: usize, noun: &str) -> String {
    match wanted {
        Counts { min, max } if min == max => format!("exactly {}", counted(min, noun)),
        Counts { min, .. } if (found as u64) < min => format!("at least {}", counted(min, noun)),
        Counts { max, .. } => format!("at most {}", counted(max, noun)),
    }
}

fn counts_in_words(counts: Counts, noun: &str) -> Option<String> {
    Some(match counts {
        Counts::ANY => return None,
        Counts { min, max: u64::MAX } => format!("at least {}", counted(min, noun)),
        Counts { min: 0, max } => format!("at most {}", counted(max, noun)),
        Counts { min, max } if min == max => counted(min, noun),
        Counts { min, max } => format!("{min} to {}", counted(max, noun)),
    })
}

fn one_of(choices: Vec<String>) -> String {
    let prefix = if choices.len() > 2 { "one of " } else { "" };
    format!("{prefix}{}", listing(choices, "or"))
}

fn with_details(noun: &str, details: impl IntoIterator<Item = Option<String>>) -> String {
    let details: Vec<_> = details.into_iter().flatten().collect();
    if details.is_empty() { noun.to_owned() } else { format!("{noun} ({})", details.join(", ")) }
}

impl Compiled {
    /// What a node wants, as a noun phrase with its constraints, so that one retry is enough.
    fn wanted(&self, id: NodeId) -> String {
        self.wanted_within(id, 2)
    }

    fn wanted_within(&self, id: NodeId, depth: usize) -> String {
        let node = self.resolved(id);
        if let Some(choices) = node.choices.first() {
            return self.choices_in_words(choices);
        }
        let union = node.logic.as_ref().and_then(|logic| logic.unions.first());
        if let Some(union) = union.filter(|_| depth > 0 && node.object.is_none()) {
            return self.union_in_words(union, depth - 1);
        }
        let only_ruled = node.possible == Types::ANY && node.logic.is_none();
        let types = if only_ruled { node.ruled } else { node.possible };
        if types == Types::NONE || types == Types::ANY {
            return "any value".into();
        }
        let mut kinds = Vec::new();
        if types.has(Types::STRING) {
            let rules = node.string.as_deref();
            let noun = rules.and_then(|rules| rules.format).map_or("a string", Format::wanted);
            let length = rules.and_then(|rules| counts_in_words(rules.length, "character"));
            let pattern = rules.and_then(|rules| rules.pattern.as_ref());
            let pattern = pattern.map(|pattern| format!("matching `{}`", pattern.source()));
            kinds.push(with_details(noun, [length, pattern]));
        }
        if types.has(Types::NUMBER) {
            let noun = if types.has(Types::FRACTION) { "a number" } else { "an integer" };
            let rules = node.number.as_deref();
            // The far end of a Rust type's range is noise until a value passes it.
            let is_near =
                |bound: &Bound| bound.limit.as_integer().is_none_or(|n| n.abs() < 1 << 30);
            let is_near = |bound: &Bound| is_near(bound) && bound.limit.to_string().len() < 12;
            let min = rules.and_then(|rules| rules.min).filter(is_near).map(lower_bound);
            let max = rules.and_then(|rules| rules.max).filter(is_near).map(upper_bound);
            let step = rules.and_then(|rules| rules.multiple_of);
            kinds.push(with_details(noun, [min, max, step.map(|n| format!("a multiple of {n}"))]));
        }
        if types.has(Types::BOOLEAN) {
            kinds.push("a boolean".into());
        }
        if types.has(Types::ARRAY) {
            let rules = node.array.as_deref();
            let length = rules.and_then(|rules| counts_in_words(rules.length, "item"));
            let items = rules.filter(|rules| depth > 0 && rules.prefix.is_empty());
            let items = items.and_then(|rules| rules.items);
            let items = items.map(|items| format!("each {}", self.wanted_within(items, depth - 1)));
            kinds.push(with_details("a list", [length, items]));
        }
        if types.has(Types::OBJECT) {
            let properties = node.object.iter().flat_map(|rules| &*rules.properties);
            let required = properties.filter(|property| property.required && !property.hidden);
            kinds.push(match listing(required.map(|property| backticked(&property.name)), "and") {
                none if none.is_empty() => "an object".into(),
                keys => format!("an object with {keys}"),
            });
        }
        if types.has(Types::NULL) {
            kinds.push("null".into());
        }
        listing(kinds, "or")
    }

    fn choices_in_words(&self, choices: &Choices) -> String {
        let text = |at: &u32| cut(&self.constants.get(*at).to_value().to_string()).into_owned();
        match choices.values.len() {
            0 => "nothing, as the list of choices is empty".into(),
            _ => one_of(choices.values.iter().map(text).collect()),
        }
    }

    fn union_in_words(&self, union: &Union, depth: usize) -> String {
        if let Some(tag) = &union.tag {
            let values = one_of(tag.values.iter().map(|value| format!("{value:?}")).collect());
            return format!("an object whose `{}` is {values}", tag.key);
        }
        let mut forms: Vec<_> =
            union.branches.iter().map(|id| self.wanted_within(*id, depth)).collect();
        forms.dedup();
        listing(forms, "or")
    }
}
