//! Typed value to tape. Unlike serde_json, it refuses NaN and stops at a size limit.

use std::fmt;

use serde::ser::{self, Serialize};

use super::{Position, SERDE_JSON_NUMBER, SERDE_JSON_RAW, Tape, Token, View};

/// Deeper than any JSON reader goes, and shallow enough for the stack.
const MAX_DEPTH: usize = 127;

#[derive(Debug)]
pub(crate) enum EncodeFault {
    TooLarge,
    /// A value that JSON cannot hold. The text is ours, so a caller may see it.
    Unrepresentable(&'static str),
    /// What the type's own `Serialize` said.
    Custom(String),
}

#[derive(Debug)]
pub(crate) struct EncodeError(Box<(EncodeFault, Vec<String>)>);

impl EncodeError {
    #[cold]
    fn new(fault: EncodeFault) -> Self {
        Self(Box::new((fault, Vec::new())))
    }

    fn unrepresentable(what: &'static str) -> Self {
        Self::new(EncodeFault::Unrepresentable(what))
    }

    pub(crate) fn fault(&self) -> &EncodeFault {
        &self.0.0
    }

    /// The keys and indices that lead to the value, outermost first.
    pub(crate) fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.1.iter().rev().map(String::as_str)
    }
}

impl fmt::Display for EncodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.fault() {
            EncodeFault::TooLarge => "is too large",
            EncodeFault::Unrepresentable(what) => what,
            EncodeFault::Custom(message) => message,
        })
    }
}

impl std::error::Error for EncodeError {}

impl ser::Error for EncodeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(EncodeFault::Custom(message.to_string()))
    }
}

type Encoded<T = ()> = Result<T, EncodeError>;

impl Tape<'_> {
    /// Appends `value`, whose compact JSON may take about `max_bytes`, not counting escapes.
    pub(crate) fn encode<T: Serialize + ?Sized>(
        &mut self,
        value: &T,
        max_bytes: usize,
    ) -> Encoded<Position> {
        let position = self.end();
        value.serialize(&mut Encoder { tape: self, bytes_left: max_bytes, depth: 0 })?;
        Ok(position)
    }
}

struct Encoder<'a, 'source> {
    tape: &'a mut Tape<'source>,
    bytes_left: usize,
    depth: usize,
}

impl<'a, 'source> Encoder<'a, 'source> {
    #[inline]
    fn spend(&mut self, bytes: usize) -> Encoded {
        match self.bytes_left.checked_sub(bytes) {
            Some(left) => self.bytes_left = left,
            None => return Err(EncodeError::new(EncodeFault::TooLarge)),
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, token: Token, bytes: usize) -> Encoded {
        self.spend(bytes)?;
        self.tape.tokens.push(token);
        Ok(())
    }

    #[inline]
    fn open<'e>(&'e mut self, is_object: bool) -> Encoded<Container<'e, 'a, 'source>> {
        if self.depth == MAX_DEPTH {
            return Err(EncodeError::unrepresentable("is nested too deeply"));
        }
        self.depth += 1;
        self.push(Token::Null, 2)?;
        let first = self.tape.end();
        Ok(Container { encoder: self, first, len: 0, is_object, key: 0, variant: None })
    }

    fn open_variant<'e>(
        &'e mut self,
        variant: &str,
        is_object: bool,
    ) -> Encoded<Container<'e, 'a, 'source>> {
        let outer = self.open(true)?.first;
        ser::Serializer::serialize_str(&mut *self, variant)?;
        Ok(Container { variant: Some(outer), ..self.open(is_object)? })
    }

    #[inline]
    fn close(&mut self, first: Position, len: u32, is_object: bool) {
        let next = self.tape.end();
        self.depth -= 1;
        self.tape.tokens[first as usize - 1] = if is_object {
            Token::Object { first, len, next }
        } else {
            Token::Array { first, len, next }
        };
    }

    /// Replaces serde_json's stand-in for a number or raw JSON with what it stands for.
    #[cold]
    fn unwrap_stand_in(&mut self, first: Position) -> Encoded {
        let text = self.tape.get(first + 1).as_str().unwrap_or("").to_owned();
        self.tape.tokens.truncate(first as usize - 1);
        self.depth -= 1;
        match self.tape.lex(&text, MAX_DEPTH - self.depth) {
            Ok(_) => Ok(()),
            Err(_) => Err(EncodeError::unrepresentable("is not JSON within our limits")),
        }
    }
}

fn digit_count(magnitude: u64) -> usize {
    magnitude.checked_ilog10().unwrap_or(0) as usize + 1
}

macro_rules! widen {
    ($($method:ident($narrow:ty) => $wide:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $narrow) -> Encoded {
            self.$wide(value.into())
        }
    )*};
}

impl<'e, 'a, 'source> ser::Serializer for &'e mut Encoder<'a, 'source> {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Container<'e, 'a, 'source>;
    type SerializeTuple = Self::SerializeSeq;
    type SerializeTupleStruct = Self::SerializeSeq;
    type SerializeTupleVariant = Self::SerializeSeq;
    type SerializeMap = Self::SerializeSeq;
    type SerializeStruct = Self::SerializeSeq;
    type SerializeStructVariant = Self::SerializeSeq;

    widen! {
        serialize_u8(u8) => serialize_u64,
        serialize_u16(u16) => serialize_u64,
        serialize_u32(u32) => serialize_u64,
        serialize_i8(i8) => serialize_i64,
        serialize_i16(i16) => serialize_i64,
        serialize_i32(i32) => serialize_i64,
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Encoded {
        self.push(Token::Bool(value), if value { 4 } else { 5 })
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Encoded {
        self.push(Token::Unsigned(value), digit_count(value))
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Encoded {
        match u64::try_from(value) {
            Ok(unsigned) => self.serialize_u64(unsigned),
            Err(_) => self.push(Token::Negative(value), digit_count(value.unsigned_abs()) + 1),
        }
    }

    fn serialize_i128(self, value: i128) -> Encoded {
        let token = Token::integer(value);
        let token = token.ok_or_else(|| EncodeError::unrepresentable("does not fit 64 bits"))?;
        self.push(token, digit_count(value.unsigned_abs() as u64))
    }

    fn serialize_u128(self, value: u128) -> Encoded {
        self.serialize_i128(value.try_into().unwrap_or(i128::MAX))
    }

    fn serialize_f32(self, value: f32) -> Encoded {
        // Through its shortest digits: widening would turn 0.1 into 0.10000000149.
        self.serialize_f64(zmij::Buffer::new().format(value).parse().unwrap_or(f64::NAN))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Encoded {
        if !value.is_finite() {
            return Err(EncodeError::unrepresentable("is not a finite number"));
        }
        // Counting a float's digits would cost as much as writing them.
        self.push(Token::Float(value), 12)
    }

    fn serialize_char(self, value: char) -> Encoded {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Encoded {
        self.spend(value.len() + 2)?;
        let token = self.tape.string(value);
        self.push(token, 0)
    }

    fn serialize_bytes(self, value: &[u8]) -> Encoded {
        self.collect_seq(value)
    }

    #[inline]
    fn serialize_none(self) -> Encoded {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Encoded {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Encoded {
        self.push(Token::Null, 4)
    }

    fn serialize_unit_struct(self, _: &str) -> Encoded {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Encoded {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Encoded {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Encoded {
        let mut object = self.open(true)?;
        object.field(variant, value)?;
        object.finish()
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Encoded<Self::SerializeSeq> {
        self.open(false)
    }

    fn serialize_tuple(self, _: usize) -> Encoded<Self::SerializeSeq> {
        self.open(false)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Encoded<Self::SerializeSeq> {
        self.open(false)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Encoded<Self::SerializeSeq> {
        self.open_variant(variant, false)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Encoded<Self::SerializeSeq> {
        self.open(true)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Encoded<Self::SerializeSeq> {
        self.open(true)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Encoded<Self::SerializeSeq> {
        self.open_variant(variant, true)
    }
}

struct Container<'e, 'a, 'source> {
    encoder: &'e mut Encoder<'a, 'source>,
    first: Position,
    len: u32,
    is_object: bool,
    /// The latest key.
    key: Position,
    /// Where the object that names the enum variant begins, if this is its content.
    variant: Option<Position>,
}

impl Container<'_, '_, '_> {
    #[inline]
    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Encoded {
        self.len += 1;
        match value.serialize(&mut *self.encoder) {
            Ok(()) => self.encoder.spend(usize::from(self.is_object) + usize::from(self.len > 1)),
            Err(error) => Err(self.locate(error)),
        }
    }

    #[cold]
    fn locate(&self, mut error: EncodeError) -> EncodeError {
        let key_at = |position| self.encoder.tape.get(position).as_str().unwrap_or("").to_owned();
        let segment = if self.is_object { key_at(self.key) } else { (self.len - 1).to_string() };
        error.0.1.push(segment);
        error.0.1.extend(self.variant.map(key_at));
        error
    }

    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Encoded {
        self.key = self.encoder.tape.end();
        ser::Serializer::serialize_str(&mut *self.encoder, key)?;
        self.value(value)
    }

    fn key_to_text(&mut self) -> Encoded {
        let text = match self.encoder.tape.get(self.key).view() {
            View::String(_) => return Ok(()),
            View::Number(number) => number.to_string(),
            View::Bool(value) => value.to_string(),
            _ => return Err(EncodeError::unrepresentable("has a key that is not text")),
        };
        let token = self.encoder.tape.string(&text);
        self.encoder.tape.restore(self.key, token);
        Ok(())
    }

    #[inline]
    fn finish(self) -> Encoded {
        self.encoder.close(self.first, self.len, self.is_object);
        if let Some(outer) = self.variant {
            self.encoder.close(outer, 1, true);
        }
        Ok(())
    }

    #[inline]
    fn finish_struct(self) -> Encoded {
        let only_key = (self.len == 1).then(|| self.encoder.tape.get(self.key).as_str());
        match only_key.flatten() {
            Some(SERDE_JSON_NUMBER | SERDE_JSON_RAW) => self.encoder.unwrap_stand_in(self.first),
            _ => self.finish(),
        }
    }
}

macro_rules! containers {
    ($($kind:ident $method:ident($($key:ident)?) $add:ident $finish:ident;)*) => {$(
        impl ser::$kind for Container<'_, '_, '_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &str,)? value: &T) -> Encoded {
                self.$add($($key,)? value)
            }

            #[inline]
            fn end(self) -> Encoded {
                self.$finish()
            }
        }
    )*};
}

containers! {
    SerializeSeq serialize_element() value finish;
    SerializeTuple serialize_element() value finish;
    SerializeTupleStruct serialize_field() value finish;
    SerializeTupleVariant serialize_field() value finish;
    SerializeStruct serialize_field(key) field finish_struct;
    SerializeStructVariant serialize_field(key) field finish;
}

impl ser::SerializeMap for Container<'_, '_, '_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Encoded {
        self.key = self.encoder.tape.end();
        key.serialize(&mut *self.encoder)?;
        self.key_to_text()
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Encoded {
        self.value(value)
    }

    fn end(self) -> Encoded {
        // A flattened field can write a key that its parent has written too.
        let tape = &mut *self.encoder.tape;
        let first = self.first;
        let len = self.len;
        tape.restore(first - 1, Token::Object { first, len, next: tape.end() });
        if !tape.get(first - 1).repeated_keys().is_empty() {
            return Err(EncodeError::unrepresentable("holds a key twice"));
        }
        self.finish()
    }
}
