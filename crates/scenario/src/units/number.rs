//! Numbers in a scenario, where the decimal mark is a point, and the spellings that could mean two things.

use super::decimal::{Decimal, is_group_mark};
use crate::diagnostics::Diagnostic;

/// The number at the start of `text`, and what follows it.
pub(super) fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let starts_with_digit = |rest: &str| rest.starts_with(|letter: char| letter.is_ascii_digit());
    let mut end = 0;
    for (index, letter) in text.char_indices() {
        let rest = &text[index + letter.len_utf8()..];
        let belongs = match letter {
            '0'..='9' | '.' => true,
            '+' | '-' => index == 0 || text[..index].ends_with(['e', 'E']),
            'e' | 'E' => index > 0 && starts_with_digit(rest.strip_prefix(['+', '-']).unwrap_or(rest)),
            _ => index > 0 && (letter == ',' || is_group_mark(letter)) && starts_with_digit(rest),
        };
        if !belongs {
            break;
        }
        end = index + letter.len_utf8();
    }
    (&text[..end], text[end..].trim_start())
}

/// A number of zero or more. `text` is the whole value that its `digits` are part of.
pub(super) fn parse_digits(digits: &str, text: &str) -> Result<f64, Diagnostic> {
    match Decimal::parse(digits, '.').and_then(|number| number.to_f64()) {
        Some(number) if number < 0.0 => {
            Err(Diagnostic::new(format!("`{text}` is negative")).help("write zero or more"))
        }
        Some(number) if number.is_finite() => Ok(number.abs()),
        Some(_) => Err(Diagnostic::new(format!("`{text}` is too large"))),
        None if digits.contains(',') => {
            Err(Diagnostic::new(format!("the comma in `{text}` does not separate thousands"))
                .help(format!("write decimals with a point, as in `{}`", text.replace('.', "").replace(',', "."))))
        }
        None => Err(not_a_number(text)),
    }
}

fn not_a_number(text: &str) -> Diagnostic {
    Diagnostic::new(format!("`{text}` is not a number")).help("write it in digits, as in `50000`, `50,000` or `1.5`")
}

/// Whether much of Europe would read the point as a mark between thousands, as in `1.234`.
pub(super) fn point_may_group(digits: &str) -> bool {
    digits.split_once('.').is_some_and(|(whole, fraction)| {
        matches!(whole.len(), 1..=3)
            && !whole.starts_with('0')
            && fraction.len() == 3
            && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
    })
}

pub(super) fn ambiguous_point(digits: &str, text: &str) -> Diagnostic {
    let thousands = text.replacen('.', "", 1);
    let decimal = match digits.trim_end_matches('0').trim_end_matches('.') {
        shorter if shorter != digits => text.replacen(digits, shorter, 1),
        _ => text.replacen(digits, &format!("{digits}0"), 1),
    };
    Diagnostic::new(format!("the point in `{text}` could mark thousands or decimals"))
        .help(format!("write `{thousands}` or `{decimal}`"))
}

pub(super) fn parse_plain(text: &str) -> Result<f64, Diagnostic> {
    match split(text) {
        (digits, "") => parse_digits(digits, text),
        ("", _) => Err(not_a_number(text)),
        (digits, unit) => {
            let in_full = parse_digits(digits, text)?
                * match unit {
                    "k" | "K" => 1e3,
                    "M" => 1e6,
                    _ => 1.0,
                };
            Err(Diagnostic::new(format!("`{text}` is not a plain number"))
                .help(format!("write it in digits without a unit, as in `{}`", super::tidy(in_full))))
        }
    }
}

/// A count that may have a fraction. `1.234` is refused, because it could mean 1234.
pub(crate) fn parse_allowance(text: &str) -> Result<f64, Diagnostic> {
    if point_may_group(text.trim()) { Err(ambiguous_point(text.trim(), text)) } else { parse_plain(text) }
}

/// A whole number, exact up to the greatest `u64`.
pub(crate) fn parse_whole(text: &str) -> Result<u64, Diagnostic> {
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    match parse_allowance(text)? {
        number if number.fract() != 0.0 => Err(Diagnostic::new(format!("`{text}` is not a whole number"))
            .help(format!("write `{}` or `{}`", number.floor(), number.ceil()))),
        number if number >= u64::MAX as f64 => Err(Diagnostic::new(format!("`{text}` is too large"))),
        number => Ok(number as u64),
    }
}
