//! Results side by side.
//!
//! Replications with one seed and number share their luck, so each is set against its like, and what is left of the
//! spread belongs to the difference between the scenarios.

mod entries;
mod result;

pub use entries::{Entry, Luck, sides};
use indexmap::IndexSet;
pub use result::{Compared, Comparison, Row, Side};

use crate::figure::{self, Figure, Metric, Scope, main_metrics};
use crate::{Format, Interval, Summary};

/// The figures of the total that a baseline always guards.
const GUARDED: [&Figure; 4] = [&figure::DROP_RATE, &figure::WORST_MINUTE, &figure::LOSS_RATE, &figure::P99];

/// Sets results against the first of them. With a `tolerance`, the first is a baseline that the others must not fall
/// behind by more than that share of its figures.
pub fn compare(sides: Vec<Side>, tolerance: Option<f64>) -> Comparison {
    let results: Vec<_> = sides.iter().map(|side| &side.result).collect();
    let of_result = |result: &&Summary| {
        main_metrics(result, result.thresholds.iter().filter_map(|judged| Metric::parse(&judged.metric, result)))
    };
    let metrics: IndexSet<Metric> = results.iter().flat_map(of_result).collect();
    let rows = metrics.iter().map(|metric| row(metric, &results, tolerance));
    let rows: Vec<Row> = rows.filter(|row| row.cells.iter().any(|cell| cell.value.is_some())).collect();
    let regressed = rows.iter().flat_map(|row| &row.cells).any(|cell| cell.regressed);
    let all_counted = sides.iter().all(|side| side.result.total.actions.any());
    Comparison { format: Format::CURRENT, passed: tolerance.map(|_| all_counted && !regressed), tolerance, rows, sides }
}

fn row(of: &Metric, results: &[&Summary], tolerance: Option<f64>) -> Row {
    let metric = of.to_string();
    let guard = tolerance.zip(worsening(of, results.iter().copied()));
    let mut cells: Vec<_> =
        results.iter().map(|result| Compared { value: of.value(result), ..Compared::default() }).collect();
    let base = cells.first().and_then(|cell| cell.value);
    for (cell, result) in cells.iter_mut().zip(results).skip(1) {
        let baseline = results[0];
        let pairs = paired_differences(&metric, baseline, result);
        cell.difference = cell.value.zip(base).map(|(value, base)| value - base);
        cell.interval = cell.difference.and_then(|difference| Interval::around(difference, &pairs));
        let (Some((tolerance, sign)), Some(base)) = (guard, base) else { continue };
        // A figure that can no longer be measured is not known to be as good as it was.
        cell.regressed = cell.difference.is_none_or(|difference| {
            let beyond_luck = match cell.interval {
                Some(interval) => !interval.contains(0.0) || pairs.iter().all(|pair| pair * sign > 0.0),
                None => metric != "loss_rate" || difference > luck_of_failures(baseline, result),
            };
            difference * sign > tolerance * base.abs() && beyond_luck
        });
    }
    Row { unit: of.figure.unit, metric, guarded: guard.is_some(), cells }
}

/// 1 if more of a guarded figure is worse, and -1 if less is.
fn worsening<'a>(metric: &Metric, results: impl Iterator<Item = &'a Summary>) -> Option<f64> {
    if GUARDED.iter().any(|figure| *metric == Metric::new(Scope::All, figure)) {
        return Some(1.0);
    }
    let metric = metric.to_string();
    let mut thresholds = results.flat_map(|result| &result.thresholds).filter(|judged| judged.metric == metric);
    thresholds.find_map(|judged| match judged.comparison.as_str() {
        "<" | "<=" => Some(1.0),
        "==" if judged.bound == 0.0 => Some(1.0),
        ">" | ">=" => Some(-1.0),
        _ => None,
    })
}

fn paired_differences(metric: &str, first: &Summary, other: &Summary) -> Vec<f64> {
    let [first, other] = [first, other].map(|result| result.by_replication.get(metric).into_iter().flatten());
    first.zip(other).filter_map(|(first, other)| Some((*other)? - (*first)?)).collect()
}

/// How far the service's random failures alone can set two single runs' loss rates apart: three standard errors.
fn luck_of_failures(first: &Summary, other: &Summary) -> f64 {
    let variance = |result: &Summary| result.total.failed.0.min(result.total.lost.0) / result.total.actions.0.powi(2);
    3.0 * (variance(first) + variance(other)).sqrt()
}
