//! The names of a table's columns.

use super::errors::{invalid, quoted};
use crate::diagnostics::Diagnostic;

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
