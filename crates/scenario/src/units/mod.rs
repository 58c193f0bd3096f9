//! Durations, sizes, rates, shares and numbers, as people type them.

mod clock;
mod decimal;
mod display;
mod format;
mod number;
mod parse;

use serde::{Deserialize, Serialize};

pub use clock::{clock_time, format_clock};
pub(crate) use decimal::{Decimal, ONE};
pub(crate) use format::tidy;
pub use format::{format, format_like, rate_period};
pub(crate) use number::{parse_allowance, parse_whole};
pub use parse::parse;
pub(crate) use parse::{Rate, bytes_in, duration_terms, nanoseconds_in, parse_rate, parse_span, pattern};

/// What a number measures: in a setting, a threshold, a result or a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// A number of things. In a scenario it must be whole.
    #[default]
    Count,
    /// A number in a scenario that may have a fraction.
    Number,
    Seconds,
    /// An instant, in seconds from the start of the run.
    Clock,
    Bytes,
    /// A part of a whole, where 1 is 100%.
    Share,
    PerSecond,
}

impl Unit {
    /// The unit that a value is written in, if it has one.
    pub fn written_in(text: &str) -> Option<Self> {
        let (digits, unit) = number::split(text);
        if digits.is_empty() || unit.is_empty() {
            None
        } else if unit == "%" {
            Some(Self::Share)
        } else if parse::split_rate(text).is_some() {
            Some(Self::PerSecond)
        } else if parse::bytes_in(unit).is_some() {
            Some(Self::Bytes)
        } else {
            let first_unit = unit.split(|letter: char| !letter.is_alphabetic()).next();
            first_unit.and_then(parse::nanoseconds_in).map(|_| Self::Seconds)
        }
    }

    /// Results call every plain number a count.
    pub fn in_results(self) -> Self {
        if self == Self::Number { Self::Count } else { self }
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Bytes | Self::Count)
    }
}

pub(crate) fn days(span: quotasim_engine::Span) -> f64 {
    span.as_secs_f64() / 86_400.0
}

pub(crate) fn spell(span: quotasim_engine::Span) -> String {
    format(span.as_secs_f64(), Unit::Seconds)
}
