//! The page as one HTML file that loads nothing.

use askama::Template;
use serde_json::json;

use crate::draw::{self, Hover, NARROW, Picture};
use crate::text::{printable, printable_lines, spans};
use crate::{Cell, Chart, Page, Status, Table};

/// The most rows of a table; the data files have them all.
const MOST_ROWS: usize = 500;

/// Text of more bytes than this may break anywhere, rather than widen its table.
const LONG: usize = 28;

/// A chart as the page holds it: laid out twice, since shrinking the wide one would make it unreadable on a phone.
#[derive(Debug)]
pub(crate) struct Drawn {
    title: String,
    /// What the hovers say, as JSON.
    tips: String,
    layouts: [(&'static str, Picture); 2],
}

impl Drawn {
    pub(crate) fn new(chart: &Chart, wide: Picture) -> Self {
        let tips = wide.hovers.iter().map(|Hover { columns, rows, cells, .. }| json!([columns, rows, cells])).collect();
        Self {
            title: printable(&chart.title),
            // As a script's content, where only a `<` could end the element.
            tips: serde_json::Value::Array(tips).to_string().replace('<', r"\u003c"),
            layouts: [("wide", wide), ("narrow", Picture::of(chart, NARROW))],
        }
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    page: &'a Page,
    charts: &'a [Drawn],
    files: &'a [String],
    thresholds: Table,
    tables: Vec<&'a Table>,
    assumptions: Table,
}

/// The page, with links to the other `files` of its folder.
pub(crate) fn render(page: &Page, charts: &[Drawn], files: &[String]) -> String {
    let mut assumptions = Table::new("Assumptions", ["Name", "Taken as", "Meaning"])
        .caption("The vendor has not published these, so the answer rests on guesses. `assume` picks others.");
    for assumption in &page.assumptions {
        assumptions.row([&assumption.name, &assumption.choice, &assumption.meaning].map(Cell::from));
    }
    if page.assumptions.iter().all(|assumption| assumption.meaning.is_empty()) {
        assumptions.columns.pop();
    }
    let tables = page.tables.iter().filter(|table| !table.rows.is_empty()).collect();
    let html = Html { page, charts, files, thresholds: page.threshold_table(), tables, assumptions };
    html.render().expect("memory takes any write") + "\n"
}

/// Rules that give each colour of the charts its dark form.
fn dark_paints() -> String {
    let rules = |paint: draw::Paint| {
        let (light, dark) = (paint.light, paint.dark);
        format!("[fill=\"#{light:06X}\"]{{fill:#{dark:06X}}}[stroke=\"#{light:06X}\"]{{stroke:#{dark:06X}}}")
    };
    draw::paints().map(rules).collect()
}

/// Where a picture's hovers are, as JSON.
fn zones(picture: &Picture) -> String {
    let rounded = |edges: &[f64]| edges.iter().map(|edge| (edge * 10.0).round() / 10.0).collect::<Vec<_>>();
    let zones = picture.hovers.iter().map(|hover| json!([rounded(&hover.xs), rounded(&hover.ys)]));
    serde_json::Value::Array(zones.collect()).to_string()
}

fn status_class(status: &Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Neutral => "neutral",
    }
}

/// The class of each column's cells.
fn column_classes(table: &Table) -> Vec<&'static str> {
    (0..table.columns.len()).map(|column| if table.is_numeric(column) { "n" } else { "w" }).collect()
}

/// A number's full value, where the table shows it rounded.
fn exact(cell: &Cell) -> Option<String> {
    let Cell::Number(value, unit) = cell else { return None };
    Some(unit.exact(*value)).filter(|exact| *exact != cell.shown())
}
