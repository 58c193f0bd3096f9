//! Counting what is under way when the warm-up, the run or a later stretch ends.

use super::Sim;
use super::actions::{ActionSlot, Cell, End};
use super::requests::Phase;
use crate::observer::RequestResult;
use crate::outcome::Outcome;

impl Sim<'_> {
    pub(super) fn open_actions(&self) -> Vec<ActionSlot> {
        self.actions.slots().filter(|&slot| self.actions[slot].is_open()).collect()
    }

    /// Begins a count with the users who are there, and with the actions that are under way and in no other count.
    pub(super) fn count_those_present(&mut self) {
        self.recorder.outcome.people.users_seen = self.users.present.len() as u64 + self.recorder.extra_users;
        self.note_population();
        for slot in self.open_actions() {
            let action = self.actions[slot];
            if !action.cell.is_carried() && self.server_gone(action.owner).is_none() {
                self.actions[slot].cell = self.cell_now(action.workload, action.owner);
                self.recorder.tally(self.actions[slot].cell).actions += 1;
            }
        }
    }

    /// Counts the loss of the actions whose server has gone while they waited. They would only notice later.
    pub(super) fn count_stranded(&mut self) {
        for slot in self.open_actions() {
            let action = self.actions[slot];
            if let Some(gone) = self.server_gone(action.owner).filter(|_| action.cell != Cell::UNCOUNTED) {
                self.count_end(&action, End::CutOff, gone.max(action.triggered));
                self.actions[slot].cell = Cell::UNCOUNTED;
            }
        }
    }

    /// Ends the current count and hands it over. With `carry`, what is under way goes on counting in a copy of it.
    pub(super) fn take_outcome(&mut self, carry: bool) -> Outcome {
        self.recorder.share_out(self.now);
        for slot in self.requests.slots() {
            let request = self.requests[slot];
            if let (Some((_, action)), Phase::Made) = (request.parked, request.phase)
                && !self.actions[action].cell.is_carried()
            {
                self.conclude(&{ self.actions[action] }, &request, RequestResult::Pending, self.now);
            }
        }
        self.count_stranded();
        for (index, seen) in self.recorder.outcome.limits.iter_mut().enumerate() {
            self.limiters[index].report(seen);
            seen.hot_spot = std::mem::take(&mut self.recorder.hot_spots[index]).hottest();
        }
        let people = &mut self.recorder.outcome.people;
        // A user who left during the warm-up may lose an action after it.
        people.users_seen = people.users_seen.max(people.users_affected);
        if carry {
            self.recorder.settled = settled_from(&mut self.recorder.outcome);
        }
        self.count_unfinished(false);
        for slot in self.actions.slots().filter(|_| carry) {
            self.actions[slot].cell.0 |= Cell::CARRIED;
        }
        std::mem::take(&mut self.recorder.outcome)
    }

    /// Counts either the carried actions that are under way, or the others.
    pub(super) fn count_unfinished(&mut self, carried: bool) {
        for slot in self.open_actions() {
            let action = self.actions[slot];
            if action.cell.is_carried() == carried {
                let cause = self.count_waits(&action, self.now);
                let tally = self.recorder.tally(action.cell);
                tally.unfinished += 1;
                tally.harm(cause).unfinished += 1;
                tally.durations.record(self.now - action.triggered);
            }
        }
    }
}

/// A copy of the run's counts for what is under way to add to. Its first times are those after the run's end.
fn settled_from(outcome: &mut Outcome) -> Outcome {
    let series = outcome.series.take();
    let mut settled = outcome.clone();
    outcome.series = series;
    for cell in &mut settled.cells {
        cell.tally.pending = 0;
        cell.tally.causes.iter_mut().for_each(|(_, harm)| (harm.first_seen, harm.first_loss) = (None, None));
    }
    settled
}
