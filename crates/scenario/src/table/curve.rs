//! Concurrent users over time.

use crate::files::File;
use quotasim_engine::{Amount, Time};
use rustc_hash::FxHashSet;

use super::errors::{invalid, quoted};
use super::header::{Header, words};
use super::numbers::{Numbers, is_number};
use super::reader::{Layout, Record, Start};
use super::times::{TimeColumn, is_time, is_time_name};
use crate::diagnostics::{Diagnostic, Diagnostics, Parsed};
use crate::units::ONE;

const MOST_ROWS: usize = 1_000_000;
const MOST_USERS: i128 = 1_000_000_000_000 * ONE;
const USERS_WORDS: &[&str] =
    &["users", "user", "players", "player", "ccu", "ccus", "pccu", "concurrent", "concurrents"];

/// Reads users at strictly rising times, the first of them 0s.
///
/// Of an export with a block of rows for each platform or country, the block named `Total` is the curve.
pub fn read_curve(source: &File) -> Result<Vec<(Time, Amount)>, Diagnostics> {
    let layout = match Layout::find(source, named_start)? {
        Some(layout) => layout,
        None => Layout::find(source, unnamed_start)?.ok_or_else(|| {
            invalid("the file has no table of times and users", "write the header `time,users`, and rows below it")
        })?,
    };
    let mut errors = Diagnostics::default();
    let mut records = records(source, &layout, &mut errors)?;
    let Some(first) = records.first() else {
        let error = invalid("there are no rows below the header", "add rows of a time and users");
        errors.add(error.at_line(layout.header.line));
        return Err(errors);
    };
    let mut times = TimeColumn::named(&layout.header).unwrap_or_else(|| unnamed_times(&layout.header, first));
    let users = users_column(&layout.header, &times, &records)?;
    keep_total_block(&mut records, &layout.header, &times, &mut errors);

    let mut numbers = Numbers::default();
    let mut read = points(&records, &mut times, users, &mut numbers);
    if times.guessed_wrong() || numbers.guessed_wrong() {
        times.rewind();
        read = points(&records, &mut times, users, &mut numbers);
    }
    // Where commas separate the cells, "1,200" users are twelve hundred.
    let ambiguities = [times.ambiguity(), numbers.ambiguity((layout.separator == b',').then_some(','))];
    let mut points = Vec::new();
    for point in ambiguities.into_iter().flatten().map(Err).chain(read) {
        point.map_or_else(|error| errors.add(error), |point| points.push(point));
    }
    in_order(errors.or(points)?)
}

fn is_users_name(name: &str) -> bool {
    name.split(' ').any(|word| USERS_WORDS.contains(&word))
}

fn named_start(rows: &[Vec<String>]) -> Option<Start> {
    let has = |row: &[String], test: fn(&str) -> bool| row.iter().any(|cell| test(&words(cell)));
    rows.iter().position(|row| has(row, is_time_name) && has(row, is_users_name)).map(Start::Header)
}

/// A table with a header in other words, or none, starts at its first row with a time.
fn unnamed_start(rows: &[Vec<String>]) -> Option<Start> {
    let is_wide = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
    let first = rows.iter().position(|row| is_wide(row) && row.iter().any(|cell| is_time(cell)))?;
    Some(first.checked_sub(1).filter(|&above| is_wide(&rows[above])).map_or(Start::Data(first), Start::Header))
}

fn records(source: &File, layout: &Layout, errors: &mut Diagnostics) -> Result<Vec<Record>, Diagnostic> {
    let (mut table, mut record, mut records) = (layout.open(source)?, Record::default(), Vec::new());
    while !errors.is_full() && table.read(&mut record)? {
        if records.len() == MOST_ROWS {
            return Err(invalid("a curve has at most 1,000,000 rows", "keep one row a minute").at_line(record.line));
        }
        table
            .check(&record)
            .map_or_else(|error| errors.add(error.at_line(record.line)), |()| records.push(record.clone()));
    }
    Ok(records)
}

/// The first column that can only be times, or else the first with numbers.
fn unnamed_times(header: &Header, first: &Record) -> TimeColumn {
    let find = |test: fn(&str) -> bool| (0..header.cells.len()).find(|&column| first.cell(column).is_ok_and(test));
    TimeColumn::at(header, find(|cell| is_time(cell) && !is_number(cell)).or_else(|| find(is_time)).unwrap_or(0))
}

fn users_column(header: &Header, times: &TimeColumn, records: &[Record]) -> Result<usize, Diagnostic> {
    let has_numbers = |&column: &usize| records.iter().any(|record| record.cell(column).is_ok_and(is_number));
    let numeric: Vec<usize> =
        (0..header.cells.len()).filter(|&column| !times.uses(column)).filter(has_numbers).collect();
    let tests: [fn(&str) -> bool; 4] = [|name| name == "users", |name| name == "total", is_users_name, |_| true];
    for test in tests {
        if let [column] = numeric.iter().filter(|&&column| test(header.name(column))).collect::<Vec<_>>()[..] {
            return Ok(*column);
        }
    }
    if numeric.is_empty() {
        let named = header.all(is_users_name).first().copied();
        return named.ok_or_else(|| {
            invalid("no column holds numbers of users", "add a column named `users`").at_line(header.line)
        });
    }
    let names: Vec<String> =
        numeric.iter().map(|&column| format!("{} (column {})", quoted(&header.cells[column]), column + 1)).collect();
    let message = format!("several columns could be the users: {}", names.join(", "));
    Err(invalid(message, "rename the correct column to `users`").at_line(header.line))
}

/// The other blocks are parts of the total, so each of their times must be one of its times.
fn keep_total_block(records: &mut Vec<Record>, header: &Header, times: &TimeColumn, errors: &mut Diagnostics) {
    let is_total = |record: &Record, column| record.bytes(column).eq_ignore_ascii_case(b"total");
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

struct Point {
    line: u64,
    nanos: i128,
    users: Amount,
}

fn points(records: &[Record], times: &mut TimeColumn, users: usize, numbers: &mut Numbers) -> Vec<Parsed<Point>> {
    let mut point = |record: &Record| {
        let nanos = times.read(record, numbers)?;
        let text = record.cell(users)?;
        let count = numbers.read(text, record.line)?.filter(|count| (0..=MOST_USERS).contains(count));
        let message = || match text {
            "" => "the row has no users".to_owned(),
            _ => format!("{} is not a number of users", quoted(text)),
        };
        let count = count.ok_or_else(|| invalid(message(), "write a number from 0 up, or delete the row"))?;
        Ok(Point { line: record.line, nanos, users: Amount((count * i128::from(Amount::ONE.0) / ONE) as u64) })
    };
    records.iter().map(|record| point(record).map_err(|error: Diagnostic| error.at_line(record.line))).collect()
}

/// Rows may run from the oldest or from the newest.
fn in_order(mut points: Vec<Point>) -> Result<Vec<(Time, Amount)>, Diagnostics> {
    if points.windows(2).all(|pair| pair[0].nanos > pair[1].nanos) {
        points.reverse();
    }
    let mut errors = Diagnostics::default();
    for pair in points.windows(2).filter(|pair| pair[0].nanos >= pair[1].nanos) {
        let message = format!("this row's time is not later than the time on line {}", pair[0].line);
        let help = "keep one row for each time, in order; if there are several blocks of rows, label their sum `Total`";
        errors.add(invalid(message, help).at_line(pair[1].line));
    }
    let zero = points.first().map_or(0, |point| point.nanos);
    errors.or(points.iter().map(|point| (Time((point.nanos - zero) as u64), point.users)).collect())
}
