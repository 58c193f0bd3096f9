//! The page of `sweep`.

mod charts;
mod file;
mod safe_range;
mod words;

use quotasim_planner::figure::{DROP_RATE, ERRORS, LOST, WORST_MINUTE};
use quotasim_planner::summary::ThresholdResult;
use quotasim_planner::sweep::{Axis, Point};
use quotasim_planner::{Summary, Sweep};

use super::errors::{self, ErrorColours};
use super::parts::{self, counted};
use crate::{Cell, Check, Page, Status, Table, Unit};

/// The page of a sweep, or of the part of one that a shard holds.
pub fn sweep(sweep: &Sweep, colours: &ErrorColours) -> Page {
    let errors = errors::occurring(results(sweep), colours);
    let (verdict, other_ranges) = words::verdict(sweep);
    let mut page = Page {
        kind: "sweep",
        title: sweep.name.clone(),
        verdict,
        answers: other_ranges.into_iter().chain(words::answers(sweep)).collect(),
        findings: words::findings(sweep, &errors),
        steps: words::steps(sweep),
        notes: words::notes(sweep),
        tables: vec![table(sweep)],
        files: vec![file::csv(sweep, &errors)],
        ..Page::default()
    };
    if let Some(first) = results(sweep).next() {
        page.about = parts::about(first);
        page.about.retain(|phrase| results(sweep).all(|result| parts::about(result).contains(phrase)));
        page.about.push(counted(sweep.points.len() as f64, "point"));
        // A sweep looks for the points that fail, so finding them is no failure.
        if results(sweep).all(|result| result.passed == Some(true)) {
            page.status = Status::Pass;
        }
        page.has_warning = results(sweep).any(|result| super::losses::unchecked(result).is_some())
            || words::unreached(sweep).is_some();
        page.thresholds = checks(sweep, first);
        page.charts = charts::all(sweep, first, &errors);
        page.assumptions = parts::assumptions(&first.assumptions);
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

/// A swept value as people read it.
fn value_name(axis: &Axis, position: usize) -> String {
    match &axis.numbers {
        Some(numbers) => parts::setting_value(axis.unit, numbers[position], &axis.values[position]),
        None => axis.values[position].clone(),
    }
}

/// The value that decided a threshold.
fn judged(result: &Summary, metric: &str) -> Option<f64> {
    result.thresholds.iter().find(|judged| judged.metric == metric)?.decisive_value()
}

/// The first threshold on each metric that is not in `known`.
fn judged_metrics<'a>(sweep: &'a Sweep, known: &[String]) -> Vec<&'a ThresholdResult> {
    let mut metrics: Vec<&ThresholdResult> = Vec::new();
    for judged in results(sweep).take(1).flat_map(|result| &result.thresholds) {
        if !known.contains(&judged.metric) && metrics.iter().all(|earlier| earlier.metric != judged.metric) {
            metrics.push(judged);
        }
    }
    metrics
}

/// A threshold passes if it holds at every point.
fn checks(sweep: &Sweep, first: &Summary) -> Vec<Check> {
    let check = |(index, threshold): (usize, &ThresholdResult)| {
        let held =
            results(sweep).filter(|result| result.thresholds.get(index).is_some_and(|judged| judged.passed)).count();
        let measured =
            format!("holds at {} of {}", Unit::Count.format(held as f64), counted(sweep.points.len() as f64, "point"));
        Check { threshold: threshold.threshold.clone(), measured, passed: held == sweep.points.len() }
    };
    first.thresholds.iter().enumerate().map(check).collect()
}

fn table(sweep: &Sweep) -> Table {
    const MOST_MORE_METRICS: usize = 2;
    let is_judged = results(sweep).any(|result| result.passed.is_some());
    let known = [DROP_RATE, WORST_MINUTE, LOST].map(|figure| figure.name.to_owned());
    let mut metrics = judged_metrics(sweep, &known);
    metrics.retain(|of| !results(sweep).take(1).any(|first| parts::is_on(of, &[ERRORS], first)));
    metrics.truncate(MOST_MORE_METRICS);
    let names = (sweep.axes.iter().map(|axis| axis.path.as_str()))
        .chain(is_judged.then_some("Result"))
        .chain(["Drop rate", "Worst minute", "Lost"])
        .chain(metrics.iter().map(|of| of.metric.as_str()))
        .chain(["Bottleneck", "Top error"]);
    let mut table = Table::new("By point", names);
    for point in &sweep.points {
        let (result, total) = (&point.result, &point.result.total);
        let set = sweep.axes.iter().zip(spelled(sweep, point));
        let mut row: Vec<Cell> = set
            .map(|(axis, value)| if axis.numbers.is_some() { Cell::Numeric(value.clone()) } else { value.into() })
            .collect();
        row.extend(is_judged.then(|| Cell::Status(result.passed.into())));
        row.extend([total.drop_rate, total.worst_minute.drop_rate].map(|rate| Cell::maybe(rate, Unit::Share)));
        row.push(Cell::Number(total.lost.0, Unit::Count));
        row.extend(metrics.iter().map(|of| Cell::maybe(judged(result, &of.metric), of.unit())));
        let top_error = total.errors.iter().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0)).map(|(key, _)| key);
        row.extend([binding(result), top_error].map(|name| name.into()));
        table.row(row);
    }
    table
}

/// The cause of a failure, or else the binding limit if that drops or delays a request.
fn binding(result: &Summary) -> Option<&String> {
    let binds = |path: &&String| result.limit(path).is_some_and(|limit| limit.dropped.any() || limit.queued.any());
    result.cause.as_ref().or(result.binding_limit.as_ref().filter(binds))
}
