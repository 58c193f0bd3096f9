//! Results side by side.
//!
//! Replications with the same seed and index use common random numbers, so they are compared in pairs. Most of the
//! sampling error then cancels in the difference.

mod entries;
mod guard;
mod result;

pub use entries::{Entry, Seeds, sides};
use guard::{Difference, Guard};
use indexmap::IndexSet;
pub use result::{Compared, Comparison, Row, Side};

use crate::figure::{self, Metric, main_metrics};
use crate::{Format, Interval, Summary};

/// Compares results with the first. With a `tolerance`, the first is a baseline: no other result may be worse by more
/// than that share of the baseline's figures, and each must pass its own thresholds.
pub fn compare(sides: Vec<Side>, tolerance: Option<f64>) -> Comparison {
    let results: Vec<_> = sides.iter().map(|side| &side.result).collect();
    let of_result = |result: &&Summary| {
        let judged = result.thresholds.iter().filter_map(|judged| Metric::parse(&judged.metric, result));
        main_metrics(result, judged.chain(guard::headroom_metrics(result)))
    };
    let metrics: IndexSet<Metric> = results.iter().flat_map(of_result).collect();
    let rows = metrics.iter().map(|metric| row(metric, &results, tolerance));
    let rows: Vec<Row> = rows.filter(|row| row.cells.iter().any(|cell| cell.value.is_some())).collect();
    let regressed = rows.iter().flat_map(|row| &row.cells).any(|cell| cell.regressed);
    let all_counted = results.iter().all(|result| result.total.actions.any());
    let thresholds_hold = results.iter().skip(1).all(|result| result.passed != Some(false));
    let passed = tolerance.map(|_| all_counted && thresholds_hold && !regressed);
    Comparison { format: Format::CURRENT, passed, tolerance, rows, sides }
}

fn row(metric: &Metric, results: &[&Summary], tolerance: Option<f64>) -> Row {
    let (path, guard) = (metric.to_string(), tolerance.zip(Guard::of(metric, results)));
    let mut cells: Vec<_> =
        results.iter().map(|result| Compared { value: value(metric, result), ..Compared::default() }).collect();
    let base = cells.first().and_then(|cell| cell.value);
    for (cell, result) in cells.iter_mut().zip(results).skip(1) {
        let baseline = results[0];
        let pairs = paired_differences(&path, baseline, result);
        cell.difference = cell.value.zip(base).map(|(value, base)| value - base);
        cell.interval = cell.difference.and_then(|difference| match (baseline.replications, result.replications) {
            (1, _) => Interval::from_single(difference, &samples(&path, result)),
            (_, 1) => Interval::from_single(difference, &samples(&path, baseline)),
            _ => Interval::around(difference, &pairs),
        });
        let difference = Difference { metric, baseline, result, base, cell, pairs: &pairs };
        cell.regressed = guard.is_some_and(|(tolerance, guard)| guard.is_broken_by(&difference, tolerance));
    }
    Row { metric: path, unit: metric.figure.unit, guarded: guard.is_some(), cells }
}

/// A metric's value. Release 0.2.0 stored the worst of the pooled minutes, which is lower than the mean of the
/// replications' own, so that mean is taken from `by_replication`.
fn value(metric: &Metric, result: &Summary) -> Option<f64> {
    let is_worst_minute = metric.figure.name == figure::WORST_MINUTE.name;
    let Some(rates) = result.by_replication.get(&metric.to_string()).filter(|_| is_worst_minute) else {
        return metric.value(result);
    };
    let counted = rates.iter().flatten().zip(1..);
    counted.fold(None, |mean: Option<f64>, (rate, count): (&f64, u32)| {
        Some(mean.map_or(*rate, |mean| mean + (rate - mean) * (1.0 / f64::from(count))))
    })
}

fn samples(metric: &str, result: &Summary) -> Vec<f64> {
    result.by_replication.get(metric).into_iter().flatten().flatten().copied().collect()
}

fn paired_differences(metric: &str, first: &Summary, other: &Summary) -> Vec<f64> {
    let [first, other] = [first, other].map(|result| result.by_replication.get(metric).into_iter().flatten());
    first.zip(other).filter_map(|(first, other)| Some((*other)? - (*first)?)).collect()
}
