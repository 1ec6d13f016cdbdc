//! Kubernetes quantities such as `250m` and `1.5Gi`: their value, and the spelling that Rancher writes.

use std::{fmt, str::FromStr};

use crate::text::wording::quoted;

const NANO: i128 = 1_000_000_000;
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// A parsed quantity. It prints as Kubernetes would print it: `0.5` as `500m`, and `1024Mi` as `1Gi`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Amount {
    nanos: i128,
    spelling: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

impl Amount {
    /// The value in thousandths, rounded away from zero as the API server does before it compares resources.
    pub fn millis(&self) -> i128 {
        self.nanos.signum() * ((self.nanos.abs() + 999_999) / 1_000_000)
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let invalid = || format!("{} is not a quantity such as 250m, 2, 512Mi or 1.5Gi", quoted(text));
        let too_large = || format!("{} is too large or too precise", quoted(text));
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let (notation, exponent) = scale_of(suffix).ok_or_else(invalid)?;
        if fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return Err(invalid());
        }

        let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
        let digits = format!("{whole}{fraction}");
        let value: i128 = digits.parse().map_err(|_| too_large())?;
        let (factor, scale) = if notation == Notation::Binary { (1 << exponent, 0) } else { (1, exponent) };
        let scale = scale - fraction.len() as i32;
        let nanos = value.checked_mul(factor).and_then(|value| shifted(value, scale + 9));
        let nanos = nanos.filter(|nanos| nanos / NANO <= i128::from(i64::MAX)).ok_or_else(too_large)?;

        // Kubernetes keeps the original text when a quick look suggests that it is canonical, even `1.500` or `+1`.
        let looks_canonical = match notation {
            Notation::Binary => fraction.is_empty() && whole.len() as i32 + exponent * 3 / 10 < 15 && value % 8 != 0,
            _ => digits.len() <= 18 && scale >= -9 && scale % 3 == 0 && !digits.ends_with("000") && whole != "0",
        };
        let nanos = if text.starts_with('-') { -nanos } else { nanos };
        Ok(Self { nanos, spelling: if looks_canonical { text.to_owned() } else { canonical(nanos, notation) } })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

/// The notation of a suffix, and its power of two or ten.
fn scale_of(suffix: &str) -> Option<(Notation, i32)> {
    let place = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|index| index as i32);
    let exponent = || suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok();
    (place(&DECIMAL).map(|index| (Notation::Decimal, index * 3 - 9)))
        .or_else(|| place(&BINARY).map(|index| (Notation::Binary, index * 10)))
        .or_else(|| exponent().map(|exponent| (Notation::Exponent, exponent.into())))
}

/// `value` times ten to the `power`, rounded up.
fn shifted(value: i128, power: i32) -> Option<i128> {
    match 10_i128.checked_pow(power.unsigned_abs()) {
        Some(factor) if power >= 0 => value.checked_mul(factor),
        Some(divisor) => Some(value / divisor + i128::from(value % divisor != 0)),
        None => (power < 0).then_some(value.signum()),
    }
}

fn canonical(nanos: i128, notation: Notation) -> String {
    let reduce = |mut value: i128, base: i128, most: usize| {
        let mut steps = 0;
        while value % base == 0 && steps < most {
            value /= base;
            steps += 1;
        }
        (value, steps)
    };
    if nanos == 0 {
        return "0".into();
    }
    if notation == Notation::Binary && nanos % NANO == 0 && nanos.abs() >= 1024 * NANO {
        let (value, steps) = reduce(nanos / NANO, 1024, BINARY.len() - 1);
        return format!("{value}{}", BINARY[steps]);
    }
    let (value, steps) = reduce(nanos, 1000, DECIMAL.len() - 1);
    match steps as i32 * 3 - 9 {
        exponent if exponent != 0 && notation == Notation::Exponent => format!("{value}e{exponent}"),
        _ => format!("{value}{}", DECIMAL[steps]),
    }
}
