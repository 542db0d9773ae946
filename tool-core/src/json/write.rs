//! Tape to compact text, as serde_json would write it.

use super::text::plain_until;
use super::{Json, Token};

impl Json<'_> {
    pub(crate) fn write(self, out: &mut String) {
        match self.token() {
            Token::Null => out.push_str("null"),
            Token::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            Token::Unsigned(value) => out.push_str(itoa::Buffer::new().format(value)),
            Token::Negative(value) => out.push_str(itoa::Buffer::new().format(value)),
            Token::Float(value) => out.push_str(zmij::Buffer::new().format_finite(value)),
            Token::Lent { .. } | Token::Copied { .. } => {
                write_string(self.as_str().unwrap_or(""), out);
            }
            Token::Array { .. } => {
                out.push('[');
                for (index, item) in self.items().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    item.write(out);
                }
                out.push(']');
            }
            Token::Object { .. } => {
                out.push('{');
                for (index, (key, value)) in self.entries().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    write_string(key, out);
                    out.push(':');
                    value.write(out);
                }
                out.push('}');
            }
        }
    }
}

#[inline]
pub(crate) fn write_string(mut text: &str, out: &mut String) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_until(text.as_bytes(), 0));
        out.push_str(plain);
        match rest.bytes().next() {
            None => return out.push('"'),
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\t') => out.push_str("\\t"),
            Some(b'\r') => out.push_str("\\r"),
            Some(0x8) => out.push_str("\\b"),
            Some(0xc) => out.push_str("\\f"),
            Some(control) => out.push_str(&format!("\\u{control:04x}")),
        }
        text = &rest[1..];
    }
}
