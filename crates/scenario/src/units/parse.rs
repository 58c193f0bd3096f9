//! Numbers with units.

use quotasim_engine::Span;

use super::number::{ambiguous_point, parse_digits, parse_plain, parse_whole, point_may_group, split};
use super::{Unit, format, tidy};
use crate::bounds;
use crate::diagnostics::Diagnostic;

const SECOND: u64 = 1_000_000_000;

const TIME_UNITS: [(&[&str], u64); 9] = [
    (&["s", "sec", "secs", "second", "seconds"], SECOND),
    (&["m", "min", "mins", "minute", "minutes"], 60 * SECOND),
    (&["ms", "msec", "millis", "millisecond", "milliseconds"], 1_000_000),
    (&["h", "hr", "hrs", "hour", "hours"], 3_600 * SECOND),
    (&["d", "day", "days"], 86_400 * SECOND),
    (&["w", "wk", "wks", "week", "weeks"], 604_800 * SECOND),
    (&["us", "µs", "μs", "usec", "micros", "microsecond", "microseconds"], 1_000),
    (&["ns", "nsec", "nanos", "nanosecond", "nanoseconds"], 1),
    (&["frame", "frames"], Span::FRAME.0),
];

const SIZE_UNITS: [(&[&str], u64); 5] = [
    (&["b", "byte", "bytes"], 1),
    (&["kb", "kib", "kilobyte", "kilobytes"], 1 << 10),
    (&["mb", "mib", "megabyte", "megabytes"], 1 << 20),
    (&["gb", "gib", "gigabyte", "gigabytes"], 1 << 30),
    (&["tb", "tib", "terabyte", "terabytes"], 1 << 40),
];

fn look_up(units: &[(&[&str], u64)], unit: &str) -> Option<u64> {
    units.iter().find(|(names, _)| names.iter().any(|name| name.eq_ignore_ascii_case(unit))).map(|&(_, size)| size)
}

pub(crate) fn nanoseconds_in(unit: &str) -> Option<u64> {
    look_up(&TIME_UNITS, unit)
}

pub(crate) fn bytes_in(unit: &str) -> Option<u64> {
    look_up(&SIZE_UNITS, unit)
}

/// A regular expression, as JSON Schema takes it, that every text in this unit matches, and any text with a variable.
pub(crate) fn pattern(unit: Unit) -> String {
    const DIGITS: &str = r"\s*\+?[0-9.][^A-Za-z%/]*([eE][+-]?[0-9]+)?\s*";
    let any_of = |units: &[(&[&str], u64)]| {
        let in_any_case = |letter: char| format!("[{letter}{}]", letter.to_ascii_uppercase());
        let names = units.iter().flat_map(|(names, _)| *names).map(|name| name.chars().map(in_any_case).collect());
        names.collect::<Vec<String>>().join("|")
    };
    let value = match unit {
        Unit::Seconds | Unit::Clock => format!("({DIGITS}({}))+|[0.]+", any_of(&TIME_UNITS)),
        Unit::Bytes => format!("{DIGITS}({})?", any_of(&SIZE_UNITS)),
        Unit::Share => format!("{DIGITS}%|[0.]+"),
        Unit::PerSecond => format!("{DIGITS}(/|per ).+"),
        Unit::Count | Unit::Number => format!("{DIGITS}.*"),
    };
    format!(r"\$|^({value})\s*$")
}

/// Reads a value as seconds, bytes, events per second, a share of 1, or a plain number.
pub fn parse(text: &str, unit: Unit) -> Result<f64, Diagnostic> {
    let text = text.trim();
    let number = match unit {
        Unit::Seconds | Unit::Clock => parse_span(text).map(Span::as_secs_f64),
        Unit::Bytes => parse_size(text),
        Unit::Count => parse_whole(text).map(|count| count as f64),
        Unit::PerSecond => parse_rate(text).map(Rate::per_second),
        Unit::Share => parse_share(text),
        Unit::Number => parse_plain(text),
    }?;
    if unit.is_whole() && number > bounds::WHOLE {
        return Err(Diagnostic::new(format!("`{text}` is too large: the maximum is {:e}", bounds::WHOLE)));
    }
    Ok(number)
}

/// The digits and the unit of each part of a duration such as `1h 30m`. It ends after a part that has no digits.
pub(crate) fn duration_terms(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (digits, after) = split(rest?);
        let (unit, after) = after.split_at(after.find(|letter: char| !letter.is_alphabetic()).unwrap_or(after.len()));
        rest = Some(after).filter(|after| !digits.is_empty() && !after.trim().is_empty());
        Some((digits, unit))
    })
}

pub(crate) fn parse_span(text: &str) -> Result<Span, Diagnostic> {
    let not_a_duration = || {
        Diagnostic::new(format!("`{text}` is not a duration"))
            .help("write a number and a unit (ms, s, m, h or d), as in `90s`, `1.5h` or `1h 30m`")
    };
    let mut nanoseconds = 0.0;
    for (digits, unit) in duration_terms(text) {
        if digits.is_empty() {
            return Err(not_a_duration());
        }
        let number = parse_digits(digits, text)?;
        let scale = match nanoseconds_in(unit) {
            _ if unit == "M" => {
                return Err(Diagnostic::new(format!("the `M` in `{text}` could be minutes or months"))
                    .help(format!("write `{digits}min`, or a number of days")));
            }
            Some(1_000_000) if point_may_group(digits) && digits.ends_with('0') => {
                return Err(ambiguous_point(digits, text));
            }
            Some(scale) => scale,
            None if digits != text.trim() => return Err(not_a_duration()),
            None if number == 0.0 => 0,
            None => {
                return Err(Diagnostic::new(format!("`{text}` has no unit: is it seconds or minutes?"))
                    .help(format!("write `{digits}s` or `{digits}m`")));
            }
        };
        nanoseconds += number * scale as f64;
    }
    if nanoseconds > bounds::SPAN.0 as f64 {
        let most = format(bounds::SPAN.as_secs_f64(), Unit::Seconds);
        return Err(Diagnostic::new(format!("`{text}` is too long: a duration is at most {most}")));
    }
    Ok(Span(nanoseconds.round() as u64))
}

fn parse_size(text: &str) -> Result<f64, Diagnostic> {
    let (digits, unit) = split(text);
    let help = "write bytes, or as in `800B`, `1.2KB` or `4MB`";
    match if unit.is_empty() { Some(1) } else { bytes_in(unit) } {
        Some(1) if !digits.is_empty() => parse_whole(digits).map(|bytes| bytes as f64),
        Some(scale) if !digits.is_empty() => Ok((parse_digits(digits, text)? * scale as f64).round()),
        _ => Err(Diagnostic::new(format!("`{text}` is not a size")).help(help)),
    }
}

fn parse_share(text: &str) -> Result<f64, Diagnostic> {
    let (digits, unit) = split(text);
    if digits.is_empty() || !matches!(unit, "" | "%") {
        return Err(Diagnostic::new(format!("`{text}` is not a share")).help("write it as in `20%` or `0.1%`"));
    }
    let number = parse_digits(digits, text)?;
    if unit.is_empty() && number != 0.0 {
        let as_fraction = if number <= 1.0 { format!(" or `{}%`", tidy(number * 100.0)) } else { String::new() };
        return Err(Diagnostic::new(format!("`{text}` has no `%`")).help(format!("write `{digits}%`{as_fraction}")));
    }
    // Moving the point in the text makes 0.7% exactly equal to 0.007. A division would not.
    Ok(format!("{number}e-2").parse().unwrap_or(number / 100.0))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rate {
    pub(crate) amount: f64,
    pub(crate) period: Span,
}

impl Rate {
    pub(crate) fn per_second(self) -> f64 {
        self.amount / self.period.as_secs_f64()
    }

    pub(crate) fn per_day(self) -> f64 {
        self.amount * (86_400.0 / self.period.as_secs_f64())
    }
}

pub(super) fn split_rate(text: &str) -> Option<(&str, &str)> {
    let (amount, period) = text.split_once('/').or_else(|| text.split_once(" per "))?;
    Some((amount.trim(), period.trim()))
}

pub(crate) fn parse_rate(text: &str) -> Result<Rate, Diagnostic> {
    let not_a_rate =
        || Diagnostic::new(format!("`{text}` is not a rate")).help("write it as in `3/min`, `10/s` or `1/7s`");
    let (digits, period) = split_rate(text).ok_or_else(not_a_rate)?;
    if point_may_group(digits) && digits.ends_with('0') {
        return Err(ambiguous_point(digits, text));
    }
    let amount = parse_plain(digits)?;
    let period = match nanoseconds_in(period) {
        Some(_) if period == "M" => parse_span("1M")?,
        Some(nanoseconds) => Span(nanoseconds),
        None => parse_span(period).ok().filter(|period| *period > Span::ZERO).ok_or_else(not_a_rate)?,
    };
    if amount.max(amount / period.as_secs_f64()) > bounds::ALLOWANCE {
        let most = bounds::ALLOWANCE;
        let message = format!("`{text}` is too fast: a rate counts at most {most}, in its period or a second");
        return Err(Diagnostic::new(message));
    }
    Ok(Rate { amount, period })
}
