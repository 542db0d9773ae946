//! Tape to typed value.

use std::cell::Cell;
use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde::forward_to_deserialize_any;

use super::{Entries, Items, Json, Token};

/// Why a type refused a value, and where below the value being decoded.
#[derive(Debug)]
pub(crate) struct DecodeError(Box<(String, Vec<String>)>);

impl DecodeError {
    #[cold]
    fn under(mut self, segment: &dyn fmt::Display) -> Self {
        self.0.1.push(segment.to_string());
        self
    }

    /// The keys and indices that lead to the value, outermost first.
    pub(crate) fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.1.iter().rev().map(String::as_str)
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.0)
    }
}

impl std::error::Error for DecodeError {}

impl de::Error for DecodeError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new((message.to_string(), Vec::new())))
    }
}

type Decoded<T> = Result<T, DecodeError>;

impl Json<'_> {
    #[cold]
    fn mismatch(self, expected: &dyn de::Expected) -> DecodeError {
        let found = match self.token() {
            Token::Null => "null",
            Token::Bool(_) => "a boolean",
            Token::Unsigned(_) | Token::Negative(_) | Token::Float(_) => "a number",
            Token::Lent { .. } | Token::Copied { .. } => "a string",
            Token::Array { .. } => "a list",
            Token::Object { .. } => "an object",
        };
        DecodeError::invalid_type(de::Unexpected::Other(found), expected)
    }
}

// Each method names only the visits that its kind of type can take, which keeps the code that is
// instantiated for a user's type small.
macro_rules! decode_numbers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
            match self.token() {
                Token::Unsigned(value) => visitor.visit_u64(value),
                Token::Negative(value) => visitor.visit_i64(value),
                Token::Float(value) => visitor.visit_f64(value),
                _ => Err(self.mismatch(&visitor)),
            }
        }
    )*};
}

macro_rules! decode_strings {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
            match self.as_str() {
                Some(text) => visitor.visit_borrowed_str(text),
                None => Err(self.mismatch(&visitor)),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Json<'de> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        match self.token() {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Unsigned(value) => visitor.visit_u64(value),
            Token::Negative(value) => visitor.visit_i64(value),
            Token::Float(value) => visitor.visit_f64(value),
            Token::Lent { .. } | Token::Copied { .. } => self.deserialize_str(visitor),
            Token::Array { .. } => self.deserialize_seq(visitor),
            Token::Object { .. } => self.deserialize_map(visitor),
        }
    }

    decode_numbers! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_f32 deserialize_f64
    }

    decode_strings! { deserialize_char deserialize_str deserialize_string }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let Token::Array { len, .. } = self.token() else { return Err(self.mismatch(&visitor)) };
        let mut list = List { items: self.items(), len: len as usize };
        let value = visitor.visit_seq(&mut list)?;
        if list.items.len() == 0 {
            Ok(value)
        } else {
            Err(DecodeError::invalid_length(list.len, &"fewer items"))
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let Token::Object { .. } = self.token() else { return Err(self.mismatch(&visitor)) };
        visitor.visit_map(Object { entries: self.entries(), key: "", value: self })
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Decoded<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Decoded<V::Value> {
        let mut entries = self.entries();
        let variant = match (self.as_str(), entries.next()) {
            (Some(name), _) => Variant { name, content: None },
            (_, Some((name, content))) if entries.len() == 0 => {
                Variant { name, content: Some(content) }
            }
            _ => return Err(self.mismatch(&visitor)),
        };
        visitor.visit_enum(variant)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! { bool bytes byte_buf unit unit_struct tuple tuple_struct identifier }
}

struct List<'de> {
    items: Items<'de>,
    len: usize,
}

impl<'de> de::SeqAccess<'de> for List<'de> {
    type Error = DecodeError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        let Some(item) = self.items.next() else { return Ok(None) };
        match seed.deserialize(item) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.under(&(self.len - self.items.len() - 1))),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

struct Object<'de> {
    entries: Entries<'de>,
    key: &'de str,
    value: Json<'de>,
}

impl<'de> de::MapAccess<'de> for Object<'de> {
    type Error = DecodeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        let Some(entry) = self.entries.next() else { return Ok(None) };
        (self.key, self.value) = entry;
        match seed.deserialize(Key(self.key)) {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(error.under(&self.key)),
        }
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<S::Value> {
        match seed.deserialize(self.value) {
            Ok(value) => Ok(value),
            Err(error) => Err(error.under(&self.key)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

/// The key of an object, which a map may want as a number.
struct Key<'de>(&'de str);

impl Key<'_> {
    /// Only one spelling is taken: `1` beside `01` would lose an entry.
    fn parse<T: std::str::FromStr + ToString>(&self) -> Decoded<T> {
        (self.0.parse::<T>().ok())
            .filter(|parsed| parsed.to_string() == self.0)
            .ok_or_else(|| DecodeError::custom("is not a valid key here"))
    }
}

macro_rules! parse_keys {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
            visitor.$visit(self.parse()?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = DecodeError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    parse_keys! {
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128 deserialize_i8 visit_i8
        deserialize_i16 visit_i16 deserialize_i32 visit_i32 deserialize_i64 visit_i64
        deserialize_i128 visit_i128 deserialize_bool visit_bool
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Decoded<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map
        struct identifier ignored_any
    }
}

struct Variant<'de> {
    name: &'de str,
    content: Option<Json<'de>>,
}

impl<'de> Variant<'de> {
    fn decode<T>(self, decode: impl FnOnce(Json<'de>) -> Decoded<T>) -> Decoded<T> {
        let content = self.content.ok_or_else(|| DecodeError::custom("needs a value"))?;
        decode(content).map_err(|error| error.under(&self.name))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'de> {
    type Error = DecodeError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Decoded<(S::Value, Self)> {
        Ok((seed.deserialize(Key(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'de> {
    type Error = DecodeError;

    fn unit_variant(self) -> Decoded<()> {
        self.content.map_or(Ok(()), <()>::deserialize)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Decoded<S::Value> {
        self.decode(|content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Decoded<V::Value> {
        self.decode(|content| content.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Decoded<V::Value> {
        self.decode(|content| content.deserialize_map(visitor))
    }
}

/// An input that was not given. Only an `Option`, under whatever name, decodes from it.
pub(crate) struct Absent;

impl<'de> Deserializer<'de> for Absent {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Decoded<V::Value> {
        Err(DecodeError::custom("is required"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_none()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// `Some(None)` as a `T`, if `T` is an `Option<Option<_>>` and so tells null from absent.
pub(crate) fn given_null<'de, T: Deserialize<'de>>() -> Option<T> {
    let layers = Cell::new(0);
    T::deserialize(OptionLayers(&layers)).ok().filter(|_| layers.get() > 1)
}

struct OptionLayers<'a>(&'a Cell<u8>);

impl<'de> Deserializer<'de> for OptionLayers<'_> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Decoded<V::Value> {
        Err(DecodeError::custom(""))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.0.set(self.0.get() + 1);
        if self.0.get() > 1 { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
