//! The tape, and the cursor that reads it.

use serde::{Serialize, Serializer};

use super::Number;

/// The index of a token.
pub(crate) type Position = u32;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    Null,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    /// A string that is a stretch of the source.
    Lent {
        start: u32,
        end: u32,
    },
    /// A string that is a stretch of the side buffer.
    Copied {
        start: u32,
        end: u32,
    },
    /// `first` is the first item and `next` the following sibling, so a list can move in O(1).
    Array {
        first: Position,
        len: u32,
        next: Position,
    },
    /// Like `Array`, over keys that are each followed by their value.
    Object {
        first: Position,
        len: u32,
        next: Position,
    },
}

impl Token {
    pub(crate) fn integer(integer: i128) -> Option<Self> {
        match u64::try_from(integer) {
            Ok(unsigned) => Some(Self::Unsigned(unsigned)),
            Err(_) => i64::try_from(integer).ok().map(Self::Negative),
        }
    }

    fn followed_by(mut self, sibling: Position) -> Self {
        if let Self::Array { next, .. } | Self::Object { next, .. } = &mut self {
            *next = sibling;
        }
        self
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape<'source> {
    pub(crate) source: &'source str,
    pub(super) side: String,
    pub(super) tokens: Vec<Token>,
}

impl Tape<'_> {
    #[inline(always)]
    pub(super) fn bytes_of(&self, token: Token) -> Option<&[u8]> {
        match token {
            Token::Lent { start, end } => self.source.as_bytes().get(start as usize..end as usize),
            Token::Copied { start, end } => self.side.as_bytes().get(start as usize..end as usize),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn get(&self, position: Position) -> Json<'_> {
        Json { tape: self, position }
    }

    #[inline]
    pub(crate) fn token(&self, position: Position) -> Token {
        self.tokens[position as usize]
    }

    #[inline]
    pub(crate) fn end(&self) -> Position {
        self.tokens.len() as Position
    }

    #[inline]
    pub(crate) fn after(&self, position: Position) -> Position {
        match self.token(position) {
            Token::Array { next, .. } | Token::Object { next, .. } => next,
            _ => position + 1,
        }
    }

    /// How many bytes of text the tape holds itself.
    pub(crate) fn text_len(&self) -> usize {
        self.side.len()
    }

    /// Copies text to the side buffer and gives the token that names it.
    #[inline]
    pub(crate) fn string(&mut self, text: &str) -> Token {
        let start = self.side.len() as u32;
        self.side.push_str(text);
        Token::Copied { start, end: self.side.len() as u32 }
    }

    /// Appends a value whose contents, if any, stay where they are.
    pub(crate) fn push(&mut self, token: Token) -> Position {
        let position = self.end();
        self.tokens.push(token.followed_by(position + 1));
        position
    }

    /// Puts a value in the place of another. A container gives way only to a container.
    pub(crate) fn replace(&mut self, position: Position, token: Token) -> Token {
        let token = token.followed_by(self.after(position));
        std::mem::replace(&mut self.tokens[position as usize], token)
    }

    /// Undoes a `replace`.
    #[inline]
    pub(crate) fn restore(&mut self, position: Position, token: Token) {
        self.tokens[position as usize] = token;
    }

    /// Lays out a list of one item.
    pub(crate) fn list_of(&mut self, item: Token) -> Token {
        Token::Array { first: self.push(item), len: 1, next: 0 }
    }

    /// Lays out an object of the given keys and values.
    pub(crate) fn object_of(&mut self, entries: &[(Token, Token)]) -> Token {
        let first = self.end();
        for &(key, value) in entries {
            self.push(key);
            self.push(value);
        }
        Token::Object { first, len: entries.len() as u32, next: 0 }
    }

    /// The entries of an object that `keep` wants, ready for `object_of`.
    pub(crate) fn entries_where(
        &self,
        object: Position,
        mut keep: impl FnMut(&str, Json<'_>) -> bool,
    ) -> Vec<(Token, Token)> {
        (self.get(object).entries())
            .filter(|(key, value)| keep(key, *value))
            .map(|(_, value)| (value.key().token(), value.token()))
            .collect()
    }
}

/// One value on a tape.
#[derive(Clone, Copy)]
pub(crate) struct Json<'t> {
    tape: &'t Tape<'t>,
    pub(crate) position: Position,
}

pub(crate) enum View<'t> {
    Null,
    Bool(bool),
    Number(Number),
    String(&'t str),
    Array(Items<'t>),
    Object(Entries<'t>),
}

impl<'t> Json<'t> {
    #[inline]
    pub(crate) fn token(self) -> Token {
        self.tape.token(self.position)
    }

    #[inline(always)]
    pub(crate) fn view(self) -> View<'t> {
        let tape = self.tape;
        match self.token() {
            Token::Null => View::Null,
            Token::Bool(value) => View::Bool(value),
            Token::Unsigned(value) => View::Number(Number::Integer(value.into())),
            Token::Negative(value) => View::Number(Number::Integer(value.into())),
            Token::Float(value) => View::Number(Number::Float(value)),
            Token::Lent { .. } | Token::Copied { .. } => View::String(self.as_str().unwrap_or("")),
            Token::Array { first, len, .. } => View::Array(Items { tape, at: first, left: len }),
            Token::Object { first, len, .. } => {
                View::Object(Entries { tape, at: first, left: len })
            }
        }
    }

    #[inline(always)]
    pub(crate) fn as_str(self) -> Option<&'t str> {
        match self.token() {
            Token::Lent { start, end } => self.tape.source.get(start as usize..end as usize),
            Token::Copied { start, end } => self.tape.side.get(start as usize..end as usize),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_null(self) -> bool {
        matches!(self.token(), Token::Null)
    }

    #[inline]
    pub(crate) fn is_container(self) -> bool {
        matches!(self.token(), Token::Array { .. } | Token::Object { .. })
    }

    /// The items of a list; none for any other value.
    #[inline]
    pub(crate) fn items(self) -> Items<'t> {
        match self.token() {
            Token::Array { first, len, .. } => Items { tape: self.tape, at: first, left: len },
            _ => Items { tape: self.tape, at: 0, left: 0 },
        }
    }

    /// How many tokens the whole document has.
    #[inline]
    pub(crate) fn tape_len(self) -> usize {
        self.tape.tokens.len()
    }

    /// The entries of an object; none for any other value.
    #[inline]
    pub(crate) fn entries(self) -> Entries<'t> {
        match self.token() {
            Token::Object { first, len, .. } => Entries { tape: self.tape, at: first, left: len },
            _ => Entries { tape: self.tape, at: 0, left: 0 },
        }
    }

    #[inline]
    #[expect(clippy::manual_find, reason = "`find` is left as a call, for each parameter")]
    pub(crate) fn field(self, name: &str) -> Option<Self> {
        for value in self.values() {
            if value.key().is_text(name) {
                return Some(value);
            }
        }
        None
    }

    /// The values of an object, without the cost of making a `str` of each key.
    #[inline(always)]
    pub(crate) fn values(self) -> impl Iterator<Item = Self> {
        let Entries { tape, mut at, left } = self.entries();
        (0..left).map(move |_| {
            let value = tape.get(at + 1);
            at = tape.after(at + 1);
            value
        })
    }

    #[inline(always)]
    pub(crate) fn is_text(self, text: &str) -> bool {
        self.tape
            .bytes_of(self.token())
            .is_some_and(|own| super::text::is_same(own, text.as_bytes()))
    }

    /// The key of a value that is an entry of an object.
    #[inline(always)]
    pub(crate) fn key(self) -> Self {
        self.tape.get(self.position - 1)
    }

    pub(crate) fn to_value(self) -> serde_json::Value {
        // A tape holds only string keys and finite numbers, so this cannot fail.
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.token() {
            Token::Null => serializer.serialize_unit(),
            Token::Bool(value) => serializer.serialize_bool(value),
            Token::Unsigned(value) => serializer.serialize_u64(value),
            Token::Negative(value) => serializer.serialize_i64(value),
            Token::Float(value) => serializer.serialize_f64(value),
            Token::Lent { .. } | Token::Copied { .. } => {
                serializer.serialize_str(self.as_str().unwrap_or(""))
            }
            Token::Array { .. } => serializer.collect_seq(self.items()),
            Token::Object { .. } => serializer.collect_map(self.entries()),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Items<'t> {
    tape: &'t Tape<'t>,
    at: Position,
    left: u32,
}

impl<'t> Iterator for Items<'t> {
    type Item = Json<'t>;

    #[inline(always)]
    fn next(&mut self) -> Option<Json<'t>> {
        self.left = self.left.checked_sub(1)?;
        let item = self.tape.get(self.at);
        self.at = self.tape.after(self.at);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Items<'_> {}

#[derive(Clone, Copy)]
pub(crate) struct Entries<'t> {
    tape: &'t Tape<'t>,
    at: Position,
    left: u32,
}

impl<'t> Iterator for Entries<'t> {
    type Item = (&'t str, Json<'t>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let key = self.tape.get(self.at).as_str().unwrap_or("");
        let value = self.tape.get(self.at + 1);
        self.at = self.tape.after(self.at + 1);
        Some((key, value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Entries<'_> {}
