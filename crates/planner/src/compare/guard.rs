//! What a baseline guards, and when a figure has regressed from it.

use super::Compared;
use crate::Summary;
use crate::figure::{self, Figure, Metric, Scope, Worse};
use crate::summary::ThresholdResult;

/// The figures of the total that are guarded as they stand.
const ALWAYS_GUARDED: [&Figure; 4] = [&figure::DROP_RATE, &figure::WORST_MINUTE, &figure::LOSS_RATE, &figure::P99];

/// The `peak_use` above which a limit's headroom is guarded.
const WELL_USED: f64 = 0.25;

/// The standard errors by which a count must rise to be more than chance.
const STANDARD_ERRORS: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guard {
    /// The metric must not move in this direction.
    Direction(Worse),
    /// The metric is the share of actions that were skipped or left unfinished.
    UndoneWork,
    /// The metric is a limit's `peak_use`.
    Headroom,
}

pub(super) struct Difference<'a> {
    pub(super) metric: &'a Metric,
    pub(super) baseline: &'a Summary,
    pub(super) result: &'a Summary,
    /// The baseline's value.
    pub(super) base: Option<f64>,
    pub(super) cell: &'a Compared,
    /// The difference in each replication.
    pub(super) pairs: &'a [f64],
}

pub(super) fn headroom_metrics(result: &Summary) -> impl Iterator<Item = Metric> {
    result.limits.iter().flat_map(|(level, limits)| {
        let well_used = limits.iter().filter(|(_, limit)| limit.peak_use > Some(WELL_USED));
        well_used
            .map(|(name, _)| Metric::new(Scope::Limit { level: level.clone(), name: name.clone() }, &figure::PEAK_USE))
    })
}

impl Guard {
    pub(super) fn of(metric: &Metric, results: &[&Summary]) -> Option<Self> {
        let is_total = |figure: &'static Figure| *metric == Metric::new(Scope::All, figure);
        if ALWAYS_GUARDED.into_iter().any(is_total) {
            return metric.figure.worse.map(Self::Direction);
        }
        if is_total(&figure::SKIP_RATE) || is_total(&figure::UNFINISHED_RATE) {
            return Some(Self::UndoneWork);
        }
        if matches!(metric.scope, Scope::Limit { .. }) && metric.figure.name == figure::PEAK_USE.name {
            return Some(Self::Headroom);
        }
        let path = metric.to_string();
        let thresholds = results.iter().flat_map(|result| &result.thresholds);
        thresholds.filter(|threshold| threshold.metric == path).find_map(ThresholdResult::worse).map(Self::Direction)
    }

    /// Whether a difference is for the worse, by more than `tolerance` of the baseline's value and by more than chance.
    pub(super) fn is_broken_by(self, difference: &Difference<'_>, tolerance: f64) -> bool {
        match self {
            Self::Direction(worse) => difference.is_worse(worse, tolerance),
            Self::UndoneWork => difference.leaves_more_undone(tolerance).unwrap_or(false),
            Self::Headroom => difference.loses_headroom(tolerance).unwrap_or(false),
        }
    }
}

impl Difference<'_> {
    fn is_worse(&self, worse: Worse, tolerance: f64) -> bool {
        let Some(base) = self.base else { return false };
        // A figure that can no longer be measured is not known to be as good as it was.
        let Some(difference) = self.cell.difference else { return true };
        let sign = if worse == Worse::Higher { 1.0 } else { -1.0 };
        let is_beyond_interval = self.cell.interval.is_none_or(|interval| {
            let is_always_worse = self.baseline.seed == self.result.seed
                && !self.pairs.is_empty()
                && self.pairs.iter().all(|pair| pair * sign > 0.0);
            !interval.contains(0.0) || is_always_worse
        });
        difference * sign > tolerance * base.abs() && is_beyond_interval && !self.is_within_random_failures(difference)
    }

    /// A single run holds too few of the service's random failures for its `loss_rate` to be taken as it stands.
    fn is_within_random_failures(&self, difference: f64) -> bool {
        *self.metric == Metric::new(Scope::All, &figure::LOSS_RATE)
            && self.baseline.replications.min(self.result.replications) == 1
            && difference <= self.chance(|result| result.total.failed.0.min(result.total.lost.0))
    }

    fn leaves_more_undone(&self, tolerance: f64) -> Option<bool> {
        let (base, difference) = (self.base?, self.cell.difference?);
        let count = |result: &Summary| self.metric.value(result).unwrap_or(0.0) * result.total.actions.0;
        // The count must rise too: a shorter run ends with as many actions in progress, but they are a greater share.
        let has_risen = difference > tolerance * base && count(self.result) > count(self.baseline) * (1.0 + tolerance);
        let is_beyond_chance = match self.cell.interval {
            Some(interval) => interval.low > 0.0 && difference > self.chance(count),
            None if self.has_same_seeds() => difference > self.chance(count),
            // What overflows an allowance varies as much as the whole demand does.
            None => difference > self.chance(|result| result.total.actions.0),
        };
        Some(has_risen && is_beyond_chance)
    }

    fn loses_headroom(&self, tolerance: f64) -> Option<bool> {
        /// A result does not say how many requests made up a peak of bytes or of an amount, so at most this
        /// number is assumed.
        const REQUESTS_IN_AN_AMOUNT: f64 = 100.0;
        let (before, after) = (self.metric.scope.limit(self.baseline)?, self.metric.scope.limit(self.result)?);
        let (peak_use, peak) = (after.peak_use?, after.peak.as_ref()?);
        // A limit that nothing reached had all its headroom. A limit that was off had none to lose.
        let base = before.peak_use.or(before.offered.is_zero().then_some(0.0))?;
        // A peak has no interval, so its demand is taken to vary as a Poisson count does.
        let demand = peak.demand as f64;
        let requests = if peak.bytes || peak.unit.is_some() { demand.min(REQUESTS_IN_AN_AMOUNT) } else { demand };
        let use_of_one_request = peak_use / requests;
        let chance = if self.has_same_seeds() {
            (base * use_of_one_request).sqrt()
        } else {
            STANDARD_ERRORS * ((base + peak_use) * use_of_one_request).sqrt()
        };
        Some(peak_use > WELL_USED && peak_use - base > chance.max(tolerance * base))
    }

    /// Whether both results drew the same random numbers, so that most of chance cancels in their difference.
    fn has_same_seeds(&self) -> bool {
        (self.baseline.seed, self.baseline.replications) == (self.result.seed, self.result.replications)
    }

    /// How far chance can set the two results' shares of actions apart, if `count` varies as a Poisson count does.
    fn chance(&self, count: impl Fn(&Summary) -> f64) -> f64 {
        let variance =
            |result: &Summary| count(result) / result.total.actions.0.powi(2) / f64::from(result.replications.max(1));
        STANDARD_ERRORS * (variance(self.baseline) + variance(self.result)).sqrt()
    }
}
