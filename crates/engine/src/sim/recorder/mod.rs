//! The only writer of the outcome and the trace. The other parts tell it what happened, and where that counts.

mod actions;
mod hot_spots;
mod requests;
mod series;

use std::ops::ControlFlow;

use super::ids::UserSlot;
use crate::compiled::{Compiled, is_contended};
use crate::model::Model;
use crate::observer::Observer;
use crate::outcome::{CallOutcome, LimitOutcome, Outcome, Tally};
use crate::slab::{Slot, grown};
use crate::units::Time;

pub(super) use actions::{Ending, Loss, Waits};
pub(super) use requests::Count;

/// Where in the outcome something counts, if it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CellIndex(u32);

impl CellIndex {
    pub(super) const UNCOUNTED: Self = Self(u32::MAX);
    const CARRIED: u32 = 1 << 31;

    /// The cell of an action that was in progress at the run's end, and goes on counting in the settled outcome.
    pub(super) fn carried(self) -> Self {
        Self(self.0 | Self::CARRIED)
    }

    pub(super) fn is_carried(self) -> bool {
        self != Self::UNCOUNTED && self.0 & Self::CARRIED != 0
    }

    /// Whether it is in the count that is being made now.
    pub(super) fn is_current(self) -> bool {
        self.0 & Self::CARRIED == 0
    }
}

/// A count covers the run after its warm-up, or one stretch after the run's end.
pub(super) struct Recorder<'m> {
    model: &'m Model,
    compiled: &'m Compiled<'m>,
    observer: &'m mut dyn Observer,
    /// The current count.
    outcome: Outcome,
    /// After the run's end: a copy of its count, to which the actions that were in progress still add.
    settled: Outcome,
    /// Takes whatever does not count, so that counting needs no test.
    uncounted: Tally,
    /// A request counts if it is made from then on.
    from: Time,
    /// When the warm-up or the current count ends.
    until: Time,
    is_warm: bool,
    /// The number of the current stretch; 0 until the run's end.
    stretch: u8,
    series: series::Ticks,
    /// For each user's slot.
    affected: Vec<actions::Affected>,
    hot_spots: Vec<hot_spots::HotSpots>,
}

fn empty_outcome(model: &Model, compiled: &Compiled<'_>) -> Outcome {
    let (mut cells, projects) = (compiled.cells.clone(), model.people.projects.len());
    cells.iter_mut().for_each(|cell| cell.tally.errors = vec![0; model.service.errors.len()]);
    let limits = model.service.limits.iter().map(|limit| {
        let filled_by = vec![vec![0.0; projects]; if is_contended(model, limit) { projects } else { 0 }];
        LimitOutcome { filled_by, ..LimitOutcome::default() }
    });
    let (calls, deepest_queues) =
        (vec![CallOutcome::default(); model.service.calls.len()], vec![0; model.service.queues.len()]);
    Outcome { cells, limits: limits.collect(), calls, deepest_queues, ..Outcome::default() }
}

impl<'m> Recorder<'m> {
    pub(super) fn new(
        model: &'m Model,
        compiled: &'m Compiled<'m>,
        has_series: bool,
        observer: &'m mut dyn Observer,
    ) -> Self {
        Self {
            model,
            compiled,
            observer,
            outcome: Outcome { series: has_series.then(|| series::empty(model)), ..empty_outcome(model, compiled) },
            settled: Outcome::default(),
            uncounted: Tally::default(),
            from: Time::at(model.warmup),
            until: Time::at(model.warmup.min(model.duration)),
            is_warm: false,
            stretch: 0,
            series: series::Ticks::new(compiled.cells.len()),
            affected: vec![actions::Affected::NEVER_COUNTED],
            hot_spots: vec![hot_spots::HotSpots::default(); model.service.limits.len()],
        }
    }

    pub(super) fn observer(&mut self) -> &mut dyn Observer {
        self.observer
    }

    pub(super) fn so_far(&self) -> &Outcome {
        &self.outcome
    }

    /// What happens before this time can be counted ahead of time.
    #[inline(always)]
    pub(super) fn until(&self) -> Time {
        self.until
    }

    /// Where something counts that happens now, in this cell of the model.
    #[inline(always)]
    pub(super) fn cell(&self, index: u32) -> CellIndex {
        if self.is_warm { CellIndex(index) } else { CellIndex::UNCOUNTED }
    }

    #[inline(always)]
    fn tally(&mut self, cell: CellIndex) -> &mut Tally {
        match self.outcome.cells.get_mut(cell.0 as usize) {
            Some(cell) => &mut cell.tally,
            None => {
                let carried = self.settled.cells.get_mut((cell.0 ^ CellIndex::CARRIED) as usize);
                carried.map_or(&mut self.uncounted, |cell| &mut cell.tally)
            }
        }
    }

    #[inline(always)]
    fn outcome_of(&mut self, cell: CellIndex) -> Option<&mut Outcome> {
        if cell.is_current() { Some(&mut self.outcome) } else { cell.is_carried().then_some(&mut self.settled) }
    }

    pub(super) fn end_warmup(&mut self, users: u32) {
        (self.is_warm, self.until) = (true, Time::at(self.model.duration));
        self.outcome.people.users_seen = users.into();
    }

    pub(super) fn begin_stretch(&mut self, from: Time, until: Time, users: u32) {
        self.outcome = empty_outcome(self.model, self.compiled);
        self.outcome.people.users_seen = users.into();
        (self.from, self.until, self.stretch) = (from, until, self.stretch + 1);
        self.series.forget_counts();
    }

    pub(super) fn add_user(&mut self, slot: UserSlot, is_newcomer: bool) {
        *grown(&mut self.affected, slot.index()) = actions::Affected::default();
        self.outcome.people.users_seen += u64::from(is_newcomer);
    }

    pub(super) fn report_progress(&mut self, now: Time) -> ControlFlow<()> {
        let flow = self.observer.progress(now, if self.stretch == 0 { &self.outcome } else { &self.settled });
        if flow.is_break() {
            self.outcome.stopped_at = Some(now);
        }
        flow
    }

    /// Completes the current count with what the limits have measured.
    pub(super) fn add_demand(&mut self, measured: impl Iterator<Item = LimitOutcome>) {
        for ((seen, measured), hot_spots) in self.outcome.limits.iter_mut().zip(measured).zip(&mut self.hot_spots) {
            let LimitOutcome { dropped, queued, first_drop, dropped_on_new_servers, queued_on_new_servers, .. } = *seen;
            *seen = LimitOutcome {
                dropped,
                queued,
                first_drop,
                dropped_on_new_servers,
                queued_on_new_servers,
                dropped_by_workload: std::mem::take(&mut seen.dropped_by_workload),
                filled_by: std::mem::take(&mut seen.filled_by),
                hot_spot: std::mem::take(hot_spots).hottest(),
                ..measured
            };
        }
        let people = &mut self.outcome.people;
        // A user who left during the warm-up may lose an action after it.
        people.users_seen = people.users_seen.max(people.users_affected);
    }

    /// Copies the run's count for the actions in progress to add to. The copy's first times are those after the end.
    pub(super) fn begin_settling(&mut self) {
        let series = self.outcome.series.take();
        self.settled = self.outcome.clone();
        self.outcome.series = series;
        self.settled.calls.iter_mut().for_each(|call| call.pending = 0);
        for cell in &mut self.settled.cells {
            cell.tally.pending = 0;
            cell.tally.causes.iter_mut().for_each(|(_, harm)| (harm.first_seen, harm.first_loss) = (None, None));
        }
    }

    pub(super) fn take_outcome(&mut self) -> Outcome {
        std::mem::take(&mut self.outcome)
    }

    pub(super) fn take_settled(&mut self) -> Outcome {
        std::mem::take(&mut self.settled)
    }
}
