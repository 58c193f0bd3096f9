//! An action's life: its steps in order, its end, and what that end sets off.

use super::Sim;
use super::event::{Event, Stage};
use super::firing::Draws;
use super::owners::OwnerSlot;
use super::streams::Errand;
use crate::luck::happens;
use crate::model::{Ending, ProjectId};
use crate::plan::{Kind, WorkloadPlan};
use crate::slab::slots;
use crate::units::{Span, Time};

slots! {
    /// An [`Action`].
    ActionSlot;
}

/// Where in the outcome something counts, if it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell(pub(super) u32);

impl Cell {
    pub(super) const UNCOUNTED: Self = Self(u32::MAX);
}

/// How an action ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    Completed,
    Skipped,
    GaveUp,
    /// By its deadline or its server's.
    CutOff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    NotStarted,
    Running,
    /// It is counted, and only its requests that were queued or sent run on.
    Ended,
}

/// It pins its owner until it is freed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Action<'m> {
    pub(super) workload: &'m WorkloadPlan<'m>,
    pub(super) start: Time,
    pub(super) number: u64,
    /// How many actions of its loop came before.
    pub(super) lap: u64,
    pub(super) stamp: u32,
    pub(super) owner: OwnerSlot,
    pub(super) cell: Cell,
    /// The current step's requests that have neither worked nor given up.
    pub(super) outstanding: u32,
    pub(super) draws: Draws,
    pub(super) errand: Errand,
    pub(super) project: ProjectId,
    pub(super) step: u16,
    /// One past its last step.
    pub(super) steps_end: u16,
    pub(super) progress: Progress,
    /// The worst end of the current step's requests so far.
    pub(super) end: End,
    pub(super) has_unknown_write: bool,
}

impl<'m> Sim<'m> {
    /// Takes over one `retain_for` of the owner.
    #[inline(always)]
    pub(super) fn new_action(&mut self, workload: &'m WorkloadPlan<'m>, owner: OwnerSlot, draws: Draws) -> ActionSlot {
        let stamp = self.next_stamp();
        self.actions.insert(Action {
            workload,
            start: self.now,
            number: 0,
            lap: 0,
            stamp,
            owner,
            cell: Cell::UNCOUNTED,
            outstanding: 0,
            draws,
            errand: Errand::None,
            project: workload.spec.project,
            step: 0,
            steps_end: workload.steps.len() as u16,
            progress: Progress::NotStarted,
            end: End::Completed,
            has_unknown_write: false,
        })
    }

    #[inline(always)]
    pub(super) fn free_action(&mut self, slot: ActionSlot) {
        let action = &mut self.actions[slot];
        action.stamp = 0;
        let (workload, owner) = (action.workload, action.owner);
        self.actions.free(slot);
        self.release_for(workload, owner);
    }

    #[inline]
    fn cell_now(&self, workload: &WorkloadPlan<'_>, owner: OwnerSlot) -> Cell {
        if self.now < Time::at(self.model.warmup) { Cell::UNCOUNTED } else { Cell(self.cell_of(workload, owner)) }
    }

    /// Counts actions that never start.
    pub(super) fn count_skipped(&mut self, workload: &WorkloadPlan<'_>, owner: OwnerSlot, count: u32, merged: bool) {
        let tally = self.recorder.tally(self.cell_now(workload, owner));
        tally.actions += u64::from(count);
        tally.skipped += u64::from(count);
        tally.merged += u64::from(merged);
    }

    pub(super) fn start_action(&mut self, slot: ActionSlot) {
        let Action { workload, owner, stamp, .. } = self.actions[slot];
        let cell = self.cell_now(workload, owner);
        self.recorder.tally(cell).actions += 1;
        let started = &mut self.started[workload.id.index()];
        *started += 1;
        let action = &mut self.actions[slot];
        (action.start, action.number, action.cell, action.progress) = (self.now, *started, cell, Progress::Running);
        if workload.draws {
            self.draw_variables(slot);
        }
        if let Some(gone) = self.server_gone(owner) {
            return self.end_action(slot, End::CutOff, gone);
        }
        let Some(step) = self.first_step_taken(slot, self.actions[slot].step) else {
            self.actions[slot].step = self.actions[slot].steps_end;
            return self.end_action(slot, End::Completed, self.now);
        };
        self.actions[slot].step = step;
        self.begin_step(slot);
        if let Some(deadline) = workload.spec.deadline
            && self.actions[slot].stamp == stamp
        {
            self.schedule(self.now + deadline, Stage::Deadline, Event::Deadline(slot, stamp));
        }
    }

    #[inline(always)]
    fn first_step_taken(&mut self, slot: ActionSlot, from: u16) -> Option<u16> {
        let Action { workload, steps_end, .. } = self.actions[slot];
        let chance = &mut self.workload_luck[workload.id.index()].chance;
        (from..steps_end).find(|&step| happens(workload.steps[usize::from(step)].spec.chance, chance))
    }

    #[inline(always)]
    fn begin_step(&mut self, slot: ActionSlot) {
        let action = &mut self.actions[slot];
        let step = &action.workload.steps[usize::from(action.step)];
        action.outstanding = step.spec.count;
        for part in 0..step.spec.count {
            self.begin_request(slot, step, part + 1);
        }
    }

    fn is_running(&self, slot: ActionSlot, stamp: u32) -> bool {
        self.actions[slot].stamp == stamp && self.actions[slot].progress == Progress::Running
    }

    pub(super) fn resume_action(&mut self, slot: ActionSlot, stamp: u32) {
        if self.is_running(slot, stamp) {
            match self.server_gone(self.actions[slot].owner) {
                Some(gone) => self.end_action(slot, End::CutOff, gone),
                None => self.begin_step(slot),
            }
        }
    }

    pub(super) fn pass_deadline(&mut self, slot: ActionSlot, stamp: u32) {
        if self.is_running(slot, stamp) {
            let at = self.server_gone(self.actions[slot].owner).unwrap_or(self.now);
            self.end_action(slot, End::CutOff, at);
        }
    }

    /// One of the current step's requests has worked or given up, at `at`: ahead of now only for a quiet completion.
    #[inline(always)]
    pub(super) fn request_over(&mut self, slot: ActionSlot, end: End, at: Time) {
        let action = &mut self.actions[slot];
        action.outstanding -= 1;
        action.end = action.end.max(end);
        match action.progress {
            _ if action.outstanding > 0 => {}
            Progress::Running if action.end == End::Completed && action.step + 1 < action.steps_end => {
                self.next_step(slot)
            }
            Progress::Running => {
                let end = action.end;
                self.end_action(slot, end, at);
            }
            _ => self.free_action(slot),
        }
    }

    #[inline(never)]
    fn next_step(&mut self, slot: ActionSlot) {
        let Some(step) = self.first_step_taken(slot, self.actions[slot].step + 1) else {
            return self.end_action(slot, End::Completed, self.now);
        };
        let at = self.now + self.draw_pause(slot);
        self.actions[slot].step = step;
        self.schedule(at, Stage::Resumed, Event::NextStep(slot, self.actions[slot].stamp));
    }

    fn draw_pause(&mut self, slot: ActionSlot) -> Span {
        let action = &self.actions[slot];
        let wait = action.workload.steps.get(usize::from(action.step)).and_then(|step| step.spec.wait);
        wait.map(|wait| wait.draw(&mut self.workload_luck[action.workload.id.index()].delay)).unwrap_or_default()
    }

    #[inline(always)]
    fn end_action(&mut self, slot: ActionSlot, end: End, at: Time) {
        let action = &mut self.actions[slot];
        action.progress = Progress::Ended;
        if end == End::Completed {
            let tally = self.recorder.tally(action.cell);
            tally.completed += 1;
            tally.durations.record(at - action.start);
        }
        if end != End::Completed || !action.workload.ends_quietly || action.workload.spec.role.is_some() {
            self.follow_through(slot, end, at);
        }
        if self.actions[slot].outstanding == 0 {
            self.free_action(slot);
        }
    }

    #[inline(never)]
    fn follow_through(&mut self, slot: ActionSlot, end: End, at: Time) {
        let action = self.actions[slot];
        let (workload, owner) = (action.workload, action.owner);
        self.count_end(&action, end, at);
        if end == End::Completed {
            if workload.gate != 0 {
                self.open_gate(workload, owner);
            }
            self.serve_stream(&action);
        }
        if self.server_gone(owner).is_some() {
            return;
        }
        let is_lost = end >= End::GaveUp;
        let took_no_time = at == action.start;
        for follow_up in &workload.spec.follow_ups {
            let is_due = match follow_up.on {
                Ending::Completed => end == End::Completed,
                Ending::Lost => is_lost,
                Ending::Unknown => is_lost && action.has_unknown_write,
            };
            if is_due {
                let after = if workload.is_cyclic && took_no_time { Span::FRAME } else { Span::ZERO };
                self.follow_up(follow_up.workload, owner, action.draws, after);
            }
        }
        let serial = self.owners[owner].serial;
        if is_lost
            && serial != 0
            && self.owners[owner].kind == Kind::User
            && self.model.people.users.is_some()
            && happens(workload.spec.kick, &mut self.workload_luck[workload.id.index()].other)
        {
            self.recorder.tally(action.cell).kicks += 1;
            self.schedule(self.now, Stage::Leave, Event::Kick(owner, serial));
        }
        if let crate::model::Trigger::Loop(_) = workload.spec.trigger {
            let next = self.now + self.draw_pause(slot);
            self.continue_loop(slot, if next == action.start { next + Span::FRAME } else { next });
        }
    }

    /// Counts all of an end but a completion's own figures.
    pub(super) fn count_end(&mut self, action: &Action<'_>, end: End, at: Time) {
        if let Some(role) = action.workload.spec.role {
            self.account_for_play(action, role, end, at);
        }
        match end {
            End::Completed => {}
            End::Skipped => self.recorder.tally(action.cell).skipped += 1,
            End::GaveUp | End::CutOff => {
                self.recorder.lost(action, (end == End::CutOff).then(|| at - action.start));
                let user = &mut self.users.slab[self.owners[action.owner].user];
                if action.cell != Cell::UNCOUNTED && user.number != 0 && !std::mem::replace(&mut user.is_affected, true)
                {
                    self.recorder.outcome.people.users_affected += 1;
                }
            }
        }
    }
}
