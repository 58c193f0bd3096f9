//! The work that is in progress, as it matters where one count ends and the next begins.

use super::actions::{Action, End};
use super::attempts::Phase;
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::model::WorkloadId;
use crate::observer::RequestResult;
use crate::sim::ids::ActionSlot;
use crate::sim::recorder::CellIndex;
use crate::units::Time;

/// An action that has been triggered and has not ended, or a stream that may yet be cut short.
pub(in crate::sim) struct OpenAction {
    pub(in crate::sim) workload: WorkloadId,
    pub(in crate::sim) triggered: Time,
    pub(in crate::sim) blocked_on: Option<Cause>,
    pub(in crate::sim) is_carried: bool,
}

impl<'m> Traffic<'m> {
    fn open_slots(&self) -> Vec<ActionSlot> {
        self.actions.slots().filter(|&slot| self.actions[slot].is_open()).collect()
    }

    pub(in crate::sim) fn open_actions(&self) -> impl Iterator<Item = OpenAction> {
        let open = self.actions.slots().map(|slot| &self.actions[slot]).filter(|action| action.is_open());
        open.map(|&Action { workload, triggered, blocked_on, cell, .. }| OpenAction {
            workload: workload.id,
            triggered,
            blocked_on,
            is_carried: cell.is_carried(),
        })
        .chain(self.streams_at_risk().map(|(workload, opened, cell)| OpenAction {
            workload,
            triggered: opened,
            blocked_on: None,
            is_carried: cell.is_carried(),
        }))
    }

    /// How many of a workload's actions have started.
    pub(in crate::sim) fn started(&self, workload: usize) -> u64 {
        self.started[workload]
    }

    /// The records of all that waits.
    pub(in crate::sim) fn backlog(&self) -> usize {
        self.actions.len() + self.attempts.len() + self.firings.len() + self.streams.len()
    }

    pub(in crate::sim) fn most_backlogged(&self) -> String {
        let mut waiting: Vec<_> = self.firings.due_by_workload().collect();
        for action in self.actions.slots().map(|slot| &self.actions[slot]).filter(|action| action.is_parked()) {
            waiting[action.workload.id.index()] += 1 + action.outstanding as usize;
        }
        let most = self.model.workloads.iter().zip(waiting).max_by_key(|&(_, waiting)| waiting);
        most.map(|(workload, _)| workload.name.clone()).unwrap_or_default()
    }

    /// Adds the actions that are in progress, and not carried, to a count that begins now.
    pub(in crate::sim) fn count_again(&mut self, cx: &mut Context<'_, 'm>) {
        for slot in self.open_slots() {
            let action = &mut self.actions[slot];
            if !action.cell.is_carried() && cx.population.shutdown_time(action.owner).is_none() {
                action.cell = action.cell_now(cx);
                cx.recorder.triggered(action.cell);
            }
        }
    }

    pub(in crate::sim) fn count_pending(&mut self, cx: &mut Context<'_, 'm>) {
        for ticket in self.attempts.slots() {
            let attempt = self.attempts[ticket];
            if let (Some((_, action)), Phase::Made) = (attempt.parked, attempt.phase)
                && !self.actions[action].cell.is_carried()
            {
                self.conclude(cx, &{ self.actions[action] }, &attempt, RequestResult::Pending, cx.now());
            }
        }
    }

    /// Counts the loss of the actions whose server has shut down while they waited. They would only notice later.
    pub(in crate::sim) fn count_stranded(&mut self, cx: &mut Context<'_, 'm>) {
        for slot in self.open_slots() {
            let action = self.actions[slot];
            if let Some(at) = cx.population.shutdown_time(action.owner).filter(|_| action.cell != CellIndex::UNCOUNTED)
            {
                self.count_end(cx, &action, End::CutOff, at.max(action.triggered));
                self.actions[slot].cell = CellIndex::UNCOUNTED;
            }
        }
    }

    /// Counts either the carried actions that are in progress, or the others.
    pub(in crate::sim) fn count_unfinished(&self, cx: &mut Context<'_, 'm>, carried: bool) {
        let (now, open) = (cx.now(), self.open_slots().into_iter().map(|slot| &self.actions[slot]));
        for action in open.filter(|action| action.cell.is_carried() == carried) {
            let cause = self.count_waits(cx, action, now, !matches!(action.end, End::GaveUp | End::Skipped));
            cx.recorder.unfinished(action.cell, cause, now - action.triggered);
        }
    }

    /// Makes all that is in progress count towards the settled outcome from now on.
    pub(in crate::sim) fn carry(&mut self) {
        for slot in self.actions.slots() {
            self.actions[slot].cell = self.actions[slot].cell.carried();
        }
        self.carry_streams();
    }
}
