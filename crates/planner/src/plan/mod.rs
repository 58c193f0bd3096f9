//! The largest or smallest value of a setting at which all thresholds hold.

mod alternatives;
mod cause;
mod prober;
mod range;
mod result;
mod search;
mod slack;

use std::path::PathBuf;

use alternatives::alternatives;
use prober::{Evidence, Prober};
use quotasim_scenario::{Diagnostic, Diagnostics, Direction, Document, PlanRange, Scenario, units};
pub(crate) use range::check_ends;
pub use result::*;
use search::Search;

use crate::queue::try_map;
use crate::sensitivity::Alternative;
use crate::sweep::{Axis, Grid};
use crate::trial::{Trial, require_thresholds};
use crate::{Count, Error, Format, Monitor, REPLICATIONS, Verdict, compile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Replications on each side of the edge; the scenario's own if those are more.
    pub replications: u32,
    pub assumptions: Assumptions,
}

impl Default for Options {
    fn default() -> Self {
        Self { replications: REPLICATIONS, assumptions: Assumptions::AtEdge }
    }
}

/// What a plan does with each alternative of the platform's assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumptions {
    Skip,
    /// Tries the answer and the value beyond it.
    AtEdge,
    /// Searches again.
    PlanEach,
}

/// A plan that has been validated.
#[derive(Debug)]
pub struct PlanQuery {
    document: Document,
    plan: PlanRange,
    /// The sweep, if it has a path beside the planned one.
    grid: Option<Grid>,
}

impl PlanQuery {
    /// Checks a document's `plan` at both ends of its range, and its `sweep` at every point.
    pub fn check(document: &Document) -> Result<Self, Diagnostics> {
        let scenario = compile(document, &[])?;
        let plan = document.plan()?.ok_or_else(|| {
            Diagnostic::new(format!("{} has no `plan`", document.path().display()))
                .help("add a plan, as in `plan: {maximize: users.concurrent, between: [100, 1000000]}`")
        })?;
        require_thresholds(document, &scenario, "plan")?;
        check_ends(document, &plan)?;
        let is_swept = scenario.swept_paths.iter().any(|path| !path.eq_ignore_ascii_case(&plan.path));
        let grid = is_swept.then(|| Grid::check(document)).transpose()?;
        Ok(Self { document: document.clone(), plan, grid })
    }

    pub fn path(&self) -> &str {
        &self.plan.path
    }

    /// The files that the points of its sweep read.
    pub fn swept_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.grid.iter().flat_map(Grid::files)
    }

    fn is_planned(&self, axis: &Axis) -> bool {
        axis.path.eq_ignore_ascii_case(&self.plan.path)
    }

    /// Searches, at every point if there is a sweep.
    pub fn answer(&self, options: Options, monitor: &dyn Monitor) -> Result<PlanResult, Error> {
        let threads = rayon::current_num_threads();
        let Some(grid) = &self.grid else {
            monitor.expect(likely_runs(&compile(&self.document, &[])?, options));
            return Ok(PlanResult::One(Box::new(capacity(&self.document, &self.plan, options, threads, monitor)?)));
        };
        // Where the planned path is swept too, the search takes the place of that axis.
        let planned = grid.axes().iter().position(|axis| self.is_planned(axis));
        let position = |index| crate::sweep::position(grid.axes(), index);
        let indices: Vec<usize> =
            (0..grid.size()).filter(|&i| planned.is_none_or(|axis| position(i)[axis] == 0)).collect();
        monitor.expect(likely_runs(grid.first(), options) * indices.len() as f64);
        let points = try_map(&indices, |&index| {
            let (mut overrides, mut set, mut position) = (grid.overrides(index), grid.set(index), position(index));
            if let Some(axis) = planned {
                overrides.remove(axis);
                set.shift_remove_index(axis);
                position.remove(axis);
            }
            let plan =
                capacity(&self.document.with(&overrides), &self.plan, options, threads / indices.len(), monitor)?;
            Ok::<_, Error>(FrontierPoint { set, position, plan })
        })?;
        let axes = grid.axes().iter().filter(|axis| !self.is_planned(axis)).cloned().collect();
        Ok(PlanResult::Frontier(Frontier { format: Format::CURRENT, name: grid.first().name.clone(), axes, points }))
    }
}

/// For the progress bar: a search takes about 16 probes, of which 4 are settled.
fn likely_runs(scenario: &Scenario, options: Options) -> f64 {
    let (own, alternatives) = (f64::from(scenario.replications), Alternative::all(scenario).len() as f64);
    let settling = own.max(options.replications.into());
    let search = 16.0 * own + 4.0 * settling;
    match options.assumptions {
        Assumptions::Skip => search,
        Assumptions::AtEdge => search + alternatives * (2.0 * own + settling / 2.0),
        Assumptions::PlanEach => search * (1.0 + alternatives),
    }
}

fn capacity(
    document: &Document,
    plan: &PlanRange,
    options: Options,
    threads: usize,
    monitor: &dyn Monitor,
) -> Result<Capacity, Error> {
    let (plan, cap) = &range::within_caps(document, plan)?;
    let own = document.setting(&plan.path).number;
    let search = Search::new(plan, own);
    let prober = Prober { document, plan, search, replications: options.replications, threads };
    let evidence = prober.run(monitor)?;
    let answer = Search::answer(&evidence.known);
    let value = answer.map(|answer| evidence.known[answer].value);
    let beyond = evidence.known.get(answer.map_or(0, |answer| answer + 1)).map(|known| known.value);
    let summary = |value: Option<f64>| evidence.trial(value?)?.summary.as_ref();
    let scenario = compile(document, &[plan.probe(value.unwrap_or(search.near))])?;
    let result = summary(value.or(beyond));
    let maximize = plan.direction == Direction::Maximize;
    let lightest = evidence.known.iter().find(|known| known.verdict == Verdict::Pass).map(|known| known.value);
    // A backlog that may be growing has no cause until it surely is, a little further out.
    let further = evidence.known.iter().skip(answer.map_or(0, |answer| answer + 1));
    let cause = further
        .map_while(|known| summary(Some(known.value)))
        .find_map(|failing| cause::cause(summary(lightest), failing));
    // At an end of the range where nothing happens, thresholds fail for lack of data. That says nothing about other
    // values.
    let is_idle = |value| {
        summary(Some(value))
            .is_some_and(|result| result.thresholds.iter().all(|judged| judged.passed || judged.value.is_none()))
    };
    let mut after_a_failure =
        evidence.known.iter().skip_while(|known| known.verdict != Verdict::Fail || is_idle(known.value));
    let stopping_cap = cap.as_ref().filter(|cap| beyond.is_none() && cap.value.0 == search.far);
    let headroom = |(value, own): (f64, f64)| if maximize { value - own } else { own - value } / own;
    Ok(Capacity {
        format: Format::CURRENT,
        name: scenario.name.clone(),
        path: plan.path.clone(),
        maximize,
        unit: plan.unit.in_results(),
        between: [Count(plan.low), Count(plan.high)],
        tolerance: plan.tolerance,
        outcome: match (value, beyond) {
            (None, _) => PlanOutcome::NothingFits,
            _ if stopping_cap.is_some() => PlanOutcome::AtCap,
            (_, None) => PlanOutcome::AllFits,
            _ => PlanOutcome::Edge,
        },
        value: value.map(Count),
        beyond: value.and(beyond).map(Count),
        binding_limit: cause.clone().filter(|cause| summary(beyond).is_some_and(|failing| failing.is_limit(cause))),
        cause,
        cap: cap.clone(),
        own_value: own.map(Count),
        headroom: value.zip(own.filter(|own| *own > 0.0)).map(headroom),
        monotone: after_a_failure.all(|known| known.verdict != Verdict::Pass),
        overdrawn_limits: summary(value).map(|result| result.overdrawn_limits.clone()).unwrap_or_default(),
        untested_limits: result.map(|result| result.untested_limits.clone()).unwrap_or_default(),
        unmeasured_limits: result.map(|result| result.unmeasured_limits.clone()).unwrap_or_default(),
        alternatives: alternatives(&prober, &scenario, &evidence, (value, beyond), options, monitor)?,
        probes: probes(plan, &evidence),
        result: result.cloned(),
    })
}

fn probes(plan: &PlanRange, evidence: &Evidence) -> Vec<Probe> {
    let probe = |(value, trial): &(f64, Trial)| Probe {
        value: Count(*value),
        spelled: units::format_like(*value, plan.unit, &plan.written),
        verdict: trial.verdict,
        replications: trial.replications,
        passes: trial.passes,
        stopped_at: trial.stopped_at,
        backlog: trial.summary.as_ref().and_then(|summary| summary.backlog.clone()),
        thresholds: trial.summary.as_ref().map(|summary| summary.thresholds.clone()).unwrap_or_default(),
    };
    evidence.trials.iter().map(probe).collect()
}
