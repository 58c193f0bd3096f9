//! Columns of numbers that no field reads. One of them may hold what a limit counts.

use super::columns::Columns;
use crate::table::header::Header;
use crate::table::numbers::is_number;
use crate::table::record::Record;
use crate::units::bytes_in;

/// Words in the name of a column whose numbers are no quantity that a limit counts.
const OTHER_NUMBERS: &[&str] = &[
    "id",
    "ids",
    "pid",
    "port",
    "line",
    "index",
    "version",
    "level",
    "code",
    "status",
    "attempt",
    "attempts",
    "retries",
    "score",
    "time",
    "timestamp",
    "date",
    "duration",
    "latency",
    "elapsed",
    "ms",
    "millis",
];
/// A column is taken for text after so many values that are not numbers.
const MOST_TEXTS: u8 = 20;

pub(super) struct UnusedNumbers {
    /// Each undecided column, with how many texts it has had.
    watched: Vec<(usize, u8)>,
    found: Vec<usize>,
}

impl UnusedNumbers {
    pub(super) fn new(header: &Header, columns: &Columns, is_wanted: bool) -> Self {
        let named = header
            .all(|name| is_wanted && !name.is_empty() && !name.split(' ').any(|word| OTHER_NUMBERS.contains(&word)));
        let watched = named.into_iter().filter(|&column| !columns.uses(column)).map(|column| (column, 0)).collect();
        Self { watched, found: Vec::new() }
    }

    pub(super) fn note(&mut self, record: &Record) {
        self.watched.retain_mut(|(column, texts)| {
            let text = record.cell(*column).unwrap_or("?");
            if text.is_empty() {
                return true;
            }
            let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            if is_number(digits.trim_end()) && (digits == text || bytes_in(&text[digits.len()..]).is_some()) {
                self.found.push(*column);
                return false;
            }
            *texts += 1;
            *texts < MOST_TEXTS
        });
    }

    pub(super) fn names(mut self, header: &Header) -> Vec<String> {
        self.found.sort_unstable();
        self.found.iter().map(|&column| header.cells[column].clone()).collect()
    }
}
