//! Text to tape, with serde_json as the lexer.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Number, Position, SERDE_JSON_NUMBER, SERDE_JSON_PREFIX, Tape, Token};

#[derive(Debug)]
pub(crate) enum LexError {
    TooDeep,
    Malformed(serde_json::Error),
}

pub(crate) struct Lexed {
    pub(crate) position: Position,
    /// Some object holds a key twice.
    pub(crate) repeats_keys: bool,
}

impl<'source> Tape<'source> {
    /// A tape whose strings are lent by `source` wherever they have no escapes.
    pub(crate) fn over(source: &'source str) -> Self {
        // Typical JSON spends about eight bytes on a token.
        let tokens = Vec::with_capacity(source.len() / 7 + 8);
        Self { source, side: String::new(), tokens }
    }

    /// Appends the JSON in `text`, nested at most `depth` deep.
    pub(crate) fn lex(&mut self, text: &str, depth: usize) -> Result<Lexed, LexError> {
        let position = self.end();
        let mut lexer = Lexer { tape: self, text, depth, too_deep: false, repeats_keys: false };
        let mut reader = serde_json::Deserializer::from_str(text);
        match (&mut lexer).deserialize(&mut reader).and_then(|()| reader.end()) {
            Ok(()) => Ok(Lexed { position, repeats_keys: lexer.repeats_keys }),
            Err(_) if lexer.too_deep => Err(LexError::TooDeep),
            Err(error) => Err(LexError::Malformed(error)),
        }
    }
}

struct Lexer<'a, 'source> {
    tape: &'a mut Tape<'source>,
    text: &'a str,
    depth: usize,
    too_deep: bool,
    repeats_keys: bool,
}

#[inline]
fn offset_within(whole: &str, part: &str) -> Option<usize> {
    let offset = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    (offset < whole.len()).then_some(offset)
}

impl Lexer<'_, '_> {
    #[inline]
    fn push<E>(&mut self, token: Token) -> Result<(), E> {
        self.tape.tokens.push(token);
        Ok(())
    }

    #[inline]
    fn push_str(&mut self, text: &str) {
        let token = match offset_within(self.tape.source, text) {
            Some(start) => Token::Lent { start: start as u32, end: (start + text.len()) as u32 },
            None => self.tape.string(text),
        };
        self.tape.tokens.push(token);
    }

    #[inline]
    fn open<E: de::Error>(&mut self) -> Result<Position, E> {
        if self.depth == 0 {
            self.too_deep = true;
            return Err(E::custom("too deep"));
        }
        self.depth -= 1;
        self.tape.tokens.push(Token::Null);
        Ok(self.tape.end())
    }

    #[inline]
    fn close<E>(&mut self, first: Position, token: Token) -> Result<(), E> {
        self.depth += 1;
        self.tape.tokens[first as usize - 1] = token;
        Ok(())
    }

    /// Where some crate turns on serde_json's `arbitrary_precision`, numbers arrive as maps.
    #[cold]
    fn number_from_digits<E: de::Error>(digits: &str) -> Result<Token, E> {
        Token::from_digits(digits).ok_or_else(|| E::custom("number out of range"))
    }
}

impl Token {
    pub(super) fn from_digits(digits: &str) -> Option<Self> {
        let number = Number::from_serde(&digits.parse().ok()?)?;
        match number {
            Number::Integer(integer) => {
                Self::integer(integer).or(Some(Self::Float(integer as f64)))
            }
            Number::Float(float) => Some(Self::Float(float)),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Lexer<'_, '_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Lexer<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Token::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(Token::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.push(Token::Unsigned(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(u64::try_from(value).map_or(Token::Negative(value), Token::Unsigned))
    }

    fn visit_u128<E>(self, value: u128) -> Result<(), E> {
        self.push(Token::Float(value as f64))
    }

    fn visit_i128<E>(self, value: i128) -> Result<(), E> {
        self.push(Token::Float(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(Token::Float(value))
    }

    #[inline]
    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.push_str(value);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let first = self.open()?;
        let mut len = 0;
        while items.next_element_seed(&mut *self)?.is_some() {
            len += 1;
        }
        self.close(first, Token::Array { first, len, next: self.tape.end() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let first = self.open()?;
        let (mut len, mut signatures, mut may_repeat) = (0, 0_u64, false);
        while let Some(key) = entries.next_key_seed(KeySeed(&mut *self))? {
            let Key::Plain { signature } = key else {
                let number = Lexer::number_from_digits(&entries.next_value::<String>()?)?;
                return self.close(first, number);
            };
            may_repeat |= signatures & signature != 0;
            signatures |= signature;
            entries.next_value_seed(&mut *self)?;
            len += 1;
        }
        self.close(first, Token::Object { first, len, next: self.tape.end() })?;
        if may_repeat && !self.repeats_keys {
            self.repeats_keys = !self.tape.get(first - 1).repeated_keys().is_empty();
        }
        Ok(())
    }
}

enum Key {
    /// One bit chosen by the key: only an object in which two keys share a bit can repeat one.
    Plain {
        signature: u64,
    },
    Number,
}

struct KeySeed<'a, 'b, 'source>(&'a mut Lexer<'b, 'source>);

impl<'de> DeserializeSeed<'de> for KeySeed<'_, '_, '_> {
    type Value = Key;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for KeySeed<'_, '_, '_> {
    type Value = Key;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    #[inline]
    fn visit_borrowed_str<E: de::Error>(self, key: &'de str) -> Result<Key, E> {
        if offset_within(self.0.text, key).is_none() && key == SERDE_JSON_NUMBER {
            return Ok(Key::Number);
        }
        self.visit_str(key)
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<Key, E> {
        let bytes = key.as_bytes();
        let (head, tail) = (bytes.first().unwrap_or(&0), bytes.last().unwrap_or(&0));
        if *head == b'$' && key.starts_with(SERDE_JSON_PREFIX) {
            return Err(E::custom("reserved key"));
        }
        self.0.push_str(key);
        let bit = usize::from(*head) * 7 + usize::from(*tail) * 3 + bytes.len() * 11;
        Ok(Key::Plain { signature: 1 << (bit % 64) })
    }
}
