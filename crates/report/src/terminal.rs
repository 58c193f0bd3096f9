//! A page as text for a terminal.

use std::collections::HashSet;

use anstyle::{AnsiColor, Style};
use comfy_table::{Attribute, CellAlignment, Color, ColumnConstraint, ContentArrangement, Width, presets};

use crate::page::BRIEF_ROWS;
use crate::text::{printable, printable_lines};
use crate::{Cell, Page, Status, Table};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const PASS: Style = AnsiColor::Green.on_default().bold();
const FAIL: Style = AnsiColor::Red.on_default().bold();
const NOTE: Style = AnsiColor::Yellow.on_default().bold();

/// The columns of a table that is too wide wrap, but prose to no less than this.
const NARROWEST_PROSE: usize = 16;
/// Only a name longer than this is broken.
const LONGEST_WORD: usize = 32;
/// A table that is still too wide keeps this many columns, and the others go below it.
const KEPT_COLUMNS: usize = 3;
const GAP: u16 = 2;

impl Page {
    /// The page without its charts. Tables are fitted to `width` columns, if that is given.
    ///
    /// It is styled with ANSI codes, for the caller's stream to strip where they are not wanted.
    pub fn terminal(&self, width: Option<u16>) -> String {
        let badge = match self.status {
            Status::Pass => styled(PASS, "PASS") + " ",
            Status::Fail => styled(FAIL, "FAIL") + " ",
            Status::Neutral => String::new(),
        };
        let mut opening = vec![badge + &styled(BOLD, &self.verdict)];
        opening.extend(self.findings.iter().map(|finding| format!("  {}", printable(finding))));
        let mut blocks = vec![opening.join("\n")];
        if !self.thresholds.is_empty() {
            blocks.push(self.threshold_table().terminal(width));
        }
        blocks.extend(self.brief_tables().map(|table| table.first_rows(BRIEF_ROWS, width)));
        for listing in &self.listings {
            let lines: Vec<String> = printable_lines(&listing.text).lines().map(|line| format!("  {line}")).collect();
            blocks.push(format!("{}\n{}", styled(BOLD, &listing.title), lines.join("\n")));
        }
        let notes = self.notes.iter().map(|note| format!("{} {}", styled(NOTE, "note:"), printable(note)));
        blocks.push(notes.collect::<Vec<_>>().join("\n"));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }
}

fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

impl Table {
    /// The whole table, as [`Page::terminal`] shows one, without a final newline.
    pub fn terminal(&self, width: Option<u16>) -> String {
        self.first_rows(usize::MAX, width)
    }

    /// The width in which a column breaks no number and no word. Bytes are never fewer than columns, so they serve.
    fn least_width(&self, column: usize, rows: usize, delimiter: char) -> usize {
        let cells = self.rows.iter().take(rows).filter_map(|row| Some(row.get(column)?.shown()));
        let longest_word =
            |text: &str, delimiter| text.split(delimiter).map(str::len).max().unwrap_or(0).min(LONGEST_WORD);
        let least = |cell: String| {
            if self.is_numeric(column) {
                cell.len()
            } else {
                longest_word(&cell, ' ').max(cell.len().min(NARROWEST_PROSE))
            }
        };
        cells.map(least).fold(longest_word(&self.columns[column], delimiter), usize::max)
    }

    /// The columns that did not fit: in a table of their own if the first column names the rows, or else by heading.
    fn overflow(&self, columns: &[usize], most: usize, width: Option<u16>) -> String {
        let picked = || [&0].into_iter().chain(columns);
        let mut rest = Self::new("", picked().map(|column| &self.columns[*column]));
        for row in self.rows.iter().take(most) {
            rest.row(picked().filter_map(|column| row.get(*column).cloned()));
        }
        let names: HashSet<String> = rest.rows.iter().filter_map(|row| Some(row.first()?.shown())).collect();
        if names.len() == rest.rows.len() {
            return format!("\n{}", rest.terminal(width));
        }
        let hidden = format!("Columns hidden in this narrow terminal: {}.", rest.columns[1..].join(", "));
        format!("  {}", styled(DIM, &hidden))
    }

    fn first_rows(&self, most: usize, width: Option<u16>) -> String {
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING).force_no_tty().enforce_styling().style_text_only();
        if let Some(width) = width {
            grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        let heading = |name: &String| comfy_table::Cell::new(printable(name)).add_attribute(Attribute::Dim);
        grid.set_header(self.columns.iter().map(heading));
        grid.add_rows(self.rows.iter().take(most).map(|row| row.iter().map(cell)));
        let widths = grid.column_max_content_widths();
        let (mut needed, mut hidden) = (0u16, Vec::new());
        for (index, column) in grid.column_iter_mut().enumerate() {
            let heading = &self.columns[index];
            let is_path = self.is_numeric(index) && !heading.contains(' ');
            let delimiter = if is_path { '.' } else { ' ' };
            let least = self.least_width(index, most, delimiter).min(widths[index].into()) as u16;
            needed = needed.saturating_add(least + GAP);
            column.set_padding((GAP, 0)).set_delimiter(delimiter);
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
            column.set_constraint(if index >= KEPT_COLUMNS && width.is_some_and(|width| needed > width) {
                hidden.push(index);
                ColumnConstraint::Hidden
            } else if least == widths[index] {
                ColumnConstraint::ContentWidth
            } else {
                ColumnConstraint::LowerBoundary(Width::Fixed(least + GAP))
            });
        }
        let rest = (!hidden.is_empty()).then(|| self.overflow(&hidden, most, width));
        let title = (!self.title.is_empty()).then(|| styled(BOLD, &self.title));
        let caption = (!self.caption.is_empty()).then(|| self.caption.clone());
        let footnotes = self.left_out(most).into_iter().chain(caption).map(|text| format!("  {}", styled(DIM, &text)));
        title.into_iter().chain([grid.trim_fmt()]).chain(rest).chain(footnotes).collect::<Vec<_>>().join("\n")
    }
}

fn cell(cell: &Cell) -> comfy_table::Cell {
    let shown = comfy_table::Cell::new(cell.shown());
    match cell {
        Cell::Status(Status::Pass) => shown.fg(Color::DarkGreen),
        Cell::Status(Status::Fail) => shown.fg(Color::DarkRed).add_attribute(Attribute::Bold),
        _ => shown,
    }
}
