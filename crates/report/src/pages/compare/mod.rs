//! The page of `compare`.

mod words;

use quotasim_planner::Comparison;
use quotasim_planner::compare::{Compared, Row, Side};
use quotasim_planner::figure::{DROP_RATE, LOSS_RATE, Metric, P99, Scope, WORST_MINUTE};

use super::columns::{plain, unit_cell};
use super::parts::{self, counted};
use crate::chart::{Axis, Bar, Bars, Colour, Plot, Rule};
use crate::{Cell, Chart, Check, Csv, DataFile, Page, Status, Table, Unit};

/// The figures to chart, in the order in which the verdict considers them.
const HEADLINES: [(&str, &str); 4] = [
    (DROP_RATE.name, "Drop rate"),
    (WORST_MINUTE.name, "Drop rate in the worst minute"),
    (LOSS_RATE.name, "Share of actions lost"),
    (P99.name, "Action time at p99"),
];

pub fn compare(comparison: &Comparison) -> Page {
    let labels: Vec<String> = comparison.sides.iter().map(|side| side.label.clone()).collect();
    let is_of_workload = |row: &Row| {
        let metric = comparison.sides.iter().find_map(|side| Metric::parse(&row.metric, &side.result));
        metric.is_some_and(|metric| matches!(metric.scope, Scope::Workload(_)))
    };
    let is_main = |row: &&Row| !is_of_workload(row) || row.cells.iter().any(|cell| cell.regressed);
    let (main, by_workload): (Vec<&Row>, Vec<&Row>) = comparison.rows.iter().partition(is_main);
    let mut about: Vec<String> = comparison.sides.iter().take(1).flat_map(|side| parts::about(&side.result)).collect();
    about.retain(|phrase| comparison.sides.iter().all(|side| parts::about(&side.result).contains(phrase)));
    let mut figures = table("Figures", comparison, &main);
    figures.rows.splice(..0, verdict_row(comparison));
    let (verdict, findings) = words::verdict_and_findings(comparison);
    Page {
        kind: "compare",
        title: if labels.len() == 2 { labels.join(" against ") } else { labels.join(", ") },
        about,
        status: comparison.passed.into(),
        verdict,
        answers: words::answers(comparison),
        steps: words::steps(comparison),
        findings,
        notes: words::notes(comparison),
        thresholds: checks(comparison),
        charts: [Some(values(comparison)), differences(comparison)].into_iter().flatten().collect(),
        tables: vec![figures, table("By workload", comparison, &by_workload).detail()],
        files: vec![DataFile::json("compare.json", comparison), csv(comparison)],
        ..Page::default()
    }
}

fn headlines(comparison: &Comparison) -> impl Iterator<Item = (&'static str, &Row)> {
    HEADLINES
        .iter()
        .filter_map(|(metric, name)| Some((*name, comparison.rows.iter().find(|row| row.metric == *metric)?)))
}

fn shown(row: &Row, cell: &Compared) -> String {
    cell.value.map_or("nothing to measure".to_owned(), |value| row.unit.format(value))
}

fn signed(unit: Unit, value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, unit.format(value))
}

/// A test for each guarded figure of each side after the baseline, and one for its own thresholds.
fn checks(comparison: &Comparison) -> Vec<Check> {
    let others = || comparison.sides.iter().skip(1).filter(|_| comparison.passed.is_some());
    let whose = |side: &Side| if comparison.sides.len() > 2 { format!(" in {}", side.label) } else { String::new() };
    let guarded = comparison.rows.iter().filter(|row| row.guarded);
    let checks = guarded.flat_map(|row| {
        others().zip(row.cells.iter().skip(1)).map(move |(side, cell)| Check {
            threshold: format!("{} is no worse{}", row.metric, whose(side)),
            measured: format!("{} against the baseline's {}", shown(row, cell), shown(row, &row.cells[0])),
            passed: !cell.regressed,
        })
    });
    let own = others().filter_map(|side| {
        let (passed, thresholds) = (side.result.passed?, &side.result.thresholds);
        let failing = thresholds.iter().filter(|judged| !judged.passed);
        let failing: Vec<_> = failing
            .map(|judged| format!("{} fails: the result is {}", judged.threshold, parts::measured(judged)))
            .collect();
        let measured = match (passed, failing.is_empty()) {
            (true, _) => "all hold".to_owned(),
            (false, true) => "they do not hold if the load continues".to_owned(),
            (false, false) => failing.join("; "),
        };
        Some(Check { threshold: format!("the scenario's own thresholds hold{}", whose(side)), measured, passed })
    });
    checks.chain(own).collect()
}

/// With two sides the difference has a column of its own; with more, the differences have a chart.
fn has_difference_column(comparison: &Comparison) -> bool {
    comparison.sides.len() == 2
}

fn verdict_row(comparison: &Comparison) -> Option<Vec<Cell>> {
    let statuses =
        comparison.sides.iter().map(|side| Cell::Numeric(Status::from(side.result.passed).word().to_owned()));
    let blanks = if has_difference_column(comparison) { 2 } else { 0 };
    let row = ["thresholds".into()].into_iter().chain(statuses).chain(vec![Cell::Numeric(String::new()); blanks]);
    comparison.sides.iter().any(|side| side.result.passed.is_some()).then(|| row.collect())
}

fn table(title: &str, comparison: &Comparison, rows: &[&Row]) -> Table {
    let labels = comparison.sides.iter().map(|side| side.label.as_str());
    let more = if has_difference_column(comparison) { &["Difference", "95% interval"][..] } else { &[] };
    let mut table = Table::new(title, ["Figure"].into_iter().chain(labels).chain(more.iter().copied()));
    for row in rows {
        let unit = row.unit;
        let mut cells = vec![Cell::from(&row.metric)];
        cells.extend(row.cells.iter().map(|cell| Cell::maybe(cell.value, unit)));
        if let [_, cell] = &row.cells[..] {
            let interval =
                cell.interval.map(|range| format!("{} to {}", signed(unit, range.low), signed(unit, range.high)));
            let difference = cell.difference.map(|difference| signed(unit, difference));
            cells.extend([difference, interval].map(|text| text.map_or(Cell::Empty, Cell::Numeric)));
        }
        table.row(cells);
    }
    table
}

fn values(comparison: &Comparison) -> Chart {
    let panel = |(name, row): (&str, &Row)| {
        let bar = |(index, (side, cell)): (usize, (&Side, &Compared))| {
            Bar::new(&side.label, cell.value.unwrap_or(f64::NAN), Colour::Nth(index))
        };
        let bars = comparison.sides.iter().zip(&row.cells).enumerate().map(bar).collect();
        (name.to_owned(), Bars { axis: Axis::linear("", row.unit), bars, rules: Vec::new() }.into())
    };
    Chart::new("side-by-side", "Side by side", Plot::Separate(headlines(comparison).map(panel).collect()))
}

fn differences(comparison: &Comparison) -> Option<Chart> {
    let first = comparison.sides.first()?;
    let panel = |(name, row): (&str, &Row)| {
        let bars = comparison.sides.iter().zip(&row.cells).enumerate().filter_map(|(index, (side, cell))| {
            let range = Some((cell.interval?.low, cell.interval?.high));
            Some(Bar { label: side.label.clone(), value: cell.difference?, range, colour: Colour::Nth(index) })
        });
        let rules = vec![Rule::new("no difference", 0.0)];
        let bars = Bars { axis: Axis::linear("", row.unit), bars: bars.collect(), rules };
        (!bars.bars.is_empty()).then(|| (name.to_owned(), bars.into()))
    };
    let panels: Vec<_> = headlines(comparison).filter_map(panel).collect();
    let replications =
        counted(comparison.sides.iter().map(|side| side.result.replications).max()?.into(), "replication");
    let caption = format!(
        "With 95% intervals from {replications}. A difference whose interval crosses the dashed line may be only chance."
    );
    (!panels.is_empty()).then(|| {
        Chart::new("differences", format!("Differences from {}", first.label), Plot::Separate(panels)).caption(caption)
    })
}

fn csv(comparison: &Comparison) -> DataFile {
    let mut csv =
        Csv::new(["metric", "side", "value", "difference", "difference.low", "difference.high", "regressed", "unit"]);
    for row in &comparison.rows {
        for (side, cell) in comparison.sides.iter().zip(&row.cells) {
            let numbers = [cell.value, cell.difference, cell.interval.map(|i| i.low), cell.interval.map(|i| i.high)];
            let names = [&row.metric, &side.label].map(Cell::from);
            csv.row(
                names
                    .into_iter()
                    .chain(numbers.map(plain))
                    .chain([cell.regressed.to_string().into(), unit_cell(row.unit)]),
            );
        }
    }
    csv.finish("compare.csv")
}
