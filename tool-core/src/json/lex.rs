//! Text to tape. It takes what serde_json takes, in half the time that its visitors need.

use std::fmt;

use super::text::plain_until;
use super::{Position, SERDE_JSON_PREFIX, Tape, Token};

#[derive(Debug)]
pub(crate) enum LexError {
    TooDeep,
    Malformed(Malformed),
}

/// What is wrong, and where. It never quotes the text, which may be secret.
#[derive(Debug)]
pub(crate) struct Malformed {
    cause: &'static str,
    line: usize,
    column: usize,
}

impl fmt::Display for Malformed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at line {} column {}", self.cause, self.line, self.column)
    }
}

pub(crate) struct Lexed {
    pub(crate) position: Position,
    /// Some object holds a key twice.
    pub(crate) repeats_keys: bool,
}

impl Tape<'_> {
    /// Appends the JSON in `text`, nested at most `depth` deep.
    #[inline]
    pub(crate) fn lex(&mut self, text: &str, depth: usize) -> Result<Lexed, LexError> {
        let position = self.end();
        let lends = std::ptr::eq(text, self.source);
        let mut lexer =
            Lexer { tape: self, text, lends, depth, repeats_keys: false, error: LexError::TooDeep };
        let end = lexer.value(0).and_then(|at| match lexer.next(at) {
            (at, _) if at == text.len() => Some(()),
            (at, _) => lexer.fail(at, "there is more after the value"),
        });
        match end {
            Some(()) => Ok(Lexed { position, repeats_keys: lexer.repeats_keys }),
            None => Err(lexer.error),
        }
    }
}

/// Each method takes the offset at which to read, and gives the one after what it has read.
struct Lexer<'a, 'source> {
    tape: &'a mut Tape<'source>,
    text: &'a str,
    /// The text is the tape's source, so a string without escapes need not be copied.
    lends: bool,
    depth: usize,
    repeats_keys: bool,
    error: LexError,
}

impl Lexer<'_, '_> {
    /// Zero past the end, which is valid nowhere.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The next byte that is not white space, and its offset.
    #[inline(always)]
    fn next(&self, mut at: usize) -> (usize, u8) {
        loop {
            match self.byte(at) {
                byte if byte > b' ' => return (at, byte),
                b' ' | b'\n' | b'\r' | b'\t' => at += 1,
                byte => return (at, byte),
            }
        }
    }

    #[cold]
    fn fail<T>(&mut self, at: usize, cause: &'static str) -> Option<T> {
        let cause = if at < self.text.len() { cause } else { "the text ends too early" };
        let before = &self.text[..self.text.floor_char_boundary(at)];
        let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
        self.error = LexError::Malformed(Malformed {
            cause,
            line: before.matches('\n').count() + 1,
            column,
        });
        None
    }

    #[inline(always)]
    fn push(&mut self, token: Token, after: usize) -> Option<usize> {
        self.tape.tokens.push(token);
        Some(after)
    }

    #[inline(always)]
    fn value(&mut self, at: usize) -> Option<usize> {
        match self.next(at) {
            (at, b'"') => self.string(at + 1),
            (at, b'0'..=b'9' | b'-') => self.number(at),
            (at, b'{') => self.object(at + 1),
            (at, b'[') => self.array(at + 1),
            (at, _) => self.word(at),
        }
    }

    fn word(&mut self, at: usize) -> Option<usize> {
        match self.text.as_bytes().get(at..).unwrap_or_default() {
            [b't', b'r', b'u', b'e', ..] => self.push(Token::Bool(true), at + 4),
            [b'f', b'a', b'l', b's', b'e', ..] => self.push(Token::Bool(false), at + 5),
            [b'n', b'u', b'l', b'l', ..] => self.push(Token::Null, at + 4),
            _ => self.fail(at, "expected a value"),
        }
    }

    /// Keeps a place for the container's token, and gives the position of its first item.
    #[inline(always)]
    fn open(&mut self) -> Option<Position> {
        self.depth = self.depth.checked_sub(1)?;
        self.tape.tokens.push(Token::Null);
        Some(self.tape.end())
    }

    #[inline(always)]
    fn close(&mut self, first: Position, token: Token) {
        self.depth += 1;
        self.tape.restore(first - 1, token);
    }

    fn array(&mut self, at: usize) -> Option<usize> {
        let first = self.open()?;
        let mut len = 0;
        let (mut at, mut byte) = self.next(at);
        while byte != b']' {
            at = self.value(at + usize::from(len > 0))?;
            len += 1;
            (at, byte) = self.next(at);
            if byte != b',' && byte != b']' {
                return self.fail(at, "expected `,` or `]`");
            }
        }
        self.close(first, Token::Array { first, len, next: self.tape.end() });
        Some(at + 1)
    }

    fn object(&mut self, at: usize) -> Option<usize> {
        let first = self.open()?;
        let mut len = 0;
        let mut signatures = 0;
        let mut shared = 0;
        let (mut at, mut byte) = self.next(at);
        while byte != b'}' {
            let signature;
            (at, signature) = self.key(at + usize::from(len > 0))?;
            shared |= signatures & signature;
            signatures |= signature;
            at = match self.next(at) {
                (at, b':') => self.value(at + 1)?,
                (at, _) => return self.fail(at, "expected `:`"),
            };
            len += 1;
            (at, byte) = self.next(at);
            if byte != b',' && byte != b'}' {
                return self.fail(at, "expected `,` or `}`");
            }
        }
        self.close(first, Token::Object { first, len, next: self.tape.end() });
        if shared != 0 && !self.repeats_keys {
            self.repeats_keys = !self.tape.get(first - 1).repeated_keys().is_empty();
        }
        Some(at + 1)
    }

    /// Also gives one bit, chosen by the key: only where two keys share a bit can one be repeated.
    #[inline(always)]
    fn key(&mut self, at: usize) -> Option<(usize, u64)> {
        let (at, quote) = self.next(at);
        if quote != b'"' {
            return self.fail(at, "expected a key in double quotes");
        }
        let (token, after) = self.string_token(at + 1)?;
        let key = match token {
            // Nearly every key is lent, and the text is nearer to hand than the tape.
            Token::Lent { .. } => &self.text.as_bytes()[at + 1..after - 1],
            _ => self.tape.bytes_of(token).unwrap_or_default(),
        };
        let head = *key.first().unwrap_or(&0);
        let tail = *key.last().unwrap_or(&0);
        let bit = usize::from(head) * 7 + usize::from(tail) * 3 + key.len() * 11;
        if head == b'$' && key.starts_with(SERDE_JSON_PREFIX.as_bytes()) {
            return self.fail(at, "reserved key");
        }
        self.push(token, after).zip(Some(1 << (bit % 64)))
    }

    #[inline(always)]
    fn string(&mut self, start: usize) -> Option<usize> {
        let (token, after) = self.string_token(start)?;
        self.push(token, after)
    }

    #[inline(always)]
    fn string_token(&mut self, start: usize) -> Option<(Token, usize)> {
        let end = plain_until(self.text.as_bytes(), start);
        if self.lends && self.byte(end) == b'"' {
            return Some((Token::Lent { start: start as u32, end: end as u32 }, end + 1));
        }
        let copy_start = self.tape.side.len() as u32;
        let after = self.copy_string(start, end)?;
        Some((Token::Copied { start: copy_start, end: self.tape.side.len() as u32 }, after))
    }

    /// Unescapes a string into the side buffer. Its first plain stretch is from `at` to `end`.
    fn copy_string(&mut self, mut at: usize, mut end: usize) -> Option<usize> {
        loop {
            self.tape.side.push_str(self.text.get(at..end)?);
            let (character, length) = match (self.byte(end), self.byte(end + 1)) {
                (b'"', _) => return Some(end + 1),
                (b'\\', byte @ (b'"' | b'\\' | b'/')) => (byte.into(), 2),
                (b'\\', b'n') => ('\n', 2),
                (b'\\', b't') => ('\t', 2),
                (b'\\', b'r') => ('\r', 2),
                (b'\\', b'b') => ('\u{8}', 2),
                (b'\\', b'f') => ('\u{c}', 2),
                (b'\\', _) => {
                    self.unicode_escape(end).or_else(|| self.fail(end, "invalid escape"))?
                }
                _ => return self.fail(end, "a control character must be escaped"),
            };
            self.tape.side.push(character);
            at = end + length;
            end = plain_until(self.text.as_bytes(), at);
        }
    }

    /// One `\uXXXX`, or a surrogate pair, and its length.
    fn unicode_escape(&self, at: usize) -> Option<(char, usize)> {
        let unit = |at: usize| {
            let digits = self.text.as_bytes().get(at..at + 6)?.strip_prefix(b"\\u")?;
            digits.iter().try_fold(0, |unit, digit| {
                Some(unit << 4 | char::from(*digit).to_digit(16)? as u16)
            })
        };
        let character =
            char::decode_utf16([at, at + 6].into_iter().map_while(unit)).next()?.ok()?;
        Some((character, 6 * character.len_utf16()))
    }

    /// Adds a run of digits, of which there must be one, to a number that may wrap.
    #[inline(always)]
    fn digits(&mut self, start: usize, number: &mut u64) -> Option<usize> {
        let mut at = start;
        while let digit @ 0..=9 = self.byte(at).wrapping_sub(b'0') {
            *number = number.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        if at > start { Some(at) } else { self.fail(at, "expected a digit") }
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Option<usize> {
        const POWERS: [f64; 15] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        let is_negative = self.byte(start) == b'-';
        let mut magnitude = 0;
        let first = start + usize::from(is_negative);
        let point =
            if self.byte(first) == b'0' { first + 1 } else { self.digits(first, &mut magnitude)? };
        let end =
            if self.byte(point) == b'.' { self.digits(point + 1, &mut magnitude)? } else { point };
        // With up to 15 digits, both sides of the division are exact, so it rounds correctly.
        if end - first > 16 || matches!(self.byte(end), b'e' | b'E') {
            return self.long_number(start, end);
        }
        let token = match (end > point, is_negative) {
            (false, false) => Token::Unsigned(magnitude),
            (false, true) if magnitude > 0 => Token::Negative(-(magnitude as i64)),
            _ => {
                let float = magnitude as i64 as f64 / POWERS[(end - point).saturating_sub(1)];
                Token::Float(if is_negative { -float } else { float })
            }
        };
        self.push(token, end)
    }

    fn long_number(&mut self, start: usize, mut end: usize) -> Option<usize> {
        if matches!(self.byte(end), b'e' | b'E') {
            end = self
                .digits(end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-')), &mut 0)?;
        }
        let text = self.text.get(start..end)?;
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Token::Float);
        match text.parse().ok().and_then(Token::integer).or_else(float) {
            Some(token) => self.push(token, end),
            None => self.fail(start, "number out of range"),
        }
    }
}
