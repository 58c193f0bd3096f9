//! A page as text for a terminal.

use std::collections::HashSet;

use anstyle::{AnsiColor, Style};
use comfy_table::{Attribute, CellAlignment, Color, ColumnConstraint, ContentArrangement, Width, presets};

use crate::page::BRIEF_ROWS;
use crate::text::{printable, printable_lines};
use crate::{Answer, Cell, Page, Status, Table, Term};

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
/// The width of tables in a pipe or a file.
const USUAL_WIDTH: u16 = 120;

impl Page {
    /// The page without its charts, fitted to `width` columns.
    ///
    /// Without a width, sentences are not wrapped, which keeps each on one line for `grep`. Commands never are.
    /// It is styled with ANSI codes, for the caller's stream to strip where they are not wanted.
    pub fn terminal(&self, width: Option<u16>) -> String {
        let mut blocks = vec![self.opening(width), self.next_steps(width)];
        let terms = self.opening_terms();
        if !terms.is_empty() {
            let lines = terms.iter().map(|term| term_lines(term, width));
            blocks.push([styled(BOLD, "Terms")].into_iter().chain(lines).collect::<Vec<_>>().join("\n"));
        }
        if !self.thresholds.is_empty() {
            blocks.push(self.threshold_table().terminal(width));
        }
        if !self.steps.is_empty() && !self.findings.is_empty() {
            blocks.push(format!("{}\n{}", styled(BOLD, "Details"), self.finding_lines(width).join("\n")));
        }
        for table in self.brief_tables() {
            let mut errors = self.errors_in(table);
            errors.retain(|error| !terms.contains(error));
            let errors = errors.into_iter().map(|term| term_lines(term, width));
            blocks.push([table.first_rows(BRIEF_ROWS, width)].into_iter().chain(errors).collect::<Vec<_>>().join("\n"));
        }
        for listing in &self.listings {
            blocks.push(format!("{}\n{}", paragraph(BOLD, "", &listing.title, width), indented("  ", &listing.text)));
        }
        let notes = self.notes.iter().map(|note| labelled(NOTE, "", "note:", note, width));
        blocks.push(notes.collect::<Vec<_>>().join("\n"));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }

    fn opening(&self, width: Option<u16>) -> String {
        let style = match self.status {
            Status::Fail => FAIL,
            _ if self.has_warning => NOTE,
            _ => PASS,
        };
        let (badge, colon) = (self.badge(), if self.badge().contains(' ') { ":" } else { "" });
        let verdict = paragraph(BOLD, "", format!("{badge}{colon} {}", self.verdict).trim_start(), width);
        let mut lines = vec![verdict.replacen(badge, &format!("{}{BOLD}", styled(style, badge)), 1)];
        let answer = |answer: &Answer| labelled(BOLD, "  ", &format!("{}:", answer.question), &answer.text, width);
        lines.extend(self.answers.iter().map(answer));
        if self.steps.is_empty() {
            lines.extend(self.finding_lines(width));
        }

        lines.join("\n")
    }

    fn finding_lines(&self, width: Option<u16>) -> Vec<String> {
        self.findings.iter().map(|finding| paragraph(Style::new(), "  ", finding, width)).collect()
    }

    fn next_steps(&self, width: Option<u16>) -> String {
        let mut lines: Vec<String> = self.steps.iter().take(1).map(|_| styled(BOLD, "What to do next")).collect();
        for step in &self.steps {
            lines.push(paragraph(Style::new(), "  ", &step.text, width));
            lines.extend(self.command_of(step).iter().chain(&step.code).map(|line| indented("    ", line)));
        }
        lines.join("\n")
    }
}

fn term_lines(term: &Term, width: Option<u16>) -> String {
    paragraph(DIM, "  ", &format!("{}: {}", term.name, term.meaning), width)
}

fn indented(indent: &str, text: &str) -> String {
    printable_lines(text).lines().map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join("\n")
}

/// The text wrapped at its spaces, with its later lines indented further.
fn paragraph(style: Style, indent: &str, text: &str, width: Option<u16>) -> String {
    let (text, hanging) = (printable(text), format!("{indent}  "));
    let options = textwrap::Options::new(width.map_or(usize::MAX, usize::from))
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .initial_indent(indent)
        .subsequent_indent(&hanging);
    format!("{style}{}{style:#}", textwrap::fill(&text, options))
}

fn labelled(style: Style, indent: &str, label: &str, text: &str, width: Option<u16>) -> String {
    paragraph(Style::new(), indent, &format!("{label} {text}"), width).replacen(label, &styled(style, label), 1)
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
        paragraph(DIM, "  ", &hidden, width)
    }

    fn first_rows(&self, most: usize, width: Option<u16>) -> String {
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING).force_no_tty().enforce_styling().style_text_only();
        let room = width.unwrap_or(USUAL_WIDTH);
        grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(room);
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
            column.set_constraint(if index >= KEPT_COLUMNS && needed > room {
                hidden.push(index);
                ColumnConstraint::Hidden
            } else if least == widths[index] {
                ColumnConstraint::ContentWidth
            } else {
                ColumnConstraint::LowerBoundary(Width::Fixed(least + GAP))
            });
        }
        let rest = (!hidden.is_empty()).then(|| self.overflow(&hidden, most, width));
        let title = (!self.title.is_empty()).then(|| paragraph(BOLD, "", &self.title, width));
        let caption = (!self.caption.is_empty()).then(|| self.caption.clone());
        let footnotes = self.left_out(most).into_iter().chain(caption).map(|text| paragraph(DIM, "  ", &text, width));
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
