//! Files for scripts and spreadsheets.

use std::borrow::Cow;

use serde::Serialize;

use crate::{Cell, Status};

/// Without this mark, Excel reads UTF-8 in the computer's old code page.
pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A file of a report.
#[derive(Clone, Debug, PartialEq)]
pub struct DataFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl DataFile {
    /// Indented JSON with a final newline.
    ///
    /// # Panics
    /// If the value has a map whose keys are not text.
    pub fn json(name: &str, value: &impl Serialize) -> Self {
        let mut bytes = serde_json::to_vec_pretty(value).expect("results have only text as keys");
        bytes.push(b'\n');
        Self { name: name.to_owned(), bytes }
    }
}

/// A CSV file being built. Numbers are plain, in seconds, bytes or parts of 1; text cannot become a formula.
#[derive(Debug)]
pub struct Csv {
    writer: csv::Writer<Vec<u8>>,
}

impl Csv {
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut csv = Self { writer: csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()) };
        csv.row(columns.into_iter().map(|name| Cell::Text(name.into())));
        csv
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let field = |cell| match cell {
            Cell::Text(text) | Cell::Numeric(text) => escape_formula(&text).into_owned(),
            Cell::Number(value, _) if value.is_finite() => value.to_string(),
            Cell::Status(Status::Pass) => "true".to_owned(),
            Cell::Status(Status::Fail) => "false".to_owned(),
            Cell::Number(..) | Cell::Status(Status::Neutral) | Cell::Empty => String::new(),
        };
        self.writer.write_record(cells.into_iter().map(field)).expect("memory takes any write");
    }

    /// Only a file with characters beyond ASCII starts with the mark that tells Excel it is UTF-8.
    pub fn finish(self, name: &str) -> DataFile {
        let rows = self.writer.into_inner().expect("memory takes any write");
        let bytes = if rows.is_ascii() { rows } else { [BYTE_ORDER_MARK.as_bytes(), &rows].concat() };
        DataFile { name: name.to_owned(), bytes }
    }
}

/// Text that a spreadsheet will not run: an apostrophe goes before whatever could start a formula.
pub(crate) fn escape_formula(text: &str) -> Cow<'_, str> {
    const STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./".contains(&byte)) {
        return Cow::Borrowed(text);
    }
    // Where the list separator is a semicolon, Excel starts a new cell after each one.
    let guard = |part: &str| {
        let runs = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(STARTS);
        if runs { format!("'{part}") } else { part.to_owned() }
    };
    Cow::Owned(crate::printable(text).split(';').map(guard).collect::<Vec<_>>().join(";"))
}
