//! Dates and times of day, as logs and spreadsheets spell them.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::convention::Convention;
use super::errors::{invalid, quoted};
use crate::diagnostics::Diagnostic;

/// Spellings with one meaning. A short year comes before a long one, which would read `26` as the year 26.
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y. %m. %d.",
    "%d.%m.%y",
    "%d.%m.%Y",
    "%d/%b/%Y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
];
/// Spellings with the day first, and the same with the month first.
const EITHER_ORDER: &[(&str, &str)] = &[("%d/%m/%y", "%m/%d/%y"), ("%d/%m/%Y", "%m/%d/%Y"), ("%d-%m-%Y", "%m-%d-%Y")];
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M"];
const EARLIEST_YEAR: i16 = 1900;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Order {
    #[default]
    MonthFirst,
    DayFirst,
}

pub(super) struct Moment {
    /// Nanoseconds since 1970; without an offset, as if in UTC.
    pub(super) nanos: i128,
    pub(super) offset: Option<Offset>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Dates {
    order: Convention<Order>,
    /// The last date and its text, which the next row probably shares.
    last: Option<(String, Date)>,
    several_days: bool,
}

impl Dates {
    /// `None` if the text is no date.
    pub(super) fn read(&mut self, text: &str, line: u64) -> Result<Option<Moment>, Diagnostic> {
        let text = text.trim_start_matches('[').trim_end_matches(']');
        if let Some(moment) = iso(text) {
            self.several_days = true;
            return Ok(Some(moment));
        }
        let Some((date, rest)) = self.date(text, line)? else { return Ok(None) };
        let rest = rest.trim_start_matches([' ', ',', 'T', 't', ':', '_']);
        let time = if rest.is_empty() { Some((Time::MIN, None)) } else { time_of_day(rest) };
        Ok(time.and_then(|(time, offset)| moment(date, time, offset)))
    }

    fn date<'a>(&mut self, text: &'a str, line: u64) -> Result<Option<(Date, &'a str)>, Diagnostic> {
        if let Some((spelling, date)) = &self.last
            && let Some(rest) = text.strip_prefix(spelling.as_str()).filter(|rest| ends_a_date(rest))
        {
            return Ok(Some((*date, rest)));
        }
        let found = match DATES.iter().find_map(|format| date_prefix(format, text)) {
            Some(found) => Some(found),
            None => self.in_either_order(text, line)?,
        };
        if let Some((date, rest)) = found {
            self.several_days |= self.last.as_ref().is_some_and(|(_, last)| *last != date);
            self.last = Some((text[..text.len() - rest.len()].to_owned(), date));
        }
        Ok(found)
    }

    fn in_either_order<'a>(&mut self, text: &'a str, line: u64) -> Result<Option<(Date, &'a str)>, Diagnostic> {
        let day_first = EITHER_ORDER.iter().find_map(|(format, _)| date_prefix(format, text));
        let month_first = EITHER_ORDER.iter().find_map(|(_, format)| date_prefix(format, text));
        let order = match (day_first, month_first) {
            _ if day_first == month_first => return Ok(day_first),
            (Some(_), Some(_)) => self.order.guess(text, line),
            _ => {
                let order = if day_first.is_some() { Order::DayFirst } else { Order::MonthFirst };
                self.order.prove(order, line).map_err(|earlier| {
                    let message =
                        format!("{} has the day and the month in a different order from line {earlier}", quoted(text));
                    invalid(message, "write dates as year-month-day, as in 2026-03-04")
                })?;
                order
            }
        };
        Ok(if order == Order::DayFirst { day_first } else { month_first })
    }

    pub(super) fn guessed_wrong(&self) -> bool {
        self.order.guessed_wrong()
    }

    /// Forgets a date that may have been guessed at.
    pub(super) fn rewind(&mut self) {
        self.last = None;
    }

    /// Whether no date has shown that the day or the month comes first.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.order.open_ambiguity().is_some()
    }

    /// A date that could be two. Within one day that makes no difference to a run.
    pub(super) fn ambiguity(&self) -> Option<Diagnostic> {
        let (text, line) = self.order.open_ambiguity().filter(|_| self.several_days)?;
        let message = format!("{} could have the day or the month first, and no other date shows which", quoted(text));
        Some(invalid(message, "write dates as year-month-day, as in 2026-03-04").at_line(line))
    }
}

fn iso(text: &str) -> Option<Moment> {
    if text.as_bytes().get(4) != Some(&b'-') && text.as_bytes().get(8) != Some(&b'T') {
        return None;
    }
    let pieces = Pieces::parse(text).ok()?;
    moment(pieces.date(), pieces.time().unwrap_or(Time::MIN), pieces.to_numeric_offset())
}

/// A date of this century in digits alone, as in `20261113` or `20261113073540`. No Unix time since 1977 is so long.
pub(super) fn compact(text: &str) -> Option<Moment> {
    if !matches!(text.len(), 8 | 12 | 14) || !text.starts_with("20") || !text.bytes().all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    iso(&format!("{}T{:0<6}", &text[..8], &text[8..]))
}

fn moment(date: Date, time: Time, offset: Option<Offset>) -> Option<Moment> {
    let instant = offset.unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(time)).ok()?;
    Some(Moment { nanos: instant.as_nanosecond(), offset })
}

fn ends_a_date(rest: &str) -> bool {
    !rest.starts_with(|c: char| c.is_ascii_digit())
}

fn date_prefix<'a>(format: &str, text: &'a str) -> Option<(Date, &'a str)> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let (date, rest) = (parsed.to_date().ok()?, text.get(length..)?);
    (date.year() >= EARLIEST_YEAR && ends_a_date(rest)).then_some((date, rest))
}

/// A time of day, and its offset from UTC if it has one.
pub(super) fn time_of_day(text: &str) -> Option<(Time, Option<Offset>)> {
    if text.contains([',', '\u{202f}']) {
        return time_of_day(&text.replace(',', ".").replace('\u{202f}', " "));
    }
    TIMES.iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let zone = text.get(length..)?.trim_start();
        let offset = match zone.trim_start_matches("UTC").trim_start_matches("GMT") {
            "" if zone.is_empty() => None,
            "" | "Z" | "z" => Some(Offset::UTC),
            offset => ["%z", "%:z"].iter().find_map(|format| BrokenDownTime::parse(format, offset).ok())?.offset(),
        };
        Some((parsed.to_time().ok()?, offset))
    })
}
