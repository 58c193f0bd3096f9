//! Values written so that they read well and parse back.

use super::Unit;
use super::number::point_may_group;
use super::parse::{parse_rate, split_rate};

/// A number without the noise of floating-point arithmetic.
pub(crate) fn tidy(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}

/// The period in which a rate is written: its length in seconds, and its word, such as `min`.
pub fn rate_period(written: &str) -> Option<(f64, &str)> {
    let (_, word) = split_rate(written)?;
    Some((parse_rate(written).ok()?.period.as_secs_f64(), word))
}

/// As [`format`], but a rate has the same period as `written`, if that is a rate.
pub fn format_like(number: f64, unit: Unit, written: &str) -> String {
    match rate_period(written).filter(|_| unit == Unit::PerSecond) {
        Some((seconds, word)) => format!("{}/{word}", format(number * seconds, Unit::Number)),
        None => format(number, unit),
    }
}

/// A number as it is written in a scenario: `90s`, `40KB`, `3/min`, `0.1%`.
pub fn format(number: f64, unit: Unit) -> String {
    let first_whole = |units: &[(f64, &str)]| {
        let mut counts = units.iter().map(|&(size, symbol)| (tidy(number / size), symbol));
        counts.find_map(|(count, symbol)| (count >= 1.0 && count.fract() == 0.0).then(|| format!("{count}{symbol}")))
    };
    match unit {
        Unit::Seconds | Unit::Clock => match first_whole(&[(86_400.0, "d"), (3_600.0, "h"), (60.0, "m")]) {
            Some(whole) => whole,
            None if number > 0.0 && number < 1.0 => format!("{}ms", (number * 1e9).round() / 1e6),
            None => format!("{}s", tidy((number * 1e9).round() / 1e9)),
        },
        Unit::Bytes => {
            let bytes = number.round();
            let short = |&(size, symbol): &(f64, &str)| {
                let count = (bytes / size * 100.0).round() / 100.0;
                (count >= 1.0 && (count * size).round() == bytes).then(|| format!("{count}{symbol}"))
            };
            let units = [(1024f64.powi(3), "GB"), (1024f64.powi(2), "MB"), (1024.0, "KB")];
            units.iter().find_map(short).unwrap_or_else(|| format!("{bytes}B"))
        }
        Unit::Count => number.round().to_string(),
        Unit::PerSecond if number >= 100.0 => format!("{}/s", tidy(number)),
        Unit::PerSecond if number * 60.0 >= 1.0 || number == 0.0 => format!("{}/min", tidy(number * 60.0)),
        Unit::PerSecond if tidy(number * 3_600.0) >= 1.0 => format!("{}/h", tidy(number * 3_600.0)),
        Unit::PerSecond => format!("{}/day", tidy(number * 86_400.0)),
        Unit::Share => format!("{}%", tidy(number * 100.0)),
        Unit::Number => {
            let digits = tidy(number).to_string();
            if point_may_group(&digits) { digits + "0" } else { digits }
        }
    }
}
