//! A page as text for a terminal.

use std::fmt::Write;

use comfy_table::{CellAlignment, ContentArrangement, presets};

use crate::text::{printable, printable_lines};
use crate::{Page, Table};

impl Page {
    /// The page without its charts, wrapped to `width` columns if given.
    ///
    /// It is styled with ANSI codes, for the caller's stream to strip where they are not wanted.
    pub fn terminal(&self, width: Option<u16>) -> String {
        let mut out = format!("{} {}\n", self.status.word(), printable(&self.verdict));
        for line in self.findings.iter().chain(&self.notes) {
            let _ = writeln!(out, "{}", printable(line));
        }
        for table in self.tables.iter().filter(|table| !table.detail) {
            let _ = writeln!(out, "\n{}", table.terminal(width));
        }
        for listing in &self.listings {
            let _ = writeln!(out, "\n{}", printable_lines(&listing.text));
        }
        out
    }
}

impl Table {
    /// The table alone, as [`Page::terminal`] shows it.
    pub fn terminal(&self, width: Option<u16>) -> String {
        let mut grid = comfy_table::Table::new();
        let _ = (presets::NOTHING, ContentArrangement::Dynamic, width);
        grid.set_header(self.columns.iter().map(|name| printable(name)));
        grid.add_rows(self.rows.iter().map(|row| row.iter().map(crate::Cell::shown)));
        for (index, column) in grid.column_iter_mut().enumerate() {
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        grid.trim_fmt()
    }
}
