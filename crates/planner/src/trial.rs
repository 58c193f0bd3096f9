//! Running one variant of a scenario for its verdict.

use quotasim_engine::{Outcome, RunError, Time};
use quotasim_scenario::{Diagnostic, Document, Scenario};
use serde::Serialize;

use crate::early_stop::EarlyStop;
use crate::queue::in_order;
use crate::{Error, Monitor, Pool, Recording, Summary, replicate, thresholds};

/// Replications behind a planned value or a piece of advice, unless the user or the scenario asks for another number.
pub const REPLICATIONS: u32 = 10;

/// What some replications say of the thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// They hold over all replications, over the 95% intervals, and in the scenario's own run.
    Pass,
    /// They hold over all replications, but an interval reaches past its bound or the scenario's own run fails.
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
            Ok((replications > 1 && holds(&pool), pool))
        };
        let (mut pool, mut passes, mut own_run_holds) = (Pool::default(), 0, true);
        let ran = in_order(replications as usize, one, |(held, later)| {
            passes += u32::from(held);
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
            Some(true) if own_run_holds && intervals_hold(scenario, &summary) => Verdict::Pass,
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

fn intervals_hold(scenario: &Scenario, summary: &Summary) -> bool {
    thresholds::with_metrics(scenario).all(|(threshold, metric)| {
        let ends = summary.intervals.get(&metric.to_string()).map(|interval| [interval.low, interval.high]);
        ends.into_iter().flatten().all(|end| threshold.comparison.holds(end, threshold.bound))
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
