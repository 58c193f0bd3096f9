//! What each cause did, and its part in a threshold's figure.

use indexmap::IndexMap;
use quotasim_engine::model::{Conflict, ErrorId, WhenFull};
use quotasim_engine::outcome::Tally;
use quotasim_engine::{Cause, Harm, Model, Span};

use super::counted::Counted;
use crate::figure::{self, Explanation, Metric, Quantile, Scope, Worse};
use crate::summary::{CauseFigures, RANDOM_FAILURES};

/// The causes that are not limits.
pub(crate) const OTHER_CAUSES: [Cause; 9] = [
    Cause::Outage,
    Cause::Crash,
    Cause::RandomFailures,
    Cause::Lock,
    Cause::Conflict,
    Cause::Race,
    Cause::TooLarge,
    Cause::Delay,
    Cause::Latency,
];

/// A cause as results spell it.
pub(crate) fn cause_name(model: &Model, cause: Cause) -> String {
    let word = match cause {
        Cause::Limit(limit) => return model.service.limits[limit.index()].label(),
        Cause::Outage => "outage",
        Cause::Crash => "crash",
        Cause::RandomFailures => RANDOM_FAILURES,
        Cause::Lock => "lock",
        Cause::Conflict => "conflict",
        Cause::Race => "race",
        Cause::TooLarge => "too_large",
        Cause::Delay => "delay",
        Cause::Latency => "latency",
    };
    word.to_owned()
}

/// How much of a figure each cause accounts for, in any one unit, the greatest first.
pub(super) type Weights = Vec<(Cause, f64)>;

fn weigh(tally: &Tally, weight: impl Fn(Cause, &Harm) -> f64) -> Weights {
    ranked(tally.causes.iter().map(|(cause, harm)| (*cause, weight(*cause, harm))).collect())
}

fn ranked(mut weights: Weights) -> Weights {
    weights.retain(|(_, weight)| *weight > 0.0);
    weights.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    weights
}

impl Counted<'_> {
    pub(super) fn causes(self, tally: &Tally) -> IndexMap<String, CauseFigures> {
        let mut causes: Vec<_> = tally.causes.iter().collect();
        let rank = |harm: &Harm| (harm.lost.total(), harm.skipped, harm.waited_seconds as u64, harm.refused);
        causes.sort_by(|a, b| rank(&b.1).cmp(&rank(&a.1)).then(a.0.cmp(&b.0)));
        let figures = |harm: &Harm| CauseFigures {
            lost: self.mean(harm.lost.total()),
            out_of_attempts: self.mean(harm.lost.attempts),
            past_deadline: self.mean(harm.lost.deadline),
            at_shutdown: self.mean(harm.lost.shutdown),
            skipped: self.mean(harm.skipped),
            unfinished: self.mean(harm.unfinished),
            refused: self.mean(harm.refused),
            waited: harm.waited_seconds / f64::from(self.runs),
            play_minutes_lost: self.mean_minutes(harm.play_lost_seconds),
        };
        let named = causes.into_iter().map(|(cause, harm)| (cause_name(self.model, *cause), figures(harm)));
        named.filter(|(_, figures)| *figures != CauseFigures::default()).collect()
    }

    pub(super) fn final_save_causes(self) -> IndexMap<String, CauseFigures> {
        self.causes(&self.tally(|cell| Scope::FinalSaves.includes(self.model, cell)))
    }

    /// The causes behind a metric. `tally` is that of its scope. For a time, the weights count the actions above `bound`.
    pub(super) fn weights(self, metric: &Metric, tally: &Tally, bound: f64) -> Weights {
        let only = |cause| vec![(cause, 1.0)];
        let is_floor = metric.figure.worse == Some(Worse::Lower);
        let lost =
            |_, harm: &Harm| (harm.lost.total() + if is_floor { harm.skipped + harm.unfinished } else { 0 }) as f64;
        let refused = |is_meant: &dyn Fn(Cause) -> bool| {
            weigh(tally, |cause, harm| if is_meant(cause) { harm.refused as f64 } else { 0.0 })
        };
        let is_limit = |cause| matches!(cause, Cause::Limit(_));
        let weights = match metric.figure.explanation {
            Explanation::LostActions if metric.figure.name == figure::PLAY_MINUTES_LOST.name => {
                weigh(tally, |_, harm| harm.play_lost_seconds)
            }
            Explanation::LostActions => weigh(tally, lost),
            Explanation::SkippedActions => weigh(tally, |_, harm| harm.skipped as f64),
            Explanation::UnfinishedWork => weigh(tally, |_, harm| harm.unfinished as f64),
            Explanation::Time(quantile) => too_slow(tally, quantile, Span::from_secs_f64(bound)),
            Explanation::DroppedRequests if metric.figure.name.starts_with("worst_minute.") => {
                weigh(tally, |cause, harm| if is_limit(cause) { harm.most_refused_in_a_minute as f64 } else { 0.0 })
            }
            Explanation::DroppedRequests => refused(&|cause| is_limit(cause) || is_floor),
            Explanation::FailedRequests => refused(&|cause| !is_limit(cause) && cause != Cause::Lock),
            Explanation::Error => refused(&|cause| {
                self.errors_of(cause)
                    .any(|error| metric.keys.first() == Some(&self.model.service.errors[error.index()].key))
            }),
            Explanation::Cause => {
                weigh(tally, |cause, _| f64::from(metric.keys.first() == Some(&cause_name(self.model, cause))))
            }
            Explanation::Lock => only(Cause::Lock),
            Explanation::Conflict => only(Cause::Conflict),
            Explanation::Limit if matches!(metric.scope, Scope::Queue(_)) => {
                weigh(tally, |cause, harm| if is_limit(cause) { harm.waited_seconds } else { 0.0 })
            }
            Explanation::Limit => metric.scope.limit_id(self.model).map(Cause::Limit).map_or_else(Vec::new, only),
            Explanation::Findings(_) | Explanation::PreventableFindings | Explanation::Nothing => Vec::new(),
        };
        let weights: Weights =
            weights.into_iter().filter(|(cause, _)| metric.scope.can_meet(self.model, *cause)).collect();
        // An action is skipped, or a stream cut short, for the loss or the wait of another workload's action.
        let is_knock_on = match metric.figure.explanation {
            Explanation::SkippedActions => tally.skipped > 0,
            Explanation::LostActions => {
                tally.streams_cut_short > 0 && metric.figure.name == figure::STREAMS_CUT_SHORT.name
            }
            _ => false,
        };
        if !weights.is_empty() || !is_knock_on {
            return weights;
        }
        let all = self.tally(|_| true);
        let others = [weigh(&all, lost), weigh(&all, |_, harm| harm.waited_seconds)];
        // With neither, the stream's own extensions came too late or not at all.
        others.into_iter().find(|weights| !weights.is_empty()).unwrap_or_else(|| only(Cause::Delay))
    }

    /// The errors that a cause's refusals can be counted as.
    fn errors_of(self, cause: Cause) -> impl Iterator<Item = ErrorId> {
        let service = &self.model.service;
        let errors: Vec<ErrorId> = match cause {
            Cause::Limit(id) if !service.limits[id.index()].is_charged() => Vec::new(),
            Cause::Limit(id) => {
                let limit = &service.limits[id.index()];
                let calls = service.calls.iter().filter(|call| call.charges().any(|charge| charge.limit == id));
                let at_full_queue = calls.filter_map(|call| call.queue_full_error);
                at_full_queue.filter(|_| limit.when_full != WhenFull::Refuse).chain([limit.error]).collect()
            }
            Cause::Outage | Cause::RandomFailures => service.calls.iter().map(|call| call.failure_error).collect(),
            Cause::Conflict => service
                .calls
                .iter()
                .filter_map(|call| if let Conflict::Fail(error) = call.on_conflict { Some(error) } else { None })
                .collect(),
            Cause::TooLarge => service.calls.iter().filter_map(|call| Some(call.max_size?.1)).collect(),
            _ => Vec::new(),
        };
        errors.into_iter()
    }
}

/// The actions that each cause made slower than `bound`. A percentile counts the lost ones too.
fn too_slow(tally: &Tally, quantile: Quantile, bound: Span) -> Weights {
    let counts_lost = quantile != Quantile::Max;
    let slow = |harm: &Harm| harm.durations.count_above(bound);
    let all_slow = tally.durations.count_above(bound) + tally.cut_off.count_above(bound);
    let by_latency = all_slow.saturating_sub(tally.causes.iter().map(|(_, harm)| slow(harm)).sum());
    let mut weights = weigh(tally, |_, harm| {
        // A cut-off action may be among the slow ones already.
        let (gave_up, cut_off) = (harm.lost.attempts, harm.lost.deadline + harm.lost.shutdown);
        (if counts_lost { gave_up + slow(harm).max(cut_off) } else { slow(harm) }) as f64
    });
    match weights.iter_mut().find(|(cause, _)| *cause == Cause::Latency) {
        Some((_, weight)) => *weight = weight.max(by_latency as f64),
        None => weights.push((Cause::Latency, by_latency as f64)),
    }
    ranked(weights)
}
