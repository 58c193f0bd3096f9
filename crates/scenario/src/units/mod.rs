//! Durations, sizes, rates, shares and numbers, as people type them.

mod format;
mod number;
mod parse;

pub use format::format;
pub(crate) use format::tidy;
pub(crate) use number::{parse_allowance, parse_whole};
pub use parse::parse;
pub(crate) use parse::{Rate, parse_rate, parse_span};

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In seconds.
    Duration,
    /// In bytes.
    Size,
    /// A whole number.
    Count,
    /// In events a second.
    Rate,
    /// A part of 1.
    Share,
    /// A number that may have a fraction.
    Number,
}

impl Kind {
    /// The kind that a value's unit shows, if it is a number with a unit.
    pub fn of_unit(text: &str) -> Option<Self> {
        let (digits, unit) = number::split(text);
        if digits.is_empty() || unit.is_empty() {
            None
        } else if unit == "%" {
            Some(Self::Share)
        } else if parse::split_rate(text).is_some() {
            Some(Self::Rate)
        } else if parse::bytes_in(unit).is_some() {
            Some(Self::Size)
        } else {
            let first_unit = unit.split(|letter: char| !letter.is_alphabetic()).next();
            first_unit.and_then(parse::nanoseconds_in).map(|_| Self::Duration)
        }
    }

    /// Whether only whole numbers are of this kind.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Size | Self::Count)
    }
}

pub(crate) fn days(span: quotasim_engine::Span) -> f64 {
    span.as_secs_f64() / 86_400.0
}

pub(crate) fn spell(span: quotasim_engine::Span) -> String {
    format(span.as_secs_f64(), Kind::Duration)
}
