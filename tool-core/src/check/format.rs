//! The string formats that are enforced.

use std::net::{Ipv4Addr, Ipv6Addr};

use email_address::{EmailAddress, Options};
use toml_datetime::{Datetime, Offset};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Date,
    DateTime,
    Time,
    Email,
    Uri,
    Uuid,
    Ipv4,
    Ipv6,
    /// A format that the parameter's own type enforces.
    OfTheType,
}

impl Format {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "date" => Self::Date,
            "date-time" => Self::DateTime,
            "time" => Self::Time,
            "email" => Self::Email,
            "uri" => Self::Uri,
            "uuid" => Self::Uuid,
            "ipv4" => Self::Ipv4,
            "ipv6" => Self::Ipv6,
            _ => return None,
        })
    }

    pub(crate) fn accepts(self, text: &str) -> bool {
        match self {
            Self::Date => text.len() == 10 && parse(text).is_some_and(|date| date.date.is_some()),
            Self::DateTime => is_date_time(text),
            Self::Time => is_date_time(&format!("2000-01-01T{text}")),
            Self::Email => {
                EmailAddress::parse_with_options(text, Options::default().without_display_text())
                    .is_ok()
            }
            Self::Uri => fluent_uri::Uri::parse(text).is_ok(),
            Self::Uuid => text.len() == 36 && uuid::Uuid::try_parse(text).is_ok(),
            Self::Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Self::Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            Self::OfTheType => true,
        }
    }

    /// Whether a Rust type other than a string stands behind this format as a rule.
    pub(crate) fn comes_from_a_type(self) -> bool {
        !matches!(self, Self::Email | Self::Uri)
    }

    pub(crate) fn wanted(self) -> &'static str {
        match self {
            Self::Date => "a date like 2025-12-31",
            Self::DateTime => "a date and time with an offset, like 2025-12-31T23:59:00Z",
            Self::Time => "a time with an offset, like 23:59:00Z",
            Self::Email => "an email address",
            Self::Uri => "an absolute, percent-encoded URI like https://example.com/a%20b",
            Self::Uuid => "a UUID like 123e4567-e89b-12d3-a456-426614174000",
            Self::Ipv4 => "an IPv4 address",
            Self::Ipv6 => "an IPv6 address",
            Self::OfTheType => "a string",
        }
    }
}

fn parse(text: &str) -> Option<Datetime> {
    text.parse().ok()
}

/// TOML's dates are RFC 3339 with parts made optional; this demands those parts.
fn is_date_time(text: &str) -> bool {
    let Some(Datetime { date: Some(_), time: Some(time), offset: Some(offset) }) = parse(text)
    else {
        return false;
    };
    let offset_minutes = match offset {
        Offset::Z => 0,
        Offset::Custom { minutes } => i32::from(minutes),
    };
    let utc_minute = i32::from(time.hour) * 60 + i32::from(time.minute) - offset_minutes;
    let may_leap = utc_minute.rem_euclid(24 * 60) == 24 * 60 - 1;
    !text.contains(' ') && time.second.is_some_and(|second| second < 60 || may_leap)
}
