//! Stopping a run early, once a threshold can no longer hold.

use quotasim_engine::outcome::Tally;
use quotasim_engine::{Model, Outcome, Span};
use quotasim_scenario::{Comparison, Scenario};

use crate::figure::{Floor, Metric, Quantile};
use crate::thresholds;

/// Judges one of several replications by its counts so far, which can only rise.
pub(crate) struct EarlyStop<'a> {
    model: &'a Model,
    /// The metrics that thresholds bound from above, each with its bound.
    upper_bounds: Vec<(Metric, f64)>,
    replications: f64,
    most_actions: &'a [Option<f64>],
}

impl<'a> EarlyStop<'a> {
    pub(crate) fn new(scenario: &'a Scenario, replications: u32) -> Self {
        let upper_bounds = thresholds::with_metrics(scenario).filter(|(threshold, metric)| {
            matches!(threshold.comparison, Comparison::Below | Comparison::AtMost | Comparison::Equal)
                && !metric.is_interval_end()
        });
        let upper_bounds = upper_bounds.map(|(threshold, metric)| (metric, threshold.bound)).collect();
        let (model, most_actions) = (&scenario.model, &scenario.most_actions);
        Self { model, upper_bounds, replications: replications.into(), most_actions }
    }

    /// Whether the pooled result must fail, even if nothing more goes wrong here or in any other replication.
    pub(crate) fn must_fail(&self, so_far: &Outcome) -> bool {
        self.upper_bounds.iter().any(|(metric, bound)| self.least(metric, *bound, so_far) > Some(*bound))
    }

    /// The least that a metric can come to; `None` if the counts so far do not tell.
    fn least(&self, metric: &Metric, bound: f64, so_far: &Outcome) -> Option<f64> {
        let (model, scope, replications) = (self.model, &metric.scope, self.replications);
        let tallies = || so_far.cells.iter().filter(|cell| scope.includes(model, cell)).map(|cell| &cell.tally);
        let sum = |of: &dyn Fn(&Tally) -> u64| tallies().map(of).sum::<u64>() as f64;
        // The most actions or requests that one replication can have. Without such a bound, a rate is only known to be
        // above zero.
        let most = |per_action: &dyn Fn(usize) -> Option<f64>| {
            let workloads =
                (0..model.workloads.len()).filter(|&index| scope.includes_workload(&model.workloads[index]));
            let most: Option<f64> = workloads.map(|index| Some(self.most_actions[index]? * per_action(index)?)).sum();
            most.unwrap_or(1e30)
        };
        let share_of_actions = |bad: f64| bad / (bad + most(&|_| Some(1.0)) * replications);
        let drops_and_most = || (sum(&|tally| tally.dropped), most(&|workload| most_requests(model, workload)));
        match metric.figure.floor? {
            Floor::Count(count) => Some(sum(&count) / replications),
            Floor::LimitCount(count) => {
                Some(count(so_far.limits.get(scope.limit_id(model)?.index())?) as f64 / replications)
            }
            Floor::ErrorCount => {
                let error = model.service.errors.iter().position(|error| metric.keys.first() == Some(&error.key))?;
                Some(sum(&|tally| tally.errors.get(error).copied().unwrap_or(0)) / replications)
            }
            Floor::Time(Quantile::Max) => {
                tallies().filter_map(|tally| tally.durations.max()).max().map(Span::as_secs_f64)
            }
            Floor::Time(quantile) => {
                // Percentiles are within 1%, so only what is further above the bound is sure to be counted above it.
                let beyond = Span::from_secs_f64(bound * 1.02);
                let slow = share_of_actions(sum(&|tally| tally.durations.count_above(beyond)));
                (slow > 1.0 - quantile.share()).then_some(beyond.as_secs_f64())
            }
            Floor::LossRate => Some(share_of_actions(sum(&|tally| tally.lost))),
            Floor::DropRate => {
                let (dropped, most) = drops_and_most();
                Some(dropped / (dropped + most * replications))
            }
            Floor::WorstMinute => {
                // A replication's worst minute is no better than its whole run, and the result has their mean.
                let (dropped, most) = drops_and_most();
                Some(dropped / (dropped + most) / replications)
            }
        }
    }
}

fn most_requests(model: &Model, workload: usize) -> Option<f64> {
    let steps = model.workloads[workload].steps.iter();
    steps
        .map(|step| Some(f64::from(step.retry.attempts.filter(|_| step.lock.is_none())?) * f64::from(step.count)))
        .sum()
}
