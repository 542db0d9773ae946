//! Numbers compared by value, whichever way they were written.

use std::cmp::Ordering;
use std::fmt;

/// Past this a float no longer says which integer was meant.
const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn of(value: &serde_json::Value) -> Option<Self> {
        Self::from_serde(value.as_number()?)
    }

    pub(crate) fn from_serde(number: &serde_json::Number) -> Option<Self> {
        number.as_i128().map(Self::Integer).or_else(|| number.as_f64().map(Self::Float))
    }

    /// The integer that this number stands for beyond doubt.
    #[inline]
    pub(crate) fn as_integer(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            // 2^53 itself is left out: 2^53 + 1 is read as the same float.
            Self::Float(float) => {
                let whole = float as i64;
                (whole as f64 == float && float.abs() < LARGEST_EXACT_FLOAT).then_some(whole.into())
            }
        }
    }

    #[inline]
    pub(crate) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(&right),
            (Self::Float(left), Self::Float(right)) => order(left, right),
            (Self::Integer(left), Self::Float(right)) => order_mixed(left, right),
            (Self::Float(left), Self::Integer(right)) => order_mixed(right, left).reverse(),
        }
    }

    /// Divides in decimal, where 0.3 is a multiple of 0.1.
    pub(crate) fn is_multiple_of(self, divisor: Self) -> bool {
        let (digits, exponent) = self.decimal();
        let (divisor_digits, divisor_exponent) = divisor.decimal();
        if digits == 0 {
            return true;
        }
        if exponent < divisor_exponent || divisor_digits == 0 {
            return false;
        }
        let remainder = (divisor_exponent..exponent)
            .fold(digits % divisor_digits, |remainder, _| remainder * 10 % divisor_digits);
        remainder == 0
    }

    /// The magnitude as digits that do not end in zero, and a power of ten.
    fn decimal(self) -> (u128, i32) {
        let (mut digits, mut exponent) = match self {
            Self::Integer(integer) => (integer.unsigned_abs(), 0),
            Self::Float(float) => {
                let text = format!("{:e}", float.abs());
                let (mantissa, power) = text.split_once('e').unwrap_or((&text, "0"));
                let digits = mantissa.replace('.', "");
                let power = power.parse::<i32>().unwrap_or(0) + 1 - digits.len() as i32;
                (digits.parse().unwrap_or(0), power)
            }
        };
        while digits != 0 && digits % 10 == 0 {
            digits /= 10;
            exponent += 1;
        }
        (digits, exponent)
    }
}

fn order(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or(Ordering::Equal)
}

fn order_mixed(integer: i128, float: f64) -> Ordering {
    match i32::try_from(integer) {
        Ok(small) => order(small.into(), float),
        Err(_) => integer.cmp(&(float as i128)).then_with(|| order(0.0, float.fract())),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Float(float) => formatter.write_str(zmij::Buffer::new().format(*float)),
        }
    }
}
