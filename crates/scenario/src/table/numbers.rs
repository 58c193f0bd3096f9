//! Numbers with a decimal point or comma, and with or without digit groups.

use super::convention::Convention;
use super::errors::{invalid, quoted};
use crate::diagnostics::Diagnostic;
use crate::units::{Decimal, ONE};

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
        // Most cells are plain digits, or have decimals that cannot be a digit group. Those need only one parse.
        if let Ok(whole) = text.parse::<u32>() {
            return Ok(Some(i128::from(whole) * ONE));
        }
        let point = parse(text, '.');
        let comma = match text.bytes().rposition(|byte| !byte.is_ascii_digit()) {
            None => point,
            Some(mark) if text.as_bytes()[mark] == b'.' && text.len() - mark != ".000".len() => None,
            Some(_) => parse(text, ','),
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
            let message = format!("{} has a different decimal mark from the number on line {earlier}", quoted(text));
            invalid(message, "write all numbers in the same way, as in 1234.5")
        })?;
        Ok(Some(value))
    }

    pub(super) fn guessed_wrong(&self) -> bool {
        self.mark.guessed_wrong()
    }

    /// Reports an ambiguous number, unless its mark is the one that the caller expects in such a file.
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
    parse(text, '.').or_else(|| parse(text, ',')).is_some()
}

fn parse(text: &str, decimal_mark: char) -> Option<i128> {
    Decimal::parse(text, decimal_mark)?.billionths()
}
