//! A column of times: numbers, durations, times of day or dates.

use std::borrow::Cow;
use std::ops::Range;

use jiff::civil::Time;
use quotasim_engine::Span;
use quotasim_engine::model::{WallClock, Zone};

use super::dates::{Dates, compact, time_of_day};
use super::errors::{invalid, quoted};
use super::header::Header;
use super::numbers::Numbers;
use super::record::Record;
use crate::diagnostics::{Diagnostic, Parsed};
use crate::units::{self, Decimal, ONE};

const HOUR: i128 = 3_600 * ONE;
const DAY: i128 = 24 * HOUR;
/// The longest that a table may span.
const LONGEST: i128 = 36_500 * DAY;
/// The years 2000 to 2050 as a spreadsheet counts days.
const SERIAL_DATES: Range<i128> = 36_526 * ONE..54_789 * ONE;
/// The years 2001 to 2286 in Unix time.
const UNIX_TIMES: Range<i128> = 1_000_000_000 * ONE..10_000_000_000 * ONE;
/// Units that mean something else in a column's name. In an nginx log, `msec` holds seconds.
const NOT_UNITS: &[&str] = &["m", "d", "w", "wk", "wks", "week", "weeks", "msec", "frame", "frames"];
/// Units in German, Spanish, Portuguese, French and Italian, without the words that also mean a time of day.
const FOREIGN_UNITS: &[(&[&str], i128)] = &[
    (&["minuten", "minuto", "minutos", "minuti"], 60 * ONE),
    (&["stunde", "stunden", "horas", "heures", "ore"], HOUR),
    (&["tag", "tage", "día", "días", "dia", "dias", "jour", "jours", "giorno", "giorni"], DAY),
];
const NAMES: &[&str] = &["time", "timestamp", "datetime", "date", "t", "ts", "at", "when", "elapsed", "epoch", "msec"];
/// Words that may stand beside a name or a unit. Others make it another column, such as `response time`.
const QUALIFIERS: &[&str] =
    &["utc", "gmt", "local", "iso", "iso8601", "unix", "in", "stamp", "start", "started", "created", "of", "and"];

/// Whether a column of this name, in lower-case words, holds the rows' times.
pub(super) fn is_time_name(name: &str) -> bool {
    let names_time = |word| NAMES.contains(&word) || unit_in_name(word).is_some();
    name.split(' ').any(names_time) && name.split(' ').all(|word| names_time(word) || QUALIFIERS.contains(&word))
}

fn unit_in_name(word: &str) -> Option<i128> {
    units::nanoseconds_in(word).filter(|_| !NOT_UNITS.contains(&word)).map(i128::from)
}

/// The nanoseconds in a duration such as `1h 30m`. A comma in it could mark decimals or thousands, so it is refused.
fn duration(text: &str) -> Option<i128> {
    let term = |(digits, unit): (&str, &str)| {
        let number = Decimal::parse(digits, '.').filter(|_| !digits.contains([',', '-']))?.billionths()?;
        Some(number.checked_mul(units::nanoseconds_in(unit)?.into())? / ONE)
    };
    units::duration_terms(text).map(term).sum()
}

/// A word such as `day` is a unit only where there is no other, as in `Time of day (s)`, nor any word that is not about
/// time, as in `Launch day time`.
fn unit_of_column(name: &str) -> Option<i128> {
    const ALSO_NOUNS: &[&str] =
        &["second", "minute", "hour", "day", "minuto", "stunde", "tag", "día", "dia", "jour", "giorno"];
    let is_plain = is_time_name(name) || !name.contains(' ');
    let sure = name.split(' ').filter(|word| !ALSO_NOUNS.contains(word));
    let mut words = sure.chain(name.split(' ').filter(|_| is_plain));
    let foreign = |word| FOREIGN_UNITS.iter().find(|(words, _)| words.contains(&word)).map(|(_, unit)| *unit);
    words.find_map(|word| unit_in_name(word).or_else(|| foreign(word)))
}

pub(super) fn is_time(text: &str) -> bool {
    matches!(TimeColumn::default().spelled(text, 0, &mut Numbers::default()), Ok(Some(_)))
}

/// The ways to write a time. Each has a different zero, so a column must use only one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum TimeKind {
    Elapsed,
    Epoch,
    Clock,
    LocalDate,
    DateWithOffset,
}

#[derive(Clone, Debug, Default)]
pub(super) struct TimeColumn {
    column: usize,
    /// A column with the date, where `column` has only the time of day.
    date_column: Option<usize>,
    /// The unit of bare numbers, if the header gives it.
    unit: Option<i128>,
    named_date: bool,
    dates: Dates,
    first: Option<(TimeKind, i128, u64)>,
    /// The first bare number, while every one so far could be a spreadsheet's date.
    maybe_serial_date: Option<(String, u64)>,
    last_clock: i128,
    /// The first line with a whole number over an hour's seconds that has no unit and is no Unix time.
    maybe_milliseconds: Option<(String, u64)>,
    /// The first offset from UTC, in seconds.
    offset: Option<i32>,
    /// The last date or time of day. A busy log repeats it in many rows, and a date is slow to parse.
    last_written: Option<(String, i128)>,
}

impl TimeColumn {
    /// The column that the header names as the time, if any.
    pub(super) fn named(header: &Header) -> Option<Self> {
        let candidates = header.all(is_time_name);
        let with_word = |word| candidates.iter().copied().find(|&at| header.name(at).split(' ').any(|w| w == word));
        let (time, date) = (with_word("time").or(with_word("hour")), with_word("date").or(with_word("day")));
        // Beside a `timestamp`, a `time` is often how long the call took.
        let column = with_word("timestamp").or(time).or(candidates.first().copied())?;
        let (date_column, named_date) = (date.filter(|&date| date != column), header.name(column).starts_with("date"));
        Some(Self { date_column, named_date, ..Self::at(header, column) })
    }

    /// A column whose name is none that we know for a time, but may still give a unit: `Minutes since launch`.
    pub(super) fn at(header: &Header, column: usize) -> Self {
        let unit = unit_of_column(header.name(column));
        Self { column, unit, ..Self::default() }
    }

    /// This column, with a unit for its bare numbers that wins over the header's.
    pub(super) fn in_unit(self, unit: Option<Span>) -> Self {
        Self { unit: unit.map(|unit| unit.0.into()).or(self.unit), ..self }
    }

    pub(super) fn column(&self) -> usize {
        self.column
    }

    pub(super) fn uses(&self, column: usize) -> bool {
        self.column == column || self.date_column == Some(column)
    }

    /// The row's time as it is written.
    pub(super) fn text<'a>(&self, record: &'a Record) -> Result<Cow<'a, str>, Diagnostic> {
        let text = record.cell(self.column)?;
        let Some(date) = self.date_column.map(|column| record.cell(column)).transpose()? else {
            return Ok(text.into());
        };
        Ok(if time_of_day(text).is_some() { format!("{date} {text}").into() } else { text.into() })
    }

    /// The row's time in nanoseconds, from a zero that all the rows share.
    pub(super) fn read(&mut self, record: &Record, numbers: &mut Numbers) -> Result<i128, Diagnostic> {
        let text = self.text(record)?;
        if let Some((_, nanos)) = self.last_written.as_ref().filter(|(last, _)| *last == text) {
            return Ok(*nanos);
        }
        let (kind, nanos) = self.spelled(&text, record.line, numbers)?.ok_or_else(|| {
            let message =
                if text.is_empty() { "the row has no time".into() } else { format!("{} is not a time", quoted(&text)) };
            let help = "write seconds, as in 90, or a date and time, as in 2026-03-04 21:30:00; or delete the row";
            invalid(message, help)
        })?;
        let (first_kind, first, first_line) = *self.first.get_or_insert((kind, nanos, record.line));
        if kind != first_kind {
            let message = format!("{} has a different time format from line {first_line}", quoted(&text));
            return Err(invalid(message, "use one format for all times, either always or never with a time zone"));
        }
        if (nanos - first).abs() > LONGEST {
            let message = format!("{} is over 100 years from the time on line {first_line}", quoted(&text));
            return Err(invalid(message, "correct this time"));
        }
        if !matches!(kind, TimeKind::Elapsed | TimeKind::Epoch) {
            self.last_written = Some((text.into_owned(), nanos));
        }
        Ok(nanos)
    }

    fn spelled(&mut self, text: &str, line: u64, numbers: &mut Numbers) -> Parsed<Option<(TimeKind, i128)>> {
        let may_be_date =
            self.unit.is_none_or(|unit| unit == DAY) && self.first.is_none_or(|(kind, ..)| kind == TimeKind::LocalDate);
        if let Some(moment) = may_be_date.then(|| compact(text)).flatten() {
            return Ok(Some((TimeKind::LocalDate, moment.nanos)));
        }
        if text.bytes().all(|byte| byte != b':')
            && let Some(number) = numbers.read(text, line)?
        {
            return Ok(self.bare_number(number, text, line));
        }
        if let Some(moment) = self.dates.read(text, line)? {
            self.offset = self.offset.or(moment.offset.map(|offset| offset.seconds()));
            let kind = if moment.offset.is_some() { TimeKind::DateWithOffset } else { TimeKind::LocalDate };
            return Ok(Some((kind, moment.nanos)));
        }
        if let Some((time, _)) = time_of_day(text) {
            return Ok(Some((TimeKind::Clock, self.on_the_clock(time))));
        }
        Ok(duration(text).map(|nanos| (TimeKind::Elapsed, nanos)))
    }

    fn bare_number(&mut self, number: i128, text: &str, line: u64) -> Option<(TimeKind, i128)> {
        if let Some(unit) = self.unit {
            let nanos = number.checked_mul(unit)? / ONE;
            let is_epoch = self.first.map_or(UNIX_TIMES.contains(&nanos), |(kind, ..)| kind == TimeKind::Epoch);
            return Some((if is_epoch { TimeKind::Epoch } else { TimeKind::Elapsed }, nanos));
        }
        if !SERIAL_DATES.contains(&number) {
            self.maybe_serial_date = None;
        } else if self.named_date {
            // Spreadsheets keep days, to about a millisecond.
            return Some((TimeKind::LocalDate, (number * 86_400 + 500_000) / 1_000_000 * 1_000_000));
        } else if self.first.is_none() {
            self.maybe_serial_date = Some((text.to_owned(), line));
        }
        if self.maybe_milliseconds.is_none() && (HOUR..UNIX_TIMES.start).contains(&number) && number % ONE == 0 {
            self.maybe_milliseconds = Some((text.to_owned(), line));
        }
        // Unix time in seconds reaches 10^11 in the year 5138, so anything greater is in a finer unit.
        let is_elapsed = matches!(self.first, Some((TimeKind::Elapsed, ..)));
        Some(match (number / ONE).max(1).ilog10() {
            0..=8 => (TimeKind::Elapsed, number),
            9..=10 => (if is_elapsed { TimeKind::Elapsed } else { TimeKind::Epoch }, number),
            11..=13 => (TimeKind::Epoch, number / 1_000),
            14..=16 => (TimeKind::Epoch, number / 1_000_000),
            _ => (TimeKind::Epoch, number / ONE),
        })
    }

    /// A time of day that is well before the last one is on the next day.
    fn on_the_clock(&mut self, time: Time) -> i128 {
        let since_midnight = time.duration_since(Time::MIN).as_nanos();
        let ahead = (since_midnight - self.last_clock).rem_euclid(DAY);
        let is_late_row = self.first.is_some() && ahead > DAY - HOUR;
        self.last_clock += if is_late_row { ahead - DAY } else { ahead };
        self.last_clock
    }

    /// What the clock shows at a time that was read, unless the times are elapsed ones.
    pub(super) fn clock_at(&self, nanos: i128) -> Option<WallClock> {
        self.clock_of(self.first?.0, nanos)
    }

    fn clock_of(&self, kind: TimeKind, nanos: i128) -> Option<WallClock> {
        let offset = self.offset.unwrap_or(0);
        let (nanos, zone) = match kind {
            TimeKind::Elapsed => return None,
            TimeKind::Clock => (nanos.rem_euclid(DAY), Zone::Undated),
            _ if self.dates.is_in_doubt() => ((nanos + i128::from(offset) * ONE).rem_euclid(DAY), Zone::Undated),
            TimeKind::LocalDate => (nanos, Zone::Local),
            TimeKind::Epoch | TimeKind::DateWithOffset => (nanos, Zone::Offset(offset)),
        };
        // Dates after 2116 leave no room for a run.
        Some(WallClock { since_epoch: Span(u64::try_from(nanos).ok().filter(|nanos| *nanos < Span::LONGEST.0)?), zone })
    }

    /// Nanoseconds from this column's time `zero` to a time that a setting gives: on the clock, or as a duration.
    pub(super) fn since(&self, zero: i128, text: &str) -> Option<i128> {
        let mut setting = Self { dates: self.dates.clone(), ..Self::default() };
        match setting.spelled(text, 0, &mut Numbers::default()).ok()?? {
            (TimeKind::Elapsed, nanos) => Some(nanos),
            (kind, nanos) => Some(self.clock_at(zero)?.until(setting.clock_of(kind, nanos)?)),
        }
    }

    pub(super) fn guessed_wrong(&self) -> bool {
        self.dates.guessed_wrong()
    }

    /// Prepares for another pass, keeping what this one has learned of the spelling.
    pub(super) fn rewind(&mut self) {
        self.dates.rewind();
        (self.first, self.last_clock, self.last_written) = (None, 0, None);
    }

    /// A time that was taken as seconds from the start, in a file whose author may have meant milliseconds.
    pub(super) fn unknown_unit(&self) -> Option<Diagnostic> {
        let (text, line) = self.maybe_milliseconds.as_ref()?;
        let message = format!("{} could be seconds or milliseconds", quoted(text));
        Some(invalid(message, "under `replay`, write `time_unit: s` or `time_unit: ms`").at_line(*line))
    }

    /// A time that could mean two things.
    pub(super) fn ambiguity(&self) -> Option<Diagnostic> {
        self.dates.ambiguity().or_else(|| {
            let (text, line) = self.maybe_serial_date.as_ref()?;
            let message = format!("{} could be seconds, or a date as a spreadsheet stores it", quoted(text));
            Some(invalid(message, "name the column `seconds` or `date`").at_line(*line))
        })
    }
}
