//! Rows of cells, with the lines that they are on.

use std::io::{self, BufRead, BufReader, Read};

use super::errors::{invalid, quoted};
use super::header::Header;
use super::record::Record;
use crate::diagnostics::Diagnostic;
use crate::files::{Decoded, File};

/// Commas come last, since they are also found in the numbers and titles of files that use the others.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];
/// The table starts within so many rows of the top.
const TOP_ROWS: usize = 50;
const TOP_BYTES: u64 = 1 << 16;
const LONGEST_ROW: usize = 1 << 20;
const LONGEST_SHOWN: u64 = 1 << 12;

/// Where a table starts, in a file's first rows.
pub(super) enum Start {
    /// The row with this index is its header.
    Header(usize),
    /// It has no header, and this is its first row.
    Data(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) separator: u8,
    pub(super) header: Header,
    first_line: u64,
}

impl Layout {
    /// Tries each separator until `start` recognises a table in the file's first rows.
    pub(super) fn find(
        file: &File,
        start: impl Fn(&[Vec<String>]) -> Option<Start>,
    ) -> Result<Option<Self>, Diagnostic> {
        let top = top(file)?;
        for separator in SEPARATORS {
            let (mut records, mut record) = (Records::new(top.as_slice(), separator), Record::default());
            let (mut rows, mut lines) = (Vec::new(), Vec::new());
            while rows.len() < TOP_ROWS && records.read(&mut record)? {
                rows.push(record.to_strings());
                lines.push(record.line);
            }
            let (header, first_line) = match start(&rows) {
                Some(Start::Header(at)) => (Header::new(&rows[at], lines[at]), lines[at] + 1),
                Some(Start::Data(at)) => (Header::new(&vec![String::new(); rows[at].len()], lines[at]), lines[at]),
                None => continue,
            };
            return Ok(Some(Self { separator, header, first_line }));
        }
        Ok(None)
    }

    pub(super) fn open<'a>(&'a self, file: &'a File) -> Result<Table<'a>, Diagnostic> {
        Ok(Table { records: Records::new(decoded(file)?, self.separator), layout: self })
    }
}

/// A text file's first bytes.
pub(super) fn top(file: &File) -> Result<Vec<u8>, Diagnostic> {
    let mut top = Vec::new();
    decoded(file)?.take(TOP_BYTES).read_to_end(&mut top).map_err(unreadable)?;
    if top.contains(&0) {
        return Err(invalid("this is not a text file", "unpack it, or save it as CSV, in UTF-8"));
    }
    Ok(top)
}

pub(super) fn decoded(file: &File) -> Result<Decoded<'_>, Diagnostic> {
    // A table is read more than once, and a second opening of a pipe would wait for ever.
    if !file.is_file().map_err(unreadable)? {
        return Err(invalid("this is a folder, a pipe or a device", "save the rows to a file, and name that"));
    }
    file.open().map_err(unreadable)
}

/// One line of a file, counted from 1, to show with an error.
pub(crate) fn line_of(file: &File, line: u64) -> Option<String> {
    let mut lines = BufReader::with_capacity(1 << 16, LineFeeds::new(decoded(file).ok()?));
    for _ in 1..line {
        lines.get_mut().row_bytes = 0;
        lines.skip_until(b'\n').ok()?;
    }
    let mut bytes = Vec::new();
    lines.take(LONGEST_SHOWN).read_until(b'\n', &mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

pub(super) fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    invalid(format!("cannot read it: {error}"), "check the path, which is relative to the file that names it")
}

/// One pass over the rows below a header.
pub(super) struct Table<'a> {
    records: Records<Decoded<'a>>,
    layout: &'a Layout,
}

impl Table<'_> {
    /// Overwrites `record` with the next row that holds data; false at the end.
    pub(super) fn read(&mut self, record: &mut Record) -> Result<bool, Diagnostic> {
        while self.records.read(record)? {
            if record.line >= self.layout.first_line && !self.is_comment(record) && !self.repeats_header(record) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_comment(&self, record: &Record) -> bool {
        record.text(0).starts_with('#') && (1..record.width()).all(|column| record.text(column).is_empty())
    }

    /// A header repeats in files that were concatenated.
    fn repeats_header(&self, record: &Record) -> bool {
        let mut names = self.layout.header.cells.iter().enumerate();
        names.all(|(column, name)| record.text(column) == name)
    }

    /// Reports if the last row has too many cells, or an open quotation mark that includes later rows.
    pub(super) fn check(&self, record: &Record) -> Result<(), Diagnostic> {
        let width = self.layout.header.cells.len();
        if self.records.spans_lines {
            let is_row = |line: &[u8]| line.iter().filter(|&&byte| byte == self.layout.separator).count() + 1 >= width;
            if self.records.cells.iter().any(|cell| cell.split(|&byte| byte == b'\n').skip(1).any(is_row)) {
                let message = "a quotation mark is not closed, so its cell includes the rows below";
                return Err(invalid(message, "close or delete it"));
            }
        }
        match (width..record.width()).find(|&column| !record.text(column).is_empty()) {
            None => Ok(()),
            Some(column) => Err(invalid(
                format!("the table has {width} columns, but this row also has {}", quoted(record.cell(column)?)),
                "put quotation marks around a value that contains the separator",
            )),
        }
    }
}

/// The rows of a file that are not empty.
struct Records<R> {
    reader: csv::Reader<io::Chain<LineFeeds<R>, &'static [u8]>>,
    /// The last row as it is written.
    cells: csv::ByteRecord,
    spans_lines: bool,
}

impl<R: Read> Records<R> {
    fn new(source: R, separator: u8) -> Self {
        let source = LineFeeds::new(source).chain(&b"\n"[..]);
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Self { reader: builder.from_reader(source), cells: csv::ByteRecord::new(), spans_lines: false }
    }

    fn read(&mut self, record: &mut Record) -> Result<bool, Diagnostic> {
        loop {
            let before = self.reader.position().line();
            self.reader.get_mut().get_mut().0.row_bytes = 0;
            match self.reader.read_byte_record(&mut self.cells) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(_) if self.reader.get_ref().get_ref().0.row_bytes > LONGEST_ROW => {
                    let error = invalid("this row is longer than 1 MB", "look for an open quotation mark");
                    return Err(error.at_line(before));
                }
                Err(error) => return Err(unreadable(error)),
            }
            let after = self.reader.position().line();
            let breaks = match after - before {
                1 => 0,
                _ => self.cells.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64,
            };
            self.spans_lines = breaks > 0;
            if !self.cells.as_slice().trim_ascii_start().is_empty() {
                record.set_all((after - breaks).saturating_sub(1).max(before), &self.cells);
                return Ok(true);
            }
        }
    }
}

/// The lines of a file that are not empty.
pub(super) struct Lines<'a> {
    source: BufReader<LineFeeds<Decoded<'a>>>,
    bytes: Vec<u8>,
    line: u64,
}

impl<'a> Lines<'a> {
    pub(super) fn open(file: &'a File) -> Result<Self, Diagnostic> {
        Ok(Self {
            source: BufReader::with_capacity(1 << 16, LineFeeds::new(decoded(file)?)),
            bytes: Vec::new(),
            line: 0,
        })
    }

    /// The next line's number and its bytes.
    pub(super) fn next(&mut self) -> Result<Option<(u64, &[u8])>, Diagnostic> {
        loop {
            self.bytes.clear();
            self.line += 1;
            self.source.get_mut().row_bytes = 0;
            match self.source.read_until(b'\n', &mut self.bytes) {
                Ok(0) => return Ok(None),
                Ok(_) if self.bytes.trim_ascii().is_empty() => {}
                Ok(_) => return Ok(Some((self.line, self.bytes.trim_ascii()))),
                Err(_) if self.source.get_ref().row_bytes > LONGEST_ROW => {
                    return Err(invalid("this line is longer than 1 MB", "check the log's `format`").at_line(self.line));
                }
                Err(error) => return Err(unreadable(error)),
            }
        }
    }
}

/// Ends every line with a line feed alone, which is what the CSV reader counts lines by, and bounds a row's length.
struct LineFeeds<R> {
    source: R,
    after_return: bool,
    row_bytes: usize,
}

impl<R> LineFeeds<R> {
    fn new(source: R) -> Self {
        Self { source, after_return: false, row_bytes: 0 }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.row_bytes > LONGEST_ROW {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let length = self.source.read(buffer)?;
            self.row_bytes += length;
            if !self.after_return && !buffer[..length].contains(&b'\r') {
                return Ok(length);
            }
            let mut kept = 0;
            for at in 0..length {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}
