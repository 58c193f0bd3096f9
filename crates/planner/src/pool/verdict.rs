//! The one verdict of every command: whether the thresholds hold within the run and after it, and if not, why.

use quotasim_engine::outcome::Tally;
use quotasim_engine::{Cause, Span, Time};
use quotasim_scenario::{Comparison, Scenario, Threshold};

use super::causes::{Weights, cause_name};
use super::later::AfterEnd;
use super::{Pool, Sum};
use crate::figure::{Explanation, Metric, PEAK_USE, Pooling, Quantile, Scope, Worse};
use crate::summary::{Backlog, LaterFailure, LaterLoad, ThresholdResult};
use crate::{Count, Summary, thresholds};

/// A threshold's figure in one count.
struct Reading {
    /// Infinite for a percentile that falls among lost actions.
    value: Option<f64>,
    /// Each cause's part of the value; for a time, the share of actions that it made too slow.
    parts: Weights,
    /// The most that the parts may add up to.
    allowed: f64,
}

impl Pool {
    /// Fills in the thresholds of `summary`, and all that follows from them.
    pub(super) fn judge(&self, scenario: &Scenario, summary: &mut Summary) {
        let after_end = &self.after_end;
        let [settled, onward, steady] = [&after_end.settled, &after_end.onward, &after_end.steady]
            .map(|sum| sum.as_ref().map(|sum| (sum, sum.figures(scenario))));
        let mut judged = thresholds::judge(scenario, summary);
        for (threshold, judged) in scenario.thresholds.iter().zip(&mut judged) {
            let Ok(metric) = Metric::of_threshold(threshold, scenario) else { continue };
            let mut worst = read(scenario, &self.sum, summary, threshold, &metric);
            judged.too_many_lost = worst.value == Some(f64::INFINITY);
            judged.value = worst.value.filter(|value| value.is_finite()).map(Count);
            judged.passed = worst.value.is_some_and(|value| threshold.comparison.holds(value, threshold.bound));
            let mut cause = (!judged.passed).then(|| worst.main_cause()).flatten();
            let within_run = worst.parts.clone();
            // After the end there is no interval, so a threshold on one is judged by its figure.
            let metric = metric.estimate();
            let read_later = |count: &Option<(&Sum, Summary)>| {
                count
                    .as_ref()
                    .filter(|_| can_break_later(threshold, &metric))
                    .map(|(sum, figures)| read(scenario, sum, figures, threshold, &metric))
            };
            let (mut with_onward, in_steady_state) = (read_later(&onward), read_later(&steady));
            if let (Some(reading), Some((sum, _)), true) = (&mut with_onward, &onward, is_count(&metric)) {
                // Harm that passes again counts in full, and harm that goes on for a time as long as the run.
                let lengths = sum.lengths / f64::from(sum.runs);
                let going_on = in_steady_state.as_ref().and_then(|steady| steady.value).unwrap_or(0.0);
                reading.value = reading.value.map(|value| value * lengths - going_on * (lengths - 1.0));
            }
            let projected = self.projected_use(scenario, threshold, &metric);
            let of_load = [with_onward, in_steady_state, projected].map(|reading| (reading, &LaterLoad::SteadyLoad));
            for (reading, load) in [(read_later(&settled), &LaterLoad::ActionsInProgress)].into_iter().chain(of_load) {
                let Some(reading) = reading else { continue };
                let is_new = |&&(cause, part): &&(Cause, f64)| match load {
                    LaterLoad::SteadyLoad => after_end.growing.contains(&cause) || metric.figure.name == PEAK_USE.name,
                    LaterLoad::ActionsInProgress => {
                        let before = within_run.iter().find(|(known, _)| *known == cause).map_or(0.0, |known| known.1);
                        cause != Cause::RandomFailures && part > before
                    }
                };
                let Some(&(culprit, _)) = reading.parts.iter().find(is_new) else { continue };
                if *load == LaterLoad::SteadyLoad {
                    judged.steady_value = reading.value.filter(|value| value.is_finite()).map(Count);
                }
                let is_steadier = judged.later.is_some_and(|later| later.by == *load);
                if reading.value <= worst.value || !(judged.passed || is_steadier) {
                    continue;
                }
                if let Some(value) = reading.value.filter(|value| !threshold.comparison.holds(*value, threshold.bound))
                {
                    let at =
                        judged.later.map(|later| later.at).or_else(|| self.onset(scenario, &metric, *load, culprit));
                    let at = at.unwrap_or(summary.duration).max(summary.duration);
                    judged.later =
                        Some(LaterFailure { by: *load, at, value: value.is_finite().then_some(Count(value)) });
                    (judged.passed, cause) = (false, Some(culprit));
                }
                worst = reading;
            }
            judged.cause = cause.map(|cause| cause_name(&scenario.model, cause));
            if !judged.passed && metric.scope == Scope::Storage {
                judged.cause = Some("storage".to_owned());
            }
            judged.decided_by_chance = !judged.passed && judged.later.is_none() && worst.is_decided_by_chance();
            judged.causes =
                worst.parts.iter().map(|&(cause, part)| (cause_name(&scenario.model, cause), part)).collect();
            if let Some(causes) = super::game::causes(&metric, summary) {
                (judged.cause, judged.causes) = (causes.keys().next().filter(|_| !judged.passed).cloned(), causes);
            }
        }
        self.conclude(scenario, summary, judged);
    }

    /// For a ceiling on a limit's peak use: what a whole period will come to, if the run has seen none.
    fn projected_use(&self, scenario: &Scenario, threshold: &Threshold, metric: &Metric) -> Option<Reading> {
        let limit = metric.scope.limit_id(&scenario.model)?;
        let used = *self.after_end.peak_use.get(&limit)?;
        let is_asked = metric.figure.name == PEAK_USE.name && can_break_later(threshold, metric);
        is_asked.then(|| Reading {
            value: Some(used),
            parts: vec![(Cause::Limit(limit), used)],
            allowed: threshold.bound,
        })
    }

    fn conclude(&self, scenario: &Scenario, summary: &mut Summary, judged: Vec<ThresholdResult>) {
        let model = &scenario.model;
        summary.backlog = self.after_end.backlog.map(|backlog| Backlog {
            cause: cause_name(model, backlog.cause),
            workload: model.workloads[backlog.workload.index()].name.clone(),
            per_minute: backlog.per_second * Span::MINUTE.as_secs_f64(),
            since: backlog.since.as_secs_f64(),
        });
        let unpaid =
            summary.cost.as_ref().and_then(|cost| cost.spent_budget()?.1.lifts.clone()).filter(|_| !judged.is_empty());
        let all_hold = judged.iter().all(|judged| judged.passed)
            && unpaid.is_none()
            && summary.backlog.is_none()
            && self.stopped().is_none();
        summary.passed = (!judged.is_empty()).then_some(all_hold);
        let mut causes = judged
            .iter()
            .filter_map(|judged| judged.cause.as_ref())
            .chain(summary.backlog.iter().map(|b| &b.cause))
            .chain(&unpaid);
        summary.cause = causes.clone().next().cloned();
        if summary.passed == Some(false) {
            summary.binding_limit = causes.find(|cause| summary.is_limit(cause)).cloned();
        }
        summary.thresholds = judged;
    }

    /// When a cause first does the harm that a metric measures, after the end.
    fn onset(&self, scenario: &Scenario, metric: &Metric, load: LaterLoad, cause: Cause) -> Option<f64> {
        let AfterEnd { settled, onward, steady, .. } = &self.after_end;
        if let (Cause::Limit(limit), true) = (cause, metric.figure.name == PEAK_USE.name) {
            return Some(scenario.model.service.limits[limit.index()].period.as_secs_f64());
        }
        let sums = if load == LaterLoad::SteadyLoad { vec![onward, steady] } else { vec![settled] };
        sums.into_iter().find_map(|sum| sum.as_ref()?.onset(scenario, metric, load, cause))
    }
}

impl Sum {
    fn onset(&self, scenario: &Scenario, metric: &Metric, load: LaterLoad, cause: Cause) -> Option<f64> {
        let counted = self.counted(scenario);
        let mut tally = counted.tally(|cell| metric.scope.includes(&scenario.model, cell)).into_owned();
        let harm = tally.harm(cause);
        let first = match (metric.figure.explanation, cause) {
            (Explanation::LostActions, _) => harm.first_loss,
            (Explanation::DroppedRequests | Explanation::Error, Cause::Limit(limit))
                if load == LaterLoad::SteadyLoad =>
            {
                counted.sum.limits[limit.index()].first_drop
            }
            _ => None,
        };
        first.or(harm.first_seen).or(harm.first_loss).map(Time::as_secs_f64)
    }
}

impl Summary {
    /// Whether a cause is a limit, a pacer or the storage allowance.
    pub fn is_limit(&self, cause: &str) -> bool {
        self.limit_or_pacer(cause).is_some() || cause == "storage"
    }
}

/// Only a ceiling on harm can. Work that is unfinished at the end is a level, which the look for a backlog covers.
fn can_break_later(threshold: &Threshold, metric: &Metric) -> bool {
    let is_ceiling = match threshold.comparison {
        Comparison::Below | Comparison::AtMost => true,
        Comparison::Equal => threshold.bound == 0.0,
        _ => false,
    };
    let figure = metric.figure;
    is_ceiling && figure.worse == Some(Worse::Higher) && figure.explanation != Explanation::UnfinishedWork
}

fn is_count(metric: &Metric) -> bool {
    metric.figure.only_grows && metric.figure.pooling == Pooling::Mean
}

fn read(scenario: &Scenario, sum: &Sum, figures: &Summary, threshold: &Threshold, metric: &Metric) -> Reading {
    let counted = sum.counted(scenario);
    let tally = counted.tally(|cell| metric.scope.includes(&scenario.model, cell));
    let mut value = metric.measured(figures);
    if is_count(metric) {
        value = value.map(|value| value * (f64::from(counted.runs) / sum.lengths));
    }
    let mut parts = counted.weights(metric, &tally, threshold.bound);
    let (scale, allowed) = match metric.figure.explanation {
        Explanation::Time(quantile) => {
            if quantile != Quantile::Max && tally.lost > 0 && !metric.is_interval_end() {
                value = Some(percentile_with_losses(&tally, quantile));
            }
            (1.0 / (tally.durations.count() + tally.lost).max(1) as f64, 1.0 - quantile.share())
        }
        _ if metric.figure.worse != Some(Worse::Higher) => (1.0, 0.0),
        _ => (value.unwrap_or(0.0) / parts.iter().map(|part| part.1).sum::<f64>(), threshold.bound),
    };
    parts.iter_mut().for_each(|part| part.1 *= scale);
    parts.retain(|part| part.1 > 0.0);
    Reading { value, parts, allowed }
}

/// A lost action is slower than any bound.
fn percentile_with_losses(tally: &Tally, quantile: Quantile) -> f64 {
    let timed = tally.durations.count() as f64;
    let share = quantile.share() * (timed + tally.lost as f64) / timed;
    tally.durations.quantile(share.min(1.0)).filter(|_| share <= 1.0).map_or(f64::INFINITY, Span::as_secs_f64)
}

impl Reading {
    fn by_chance(&self) -> f64 {
        self.parts.iter().filter(|part| part.0 == Cause::RandomFailures).map(|part| part.1).sum()
    }

    /// The cause with the greatest part. Random failures are there at any load, so they count only if they are enough.
    fn main_cause(&self) -> Option<Cause> {
        let mut causes = self.parts.iter().map(|part| part.0);
        let counts = |cause: &Cause| *cause != Cause::RandomFailures || self.by_chance() >= self.allowed;
        causes.clone().find(counts).or_else(|| causes.next())
    }

    fn is_decided_by_chance(&self) -> bool {
        let others: f64 = self.parts.iter().filter(|part| part.0 != Cause::RandomFailures).map(|part| part.1).sum();
        self.by_chance() > 0.0 && (others == 0.0 || others < self.allowed)
    }
}
