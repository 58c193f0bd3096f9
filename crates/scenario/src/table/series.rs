//! A table of values over time, as a dashboard exports it. It is small enough to hold in memory.

use super::analytics;
use super::errors::{invalid, quoted};
use super::header::{Header, words};
use super::numbers::{Numbers, is_number};
use super::reader::{Layout, Start, top};
use super::record::Record;
use super::times::{TimeColumn, is_time, is_time_name};
use crate::diagnostics::{Diagnostic, Diagnostics, Parsed};
use crate::files::File;
use crate::units::ONE;

pub(super) const MOST_ROWS: usize = 1_000_000;
const LARGEST: i128 = 1_000_000_000_000 * ONE;
/// What programs write for a sample that they do not have.
const MISSING: &[&str] =
    &["", "-", "--", "\u{2013}", "\u{2014}", "null", "none", "nan", "na", "n/a", "#n/a", "undefined"];

pub(super) fn is_missing(text: &str) -> bool {
    text.len() < 10 && MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Taking an empty count as 0 would understate the load.
pub(super) fn no_count() -> Diagnostic {
    invalid("the row has no count", "write the count, or 0 if there were no calls")
}

pub(super) fn too_many_rows() -> Diagnostic {
    invalid("an export can have at most 1,000,000 rows", "export a shorter time, or one row a minute")
}

pub(super) struct Series {
    pub(super) header: Header,
    /// There is at least one.
    pub(super) records: Vec<Record>,
    pub(super) times: TimeColumn,
    /// `None` for the JSON of the Analytics Query API.
    pub(super) separator: Option<u8>,
    pub(super) errors: Diagnostics,
}

/// One row's time, and its value in billionths unless that is missing.
pub(super) struct Sample {
    pub(super) line: u64,
    pub(super) nanos: i128,
    pub(super) value: Option<i128>,
}

impl Series {
    /// `names_value` tells the name of the column of values, in lower-case words. `example` is a header to suggest.
    pub(super) fn read(source: &File, names_value: impl Fn(&str) -> bool, example: &str) -> Result<Self, Diagnostics> {
        let mut errors = Diagnostics::default();
        let (header, records, separator) = if top(source)?.trim_ascii_start().starts_with(b"{") {
            let (header, records) = analytics::read(source)?;
            (header, records, None)
        } else {
            let layout = match Layout::find(source, |rows| named_start(rows, &names_value))? {
                Some(layout) => layout,
                None => Layout::find(source, unnamed_start)?.ok_or_else(|| {
                    invalid(
                        "the file has no table of times and numbers",
                        format!("write the header `{example}`, and rows below it"),
                    )
                })?,
            };
            let records = records(source, &layout, &mut errors)?;
            (layout.header, records, Some(layout.separator))
        };
        let Some(first) = records.first() else {
            errors.add(invalid("there are no rows below the header", "add a row for each time").at_line(header.line));
            return Err(errors);
        };
        let times = TimeColumn::named(&header).unwrap_or_else(|| unnamed_times(&header, first));
        Ok(Self { header, records, times, separator, errors })
    }

    /// The columns that could hold the values.
    pub(super) fn numeric_columns(&self) -> Vec<usize> {
        if self.separator.is_none() {
            return vec![analytics::VALUE];
        }
        let has_numbers = |&column: &usize| self.records.iter().any(|record| record.cell(column).is_ok_and(is_number));
        (0..self.header.cells.len()).filter(|&column| !self.times.uses(column)).filter(has_numbers).collect()
    }

    /// A sample for each record. `what` names the values in an error.
    pub(super) fn samples(&mut self, column: usize, what: &str) -> Result<Vec<Sample>, Diagnostics> {
        let mut numbers = Numbers::default();
        let mut read = self.read_samples(column, what, &mut numbers);
        if self.times.guessed_wrong() || numbers.guessed_wrong() {
            self.times.rewind();
            read = self.read_samples(column, what, &mut numbers);
        }
        // Where commas separate the cells, "1,200" users are twelve hundred.
        let expected = self.separator.map_or(Some('.'), |separator| (separator == b',').then_some(','));
        let (mut errors, mut samples) = (std::mem::take(&mut self.errors), Vec::new());
        for sample in [self.times.ambiguity(), numbers.ambiguity(expected)].into_iter().flatten().map(Err).chain(read) {
            sample.map_or_else(|error| errors.add(error), |sample| samples.push(sample));
        }
        errors.or(samples)
    }

    fn read_samples(&mut self, column: usize, what: &str, numbers: &mut Numbers) -> Vec<Parsed<Sample>> {
        let mut sample = |record: &Record| {
            let (line, nanos, text) = (record.line, self.times.read(record, numbers)?, record.cell(column)?);
            match numbers.read(text, line)?.filter(|value| (0..=LARGEST).contains(value)) {
                None if !is_missing(text) => Err(invalid(
                    format!("{} is not a number of {what}", quoted(text)),
                    "write a number from 0 up, or leave the cell empty",
                )),
                value => Ok(Sample { line, nanos, value }),
            }
        };
        self.records
            .iter()
            .map(|record| sample(record).map_err(|error: Diagnostic| error.at_line(record.line)))
            .collect()
    }
}

fn named_start(rows: &[Vec<String>], names_value: impl Fn(&str) -> bool) -> Option<Start> {
    let has = |row: &[String], test: &dyn Fn(&str) -> bool| row.iter().any(|cell| test(&words(cell)));
    rows.iter().position(|row| row.len() > 1 && has(row, &is_time_name) && has(row, &names_value)).map(Start::Header)
}

/// A table with a header in other words, or none, starts at its first row with a time.
fn unnamed_start(rows: &[Vec<String>]) -> Option<Start> {
    let is_wide = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
    let first = rows.iter().position(|row| is_wide(row) && row.iter().any(|cell| is_time(cell)))?;
    Some(first.checked_sub(1).filter(|&above| is_wide(&rows[above])).map_or(Start::Data(first), Start::Header))
}

fn records(source: &File, layout: &Layout, errors: &mut Diagnostics) -> Parsed<Vec<Record>> {
    let (mut table, mut record, mut records) = (layout.open(source)?, Record::default(), Vec::new());
    while !errors.is_full() && table.read(&mut record)? {
        if records.len() == MOST_ROWS {
            return Err(too_many_rows().at_line(record.line));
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
