//! Running one variant of a scenario for its verdict.

use std::sync::{Arc, OnceLock};

use quotasim_engine::{Outcome, RunError, Time};
use quotasim_scenario::{Comparison, Diagnostic, Document, Scenario};
use serde::Serialize;

use crate::early_stop::EarlyStop;
use crate::figure::{Floor, Metric};
use crate::queue::in_order;
use crate::summary::ThresholdResult;
use crate::{Error, Interval, Monitor, Pool, Recording, Summary, replicate, thresholds};

/// Replications behind a planned value or a piece of advice, unless the user or the scenario asks for another number.
pub const REPLICATIONS: u32 = 10;

/// A pass should hold in a run that is so many times as long, and that has its own sampling error.
const LONGER_RUN: f64 = 12.0;

/// A verdict that is clear after so many replications takes no more.
const FIRST_REPLICATIONS: u32 = 4;
/// A figure is clearly within its bound if its interval ends below this share of the bound.
const CLEAR_SHARE: f64 = 0.5;
/// With fewer bad requests or actions allowed in a run than this, a rare run may fail however well the first have done.
const CLEAR_EVENTS: f64 = 30.0;

/// What some replications say of the thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// They hold over all replications, over the 95% intervals, and in the scenario's own run.
    Pass,
    /// They hold over all replications, but an interval reaches past its bound, a backlog may be growing, or the
    /// scenario's own run fails.
    Doubtful,
    /// One does not hold.
    Fail,
}

/// How much work a verdict is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// The scenario's own replications, stopped once they must fail.
    Quick,
    /// So many replications, or the scenario's own if those are more, each to its end. Fewer if the verdict is clear.
    Full(u32),
}

/// A variant, simulated.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub(crate) verdict: Verdict,
    /// `None` if work piled up until the run could not go on.
    pub(crate) summary: Option<Summary>,
    pub(crate) replications: u32,
    /// The replications in which every threshold held.
    pub(crate) passes: u32,
    /// When it was given up, in seconds.
    pub(crate) stopped_at: Option<f64>,
    /// Whether more replications would not change the verdict.
    is_clear: bool,
    /// Its first replication, if that ran to its end.
    first: Option<Arc<Pool>>,
}

impl Trial {
    pub(crate) fn run(scenario: &Scenario, effort: Effort, monitor: &dyn Monitor) -> Result<Self, Error> {
        Self::run_again(scenario, None, effort, monitor)
    }

    /// The same, without repeating the first replication of an `earlier` trial of this scenario.
    pub(crate) fn run_again(
        scenario: &Scenario,
        earlier: Option<&Self>,
        effort: Effort,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let first = earlier.and_then(|earlier| earlier.first.clone()).map_or_else(OnceLock::new, OnceLock::from);
        let own = scenario.replications;
        let replications = if let Effort::Full(wanted) = effort { wanted.max(own) } else { own };
        let early_stop = (effort == Effort::Quick).then(|| EarlyStop::new(scenario, replications));
        let stop = |_: Time, so_far: &Outcome| early_stop.as_ref().is_some_and(|early| early.must_fail(so_far));
        let holds = |pool: &Pool| pool.summary(scenario).passed == Some(true);
        let one = |job: usize| {
            let recording = Recording { series: false, stop: Some(&stop) };
            let pool = match first.get().filter(|_| job == 0) {
                Some(pool) => Pool::clone(pool),
                None => replicate(scenario, job as u32..job as u32 + 1, recording, monitor)?,
            };
            if job == 0 && pool.stopped().is_none() {
                first.get_or_init(|| Arc::new(pool.clone()));
            }
            Ok::<_, Error>(((replications > 1).then(|| pool.summary(scenario)), pool))
        };
        let (mut pool, mut passes, mut own_run_holds) = (Pool::default(), 0, true);
        let mut samples = vec![Vec::new(); scenario.thresholds.len()];
        let mut run_up_to = |pool: &mut Pool, last: u32| {
            let first = pool.replications() as usize;
            in_order(
                last as usize - first,
                |job| one(first + job),
                |(alone, later): (Option<Summary>, Pool)| {
                    if let Some(alone) = alone {
                        passes += u32::from(alone.passed == Some(true));
                        samples
                            .iter_mut()
                            .zip(&alone.thresholds)
                            .for_each(|(all, judged)| all.extend(lasting_value(judged)));
                    }
                    pool.absorb(scenario, later);
                    if pool.replications() == own && own < replications {
                        own_run_holds = holds(pool);
                    }
                },
            )?;
            Ok::<_, Error>(last < replications && is_clear(scenario, pool, passes, &samples))
        };
        let ran = run_up_to(&mut pool, replications.min(own.max(FIRST_REPLICATIONS)))
            .and_then(|is_clear| if is_clear { Ok(true) } else { run_up_to(&mut pool, replications) });
        if let Err(Error::Run(RunError::Backlog { at, .. })) = ran {
            let stopped_at = Some(at.as_secs_f64());
            return Ok(Self {
                verdict: Verdict::Fail,
                summary: None,
                replications,
                passes: 0,
                stopped_at,
                is_clear: true,
                first: None,
            });
        }
        let (is_clear, replications) = (ran?, pool.replications());
        let summary = pool.summary(scenario);
        let verdict = match summary.passed {
            Some(true) if own_run_holds && !pool.is_near_backlog() && intervals_hold(scenario, &summary, &samples) => {
                Verdict::Pass
            }
            Some(true) => Verdict::Doubtful,
            _ => Verdict::Fail,
        };
        let passes = if replications == 1 { u32::from(verdict == Verdict::Pass) } else { passes };
        let stopped_at = pool.stopped().map(Time::as_secs_f64);
        Ok(Self {
            verdict,
            summary: Some(summary),
            replications,
            passes,
            stopped_at,
            is_clear,
            first: first.into_inner(),
        })
    }

    /// Whether more effort, up to so many replications, has nothing to add.
    pub(crate) fn is_settled(&self, replications: u32) -> bool {
        self.is_clear || (self.replications >= replications && self.stopped_at.is_none())
    }
}

fn lasting_value(judged: &ThresholdResult) -> Option<f64> {
    judged.steady_value.or(judged.value).map(|value| value.0)
}

/// Whether all replications so far fail a threshold by more than chance explains, or all pass with much to spare.
fn is_clear(scenario: &Scenario, pool: &Pool, passes: u32, samples: &[Vec<f64>]) -> bool {
    let summary = pool.summary(scenario);
    let mut intervals = thresholds::with_metrics(scenario).zip(summary.thresholds.iter().zip(samples)).map(
        |((threshold, metric), (judged, samples))| {
            let is_ceiling =
                matches!(threshold.comparison, Comparison::Below | Comparison::AtMost) && metric.figure.has_interval();
            let interval =
                lasting_value(judged).and_then(|value| Interval::around(value, samples)).filter(|_| is_ceiling);
            Some((threshold.bound, metric, judged, interval?))
        },
    );
    if passes == 0 {
        return intervals.flatten().any(|(bound, _, judged, interval)| !judged.passed && interval.low > bound);
    }
    let has_room = |(bound, metric, _, interval): (f64, Metric, _, Interval)| {
        let Some(traffic) = metric.scope.traffic(&summary) else { return false };
        let allowed = match metric.figure.floor {
            Some(Floor::DropRate) => bound * traffic.requests.0,
            Some(Floor::LossRate) => bound * traffic.actions.0,
            Some(Floor::Time(quantile)) => (1.0 - quantile.share()) * traffic.actions.0,
            _ => 0.0,
        };
        allowed >= CLEAR_EVENTS && interval.high < bound * CLEAR_SHARE
    };
    // Where requests are refused or wait at all, a later run may tip into a retry storm.
    let is_calm = summary
        .limits
        .values()
        .flat_map(|scope| scope.values())
        .all(|limit| !limit.dropped.any() && !limit.queued.any());
    passes == pool.replications()
        && is_calm
        && !pool.is_near_backlog()
        && intervals.all(|interval| interval.is_some_and(has_room))
}

/// `samples` has each threshold's lasting value in each replication.
fn intervals_hold(scenario: &Scenario, summary: &Summary, samples: &[Vec<f64>]) -> bool {
    let mut thresholds = thresholds::with_metrics(scenario).zip(summary.thresholds.iter().zip(samples));
    thresholds.all(|((threshold, metric), (judged, samples))| {
        let within_run = summary.intervals.get(&metric.to_string()).copied();
        let lasting = lasting_value(judged).filter(|_| metric.figure.has_interval() && !metric.is_interval_end());
        let lasting = lasting.and_then(|value| {
            let margin =
                (Interval::around(value, samples)?.high - value) * (1.0 + samples.len() as f64 / LONGER_RUN).sqrt();
            Some(Interval { low: (value - margin).max(0.0), high: (value + margin).min(metric.figure.ceiling) })
        });
        let ends = within_run.into_iter().chain(lasting).flat_map(|interval| [interval.low, interval.high]);
        ends.into_iter().all(|end| threshold.comparison.holds(end, threshold.bound))
    })
}

/// Refuses a scenario that asks nothing of its result. `command` is what needs that.
pub(crate) fn require_thresholds(document: &Document, scenario: &Scenario, command: &str) -> Result<(), Diagnostic> {
    if scenario.thresholds.is_empty() {
        let message = format!("`{command}` needs thresholds, and {} has none", document.path().display());
        return Err(Diagnostic::new(message).help("say what must hold, as in `thresholds: [drop_rate < 0.1%]`"));
    }
    Ok(())
}
