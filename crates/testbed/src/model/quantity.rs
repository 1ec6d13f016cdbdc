//! The spelling that a quantity has once Go has parsed it and written it again.

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANOS: u128 = 1_000_000_000;

/// Writes `0.5` as `500m` and `1024Mi` as `1Gi`. Gives nothing for exponents, signs and text that is no quantity.
pub fn canonical(text: &str) -> Option<String> {
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let power = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|power| power as u32);
    let (unit, is_binary) = match power(&DECIMAL) {
        Some(power) => (1000_u128.pow(power), false),
        None => (1024_u128.pow(power(&BINARY)?) * NANOS, true),
    };
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let nanos = digits.checked_mul(unit)?.div_ceil(10_u128.checked_pow(fraction.len() as u32)?);
    Some(match nanos {
        0 => "0".to_owned(),
        _ if is_binary && nanos >= 1024 * NANOS && nanos.is_multiple_of(NANOS) => {
            shortest(nanos / NANOS, 1024, &BINARY)
        }
        _ => shortest(nanos, 1000, &DECIMAL),
    })
}

fn shortest(amount: u128, base: u128, suffixes: &[&str]) -> String {
    match suffixes {
        [_, larger @ ..] if !larger.is_empty() && amount.is_multiple_of(base) => shortest(amount / base, base, larger),
        _ => format!("{amount}{}", suffixes[0]),
    }
}
