//! Running one variant of a scenario for its verdict.

use quotasim_engine::{Outcome, RunError, Time};
use quotasim_scenario::{Diagnostic, Document, Scenario};
use serde::Serialize;

use crate::early_stop::EarlyStop;
use crate::queue::in_order;
use crate::summary::ThresholdResult;
use crate::{Error, Interval, Monitor, Pool, Recording, Summary, replicate, thresholds};

/// Replications behind a planned value or a piece of advice, unless the user or the scenario asks for another number.
pub const REPLICATIONS: u32 = 10;

/// A pass should hold in a run that is so many times as long, and that has its own sampling error.
const LONGER_RUN: f64 = 12.0;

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
    /// So many replications, or the scenario's own if those are more, each to its end.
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
}

impl Trial {
    pub(crate) fn run(scenario: &Scenario, effort: Effort, monitor: &dyn Monitor) -> Result<Self, Error> {
        let own = scenario.replications;
        let replications = if let Effort::Full(wanted) = effort { wanted.max(own) } else { own };
        let early_stop = (effort == Effort::Quick).then(|| EarlyStop::new(scenario, replications));
        let stop = |_: Time, so_far: &Outcome| early_stop.as_ref().is_some_and(|early| early.must_fail(so_far));
        let holds = |pool: &Pool| pool.summary(scenario).passed == Some(true);
        let one = |job: usize| {
            let recording = Recording { series: false, stop: Some(&stop) };
            let pool = replicate(scenario, job as u32..job as u32 + 1, recording, monitor)?;
            Ok(((replications > 1).then(|| pool.summary(scenario)), pool))
        };
        let (mut pool, mut passes, mut own_run_holds) = (Pool::default(), 0, true);
        let mut samples = vec![Vec::new(); scenario.thresholds.len()];
        let ran = in_order(replications as usize, one, |(alone, later): (Option<Summary>, Pool)| {
            if let Some(alone) = alone {
                passes += u32::from(alone.passed == Some(true));
                samples.iter_mut().zip(&alone.thresholds).for_each(|(all, judged)| all.extend(lasting_value(judged)));
            }
            pool.absorb(scenario, later);
            if pool.replications() == own && own < replications {
                own_run_holds = holds(&pool);
            }
        });
        if let Err(Error::Run(RunError::Backlog { at, .. })) = ran {
            let stopped_at = Some(at.as_secs_f64());
            return Ok(Self { verdict: Verdict::Fail, summary: None, replications, passes: 0, stopped_at });
        }
        ran?;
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
        Ok(Self { verdict, summary: Some(summary), replications, passes, stopped_at })
    }

    /// Whether more effort, up to so many replications, has nothing to add.
    pub(crate) fn is_settled(&self, replications: u32) -> bool {
        self.summary.is_none() || (self.replications >= replications && self.stopped_at.is_none())
    }
}

fn lasting_value(judged: &ThresholdResult) -> Option<f64> {
    judged.steady_value.or(judged.value).map(|value| value.0)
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
