//! The page as one HTML file that loads nothing.

use askama::Template;
use rayon::prelude::*;

use crate::draw::{self, NARROW, Picture, ScriptData, WIDE};
use crate::text::{printable, printable_lines, spans};
use crate::{Cell, Page, Status, Table};

/// The most rows of a table; the data files have them all.
const MOST_ROWS: usize = 500;

/// Text of more bytes than this may break anywhere, rather than widen its table.
const LONG: usize = 28;

/// The text of every page's one script, for a site that allows it by its hash. A page has no event handlers.
pub const SCRIPT: &str = concat!(
    // The files share one scope, and leave no names in the page's.
    "\"use strict\";{\n",
    include_str!("../templates/script/data.js"),
    include_str!("../templates/script/zoom.js"),
    include_str!("../templates/script/redraw.js"),
    include_str!("../templates/script/tooltip.js"),
    include_str!("../templates/script/input.js"),
    include_str!("../templates/script/legend.js"),
    include_str!("../templates/script/start.js"),
    include_str!("../templates/script/copy.js"),
    "}",
);

/// The text of every page's one style sheet, for the same purpose. A page has no `style` attributes.
pub fn style_sheet() -> String {
    let dark = dark_paints();
    format!("{}@media screen and (prefers-color-scheme: dark) {{ {dark} }}\n", include_str!("../templates/report.css"))
}

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    page: &'a Page,
    /// Each chart for a desk and for a phone, on which the wide one would shrink until it was unreadable.
    charts: Vec<[Picture; 2]>,
    data: ScriptData,
    has_time: bool,
    files: &'a [String],
    thresholds: Table,
    assumptions: Table,
}

impl Page {
    /// The page, with links to the other `files` of its folder.
    pub fn html(&self, files: &[String]) -> String {
        let mut assumptions = Table::new("Assumptions", ["Name", "Choice", "Meaning"]).caption(
            "The vendor's documents leave these open, or are in conflict with measurements. `assume` in the scenario changes them.",
        );
        for assumption in &self.assumptions {
            assumptions.row([&assumption.name, &assumption.choice, &assumption.meaning].map(Cell::from));
        }
        if self.assumptions.iter().all(|assumption| assumption.meaning.is_empty()) {
            assumptions.columns.pop();
        }
        let pictures = |chart| [WIDE, NARROW].map(|width| Picture::of(chart, width));
        let charts: Vec<[Picture; 2]> = self.charts.par_iter().map(pictures).collect();
        let has_time = charts.iter().any(|[wide, _]| wide.has_time());
        let html = Html {
            page: self,
            data: ScriptData::of(&charts),
            has_time,
            charts,
            files,
            thresholds: self.threshold_table(),
            assumptions,
        };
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

/// A sentence for an attribute, which cannot show code.
fn plain(sentence: &str) -> String {
    printable(sentence).replace('`', "")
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
