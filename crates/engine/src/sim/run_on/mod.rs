//! Letting the clock run on past the end, to see whether what the run counted would last.
//!
//! The run goes on in stretches of doubling length, for as long as the last one shows something still changing. If
//! that takes too much work, it skips ahead to the time when the reserves that are draining have gone.

mod later_load;
mod stretches;
mod trend;

use super::Sim;
use super::population::Population;
use super::service::Service;
use super::traffic::Traffic;
use crate::RunError;

use crate::compiled::Compiled;
use crate::model::{LimitId, Model, Trigger};
use crate::outcome::Outcome;
use crate::units::{Span, Time};
use later_load::Changes;
use trend::{Course, Snapshot, Trend, has_risen};

pub(crate) use later_load::without_later_changes;

/// Demand is measured over at least this part of the run.
const SHORTEST_SAMPLE: u64 = 5;
/// A count is looked at in so many slices.
const SLICES: u64 = 16;
/// A brief look past the end takes this part of the run.
const BRIEF_LOOK: u64 = 32;

/// A count that has ended.
struct Count {
    outcome: Outcome,
    trend: Trend,
    middle: Snapshot,
    end: Snapshot,
}

/// The parts of a run, to be looked at.
struct View<'a, 'm> {
    model: &'m Model,
    compiled: &'m Compiled<'m>,
    now: Time,
    population: &'a Population<'m>,
    traffic: &'a Traffic<'m>,
    service: &'a Service<'m>,
    outcome: &'a Outcome,
}

impl<'m> Sim<'m> {
    fn view(&self) -> View<'_, 'm> {
        let Self { model, compiled, population, traffic, service, .. } = self;
        View { model, compiled, now: self.clock.now(), population, traffic, service, outcome: self.recorder.so_far() }
    }

    /// Runs to the end, and with `run_on` past it.
    pub(super) fn count_and_run_on(&mut self, run_on: bool) -> Result<Outcome, RunError> {
        let end = Time::at(self.model.duration);
        let (from, changes) = (Time::at(self.model.warmup).min(end), Changes::of(self.model));
        let (length, latest_sample) = (end - from, Time(end.0 - (end - from).0 / SHORTEST_SAMPLE));
        let changed = Some(changes.last.min(latest_sample)).filter(|changed| *changed > from);
        let mut count = self.count_until(from, end, changed, &Snapshot::default(), run_on)?;
        let mut outcome = std::mem::take(&mut count.outcome);
        let is_overdrawn =
            |id: &&LimitId| count.trend.outlooks.get(id).is_some_and(|outlook| outlook.shortfall().is_some());
        outcome.overdrawn = count.trend.draining.iter().filter(is_overdrawn).copied().collect();
        if run_on && outcome.stopped_at.is_none() {
            let halfway = Time(end.0 - length.0 / 2);
            let unusual = self.unusual_workloads(&count, halfway, changes.last > halfway);
            let rose_late = changes.last_rise > latest_sample;
            let is_brief =
                !rose_late && changes.ahead.is_empty() && count.trend.growing.is_empty() && !unusual.contains(&true);
            if is_brief || self.recorder.observer().wants_to_run_on(&outcome) {
                let brief = Span((length.0 / BRIEF_LOOK).max(1));
                let (mut later, most_work) =
                    stretches::run_on(self, &outcome, count, &changes.ahead, rose_late.then_some(brief));
                // Scripts cannot both go on and come to their end. Their last requests need neither them nor any other load.
                if self.clock.now() == end
                    && self.model.workloads.iter().all(|of| matches!(of.trigger, Trigger::Driver(_)))
                {
                    outcome.game = self.traffic.finish_drivers(end)?;
                }
                later.settled = self.settle(end, end + brief, &unusual, most_work);
                outcome.later = Some(Box::new(later));
            }
        }
        if outcome.later.is_none() && outcome.stopped_at.is_none() {
            outcome.game = self.traffic.finish_drivers(end)?;
        }
        Ok(outcome)
    }

    fn count_until(
        &mut self,
        from: Time,
        until: Time,
        changed: Option<Time>,
        start: &Snapshot,
        carry: bool,
    ) -> Result<Count, RunError> {
        let slice_end =
            |slice: u64| from + Span((u128::from((until - from).0) * u128::from(slice) / u128::from(SLICES)) as u64);
        let (slice_ends, halfway) = ((1..=SLICES).map(slice_end).collect::<Vec<_>>(), slice_end(SLICES / 2));
        let (mut middle, mut shortages) = (Snapshot::default(), Vec::new());
        let mut pauses: Vec<Time> = slice_ends.iter().copied().chain(changed).collect();
        pauses.sort();
        pauses.dedup();
        for pause in pauses {
            if self.advance_to(pause)?.is_break() {
                let outcome = self.end_count(false);
                return Ok(Count { outcome, trend: Trend::default(), middle, end: Snapshot::default() });
            }
            self.service.expire_items(pause);
            if pause == halfway.max(changed.unwrap_or_default()) {
                self.service.restart_turnover(pause);
            }
            if Some(pause) == changed {
                self.service.note_change_of_load();
            }
            shortages.extend(slice_ends.iter().filter(|&&at| at == pause).map(|_| self.view().shortages()));
            if pause == halfway {
                middle = self.view().snapshot();
            }
        }
        let (end, is_after_end) = (self.view().snapshot(), until > Time::at(self.model.duration));
        let trend = self.view().trend(&Course {
            from,
            changed,
            is_after_end,
            snapshots: [start, &middle, &end],
            shortages: &shortages,
        });
        Ok(Count { outcome: self.end_count(carry), trend, middle, end })
    }

    /// For each workload, whether its actions that are under way may end differently from its earlier ones. They will
    /// not if the load has not changed since `halfway`, and they are recent and as many as there were then.
    fn unusual_workloads(&self, count: &Count, halfway: Time, has_changed: bool) -> Vec<bool> {
        let has_changed = has_changed || self.view().is_incident_under_way();
        let is_unusual =
            |(&before, &now): (&u64, &u64)| now > 0 && (has_changed || before == 0 || has_risen(before, now));
        let mut unusual: Vec<bool> = count.middle.open.iter().zip(&count.end.open).map(is_unusual).collect();
        for action in self.traffic.open_actions() {
            unusual[action.workload.index()] |= action.triggered < halfway;
        }
        unusual
    }

    /// Follows the actions that were under way at `end`: all until `brief`, and those of `unusual` workloads for as
    /// long as the work allows.
    fn settle(&mut self, end: Time, brief: Time, unusual: &[bool], most_work: u64) -> Outcome {
        self.begin_stretch(self.clock.now());
        let mut step = Span(((brief - end).0 / BRIEF_LOOK).max(1));
        while self.work < most_work {
            let is_awaited = |workload: usize| self.clock.now() < brief || unusual[workload];
            if !self.traffic.open_actions().any(|action| action.is_carried && is_awaited(action.workload.index())) {
                break;
            }
            let until =
                if self.clock.now() < brief { brief.min(self.clock.now() + step) } else { self.clock.now() + step };
            if !self.advance_to(until).is_ok_and(|flow| flow.is_continue()) {
                break;
            }
            step = step.max(Span((self.clock.now() - end).0 / 2));
        }
        self.end_settling()
    }
}
