//! The page of `sweep`.

mod charts;
mod words;

use quotasim_planner::sweep::Point;
use quotasim_planner::{Summary, Sweep};

use super::columns::{self, plain};
use super::errors::{self, Error};
use super::parts::{self, counted, unit_of};
use crate::{Cell, Check, Csv, DataFile, Page, Status, Table, Unit};

/// The page of a sweep, or of the part of one that a shard holds.
pub fn sweep(sweep: &Sweep) -> Page {
    let errors = errors::occurring(results(sweep));
    let mut page = Page {
        kind: "sweep",
        title: sweep.name.clone(),
        verdict: words::verdict(sweep),
        findings: words::findings(sweep, &errors),
        notes: words::notes(sweep),
        tables: vec![table(sweep, &errors)],
        files: vec![csv(sweep, &errors)],
        ..Page::default()
    };
    if let Some(first) = results(sweep).next() {
        page.about = parts::about(first);
        page.about.retain(|phrase| results(sweep).all(|result| parts::about(result).contains(phrase)));
        page.about.push(counted(sweep.points.len() as f64, "point"));
        if results(sweep).all(|result| result.passed == first.passed) {
            page.status = first.passed.into();
        }
        page.thresholds = checks(sweep, first);
        page.charts = charts::all(sweep, first, &errors);
        page.assumptions = parts::assumptions(first);
        for assumption in &mut page.assumptions {
            if results(sweep).any(|result| result.assumptions.get(&assumption.name) != Some(&assumption.choice)) {
                "swept".clone_into(&mut assumption.choice);
            }
        }
    }
    page
}

fn results(sweep: &Sweep) -> impl Iterator<Item = &Summary> + Clone {
    sweep.points.iter().map(|point| &point.result)
}

/// A point's swept values as a scenario spells them, in the order of the axes.
fn spelled<'a>(sweep: &'a Sweep, point: &Point) -> impl Iterator<Item = &'a String> + use<'a> {
    sweep.axes.iter().zip(sweep.position(point)).map(|(axis, index)| &axis.values[index])
}

/// The figure that a threshold judged.
fn judged(result: &Summary, metric: &str) -> Option<f64> {
    Some(result.thresholds.iter().find(|judged| judged.metric == metric)?.value?.0)
}

/// The metrics that thresholds judge, each once, but for those in `known`.
fn judged_metrics(sweep: &Sweep, known: &[String]) -> Vec<String> {
    let mut metrics = Vec::new();
    for judged in results(sweep).take(1).flat_map(|result| &result.thresholds) {
        if !known.contains(&judged.metric) && !metrics.contains(&judged.metric) {
            metrics.push(judged.metric.clone());
        }
    }
    metrics
}

/// A threshold passes if it holds at every point.
fn checks(sweep: &Sweep, first: &Summary) -> Vec<Check> {
    let check = |(index, threshold): (usize, &quotasim_planner::summary::Judged)| {
        let held =
            results(sweep).filter(|result| result.thresholds.get(index).is_some_and(|judged| judged.passed)).count();
        let measured =
            format!("holds at {} of {}", Unit::Count.format(held as f64), counted(sweep.points.len() as f64, "point"));
        Check { threshold: threshold.threshold.clone(), measured, passed: held == sweep.points.len() }
    };
    first.thresholds.iter().enumerate().map(check).collect()
}

fn table(sweep: &Sweep, errors: &[Error]) -> Table {
    const MOST_MORE_METRICS: usize = 2;
    let is_judged = results(sweep).any(|result| result.passed.is_some());
    let mut known = ["drop_rate", "worst_minute.drop_rate", "lost"].map(str::to_owned).to_vec();
    known.extend(errors.iter().map(|error| format!("errors.{}", error.key)));
    let mut metrics = judged_metrics(sweep, &known);
    metrics.retain(|metric| !metric.starts_with("errors."));
    metrics.truncate(MOST_MORE_METRICS);
    let names = (sweep.axes.iter().map(|axis| axis.path.as_str()))
        .chain(is_judged.then_some("Result"))
        .chain(["Drop rate", "Worst minute", "Lost"])
        .chain(metrics.iter().map(String::as_str))
        .chain(["Limit that binds", "Top error"]);
    let mut table = Table::new("By point", names);
    for point in &sweep.points {
        let (result, total) = (&point.result, &point.result.total);
        let set = sweep.axes.iter().zip(spelled(sweep, point));
        let mut row: Vec<Cell> = set
            .map(|(axis, value)| if axis.numbers.is_some() { Cell::Numeric(value.clone()) } else { value.into() })
            .collect();
        row.extend(is_judged.then(|| Status::from(result.passed).into()));
        row.extend([total.drop_rate, total.worst_minute.drop_rate].map(|rate| Cell::maybe(rate, Unit::Share)));
        row.push(Cell::Number(total.lost.0, Unit::Count));
        row.extend(metrics.iter().map(|metric| Cell::maybe(judged(result, metric), unit_of(metric))));
        let top_error = total.errors.iter().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0)).map(|(key, _)| key);
        row.extend([binding(result), top_error].map(|name| name.map_or(Cell::Empty, Cell::from)));
        table.row(row);
    }
    table
}

/// The limit that binds, if any drops a request or makes one wait.
fn binding(result: &Summary) -> Option<&String> {
    let binds = |path: &&String| result.limit(path).is_some_and(|limit| limit.dropped.any() || limit.queued.any());
    result.binding_limit.as_ref().filter(binds)
}

fn csv(sweep: &Sweep, errors: &[Error]) -> DataFile {
    let mut names: Vec<String> = sweep.axes.iter().map(|axis| axis.path.clone()).collect();
    names.push("passed".to_owned());
    names.extend(columns::names(errors));
    names
        .extend(["drop_rate.low", "drop_rate.high", "users.peak", "users.affected", "servers.peak"].map(str::to_owned));
    let metrics = judged_metrics(sweep, &names);
    let mut csv = Csv::new(names.iter().chain(&metrics).map(String::as_str).chain(["binding_limit"]));
    for point in &sweep.points {
        let result = &point.result;
        let set = sweep.axes.iter().zip(sweep.position(point)).map(|(axis, index)| match &axis.numbers {
            Some(numbers) => plain(numbers[index]),
            None => (&axis.values[index]).into(),
        });
        let interval = result.intervals.get("drop_rate").map(|interval| (interval.low.max(0.0), interval.high)).unzip();
        let people = [Some(result.users.peak.into()), result.users.affected, Some(result.servers.peak.into())];
        let more = [interval.0, interval.1]
            .into_iter()
            .chain(people)
            .chain(metrics.iter().map(|metric| judged(result, metric)));
        csv.row(
            set.chain([Status::from(result.passed).into()])
                .chain(columns::cells(&result.total, errors))
                .chain(more.map(plain))
                .chain([result.binding_limit.as_ref().map_or(Cell::Empty, Cell::from)]),
        );
    }
    csv.finish("sweep.csv")
}
