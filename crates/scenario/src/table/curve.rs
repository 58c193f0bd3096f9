//! Concurrent users over time.

use quotasim_engine::model::WallClock;
use quotasim_engine::{Amount, Span, Time};
use rustc_hash::FxHashSet;

use super::analytics;
use super::errors::{invalid, quoted};
use super::header::words;
use super::record::Record;
use super::series::{Sample, Series};
use super::times::TimeColumn;
use crate::diagnostics::{Diagnostic, Diagnostics, Parsed};
use crate::files::File;
use crate::units::ONE;

const USERS_WORDS: &[&str] =
    &["users", "user", "players", "player", "ccu", "ccus", "pccu", "concurrent", "concurrents"];
const CONCURRENT_WORDS: &[&str] = &["ccu", "ccus", "pccu", "concurrent", "concurrents", "peak", "online"];
/// Words for all who came within a period.
const VISITOR_WORDS: &[&str] = &["dau", "daus", "wau", "waus", "mau", "maus", "visits", "visitors", "unique"];
const PERIOD_WORDS: &[&str] = &["daily", "weekly", "monthly", "day", "week", "month"];
/// A day, less the hour that it may lose to daylight saving time.
const NEARLY_A_DAY: i128 = 23 * 3_600 * ONE;

/// Users at strictly rising times, from 0s.
#[derive(Debug)]
pub struct Curve {
    pub points: Vec<(Time, Amount)>,
    /// The real time of its first row.
    pub clock: Option<WallClock>,
    pub warnings: Vec<Diagnostic>,
    times: TimeColumn,
    zero: i128,
}

impl Curve {
    /// Reads the named column, or else the one that holds the users.
    ///
    /// Of an export with a block of rows for each platform or country, the block named `Total` is the curve.
    pub fn read(source: &File, column: Option<&str>) -> Result<Self, Diagnostics> {
        let wanted = column.map(words);
        let is_wanted = |name: &str| wanted.as_ref().map_or_else(|| is_users_name(name), |wanted| wanted == name);
        let mut series = Series::read(source, is_wanted, "time,users")?;
        let users = column.map_or_else(|| users_column(&series), |name| series.header.named(name))?;
        keep_total_block(&mut series);
        let mut samples = series.samples(users, "users")?;
        if series.separator.is_none() {
            samples = sum_of_breakdowns(samples, &series.records);
        }
        let samples = in_order(samples)?;
        let step = samples.windows(2).map(|pair| pair[1].nanos - pair[0].nanos).min();
        let mut warnings = Vec::from_iter(check_concurrency(&series, users, step)?);
        let zero = samples.first().map_or(0, |sample| sample.nanos);
        let clock = series.times.clock_at(zero);
        warnings.extend(count_gaps(&samples, step.filter(|_| clock.is_some())));
        let point = |sample: &Sample| {
            let users = Amount(u64::try_from(sample.value? * i128::from(Amount::ONE.0) / ONE).unwrap_or(u64::MAX));
            Some((Time((sample.nanos - zero) as u64), users))
        };
        let mut points: Vec<_> = samples.iter().filter_map(point).collect();
        match points.first() {
            Some(&(at, users)) if at > Time::ZERO => points.insert(0, (Time::ZERO, users)),
            Some(_) => {}
            None => {
                return Err(invalid("no row has a number of users", "fill in the column")
                    .at_line(series.header.line)
                    .into());
            }
        }
        Ok(Self { points, clock, warnings, times: series.times, zero })
    }

    /// Nanoseconds from the first row to a time on the clock, or the length of a duration.
    pub(crate) fn since_first_row(&self, text: &str) -> Option<i128> {
        self.times.since(self.zero, text)
    }

    pub(crate) fn length(&self) -> Span {
        Span(self.points.last().map_or(0, |(at, _)| at.0))
    }

    /// The part from `start` on, which becomes 0s.
    pub(crate) fn points_from(&self, start: Time) -> Vec<(Time, f64)> {
        let (before, after) = self.points.split_at(self.points.partition_point(|(at, _)| *at <= start));
        let first = before.last().map(|&(from, low)| {
            let rise = after.first().map_or(0.0, |&(until, high)| {
                (high.as_f64() - low.as_f64()) * (start - from).as_secs_f64() / (until - from).as_secs_f64()
            });
            (Time::ZERO, low.as_f64() + rise)
        });
        first.into_iter().chain(after.iter().map(|&(at, users)| (Time::at(at - start), users.as_f64()))).collect()
    }
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(' ').any(|word| words.contains(&word))
}

fn is_users_name(name: &str) -> bool {
    has_word(name, USERS_WORDS)
}

fn counts_visitors(name: &str) -> bool {
    let is_of_period = has_word(name, PERIOD_WORDS) && (has_word(name, &["active"]) || is_users_name(name));
    (has_word(name, VISITOR_WORDS) || is_of_period) && !has_word(name, CONCURRENT_WORDS)
}

fn users_column(series: &Series) -> Parsed<usize> {
    let (header, numeric) = (&series.header, series.numeric_columns());
    let tests: [fn(&str) -> bool; 4] = [
        |name| name == "users",
        |name| name == "total",
        |name| is_users_name(name) && !counts_visitors(name),
        |_| true,
    ];
    for test in tests {
        if let [column] = numeric.iter().filter(|&&column| test(header.name(column))).collect::<Vec<_>>()[..] {
            return Ok(*column);
        }
    }
    if numeric.is_empty() {
        let named = header.all(is_users_name).first().copied();
        return named
            .ok_or_else(|| header.lacks("column of numbers").help("add a column named `users`").at_line(header.line));
    }
    let names: Vec<String> =
        numeric.iter().map(|&column| format!("{} (column {})", quoted(&header.cells[column]), column + 1)).collect();
    let message = format!("several columns could be the users: {}", names.join(", "));
    Err(invalid(message, "choose one, as in `shape: {file: FILE, column: NAME}`, or name it `users`")
        .at_line(header.line))
}

/// Refuses a count of all who came in a day or a month, which is many times the concurrent users, and warns of what
/// may be such a count.
fn check_concurrency(series: &Series, column: usize, step: Option<i128>) -> Parsed<Option<Diagnostic>> {
    let (name, is_daily) = (series.header.name(column), step.is_some_and(|step| step >= NEARLY_A_DAY));
    let is_in_doubt = is_daily && !has_word(name, CONCURRENT_WORDS);
    let help = "export concurrent users, with several samples a day";
    if is_daily && series.separator.is_none() {
        let message = "this answer has one value a day or fewer, so it may be active users and not concurrent users";
        Err(invalid(message, "query `PeakConcurrentPlayers` by `OneMinute`, `HalfHour` or `OneHour`"))
    } else if counts_visitors(name) || (is_in_doubt && has_word(name, &["active"])) {
        let name = quoted(&series.header.cells[column]);
        let message = format!("{name} counts all who came in a period, and a shape is of concurrent users");
        Err(invalid(message, help).at_line(series.header.line))
    } else {
        let message = "the curve has one value a day or fewer, and is taken as concurrent users";
        Ok((is_in_doubt && series.times.clock_at(0).is_some())
            .then(|| invalid(message, format!("if these are daily active users, {help}"))))
    }
}

/// One warning for all the empty cells, and for the absent rows of a series that has a regular `step`.
fn count_gaps(samples: &[Sample], step: Option<i128>) -> Option<Diagnostic> {
    let gaps = || samples.windows(2).map(|pair| (pair[1].nanos - pair[0].nanos, pair[1].line));
    let is_regular = |step: &i128| {
        gaps().all(|(gap, _)| gap % step == 0)
            && gaps().filter(|(gap, _)| gap == step).count() * 4 >= gaps().count() * 3
    };
    let step = step.filter(is_regular);
    let absent = gaps().filter_map(|(gap, line)| Some((gap / step? - 1, line))).filter(|(rows, _)| *rows > 0);
    let empty = samples.iter().filter(|sample| sample.value.is_none()).map(|sample| (1, sample.line));
    let (missing, line) = absent.chain(empty).reduce(|all, more| (all.0 + more.0, all.1.min(more.1)))?;
    let all = missing + samples.iter().filter(|sample| sample.value.is_some()).count() as i128;
    let verb = if missing == 1 { "is" } else { "are" };
    let message = format!("{missing} of the curve's {all} samples {verb} missing, and the curve goes straight across");
    Some(Diagnostic::new(message).note("this is the first gap").at_line(line))
}

/// The other blocks are parts of the total, so each of their times must be one of its times.
fn keep_total_block(Series { header, records, times, errors, .. }: &mut Series) {
    let is_total = |record: &Record, column| record.text(column).eq_ignore_ascii_case("total");
    let time = |record: &Record| times.text(record).unwrap_or_default().into_owned();
    let times_repeat = records.iter().map(time).collect::<FxHashSet<_>>().len() < records.len();
    let mut others = (0..header.cells.len()).filter(|&column| times_repeat && !times.uses(column));
    let Some(column) = others.find(|&column| records.iter().any(|record| is_total(record, column))) else { return };
    let parts: Vec<Record> = records.extract_if(.., |record| !is_total(record, column)).collect();
    let mut known: FxHashSet<String> = records.iter().map(time).collect();
    for part in parts.iter().filter(|part| known.insert(time(part))) {
        let message = format!("the `Total` block has no row at {}", quoted(&time(part)));
        let help = "add that row or correct its label, or delete the other rows of that time";
        errors.add(invalid(message, help).at_line(part.line));
    }
}

/// The Analytics Query API gives no total beside its breakdowns. Where answers overlap, the first counts.
fn sum_of_breakdowns(samples: Vec<Sample>, records: &[Record]) -> Vec<Sample> {
    let mut seen = FxHashSet::default();
    let distinct = samples
        .into_iter()
        .zip(records)
        .filter(|(sample, record)| seen.insert((sample.nanos, analytics::breakdowns(record).collect::<Vec<_>>())));
    let mut samples: Vec<Sample> = distinct.map(|(sample, _)| sample).collect();
    samples.sort_by_key(|sample| sample.nanos);
    samples.dedup_by(|part, sum| {
        let is_same_time = part.nanos == sum.nanos;
        if is_same_time {
            sum.value = sum.value.zip(part.value).map(|(sum, part)| sum + part);
        }
        is_same_time
    });
    samples
}

/// Rows may run from the oldest or from the newest.
fn in_order(mut samples: Vec<Sample>) -> Result<Vec<Sample>, Diagnostics> {
    if samples.windows(2).all(|pair| pair[0].nanos > pair[1].nanos) {
        samples.reverse();
    }
    let mut errors = Diagnostics::default();
    for pair in samples.windows(2).filter(|pair| pair[0].nanos >= pair[1].nanos) {
        let message = format!("this row's time is not later than the time on line {}", pair[0].line);
        let help = "keep one row for each time, in order; if there are several blocks of rows, label their sum `Total`";
        errors.add(invalid(message, help).at_line(pair[1].line));
    }
    errors.or(samples)
}
