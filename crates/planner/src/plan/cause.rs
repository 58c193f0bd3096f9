//! What stops a plan at its edge.

use crate::Summary;
use crate::summary::{RANDOM_FAILURES, ThresholdResult};

/// Why `result` does not pass, or not surely. `light` is a passing result far from the edge: a cause that does as much
/// harm there is not what the planned value brings on.
pub(super) fn cause(light: Option<&Summary>, result: &Summary) -> Option<String> {
    let judged = || result.thresholds.iter().enumerate();
    let of_threshold = |(index, judged): (usize, &ThresholdResult)| {
        let before = light.and_then(|light| light.thresholds.get(index)).filter(|_| judged.later.is_none());
        let Some(before) = before.filter(|_| !judged.causes.is_empty()) else { return judged.cause.clone() };
        let rise = |(cause, part): (&String, &f64)| (cause.clone(), part - before.causes.get(cause).unwrap_or(&0.0));
        let mut rises: Vec<_> = judged.causes.iter().map(rise).collect();
        // Random failures reach a bound on a rate at any load or at none.
        let is_chance_alone = judged.cause.as_deref().is_none_or(|cause| cause == RANDOM_FAILURES) && rises.len() == 1;
        rises.retain(|(cause, _)| cause != RANDOM_FAILURES || is_chance_alone || judged.cause.as_ref() == Some(cause));
        rises.into_iter().reduce(|most, next| if next.1 > most.1 { next } else { most }).map(|(cause, _)| cause)
    };
    let of_failure = judged().filter(|(_, judged)| !judged.passed).find_map(of_threshold);
    if result.passed == Some(false) {
        return of_failure.or_else(|| result.cause.clone());
    }
    // The thresholds hold on average, so the one nearest to its bound is what single runs fail.
    let nearness = |judged: &ThresholdResult| {
        let high = result.intervals.get(&judged.metric).map(|interval| interval.high);
        let parts = (judged.unit() != crate::Unit::Seconds).then(|| judged.causes.values().sum());
        let values = high.into_iter().chain(parts).chain(judged.value.map(|value| value.0));
        values.fold(0.0, f64::max) / judged.bound.max(f64::MIN_POSITIVE)
    };
    let nearest =
        judged().filter(|(_, judged)| !judged.causes.is_empty()).max_by(|a, b| nearness(a.1).total_cmp(&nearness(b.1)));
    nearest.and_then(of_threshold)
}
