//! A row once it is parsed, and a compact store of such rows.

use serde::{Deserialize, Serialize};

use super::columns::{Columns, Field, LABELLED};
use crate::bounds;
use crate::diagnostics::Parsed;
use crate::table::errors::{invalid, quoted};
use crate::table::record::Record;
use crate::table::series::{is_missing, no_count};
use crate::units::{ONE, bytes_in};

/// A row whose labels are positions. It does not depend on the model.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry<'a> {
    pub(super) line: u64,
    /// In the time column's own count of nanoseconds.
    pub(super) time: i128,
    pub(super) call: u16,
    pub(super) labels: [Option<u32>; LABELLED],
    pub(super) scope: &'a str,
    pub(super) key: &'a str,
    pub(super) size: Option<u64>,
    /// For each of the options' amounts.
    pub(super) amounts: Vec<Option<u64>>,
    /// How many calls it stands for.
    pub(super) count: u32,
}

impl Columns {
    /// The row without its call and its labels.
    pub(super) fn entry<'a>(&mut self, record: &'a Record) -> Parsed<Entry<'a>> {
        let count = match self.column(Field::Count) {
            Some(column) => {
                self.whole(record, column, "a count of calls", bounds::COUNT.into())?.ok_or_else(no_count)? as u32
            }
            None => 1,
        };
        Ok(Entry {
            line: record.line,
            time: self.times.read(record, &mut self.numbers)?,
            call: 0,
            labels: [None; LABELLED],
            scope: self.cell(record, Field::Scope)?,
            key: self.cell(record, Field::Key)?,
            size: self.size(record)?,
            amounts: (0..self.amounts.len()).map(|amount| self.amount(record, amount)).collect::<Parsed<_>>()?,
            count,
        })
    }

    fn amount(&mut self, record: &Record, amount: usize) -> Parsed<Option<u64>> {
        let mut sum = None;
        for part in 0..self.amounts[amount].len() {
            let part = self.whole(record, self.amounts[amount][part], "an amount", bounds::ALLOWANCE as u64)?;
            sum = sum.into_iter().chain(part).reduce(u64::saturating_add);
        }
        Ok(sum)
    }

    /// Rounded, since dashboards interpolate their counts.
    fn whole(&mut self, record: &Record, column: usize, what: &str, most: u64) -> Parsed<Option<u64>> {
        let text = record.cell(column)?;
        let number =
            self.numbers.read(text, record.line)?.filter(|number| (0..=i128::from(most) * ONE).contains(number));
        if number.is_none() && !is_missing(text) {
            return Err(invalid(format!("{} is not {what}", quoted(text)), format!("write a number from 0 to {most}")));
        }
        Ok(number.map(|number| ((number + ONE / 2) / ONE) as u64))
    }

    fn size(&mut self, record: &Record) -> Parsed<Option<u64>> {
        let text = self.cell(record, Field::Size)?;
        if !text.starts_with(|c: char| c.is_ascii_digit()) && is_missing(text) {
            return Ok(None);
        }
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = if digits == text { Some(self.size_unit) } else { bytes_in(&text[digits.len()..]) };
        let number = self.numbers.read(digits.trim_end(), record.line)?.filter(|number| *number >= 0);
        // A fraction of a byte is a number whose digit groups were taken for decimals.
        let number = number.filter(|number| unit != Some(1) || number % ONE == 0);
        let billionths =
            number.zip(unit).and_then(|(number, unit)| number.checked_mul(unit.into())?.checked_add(ONE / 2));
        let bytes = billionths.and_then(|billionths| u64::try_from(billionths / ONE).ok());
        let error = || invalid(format!("{} is not a size", quoted(text)), "write whole bytes, as in 1200, or 1.2KB");
        bytes.map(Some).ok_or_else(error)
    }
}

/// A log's entries at about 20 bytes each and their keys, so that runs need not parse the file again.
#[derive(Default)]
pub(super) struct Packed {
    bytes: Vec<u8>,
    /// The last entry's line and time. The next is stored as its difference from them.
    last: (u64, i128),
}

impl std::fmt::Debug for Packed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Packed({} bytes)", self.bytes.len())
    }
}

impl Packed {
    /// `None` once it takes more than `most_bytes`.
    pub(super) fn with(self, entry: Entry<'_>, most_bytes: usize) -> Option<Self> {
        let last = (entry.line, entry.time);
        let relative = Entry { line: entry.line - self.last.0, time: entry.time - self.last.1, ..entry };
        let bytes = postcard::to_extend(&relative, self.bytes).ok()?;
        (bytes.len() <= most_bytes).then_some(Self { bytes, last })
    }

    pub(super) fn entries(&self) -> Unpacked<'_> {
        Unpacked { bytes: &self.bytes, last: (0, 0) }
    }
}

pub(super) struct Unpacked<'a> {
    bytes: &'a [u8],
    last: (u64, i128),
}

impl<'a> Iterator for Unpacked<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let (entry, rest): (Entry<'a>, _) = postcard::take_from_bytes(self.bytes).ok()?;
        (self.bytes, self.last) = (rest, (self.last.0 + entry.line, self.last.1 + entry.time));
        Some(Entry { line: self.last.0, time: self.last.1, ..entry })
    }
}
