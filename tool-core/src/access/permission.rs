//! The permission syntax. One `const fn` reads it, for the compiler and at run time.

use std::fmt;

use serde::{Serialize, Serializer};

use super::Account;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Joint {
    All,
    Any,
}

/// Why a permission expression is not valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PermissionError {
    /// It holds both `,` and `+`.
    Mixed,
    /// One of its names is blank.
    EmptyName,
}

impl PermissionError {
    pub(crate) const fn message(self) -> &'static str {
        match self {
            Self::Mixed => {
                "a permission cannot mix `,` (all of) and `+` (any of); use one of them, and put the rest in an `access` rule"
            }
            Self::EmptyName => {
                "a permission has an empty name; write a name on each side of every `,` or `+`"
            }
        }
    }
}

impl fmt::Display for PermissionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for PermissionError {}

/// How the names in `text` are joined; `None` for the empty text, which is no permission.
pub(crate) const fn parse_joint(text: &str) -> Result<Option<Joint>, PermissionError> {
    let bytes = text.as_bytes();
    let mut has_comma = false;
    let mut has_plus = false;
    let mut has_empty_name = false;
    let mut name_is_empty = true;
    let mut index = 0;
    while index < bytes.len() {
        match bytes[index] {
            separator @ (b',' | b'+') => {
                has_comma |= separator == b',';
                has_plus |= separator == b'+';
                has_empty_name |= name_is_empty;
                name_is_empty = true;
            }
            byte => name_is_empty &= byte.is_ascii_whitespace(),
        }
        index += 1;
    }
    if bytes.is_empty() {
        Ok(None)
    } else if has_comma && has_plus {
        Err(PermissionError::Mixed)
    } else if has_empty_name || name_is_empty {
        Err(PermissionError::EmptyName)
    } else {
        Ok(Some(if has_plus { Joint::Any } else { Joint::All }))
    }
}

/// What an account must hold: `"a"`, all of `"a, b"`, or any of `"a+b"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permission {
    joint: Joint,
    names: Vec<String>,
}

impl Permission {
    /// Reads an expression. The empty text is no permission at all.
    pub fn parse(text: &str) -> Result<Option<Self>, PermissionError> {
        let names = || text.split([',', '+']).map(|name| name.trim_ascii().to_owned()).collect();
        Ok(parse_joint(text)?.map(|joint| Self { joint, names: names() }))
    }

    /// The names in it, as written.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether every name is needed, rather than any one.
    pub fn needs_all(&self) -> bool {
        self.joint == Joint::All
    }

    /// Whether the account holds it.
    #[inline]
    pub fn is_held_by(&self, account: &Account) -> bool {
        self.is_met(|name| account.has(name))
    }

    #[inline]
    fn is_met(&self, holds: impl Fn(&str) -> bool) -> bool {
        match self.joint {
            Joint::All => self.names.iter().all(|name| holds(name)),
            Joint::Any => self.names.iter().any(|name| holds(name)),
        }
    }

    /// Whether everyone who holds this holds `other` too.
    pub fn implies(&self, other: &Self) -> bool {
        match self.joint {
            Joint::All => other.is_met(|name| self.names.iter().any(|own| own == name)),
            Joint::Any => self.names.iter().all(|own| other.is_met(|name| name == own)),
        }
    }

    /// The expression that only those hold who hold both, unless it would mix `,` and `+`.
    pub(crate) fn and(mut self, other: Self) -> Option<Self> {
        if self.implies(&other) {
            return Some(self);
        }
        if other.implies(&self) {
            return Some(other);
        }
        if !(self.needs_all() && other.needs_all()) {
            return None;
        }
        for name in other.names {
            if !self.names.contains(&name) {
                self.names.push(name);
            }
        }
        Some(self)
    }

    /// For people: ``the permissions `a` and `b` ``.
    pub fn in_words(&self) -> String {
        let names = self.names.iter().map(crate::text::backticked);
        match (self.joint, self.names.len()) {
            (Joint::All, 2..) => format!("the permissions {}", crate::text::listing(names, "and")),
            _ => format!("the permission {}", crate::text::listing(names, "or")),
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.names.join(if self.needs_all() { ", " } else { "+" }))
    }
}

impl Serialize for Permission {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Permission {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = Self::parse(&String::deserialize(deserializer)?);
        let permission = parsed.and_then(|parsed| parsed.ok_or(PermissionError::EmptyName));
        permission.map_err(serde::de::Error::custom)
    }
}
