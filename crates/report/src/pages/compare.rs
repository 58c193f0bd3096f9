//! The page of `compare`.

use quotasim_planner::Comparison;
use quotasim_planner::compare::{Compared, Row};

use super::columns::plain;
use super::parts::{self, counted, listed};
use crate::chart::{Axis, Bar, Bars, Colour, Plot, Rule};
use crate::{Cell, Chart, Check, Csv, DataFile, Page, Status, Table, Unit};

/// The figures to chart, and to tell of in this order.
const HEADLINES: [(&str, &str); 4] = [
    ("drop_rate", "Drop rate"),
    ("worst_minute.drop_rate", "Drop rate in the worst minute"),
    ("loss_rate", "Share of actions lost"),
    ("p99", "Action time at p99"),
];

/// The page of results set side by side.
pub fn compare(comparison: &Comparison) -> Page {
    let labels: Vec<String> = comparison.sides.iter().map(|side| side.label.clone()).collect();
    let is_main = |row: &&Row| !row.metric.starts_with("workloads.") || row.cells.iter().any(|cell| cell.regressed);
    let (main, by_workload): (Vec<&Row>, Vec<&Row>) = comparison.rows.iter().partition(is_main);
    let mut about: Vec<String> = comparison.sides.iter().take(1).flat_map(|side| parts::about(&side.result)).collect();
    about.retain(|phrase| comparison.sides.iter().all(|side| parts::about(&side.result).contains(phrase)));
    let mut figures = table("Figures", comparison, &main);
    figures.rows.splice(..0, verdict_row(comparison));
    Page {
        kind: "compare",
        title: if labels.len() == 2 { labels.join(" against ") } else { labels.join(", ") },
        about,
        status: comparison.passed.into(),
        verdict: verdict(comparison),
        findings: findings(comparison),
        notes: notes(comparison),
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
    cell.value.map_or("nothing to measure".to_owned(), |value| Unit::from(row.unit).format(value))
}

fn signed(unit: Unit, value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, unit.format(value))
}

fn verdict(comparison: &Comparison) -> String {
    if let Some(tolerance) = comparison.tolerance.filter(|_| comparison.passed.is_some()) {
        let regressed = comparison.rows.iter().filter(|row| row.cells.iter().any(|cell| cell.regressed));
        let metrics: Vec<String> = regressed.map(|row| row.metric.clone()).collect();
        let beyond = format!("worse than the baseline by more than {}", Unit::Share.format(tolerance));
        return match metrics.len() {
            0 if comparison.passed == Some(false) => {
                "A side counts no actions, so there is nothing to compare.".to_owned()
            }
            0 => format!("No guarded figure is {beyond}."),
            1 => format!("{} is {beyond}.", listed(&metrics)),
            _ => format!("{} are {beyond}.", listed(&metrics)),
        };
    }
    let differs =
        |(_, row): &(&str, &Row)| row.cells.windows(2).any(|pair| shown(row, &pair[0]) != shown(row, &pair[1]));
    match headlines(comparison).find(differs).and_then(|(name, row)| ranking(comparison, name, row)) {
        Some(ranking) => ranking,
        None => "The drop rates, the losses and the times are the same on every side.".to_owned(),
    }
}

/// Which sides are lowest and highest in a figure.
fn ranking(comparison: &Comparison, name: &str, row: &Row) -> Option<String> {
    let measured =
        comparison.sides.iter().zip(&row.cells).filter_map(|(side, cell)| Some((&side.label, cell.value?, cell)));
    let mut sides: Vec<_> = measured.collect();
    sides.sort_by(|a, b| a.1.total_cmp(&b.1));
    let ((best, _, low), (worst, _, high)) = (sides.first()?, sides.last()?);
    let tied = sides.iter().filter(|side| side.1 == sides[0].1).map(|side| side.0.clone()).collect::<Vec<_>>();
    let best = if tied.len() < sides.len() { listed(&tied) } else { format!("`{best}`") };
    let is_noise =
        sides.len() == 2 && row.cells.iter().filter_map(|cell| cell.interval).any(|interval| interval.contains(0.0));
    let doubt = if is_noise { "; chance alone could make that difference" } else { "" };
    Some(format!(
        "{name} is lowest with {best}, at {}, and highest with `{worst}`, at {}{doubt}.",
        shown(row, low),
        shown(row, high)
    ))
}

fn findings(comparison: &Comparison) -> Vec<String> {
    let with = |passed| {
        let sides = comparison.sides.iter().filter(|side| side.result.passed == Some(passed));
        let labels: Vec<String> = sides.map(|side| side.label.clone()).collect();
        let verb = if passed { "hold" } else { "fail" };
        (!labels.is_empty()).then(|| format!("The scenario's own thresholds {verb} in {}.", listed(&labels)))
    };
    [with(true), with(false)].into_iter().flatten().collect()
}

fn notes(comparison: &Comparison) -> Vec<String> {
    let results = || comparison.sides.iter().map(|side| &side.result);
    let counted_time = |result: &quotasim_planner::Summary| result.duration - result.warmup;
    let mut notes = Vec::new();
    if results().any(|result| result.replications < 2) {
        notes
            .push("With one replication, a difference has no interval and may be chance. Add replications.".to_owned());
    }
    if results().zip(results().skip(1)).any(|(a, b)| counted_time(a) != counted_time(b)) {
        notes.push("The sides run for different times, so compare their rates rather than their counts.".to_owned());
    }
    for side in &comparison.sides {
        notes.extend(
            parts::never_fired_note(&side.result.never_fired).map(|note| format!("In `{}`: {note}", side.label)),
        );
    }
    notes
}

/// A test for each guarded figure of each side after the baseline.
fn checks(comparison: &Comparison) -> Vec<Check> {
    let guarded = comparison.rows.iter().filter(|row| row.guarded && comparison.passed.is_some());
    let checks = guarded.flat_map(|row| {
        comparison.sides.iter().zip(&row.cells).skip(1).map(move |(side, cell)| {
            let whose = if comparison.sides.len() > 2 { format!(" in {}", side.label) } else { String::new() };
            Check {
                threshold: format!("{} is no worse{whose}", row.metric),
                measured: format!("{} against the baseline's {}", shown(row, cell), shown(row, &row.cells[0])),
                passed: !cell.regressed,
            }
        })
    });
    checks.collect()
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
        let unit = Unit::from(row.unit);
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
        let bar = |(index, (side, cell)): (usize, (&quotasim_planner::compare::Side, &Compared))| Bar {
            label: side.label.clone(),
            value: cell.value.unwrap_or(f64::NAN),
            range: None,
            colour: Colour::Nth(index),
        };
        let bars = comparison.sides.iter().zip(&row.cells).enumerate().map(bar).collect();
        (name.to_owned(), Bars { axis: Axis::linear("", row.unit.into()), bars, rules: Vec::new() }.into())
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
        let rules = vec![Rule { label: "no difference".to_owned(), at: 0.0 }];
        let bars = Bars { axis: Axis::linear("", row.unit.into()), bars: bars.collect(), rules };
        (!bars.bars.is_empty()).then(|| (name.to_owned(), bars.into()))
    };
    let panels: Vec<_> = headlines(comparison).filter_map(panel).collect();
    let replications = counted(first.result.replications.into(), "replication");
    let caption = format!("With 95% intervals from {replications}. One that crosses the dashed line may be chance.");
    (!panels.is_empty()).then(|| {
        Chart::new("differences", format!("Differences from {}", first.label), Plot::Separate(panels)).caption(caption)
    })
}

fn csv(comparison: &Comparison) -> DataFile {
    let mut csv = Csv::new(["metric", "side", "value", "difference", "difference.low", "difference.high", "regressed"]);
    for row in &comparison.rows {
        for (side, cell) in comparison.sides.iter().zip(&row.cells) {
            let numbers = [cell.value, cell.difference, cell.interval.map(|i| i.low), cell.interval.map(|i| i.high)];
            let names = [&row.metric, &side.label].map(Cell::from);
            csv.row(names.into_iter().chain(numbers.map(plain)).chain([cell.regressed.to_string().into()]));
        }
    }
    csv.finish("compare.csv")
}
