//! Results side by side.
//!
//! Replications with one seed and number share their luck, so each is set against its like, and what is left of the
//! spread belongs to the difference between the scenarios.

mod entries;
mod result;

pub use entries::{Entry, Luck, sides};
use indexmap::IndexSet;
pub use result::{Compared, Comparison, Row, Side};

use crate::pool::main_metrics;
use crate::{Format, Interval, Metrics, Summary, Unit};

/// The figures that a baseline always guards. For all of them, more is worse.
const GUARDED: [&str; 4] = ["drop_rate", "worst_minute.drop_rate", "loss_rate", "p99"];

/// Sets results against the first of them. With a `tolerance`, the first is a baseline that the others must not fall
/// behind by more than that share of its figures.
pub fn compare(sides: Vec<Side>, tolerance: Option<f64>) -> Comparison {
    let results: Vec<_> = sides.iter().map(|side| (&side.result, Metrics::of(&side.result))).collect();
    let metrics: IndexSet<String> = sides.iter().flat_map(|side| main_metrics(&side.result)).collect();
    let rows = metrics.into_iter().map(|metric| row(metric, &results, tolerance));
    let rows: Vec<Row> = rows.filter(|row| row.cells.iter().any(|cell| cell.value.is_some())).collect();
    let regressed = rows.iter().flat_map(|row| &row.cells).any(|cell| cell.regressed);
    let all_counted = sides.iter().all(|side| side.result.total.actions.any());
    Comparison { format: Format::CURRENT, passed: tolerance.map(|_| all_counted && !regressed), tolerance, rows, sides }
}

fn row(metric: String, results: &[(&Summary, Metrics)], tolerance: Option<f64>) -> Row {
    let guard = tolerance.zip(worsening(&metric, results.iter().map(|(result, _)| *result)));
    let mut cells: Vec<_> =
        results.iter().map(|(_, metrics)| Compared { value: metrics.number(&metric), ..Compared::default() }).collect();
    let base = cells.first().and_then(|cell| cell.value);
    for (cell, (result, _)) in cells.iter_mut().zip(results).skip(1) {
        let baseline = results[0].0;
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
    Row { unit: Unit::of_metric(&metric), metric, guarded: guard.is_some(), cells }
}

/// 1 if more of a guarded figure is worse, and -1 if less is.
fn worsening<'a>(metric: &str, results: impl Iterator<Item = &'a Summary>) -> Option<f64> {
    if GUARDED.contains(&metric) {
        return Some(1.0);
    }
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
