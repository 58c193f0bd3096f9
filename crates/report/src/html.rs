//! The page as one HTML file that loads nothing.

use askama::Template;
use rayon::prelude::*;
use serde_json::json;

use crate::draw::{self, Hover, NARROW, Picture, WIDE};
use crate::text::{printable, printable_lines, spans};
use crate::{Cell, Chart, DataFile, Fonts, Page, Status, Table, png};

/// The most rows of a table; the data files have them all.
const MOST_ROWS: usize = 500;

/// Text of more bytes than this may break anywhere, rather than widen its table.
const LONG: usize = 28;

/// A chart as a PNG file, and as the SVG that [`Page::html`] embeds.
#[derive(Debug)]
pub struct DrawnChart {
    pub png: DataFile,
    title: String,
    /// The tooltips' texts, as JSON.
    tips: String,
    /// There are two, because shrinking the wide one would make it unreadable on a phone.
    layouts: [(&'static str, Picture); 2],
}

impl DrawnChart {
    fn new(chart: &Chart, fonts: &Fonts) -> Self {
        let wide = Picture::of(chart, WIDE);
        let tips = wide.hovers.iter().map(|Hover { columns, rows, cells, .. }| json!([columns, rows, cells])).collect();
        Self {
            png: DataFile { name: format!("{}.png", chart.name), bytes: png::render(&wide, fonts) },
            title: printable(&chart.title),
            // This goes inside a script element, which only a `<` could end.
            tips: serde_json::Value::Array(tips).to_string().replace('<', r"\u003c"),
            layouts: [("wide", wide), ("narrow", Picture::of(chart, NARROW))],
        }
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    page: &'a Page,
    charts: &'a [DrawnChart],
    files: &'a [String],
    thresholds: Table,
    assumptions: Table,
}

impl Page {
    /// Draws the charts, in parallel.
    pub fn draw(&self, fonts: &Fonts) -> Vec<DrawnChart> {
        self.charts.par_iter().with_max_len(1).map(|chart| DrawnChart::new(chart, fonts)).collect()
    }

    /// The page with the `charts` from [`Page::draw`], and with links to the other `files` of its folder.
    pub fn html(&self, charts: &[DrawnChart], files: &[String]) -> String {
        let mut assumptions = Table::new("Assumptions", ["Name", "Choice", "Meaning"]).caption(
            "The platform's vendor has not published these, so they are guesses. `assume` in the scenario changes them.",
        );
        for assumption in &self.assumptions {
            assumptions.row([&assumption.name, &assumption.choice, &assumption.meaning].map(Cell::from));
        }
        if self.assumptions.iter().all(|assumption| assumption.meaning.is_empty()) {
            assumptions.columns.pop();
        }
        let html = Html { page: self, charts, files, thresholds: self.threshold_table(), assumptions };
        html.render().expect("memory takes any write") + "\n"
    }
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
