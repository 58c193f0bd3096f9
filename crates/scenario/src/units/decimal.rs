//! The one grammar for numbers: a sign, digits with or without groups, decimals and an exponent.

use std::borrow::Cow;

/// The number 1 in [`Decimal::billionths`].
pub(crate) const ONE: i128 = 1_000_000_000;
/// The most digits before the decimal mark, so that a product with a unit cannot overflow.
const MOST_DIGITS: usize = 19;
const POWERS_OF_TEN: [i128; 39] = {
    let (mut powers, mut exponent) = ([1; 39], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Marks that can only separate groups of digits, unlike a point or a comma.
pub(super) fn is_group_mark(letter: char) -> bool {
    matches!(letter, '_' | '\'' | '’' | ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}')
}

pub(crate) struct Decimal<'a> {
    is_negative: bool,
    whole: Cow<'a, str>,
    fraction: &'a str,
    exponent: i16,
}

impl<'a> Decimal<'a> {
    /// `mark` is the decimal mark, a point or a comma. The other of the two may separate groups of digits.
    #[inline]
    pub(crate) fn parse(text: &'a str, mark: char) -> Option<Self> {
        let is_negative = text.starts_with('-');
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = match text.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&text[..at], text[at + 1..].parse().ok()?),
            None => (text, 0),
        };
        let at_mark = mantissa.bytes().position(|byte| char::from(byte) == mark);
        let (whole, fraction) = at_mark.map_or((mantissa, ""), |at| (&mantissa[..at], &mantissa[at + 1..]));
        if whole.is_empty() && fraction.is_empty() || !is_digits(fraction) {
            return None;
        }
        let whole = if is_digits(whole) { whole.into() } else { ungroup(whole, mark)?.into() };
        Some(Self { is_negative, whole, fraction, exponent })
    }

    pub(super) fn to_f64(&self) -> Option<f64> {
        let number: f64 = format!("{}.{}e{}", self.whole, self.fraction, self.exponent).parse().ok()?;
        Some(if self.is_negative { -number } else { number })
    }

    /// An integer keeps the nanoseconds of a timestamp exact. `None` if the number is too large.
    #[inline]
    pub(crate) fn billionths(&self) -> Option<i128> {
        let value_of = |digits: &str| {
            (digits.len() <= MOST_DIGITS).then(|| digits.bytes().fold(0, |sum, d| sum * 10 + u64::from(d - b'0')))
        };
        let fraction = &self.fraction[..self.fraction.len().min(18)];
        let whole = i128::from(value_of(&self.whole)?);
        let digits = whole * POWERS_OF_TEN[fraction.len()] + i128::from(value_of(fraction)?);
        let shift = 9 + i32::from(self.exponent) - fraction.len() as i32;
        let value = match POWERS_OF_TEN.get(shift.unsigned_abs() as usize) {
            Some(&scale) if shift >= 0 => digits.checked_mul(scale)?,
            Some(scale) => (digits + scale / 2) / scale,
            None if shift < 0 => 0,
            None => return None,
        };
        (value < ONE * POWERS_OF_TEN[MOST_DIGITS]).then_some(if self.is_negative { -value } else { value })
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Accepts groups of three digits, and groups of two before the last, as in the Indian 1,00,000.
fn ungroup(text: &str, decimal_mark: char) -> Option<String> {
    let is_mark = |letter| letter != decimal_mark && matches!(letter, '.' | ',') || is_group_mark(letter);
    if !text.split(is_mark).all(is_digits) {
        return None;
    }
    let groups: Vec<&str> = text.split(is_mark).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let is_valid = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| (2..=3).contains(&group.len()))
        && last.len() == 3;
    is_valid.then(|| groups.concat())
}
