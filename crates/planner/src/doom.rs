//! Seeing, part-way through a run, that a threshold can no longer hold.

use quotasim_engine::outcome::Tally;
use quotasim_engine::{Model, Outcome, Span};
use quotasim_scenario::{Comparison, Scenario, Threshold};

use crate::check;

/// Judges one of several replications by its counts so far, which can only rise.
pub(crate) struct Doom<'a> {
    scenario: &'a Scenario,
    replications: f64,
    most_actions: Vec<Option<f64>>,
}

impl<'a> Doom<'a> {
    pub(crate) fn new(scenario: &'a Scenario, replications: u32) -> Self {
        Self { scenario, replications: replications.into(), most_actions: check::most_actions(&scenario.model) }
    }

    /// Whether the pooled result must fail, even if nothing more goes wrong here or in any other replication.
    pub(crate) fn is_sealed(&self, so_far: &Outcome) -> bool {
        let is_cap = |threshold: &&Threshold| {
            matches!(threshold.comparison, Comparison::Below | Comparison::AtMost | Comparison::Equal)
        };
        let mut caps = self.scenario.thresholds.iter().filter(is_cap);
        caps.any(|threshold| self.least(threshold, so_far).is_some_and(|least| least > threshold.bound))
    }

    /// The least that a figure can come to; `None` if the counts so far do not tell.
    fn least(&self, threshold: &Threshold, so_far: &Outcome) -> Option<f64> {
        let model = &self.scenario.model;
        let segments: Vec<&str> = threshold.metric.iter().map(String::as_str).collect();
        let (only, figure) = match &segments[..] {
            ["limits", level, name, figure @ ("dropped" | "queued")] => {
                let limit =
                    model.service.limits.iter().position(|limit| limit.level == *level && limit.name == *name)?;
                let seen = so_far.limits.get(limit)?;
                return Some(if *figure == "dropped" { seen.dropped } else { seen.queued } as f64 / self.replications);
            }
            ["workloads", name, figure @ ..] => (Some(model.workloads.iter().position(|w| w.name == *name)?), figure),
            figure => (None, figure),
        };
        let counts = |workload: usize| only.is_none_or(|only| only == workload);
        let tallies = || so_far.cells.iter().filter(|cell| counts(cell.workload.index())).map(|cell| &cell.tally);
        let sum = |of: &dyn Fn(&Tally) -> u64| tallies().map(of).sum::<u64>() as f64;
        // Without a ceiling on what may yet go well, a rate is only known to be above zero.
        let rate = |bad: f64, per_action: &dyn Fn(usize) -> Option<f64>| {
            let most = (0..model.workloads.len()).filter(|&workload| counts(workload));
            let most: Option<f64> =
                most.map(|workload| Some(self.most_actions[workload]? * per_action(workload)?)).sum();
            bad / (bad + most.unwrap_or(1e30) * self.replications)
        };
        let mean = |of: &dyn Fn(&Tally) -> u64| Some(sum(of) / self.replications);
        match figure {
            ["dropped"] => mean(&|tally| tally.dropped),
            ["failed"] => mean(&|tally| tally.failed),
            ["abandoned"] => mean(&|tally| tally.abandoned),
            ["lost"] => mean(&|tally| tally.lost),
            ["skipped"] => mean(&|tally| tally.skipped),
            ["errors", key] => {
                let error = model.service.errors.iter().position(|error| error.key == *key)?;
                mean(&|tally| tally.errors.get(error).copied().unwrap_or(0))
            }
            ["max"] => tallies().filter_map(|tally| tally.durations.max()).max().map(|span| span.as_secs_f64()),
            [percentile @ ("p50" | "p95" | "p99")] => {
                // Percentiles are within 1%, so only what is further above the bound is sure to be counted above it.
                let beyond = Span::from_secs_f64(threshold.bound * 1.02);
                let share_above = 1.0 - percentile[1..].parse::<f64>().ok()? / 100.0;
                let is_past = rate(sum(&|tally| tally.durations.count_above(beyond)), &|_| Some(1.0)) > share_above;
                is_past.then_some(beyond.as_secs_f64())
            }
            ["loss_rate"] => Some(rate(sum(&|tally| tally.lost), &|_| Some(1.0))),
            ["drop_rate"] | ["worst_minute", "drop_rate"] => {
                Some(rate(sum(&|tally| tally.dropped), &|workload| most_requests(model, workload)))
            }
            _ => None,
        }
    }
}

/// The most requests that one action makes.
fn most_requests(model: &Model, workload: usize) -> Option<f64> {
    let steps = model.workloads[workload].steps.iter();
    steps
        .map(|step| step.retry.attempts.filter(|_| step.lock.is_none()).map(|n| f64::from(n) * f64::from(step.count)))
        .sum()
}
