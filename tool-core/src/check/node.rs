//! A schema in the form that the checker walks.

use foldhash::HashMap;

use super::choices::Choices;
use super::format::Format;
use super::pattern::Pattern;
use super::violation::MAX_VIOLATIONS;
use crate::json::{Json, Number, Tape, Token};

pub(crate) type NodeId = usize;

/// A set of JSON types. Whole and fractional numbers are separate members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(2);
    pub(crate) const INTEGER: Self = Self(4);
    pub(crate) const FRACTION: Self = Self(8);
    pub(crate) const NUMBER: Self = Self(4 | 8);
    pub(crate) const STRING: Self = Self(16);
    pub(crate) const ARRAY: Self = Self(32);
    pub(crate) const OBJECT: Self = Self(64);
    pub(crate) const ANY: Self = Self(127);

    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::NULL,
            "boolean" => Self::BOOLEAN,
            "integer" => Self::INTEGER,
            "number" => Self::NUMBER,
            "string" => Self::STRING,
            "array" => Self::ARRAY,
            "object" => Self::OBJECT,
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn of(token: Token) -> Self {
        match token {
            Token::Null => Self::NULL,
            Token::Bool(_) => Self::BOOLEAN,
            Token::Unsigned(_) | Token::Negative(_) => Self::INTEGER,
            Token::Float(float) if Number::Float(float).as_integer().is_some() => Self::INTEGER,
            Token::Float(_) => Self::FRACTION,
            Token::Lent { .. } | Token::Copied { .. } => Self::STRING,
            Token::Array { .. } => Self::ARRAY,
            Token::Object { .. } => Self::OBJECT,
        }
    }

    #[inline]
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    /// What `type` allows.
    pub(crate) types: Types,
    /// What can pass once choices and applicators have had their say.
    pub(crate) possible: Types,
    /// The types of value for which there is more to check than the type.
    pub(crate) ruled: Types,
    /// It has no choices or applicators, only rules for the type of the value.
    pub(crate) is_plain: bool,
    pub(crate) secret: bool,
    /// This node or one below it is secret.
    pub(crate) holds_secret: bool,
    pub(crate) number: Option<Box<NumberRules>>,
    pub(crate) string: Option<Box<StringRules>>,
    pub(crate) array: Option<Box<ArrayRules>>,
    pub(crate) object: Option<Box<ObjectRules>>,
    /// `enum` and `const`.
    pub(crate) choices: Vec<Choices>,
    pub(crate) logic: Option<Box<Logic>>,
}

impl Node {
    pub(crate) fn of_types(types: Types) -> Self {
        Self {
            types,
            possible: types,
            ruled: Types::NONE,
            is_plain: false,
            secret: false,
            holds_secret: false,
            number: None,
            string: None,
            array: None,
            object: None,
            choices: Vec::new(),
            logic: None,
        }
    }

    /// The nodes that apply to the same value.
    pub(crate) fn beside(&self) -> Vec<NodeId> {
        let Some(logic) = &self.logic else { return Vec::new() };
        let mut nodes = logic.all.clone();
        nodes.extend(logic.unions.iter().flat_map(|union| &union.branches));
        nodes.extend(logic.not);
        nodes.extend([logic.condition, logic.then, logic.otherwise].into_iter().flatten());
        nodes.extend(logic.dependent.iter().map(|(_, node)| node));
        nodes
    }

    /// The nodes that apply to the value's items and entries.
    pub(crate) fn below(&self) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        if let Some(array) = &self.array {
            nodes.extend(array.prefix.iter().chain(&array.items));
            nodes.extend(array.contains.iter().map(|(node, _)| node));
        }
        if let Some(object) = &self.object {
            nodes.extend(object.properties.iter().filter_map(|property| property.node));
            nodes.extend(object.patterns.iter().map(|(_, node)| node).chain(&object.additional));
        }
        if let Some(logic) = &self.logic {
            nodes.extend(logic.unevaluated_items.iter().chain(&logic.unevaluated_properties));
        }
        nodes
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub(crate) limit: Number,
    pub(crate) exclusive: bool,
}

#[derive(Debug, Default)]
pub(crate) struct NumberRules {
    pub(crate) min: Option<Bound>,
    pub(crate) max: Option<Bound>,
    pub(crate) multiple_of: Option<Number>,
    /// What the Rust type can hold. `min` and `max` lie within it.
    pub(crate) type_range: Option<(Number, Number)>,
}

/// An inclusive range of counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Counts {
    pub(crate) min: u64,
    pub(crate) max: u64,
}

impl Counts {
    pub(crate) const ANY: Self = Self { min: 0, max: u64::MAX };

    #[inline]
    pub(crate) fn holds(self, count: usize) -> bool {
        (self.min..=self.max).contains(&(count as u64))
    }
}

#[derive(Debug)]
pub(crate) struct StringRules {
    pub(crate) length: Counts,
    pub(crate) pattern: Option<Pattern>,
    pub(crate) format: Option<Format>,
}

#[derive(Debug)]
pub(crate) struct ArrayRules {
    pub(crate) length: Counts,
    pub(crate) prefix: Vec<NodeId>,
    pub(crate) items: Option<NodeId>,
    pub(crate) contains: Option<(NodeId, Counts)>,
    pub(crate) unique: bool,
}

impl ArrayRules {
    #[inline]
    pub(crate) fn node_for(&self, index: usize) -> Option<NodeId> {
        self.prefix.get(index).copied().or(self.items)
    }

    /// A list that is too long is refused whatever it holds. Its first surplus items are still read,
    /// so that one retry can put everything right.
    #[inline]
    pub(crate) fn items_worth_reading(&self) -> usize {
        usize::try_from(self.length.max).unwrap_or(usize::MAX).saturating_add(MAX_VIOLATIONS)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Property {
    pub(crate) name: Box<str>,
    /// `None` for a name that only `required` mentions.
    pub(crate) node: Option<NodeId>,
    pub(crate) required: bool,
    /// The Rust field reads a null by itself, and may tell it from an absent key.
    pub(crate) reads_null: bool,
    /// Never named in a message.
    pub(crate) hidden: bool,
}

/// In their declared order.
#[derive(Debug, Default)]
pub(crate) struct Properties {
    list: Vec<Property>,
    /// Where each one past the first few is. Those are found sooner by comparing.
    later: HashMap<Box<str>, usize>,
}

impl Properties {
    const FEW: usize = 8;

    fn search(&self, key: &str) -> Option<usize> {
        let mut first = self.list.iter().take(Self::FEW);
        first.position(|property| *property.name == *key).or_else(|| self.later.get(key).copied())
    }

    pub(crate) fn find_or_add(&mut self, name: &str) -> &mut Property {
        let index = self.search(name).unwrap_or_else(|| {
            let index = self.list.len();
            self.later.extend((index >= Self::FEW).then(|| (name.into(), index)));
            self.list.push(Property { name: name.into(), ..Property::default() });
            index
        });
        &mut self.list[index]
    }
}

impl std::ops::Deref for Properties {
    type Target = [Property];

    #[inline]
    fn deref(&self) -> &[Property] {
        &self.list
    }
}

#[derive(Debug)]
pub(crate) struct ObjectRules {
    pub(crate) length: Counts,
    pub(crate) properties: Properties,
    pub(crate) required_count: usize,
    pub(crate) patterns: Vec<(Pattern, NodeId)>,
    pub(crate) additional: Option<NodeId>,
    /// Unknown keys are refused by us, while serde would skip them.
    pub(crate) serde_skips_unknown: bool,
    pub(crate) names: Option<NodeId>,
    pub(crate) dependent_required: Vec<(String, Vec<String>)>,
}

impl ObjectRules {
    /// Keys mostly come in their declared order, so `expected` is tried first.
    #[inline(always)]
    pub(crate) fn find(&self, key: Json<'_>, expected: usize) -> Option<(usize, &Property)> {
        match self.properties.get(expected) {
            Some(property) if key.is_text(&property.name) => Some((expected, property)),
            _ => {
                self.properties.search(key.as_str()?).map(|index| (index, &self.properties[index]))
            }
        }
    }

    pub(crate) fn property(&self, key: &str) -> Option<&Property> {
        self.properties.search(key).map(|index| &self.properties[index])
    }

    pub(crate) fn visible_names(&self) -> impl Iterator<Item = &str> + Clone {
        let visible = self.properties.iter().filter(|each| each.node.is_some() && !each.hidden);
        visible.map(|property| &*property.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum UnionKind {
    Any,
    One,
    /// A serde untagged enum, which takes the first branch that it can decode.
    FirstInShape,
}

#[derive(Debug)]
pub(crate) struct Union {
    pub(crate) kind: UnionKind,
    pub(crate) branches: Vec<NodeId>,
    pub(crate) tag: Option<Tag>,
}

/// A key whose value says which branch of a union applies.
#[derive(Debug)]
pub(crate) struct Tag {
    pub(crate) key: Box<str>,
    /// One for each branch, in order.
    pub(crate) values: Vec<Box<str>>,
}

#[derive(Debug, Default)]
pub(crate) struct Logic {
    /// `allOf` and `$ref`.
    pub(crate) all: Vec<NodeId>,
    pub(crate) has_reference: bool,
    pub(crate) unions: Vec<Union>,
    pub(crate) not: Option<NodeId>,
    pub(crate) condition: Option<NodeId>,
    pub(crate) then: Option<NodeId>,
    pub(crate) otherwise: Option<NodeId>,
    pub(crate) dependent: Vec<(String, NodeId)>,
    pub(crate) unevaluated_items: Option<NodeId>,
    pub(crate) unevaluated_properties: Option<NodeId>,
}

/// A compiled schema. Its root is the first node.
#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) nodes: Vec<Node>,
    pub(crate) constants: Tape<'static>,
}

impl Compiled {
    pub(crate) const ROOT: NodeId = 0;

    /// The node that says what `id` looks like, past any that only point elsewhere.
    pub(crate) fn resolved(&self, id: NodeId) -> &Node {
        let node = &self.nodes[id];
        let says_nothing = node.types == Types::ANY && node.object.is_none();
        match node.logic.as_deref() {
            Some(Logic { all, unions, .. }) if says_nothing && unions.is_empty() => match all[..] {
                [only] => self.resolved(only),
                _ => node,
            },
            _ => node,
        }
    }

    pub(crate) fn property(&self, name: &str) -> Option<NodeId> {
        self.nodes[Self::ROOT].object.as_ref()?.property(name)?.node
    }
}
