//! Numbers with a decimal point or comma, and with or without digit groups.

use super::convention::Convention;
use super::errors::{invalid, quoted};
use crate::diagnostics::Diagnostic;

/// One, in the billionths that numbers are read in. Integers keep a timestamp's nanoseconds exact.
pub(super) const ONE: i128 = 1_000_000_000;
/// No number has more digits before its decimal mark, so that products with units cannot overflow.
const MOST_DIGITS: usize = 19;
/// Marks that only ever group digits.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum DecimalMark {
    #[default]
    Point,
    Comma,
}

/// Reads the numbers of one file, which all have the same decimal mark.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbers {
    mark: Convention<DecimalMark>,
}

impl Numbers {
    /// The number in billionths, or `None` if the text is no number.
    pub(super) fn read(&mut self, text: &str, line: u64) -> Result<Option<i128>, Diagnostic> {
        let (point, comma) = (parse(text, '.', ','), || parse(text, ',', '.'));
        // Most cells are plain digits, or have decimals that no digit group could be. Reading those twice is wasted.
        let comma = match text.bytes().rposition(|byte| !byte.is_ascii_digit()) {
            None => point,
            Some(mark) if text.as_bytes()[mark] == b'.' && text.len() - mark != ".000".len() => None,
            Some(_) => comma(),
        };
        let (mark, value) = match (point, comma) {
            (None, None) => return Ok(None),
            (Some(point), Some(comma)) if point == comma => return Ok(Some(point)),
            (Some(point), Some(comma)) => {
                return Ok(Some(if self.mark.guess(text, line) == DecimalMark::Point { point } else { comma }));
            }
            (Some(point), None) => (DecimalMark::Point, point),
            (None, Some(comma)) => (DecimalMark::Comma, comma),
        };
        self.mark.prove(mark, line).map_err(|earlier| {
            invalid(
                format!("{} has another decimal mark than the number on line {earlier}", quoted(text)),
                "write all numbers alike, as in 1234.5",
            )
        })?;
        Ok(Some(value))
    }

    pub(super) fn guessed_wrong(&self) -> bool {
        self.mark.guessed_wrong()
    }

    /// A number that could mean two things, unless its mark is one that the caller expects of such a file.
    pub(super) fn ambiguity(&self, expected: Option<char>) -> Option<Diagnostic> {
        let (text, line) =
            self.mark.open_ambiguity().filter(|(text, _)| !expected.is_some_and(|c| text.contains(c)))?;
        let whole = text.replace(['.', ','], "");
        let message = format!("{} could be {whole} or a number with three decimals", quoted(text));
        Some(invalid(message, format!("write it without digit groups, as {whole} or {text}0")).at_line(line))
    }
}

/// Whether the text is a number in either convention.
pub(super) fn is_number(text: &str) -> bool {
    parse(text, '.', ',').or_else(|| parse(text, ',', '.')).is_some()
}

fn parse(text: &str, decimal: char, group: char) -> Option<i128> {
    let (sign, text) = match text.as_bytes().first()? {
        b'-' => (-1, &text[1..]),
        b'+' => (1, &text[1..]),
        _ => (1, text),
    };
    let (mantissa, exponent) = match text.bytes().position(|byte| byte | 0x20 == b'e') {
        Some(at) => (&text[..at], text[at + 1..].parse::<i8>().ok()?),
        None => (text, 0),
    };
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() || !is_digits(fraction) {
        return None;
    }
    let whole = if is_digits(whole) { value_of(whole)? } else { grouped(whole, group)? };
    let fraction = &fraction[..fraction.len().min(18)];
    let digits = whole * 10_i128.pow(fraction.len() as u32) + value_of(fraction)?;
    let shift = 9 + i32::from(exponent) - fraction.len() as i32;
    let value = match 10_i128.checked_pow(shift.unsigned_abs()) {
        Some(scale) if shift >= 0 => digits.checked_mul(scale)?,
        Some(scale) => (digits + scale / 2) / scale,
        None if shift < 0 => 0,
        None => return None,
    };
    (value < ONE * 10_i128.pow(MOST_DIGITS as u32)).then_some(sign * value)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn value_of(digits: &str) -> Option<i128> {
    (digits.len() <= MOST_DIGITS).then(|| digits.bytes().fold(0, |sum, d| sum * 10 + u64::from(d - b'0')).into())
}

/// Digits in groups of three, or of two before the last three as in India.
fn grouped(text: &str, mark: char) -> Option<i128> {
    let is_mark = |c| c == mark || GROUP_MARKS.contains(&c);
    if !text.chars().all(|c| c.is_ascii_digit() || is_mark(c)) {
        return None;
    }
    let groups: Vec<&str> = text.split(is_mark).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let well_formed = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| (2..=3).contains(&group.len()))
        && last.len() == 3;
    if well_formed { value_of(&groups.concat()) } else { None }
}
