//! The names of a table's columns.

use super::errors::{invalid, quoted};
use crate::diagnostics::{Diagnostic, nearest};

#[derive(Clone, Debug, Default)]
pub(super) struct Header {
    pub(super) line: u64,
    /// As they are written.
    pub(super) cells: Vec<String>,
    /// As lower-case words.
    names: Vec<String>,
}

impl Header {
    pub(super) fn new(cells: &[String], line: u64) -> Self {
        Self { line, cells: cells.to_vec(), names: cells.iter().map(|cell| words(cell)).collect() }
    }

    pub(super) fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    pub(super) fn all(&self, test: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|&column| test(&self.names[column])).collect()
    }

    /// The column that a setting names: as it is written, or else in any letter case and punctuation.
    pub(super) fn named(&self, name: &str) -> Result<usize, Diagnostic> {
        if let Some(column) = self.cells.iter().position(|cell| cell == name) {
            return Ok(column);
        }
        self.find(&[&words(name)])?.ok_or_else(|| {
            let error = self.lacks(&format!("column {}", quoted(name)));
            match nearest(name, self.cells.iter().map(String::as_str)) {
                Some(nearest) => error.help(format!("did you mean {}?", quoted(nearest))),
                None => error.help("name one of those"),
            }
        })
    }

    /// An error for a missing column, which lists the columns that there are.
    pub(super) fn lacks(&self, what: &str) -> Diagnostic {
        Diagnostic::new(format!("there is no {what}; the file has {}", self.listed(0..self.cells.len())))
    }

    pub(super) fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        const MOST_LISTED: usize = 40;
        let mut names = columns.into_iter().map(|column| &self.cells[column]).filter(|name| !name.is_empty());
        let listed: Vec<String> = names.by_ref().take(MOST_LISTED).map(|name| quoted(name)).collect();
        match names.count() {
            0 if listed.is_empty() => "no named column".to_owned(),
            0 => listed.join(", "),
            more => format!("{} and {more} more", listed.join(", ")),
        }
    }

    /// The column with the first of these names that any has.
    pub(super) fn find(&self, names: &[&str]) -> Result<Option<usize>, Diagnostic> {
        for name in names {
            match self.all(|other| other.replace(' ', "") == name.replace([' ', '_'], ""))[..] {
                [] => {}
                [column] => return Ok(Some(column)),
                [column, ..] => {
                    let message = format!("two columns are named {}", quoted(&self.cells[column]));
                    return Err(invalid(message, "rename or delete one of them").at_line(self.line));
                }
            }
        }
        Ok(None)
    }
}

/// `Device Type`, `device_type` and `deviceType` all come to `device type`.
pub(super) fn words(text: &str) -> String {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in text.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}
