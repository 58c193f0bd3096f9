//! Rows and columns for people to read.

use crate::{Status, Unit};

/// A table. Columns of numbers are aligned right. A table without rows is not shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub title: String,
    pub caption: String,
    pub columns: Vec<String>,
    /// The rows, each with a cell for every column.
    pub rows: Vec<Vec<Cell>>,
    /// Shown only in the HTML page, not in the terminal or the Markdown summary.
    pub detail: bool,
}

impl Table {
    pub fn new(title: impl Into<String>, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { title: title.into(), columns: columns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    pub fn detail(self) -> Self {
        Self { detail: true, ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// What to say under the table if only so many rows are shown.
    pub(crate) fn left_out(&self, shown: usize) -> Option<String> {
        let rows = Unit::Count.format(self.rows.len() as f64);
        (self.rows.len() > shown).then(|| format!("These are the first {shown} of {rows} rows."))
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let mut cells = self.rows.iter().filter_map(|row| row.get(column));
        cells.clone().any(|cell| matches!(cell, Cell::Number(..) | Cell::Numeric(_)))
            || cells.all(|cell| *cell == Cell::Empty)
    }
}

/// One value of a [`Table`] or a [`Csv`](crate::Csv).
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Nothing to measure.
    Empty,
    Text(String),
    /// A number: rounded and with its unit for people, plain and in full in a CSV.
    Number(f64, Unit),
    /// Text that lines up with numbers, such as `1.2% to 1.4%`.
    Numeric(String),
    /// Pass or fail; `true` or `false` in a CSV.
    Status(Status),
}

impl Cell {
    pub fn maybe(value: Option<f64>, unit: Unit) -> Self {
        value.map_or(Self::Empty, |value| Self::Number(value, unit))
    }

    /// The cell as people read it.
    pub(crate) fn shown(&self) -> String {
        match self {
            Self::Empty | Self::Status(Status::Neutral) => "-".to_owned(),
            Self::Text(text) | Self::Numeric(text) => crate::printable(text),
            Self::Number(value, unit) => unit.format(*value),
            Self::Status(status) => status.word().to_owned(),
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Option<&String>> for Cell {
    fn from(text: Option<&String>) -> Self {
        text.map_or(Self::Empty, Self::from)
    }
}
