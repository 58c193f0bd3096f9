//! The formats of a log. Each is read as a table with a header.

use super::access;
use super::columns::CALL_NAMES;
use super::objects::{ObjectLayout, ObjectRows};
use super::options::LogOptions;
use crate::diagnostics::Parsed;
use crate::files::File;
use crate::table::errors::invalid;
use crate::table::header::{Header, words};
use crate::table::reader::{Layout, Lines, Start, Table, top};
use crate::table::record::Record;
use crate::table::times::{is_time, is_time_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    /// A JSON object on each line, or a list of objects.
    JsonLines,
    /// A browser's HTTP Archive.
    Har,
    /// The common or the combined access log of nginx and Apache.
    Combined,
}

impl Format {
    /// Any of the formats may be in a file that ends in `.log`, so there the first line decides.
    fn of(file: &File, top: &[u8]) -> Self {
        let ending = file.path.extension().map(|ending| ending.to_string_lossy().to_ascii_lowercase());
        match ending.as_deref() {
            Some("csv" | "tsv") => Self::Csv,
            Some("jsonl" | "ndjson" | "json") => Self::JsonLines,
            Some("har") => Self::Har,
            _ => {
                let top = String::from_utf8_lossy(top.trim_ascii_start());
                let is_access = |line| access::parse(line, 0, &mut Record::default()).is_ok();
                if top.starts_with('{') {
                    Self::JsonLines
                } else if top.split(['\n', '\r']).take(10).any(is_access) {
                    Self::Combined
                } else {
                    Self::Csv
                }
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum LogLayout {
    Csv(Layout),
    JsonLines(ObjectLayout),
    Har(ObjectLayout),
    Combined(Header),
}

impl LogLayout {
    pub(super) fn find(file: &File, options: &LogOptions) -> Parsed<Self> {
        let top = top(file)?;
        if top.trim_ascii().is_empty() {
            return Err(invalid("the file is empty", "record the log again"));
        }
        Ok(match options.format.unwrap_or_else(|| Format::of(file, &top)) {
            Format::Csv => Self::Csv(csv_layout(file, options)?),
            Format::JsonLines => Self::JsonLines(ObjectLayout::find(file, false, options)?),
            Format::Har => Self::Har(ObjectLayout::find(file, true, options)?),
            Format::Combined => Self::Combined(Header::new(&access::COLUMNS.map(str::to_owned), 1)),
        })
    }

    pub(super) fn header(&self) -> &Header {
        match self {
            Self::Csv(layout) => &layout.header,
            Self::JsonLines(layout) | Self::Har(layout) => &layout.header,
            Self::Combined(header) => header,
        }
    }

    /// Whether the file's author chose the columns, and not the format.
    pub(super) fn has_own_columns(&self) -> bool {
        matches!(self, Self::Csv(_) | Self::JsonLines(_))
    }

    /// Programs write logs, and one that does not separate cells with semicolons or tabs means decimals by "1.250".
    pub(super) fn decimal_mark(&self) -> Option<char> {
        (!matches!(self, Self::Csv(layout) if layout.separator != b',')).then_some('.')
    }

    pub(super) fn open<'a>(&'a self, file: &'a File) -> Parsed<Reader<'a>> {
        Ok(match self {
            Self::Csv(layout) => Reader::Csv(Box::new(layout.open(file)?)),
            Self::JsonLines(layout) | Self::Har(layout) => Reader::Objects(Box::new(layout.open(file)?)),
            Self::Combined(_) => Reader::Lines(Box::new(Lines::open(file)?)),
        })
    }
}

/// Tries the surest signs of a header first. The last ones only find the columns to list in an error.
fn csv_layout(file: &File, options: &LogOptions) -> Parsed<Layout> {
    let mapped_time = options.mapped("time").and_then(<[_]>::first).map(|name| words(name));
    let has = |row: &[String], test: &dyn Fn(&str) -> bool| row.iter().any(|cell| test(&words(cell)));
    let has_time =
        |row: &[String]| has(row, &|name| mapped_time.as_ref().map_or_else(|| is_time_name(name), |time| time == name));
    let names = |row: &[String]| {
        if row.iter().any(|cell| is_time(cell)) { 0 } else { row.iter().filter(|cell| !cell.is_empty()).count() }
    };
    type Sign<'a> = &'a dyn Fn(&[String]) -> bool;
    let signs: [Sign<'_>; 4] = [
        &|row| has_time(row) && has(row, &|name| CALL_NAMES.contains(&name)),
        &|row| has_time(row) && names(row) > 1,
        &|row| has_time(row) && names(row) == 1 && !row[0].contains([',', ';', '|', '\t']),
        &|row| names(row) > 1,
    ];
    for sign in signs {
        if let Some(layout) = Layout::find(file, |rows| rows.iter().position(|row| sign(row)).map(Start::Header))? {
            return Ok(layout);
        }
    }
    let help = "start the log with a header such as `time,call,user`; if it is not CSV, set `format`";
    Err(invalid("no row names the columns", help))
}

/// One pass over a log's rows.
pub(super) enum Reader<'a> {
    Csv(Box<Table<'a>>),
    Objects(Box<ObjectRows<'a>>),
    Lines(Box<Lines<'a>>),
}

impl Reader<'_> {
    /// Overwrites `record` with the next row; `None` at the end. After an error of that row alone, the pass can go on.
    pub(super) fn read(&mut self, record: &mut Record) -> Parsed<Option<Parsed<()>>> {
        Ok(match self {
            Self::Csv(table) => table.read(record)?.then(|| table.check(record)),
            Self::Objects(rows) => rows.read(record)?.then_some(Ok(())),
            Self::Lines(lines) => {
                lines.next()?.map(|(line, bytes)| access::parse(&String::from_utf8_lossy(bytes), line, record))
            }
        })
    }
}
