//! Letting the clock run on past the end, to see whether what the run counted would last.
//!
//! The run goes on in stretches of doubling length, for as long as the last one shows something still changing. If
//! that takes too much work, it skips ahead to the time when the reserves that are draining have gone.

mod later_load;
mod trend;

use super::Sim;
use super::population::Population;
use super::service::Service;
use super::traffic::Traffic;
use crate::RunError;
use crate::cause::Cause;
use crate::compiled::Compiled;
use crate::model::Model;
use crate::outcome::{Backlog, Later, Outcome, Stretch};
use crate::units::{Span, Time};
use later_load::last_changes;
use trend::{Course, Snapshot, Trend, has_risen};

pub(crate) use later_load::without_later_changes;

/// Running on may take this many times the run's own work, or so many events if that is more.
const WORK_FACTOR: u64 = 2;
const LEAST_WORK: u64 = 600_000;
/// It may take this many times the run's length, unless a limit's period is longer.
const LENGTH_FACTOR: u64 = 64;
/// Demand is measured over at least this part of the run.
const SHORTEST_SAMPLE: u64 = 5;
/// A count is looked at in so many slices.
const SLICES: u64 = 16;
/// A brief look past the end takes this part of the run.
const BRIEF_LOOK: u64 = 32;
/// A backlog has grown if it gained more than so many standard deviations of the number of actions that waited.
const GROWTH_IN_DEVIATIONS: f64 = 1.5;
const MOST_CALM_STRETCHES: f64 = 1000.0;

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
        let (from, (changed, rose)) = (Time::at(self.model.warmup).min(end), last_changes(self.model));
        let latest_sample = Time(end.0 - (end - from).0 / SHORTEST_SAMPLE);
        let changed = Some(changed.min(latest_sample)).filter(|changed| *changed > from);
        let mut count = self.count_until(from, end, changed, &Snapshot::default(), run_on)?;
        let overdrawn = count.trend.draining.iter().filter(|(id, drain)| {
            let lasts = drain.used_up.is_some_and(|at| self.view().does_load_last(*id, at));
            lasts && count.outcome.limits[id.index()].dropped == 0
        });
        count.outcome.overdrawn = overdrawn.map(|(id, _)| *id).collect();
        let mut outcome = std::mem::take(&mut count.outcome);
        if run_on && outcome.stopped_at.is_none() {
            let (length, rose_late) = (end - from, rose > latest_sample);
            let unusual = self.unusual_workloads(&count, Time(end.0 - length.0 / 2));
            let is_brief = !rose_late && count.trend.growing.is_empty() && !unusual.contains(&true);
            if is_brief || self.recorder.observer().wants_to_run_on(&outcome) {
                outcome.later = Some(Box::new(self.run_on(count, length, rose_late, &unusual, &outcome)));
            }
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

    /// `rose_late` says that the load rose too near the end for the run to have measured it.
    fn run_on(&mut self, mut last: Count, length: Span, rose_late: bool, unusual: &[bool], counted: &Outcome) -> Later {
        let (end, at_end) = (self.clock.now(), last.end.clone());
        let most_work = self.work + (self.work * WORK_FACTOR).max(LEAST_WORK);
        let brief = Span((length.0 / BRIEF_LOOK).max(1));

        let mut later = Later::default();
        let mut next =
            if last.trend.growing.is_empty() { rose_late.then_some(brief) } else { Some(Span(length.0 / 2)) };
        let mut slowed = Vec::new();
        while let Some(wanted) = next.filter(|wanted| *wanted > Span::ZERO) {
            later.growing.extend(&last.trend.growing);
            let period = last.trend.longest_period.unwrap_or_default();
            let wanted =
                if wanted.0 >= period.0 / 2 { Span(wanted.0.next_multiple_of(period.0.max(1))) } else { wanted };
            let work_then =
                self.work as f64 * (self.clock.now() + wanted).as_secs_f64() / self.clock.now().as_secs_f64();
            let is_too_far =
                (self.clock.now() - end).0 > length.0.saturating_mul(LENGTH_FACTOR).max(period.0.saturating_mul(3));
            let is_last = is_too_far || (work_then > most_work as f64 && !later.stretches.is_empty());
            let (from, until) = (self.clock.now(), self.clock.now() + if is_last { length } else { wanted });
            if is_last {
                self.skip_ahead(&last.trend, until, &mut later);
            }
            self.begin_stretch(until);
            let start = last.end;
            let result = self.count_until(from, until, None, &start, false);
            let is_overrun = matches!(result, Err(RunError::Backlog { .. }));
            let Ok(count) = result else {
                let now = self.view().snapshot();
                let most = now.causes.iter().max_by_key(|(_, pressure)| pressure.waiting).filter(|_| is_overrun);
                later.backlog = most.map(|(&cause, _)| self.backlog(cause, &at_end, &now, counted));
                later.settled = self.settle(end, end, &[], 0);
                return later;
            };
            last = count;
            slowed.push(last.end.clone());
            let outcome = std::mem::take(&mut last.outcome);
            let is_stopped = outcome.stopped_at.is_some();
            later.stretches.push(Stretch { length: self.clock.now() - from, outcome });
            if is_last {
                let has_grown = |&&cause: &&Cause| {
                    let waiting = last.end.of(cause).waiting;
                    let waited = waiting + slowed.iter().map(|stretch| stretch.of(cause).slowed).sum::<u64>();
                    let growth = waiting as f64 - at_end.of(cause).waiting as f64;
                    last.trend.growing.contains(&cause) && growth > GROWTH_IN_DEVIATIONS * (waited as f64).sqrt()
                };
                let cause = last.end.causes.keys().filter(has_grown).max_by_key(|&&cause| last.end.of(cause).waiting);
                later.backlog = cause.map(|&cause| self.backlog(cause, &at_end, &last.end, counted));
            }
            let goes_on = !is_last && !is_stopped && !last.trend.growing.is_empty();
            next = goes_on.then(|| Span((until - from).0.saturating_mul(2)));
        }
        // A load that has only just risen has no earlier trend to show which limits it strains.
        later.growing.extend(last.end.causes.keys().filter(|_| rose_late));
        later.growing.sort();
        later.growing.dedup();
        later.settled = self.settle(end, end + brief, unusual, if later.backlog.is_some() { 0 } else { most_work });
        later
    }

    /// For each workload, whether its actions that are under way may end differently from its earlier ones. They will
    /// not if the load has not changed since `halfway`, and they are recent and as many as there were then.
    fn unusual_workloads(&self, count: &Count, halfway: Time) -> Vec<bool> {
        let has_changed = self.view().is_incident_under_way() || last_changes(self.model).0 > halfway;
        let is_unusual =
            |(&before, &now): (&u64, &u64)| now > 0 && (has_changed || before == 0 || has_risen(before, now));
        let mut unusual: Vec<bool> = count.middle.open.iter().zip(&count.end.open).map(is_unusual).collect();
        for action in self.traffic.open_actions() {
            unusual[action.workload.index()] |= action.triggered < halfway;
        }
        unusual
    }

    fn backlog(&self, cause: Cause, at_end: &Snapshot, now: &Snapshot, counted: &Outcome) -> Backlog {
        let end = Time::at(self.model.duration);
        let growth = now.of(cause).waiting.saturating_sub(at_end.of(cause).waiting);
        let harms = counted.cells.iter().flat_map(|cell| &cell.tally.causes).filter(|(known, _)| *known == cause);
        let since = harms.filter_map(|(_, harm)| harm.first_seen).min().unwrap_or(end);
        let per_second = growth as f64 / (self.clock.now() - end).max(Span::FRAME).as_secs_f64();
        Backlog { cause, workload: self.view().most_blocked_on(cause), per_second, since }
    }

    /// Takes away the reserves that the load would use up in the end.
    fn skip_ahead(&mut self, trend: &Trend, until: Time, later: &mut Later) {
        let mut share_without_room = 0.0_f64;
        for (id, drain) in &trend.draining {
            if let Some(at) = drain.used_up.filter(|&at| self.view().does_load_last(*id, at)) {
                self.service.use_up(*id, drain, self.clock.now(), until);
                later.used_up.push((*id, at));
                share_without_room = share_without_room.max(drain.share_without_room);
            }
        }
        if share_without_room > 0.0 {
            later.calm_stretches = (1.0 / share_without_room - 1.0).min(MOST_CALM_STRETCHES) as u32;
        }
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
