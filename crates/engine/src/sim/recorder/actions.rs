//! Counting actions, and what they waited for.

use super::{CellIndex, Recorder};
use crate::cause::Cause;
use crate::model::WorkloadId;
use crate::sim::ids::UserSlot;
use crate::slab::Slot;
use crate::units::{Span, Time};

/// An action that waits for more causes than this forgets its shortest wait.
const CAUSES_KEPT: usize = 4;

/// How long one action has waited for each cause.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Waits([(Cause, Span); CAUSES_KEPT]);

impl Waits {
    pub(in crate::sim) fn add(&mut self, cause: Cause, length: Span) {
        if let Some((_, spent)) = self.0.iter_mut().find(|(known, spent)| *known == cause && *spent > Span::ZERO) {
            *spent = *spent + length;
        } else if let Some(entry) =
            self.0.iter_mut().min_by_key(|(known, spent)| (*known != cause, *spent)).filter(|_| length > Span::ZERO)
        {
            *entry = (cause, length);
        }
    }
}

/// How a lost action ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum Ending {
    Attempts,
    Deadline,
    Shutdown,
}

pub(in crate::sim) struct Loss {
    pub(in crate::sim) workload: WorkloadId,
    pub(in crate::sim) user: UserSlot,
    pub(in crate::sim) triggered: Time,
    pub(in crate::sim) at: Time,
    pub(in crate::sim) cause: Cause,
    pub(in crate::sim) ending: Ending,
    /// The play that is lost with a final save.
    pub(in crate::sim) play: Span,
}

/// The counts in which a user is among those who lost an action.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Affected {
    in_run: bool,
    /// The last such stretch after the run's end, from 1.
    in_stretch: u8,
}

impl Affected {
    pub(super) const NEVER_COUNTED: Self = Self { in_run: true, in_stretch: u8::MAX };
}

impl Recorder<'_> {
    #[inline(always)]
    pub(in crate::sim) fn triggered(&mut self, cell: CellIndex) {
        self.tally(cell).actions += 1;
    }

    #[inline(always)]
    pub(in crate::sim) fn completed(&mut self, cell: CellIndex, took: Span) {
        let tally = self.tally(cell);
        tally.completed += 1;
        tally.durations.record(took);
        if self.outcome.series.is_some() {
            self.note_completion(cell, took);
        }
    }

    /// Counts actions that never start, because they merge or because the action that they wait for is lost.
    pub(in crate::sim) fn left_out(&mut self, cell: CellIndex, count: u32, merged: bool) {
        let tally = self.tally(cell);
        tally.actions += u64::from(count);
        tally.skipped += u64::from(count);
        if merged {
            tally.merged += 1;
            tally.harm(Cause::Delay).skipped += 1;
        }
    }

    pub(in crate::sim) fn skipped(&mut self, cell: CellIndex, cause: Cause, at: Time) {
        self.tally(cell).skipped += 1;
        self.tally(cell).harm(cause).skipped += 1;
        self.held_up(cell, cause, at);
    }

    pub(in crate::sim) fn unfinished(&mut self, cell: CellIndex, cause: Cause, age: Span) {
        let tally = self.tally(cell);
        tally.unfinished += 1;
        tally.harm(cause).unfinished += 1;
        tally.durations.record(age);
    }

    pub(in crate::sim) fn held_up(&mut self, cell: CellIndex, cause: Cause, at: Time) {
        self.tally(cell).harm(cause).first_seen.get_or_insert(at);
    }

    /// Counts an action's waits, and returns the cause of the longest. `is_timed` says that its age is among the times.
    pub(in crate::sim) fn waited(&mut self, cell: CellIndex, waits: Waits, age: Span, is_timed: bool) -> Cause {
        let (tally, mut latency) = (self.tally(cell), age);
        let waits = waits.0.into_iter().filter(|(_, spent)| *spent > Span::ZERO);
        for (cause, spent) in waits.clone() {
            tally.harm(cause).waited_seconds += spent.as_secs_f64();
            latency = Span(latency.0.saturating_sub(spent.0));
        }
        let Some((cause, _)) = waits.max_by_key(|(_, spent)| *spent).filter(|(_, spent)| *spent >= latency) else {
            return Cause::Latency;
        };
        if is_timed {
            tally.harm(cause).durations.record(age);
        }
        cause
    }

    pub(in crate::sim) fn lost(&mut self, cell: CellIndex, loss: &Loss) {
        let (tally, play) = (self.tally(cell), loss.play.as_secs_f64());
        tally.lost += 1;
        tally.play_lost_seconds += play;
        if loss.ending != Ending::Attempts {
            tally.cut_off.record(loss.at - loss.triggered);
        }
        let harm = tally.harm(loss.cause);
        *match loss.ending {
            Ending::Attempts => &mut harm.lost.attempts,
            Ending::Deadline => &mut harm.lost.deadline,
            Ending::Shutdown => &mut harm.lost.shutdown,
        } += 1;
        harm.play_lost_seconds += play;
        harm.first_loss = Some(harm.first_loss.map_or(loss.at, |first| first.min(loss.at)));
        if let Some(bin) = self.bin_of_action(cell, loss.triggered) {
            bin.workloads[loss.workload.index()].lost += 1;
            bin.play_lost_seconds += play;
        }
        let user = &mut self.affected[loss.user.index()];
        let is_newly_affected = match self.stretch {
            _ if cell == CellIndex::UNCOUNTED => false,
            stretch @ 1.. if cell.is_current() => {
                let last = user.in_stretch;
                user.in_stretch = last.max(stretch);
                last < stretch
            }
            _ => !std::mem::replace(&mut user.in_run, true),
        };
        if let Some(outcome) = self.outcome_of(cell) {
            outcome.people.users_affected += u64::from(is_newly_affected);
        }
    }

    pub(in crate::sim) fn loaded(&mut self, cell: CellIndex, triggered: Time, at: Time) {
        if let Some(bin) = self.bin_of_action(cell, triggered) {
            bin.loads += 1;
            bin.load_seconds += (at - triggered).as_secs_f64();
            bin.longest_load = bin.longest_load.max(at - triggered);
        }
    }
}
