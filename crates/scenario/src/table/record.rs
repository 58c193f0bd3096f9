//! One row's cells, as text without the spaces around it.

use std::ops::Range;

use super::errors::{invalid, quoted};
use crate::diagnostics::Diagnostic;

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub(super) line: u64,
    text: String,
    /// Where each column is in `text`, if the row has it.
    cells: Vec<Option<Range<usize>>>,
    /// The columns that were not UTF-8. That matters only if they are read.
    garbled: Vec<usize>,
}

impl Record {
    /// Starts a row of so many columns, all of them empty.
    pub(super) fn reset(&mut self, line: u64, width: usize) {
        self.line = line;
        self.text.clear();
        self.garbled.clear();
        self.cells.clear();
        self.cells.resize(width, None);
    }

    /// Fills a cell of a row that was reset. Of a repeated field, the first counts.
    pub(super) fn set(&mut self, column: usize, cell: &str) {
        if self.cells[column].is_none() {
            self.cells[column] = Some(trimmed(cell, self.text.len()));
            self.text.push_str(cell);
        }
    }

    pub(super) fn set_all(&mut self, line: u64, cells: &csv::ByteRecord) {
        self.reset(line, cells.len());
        // One check and one copy of the whole row are far quicker than one for each cell.
        self.text.push_str(str::from_utf8(cells.as_slice()).unwrap_or_default());
        let (valid, mut end) = (self.text.len(), 0);
        for (column, bytes) in cells.iter().enumerate() {
            let start = end;
            end += bytes.len();
            if let Some(cell) = self.text.get(start..end).filter(|_| end <= valid) {
                self.cells[column] = Some(trimmed(cell, start));
            } else {
                self.garbled.extend(str::from_utf8(bytes).is_err().then_some(column));
                self.set(column, &String::from_utf8_lossy(bytes));
            }
        }
    }

    pub(super) fn width(&self) -> usize {
        self.cells.len()
    }

    /// A cell, even if it is garbled. Empty if the row is too short.
    #[inline(always)]
    pub(super) fn text(&self, column: usize) -> &str {
        let Some(Some(range)) = self.cells.get(column) else { return "" };
        &self.text[range.clone()]
    }

    #[inline(always)]
    pub(super) fn cell(&self, column: usize) -> Result<&str, Diagnostic> {
        if !self.garbled.is_empty() && self.garbled.contains(&column) {
            Err(not_utf8(self.text(column)))
        } else {
            Ok(self.text(column))
        }
    }

    pub(super) fn to_strings(&self) -> Vec<String> {
        (0..self.width()).map(|column| self.text(column).to_owned()).collect()
    }
}

/// Where the content is of a cell that is at `start`.
#[inline(always)]
fn trimmed(cell: &str, start: usize) -> Range<usize> {
    let is_bare = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if is_bare(cell.as_bytes().first()) && is_bare(cell.as_bytes().last()) {
        return start..start + cell.len();
    }
    // A space after the separator hides the quotation marks from the CSV reader.
    let inner = cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"'));
    let (cell, start) = inner.map_or((cell, start), |inner| (inner, start + 2));
    let start = start + cell.len() - cell.trim_start().len();
    start..start + cell.trim().len()
}

#[cold]
fn not_utf8(cell: &str) -> Diagnostic {
    invalid(format!("{} is not in UTF-8", quoted(cell)), "save the file as UTF-8")
}
