//! An action's life: its steps in order, its end, and what that end sets off.
//!
//! An action is worked on where it stands, on the stack. Only one that has to wait is *parked* in a slot, to which it
//! is put back after each event; most are over before that.

use super::Sim;
use super::event::{Event, Stage};
use super::firing::Draws;
use super::owners::OwnerSlot;
use super::recorder::Loss;
use super::streams::Errand;
use crate::cause::Cause;
use crate::compiled::{CompiledWorkload, OwnerKind};
use crate::model::{Ending, ProjectId, Trigger};
use crate::random::happens;
use crate::slab::{Slot, slots};
use crate::units::{Span, Time};

slots! {
    /// A parked [`Action`].
    ActionSlot;
}

/// Where in the outcome something counts, if it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell(pub(super) u32);

impl Cell {
    pub(super) const UNCOUNTED: Self = Self(u32::MAX);
    /// Marks the cell of an action that was under way at the run's end, and counts towards the settled outcome.
    pub(super) const CARRIED: u32 = 1 << 31;

    pub(super) fn is_carried(self) -> bool {
        self != Self::UNCOUNTED && self.0 & Self::CARRIED != 0
    }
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
    NotTriggered,
    /// It counts already, and waits to start.
    Delayed,
    Running,
    /// Only its requests that were queued or sent run on.
    Ended,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Action<'m> {
    pub(super) workload: &'m CompiledWorkload<'m>,
    pub(super) triggered: Time,
    /// After its delay.
    pub(super) start: Time,
    pub(super) number: u64,
    /// How many actions of its loop came before.
    pub(super) lap: u64,
    /// 0 unless it is parked, in which case it pins its owner.
    pub(super) stamp: u32,
    pub(super) slot: ActionSlot,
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
    /// Why the request that last gave up did so.
    pub(super) failure: Cause,
    pub(super) blocked_on: Option<Cause>,
    /// Whether its slot has a record of its waits.
    pub(super) has_waited: bool,
    pub(super) has_unknown_write: bool,
    has_left_gate: bool,
}

impl<'m> Action<'m> {
    #[inline(always)]
    pub(super) fn new(workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, draws: Draws) -> Self {
        Self {
            workload,
            triggered: Time::ZERO,
            start: Time::ZERO,
            number: 0,
            lap: 0,
            stamp: 0,
            slot: ActionSlot(0),
            owner,
            cell: Cell::UNCOUNTED,
            outstanding: 0,
            draws,
            errand: Errand::None,
            project: workload.spec.project,
            step: 0,
            steps_end: workload.steps.len() as u16,
            progress: Progress::NotTriggered,
            end: End::Completed,
            failure: Cause::Latency,
            blocked_on: None,
            has_waited: false,
            has_unknown_write: false,
            has_left_gate: false,
        }
    }

    /// Whether it has been triggered and has not ended.
    pub(super) fn is_open(&self) -> bool {
        self.stamp != 0 && matches!(self.progress, Progress::Delayed | Progress::Running)
    }
}

impl<'m> Sim<'m> {
    /// Gives the action a slot, if it has none yet. Later changes reach the slot when it is put back.
    pub(super) fn park_action(&mut self, action: &mut Action<'m>) -> ActionSlot {
        if action.stamp == 0 {
            self.retain_for(action.workload, action.owner);
            (action.stamp, action.slot) = (self.next_stamp(), self.actions.next_slot());
            self.actions.insert(*action);
        }
        action.slot
    }

    #[inline(always)]
    pub(super) fn put_back_action(&mut self, action: &Action<'m>) {
        if action.stamp != 0 {
            self.store_action(action);
        }
    }

    #[inline(never)]
    fn store_action(&mut self, action: &Action<'m>) {
        if action.progress == Progress::Ended && action.outstanding == 0 {
            self.actions[action.slot].stamp = 0;
            self.actions.free(action.slot);
            if action.workload.gate != 0 && !action.has_left_gate {
                self.leave_gate(action.workload.id, action.owner);
            }
            self.unpin(action.owner);
        } else {
            self.actions[action.slot] = *action;
        }
    }

    #[inline(always)]
    pub(super) fn with_action(&mut self, slot: ActionSlot, work: impl FnOnce(&mut Self, &mut Action<'m>)) {
        let mut action = self.actions[slot];
        work(self, &mut action);
        self.store_action(&action);
    }

    #[inline(always)]
    pub(super) fn cell_now(&self, workload: &CompiledWorkload<'_>, owner: OwnerSlot) -> Cell {
        if self.recorder.is_warm { Cell(self.cell_of(workload, owner)) } else { Cell::UNCOUNTED }
    }

    /// Counts actions that never start.
    pub(super) fn count_skipped(
        &mut self,
        workload: &CompiledWorkload<'_>,
        owner: OwnerSlot,
        count: u32,
        merged: bool,
    ) {
        let tally = self.recorder.tally(self.cell_now(workload, owner));
        tally.actions += u64::from(count);
        tally.skipped += u64::from(count);
        if merged {
            tally.merged += 1;
            tally.harm(Cause::Delay).skipped += 1;
        }
    }

    /// Counts an action, which exists from now on.
    #[inline(always)]
    pub(super) fn trigger_action(&mut self, action: &mut Action<'m>) {
        let cell = self.cell_now(action.workload, action.owner);
        self.recorder.tally(cell).actions += 1;
        (action.triggered, action.cell, action.progress) = (self.now, cell, Progress::Delayed);
    }

    pub(super) fn start_action(&mut self, action: &mut Action<'m>) {
        let workload = action.workload;
        if action.progress != Progress::Delayed {
            self.trigger_action(action);
        }
        let started = &mut self.started[workload.id.index()];
        *started += 1;
        (action.start, action.number, action.progress) = (self.now, *started, Progress::Running);
        if workload.draws {
            self.draw_variables(action);
        }
        let gone = self.server_gone(action.owner);
        if workload.has_chance_steps && gone.is_none() {
            action.step = self.first_step_taken(action, action.step).unwrap_or(action.steps_end);
        }
        self.begin_step(action, gone);
        if let (Progress::Running, Some(deadline)) = (action.progress, workload.spec.deadline) {
            let slot = self.park_action(action);
            self.schedule(action.triggered + deadline, Stage::Deadline, Event::Deadline(slot, action.stamp));
        }
    }

    #[inline(never)]
    fn first_step_taken(&mut self, action: &Action<'m>, from: u16) -> Option<u16> {
        let stream = &mut self.workload_luck[action.workload.id.index()].chance;
        (from..action.steps_end).find(|&step| happens(action.workload.steps[usize::from(step)].spec.chance, stream))
    }

    /// `gone` is when the action's server passed its deadline, if it has.
    #[inline(always)]
    fn begin_step(&mut self, action: &mut Action<'m>, gone: Option<Time>) {
        if let Some(gone) = gone {
            return self.end_action_rarely(action, End::CutOff, gone.max(action.triggered));
        }
        if action.step == action.steps_end {
            return self.end_action_rarely(action, End::Completed, self.now);
        }
        let step = &action.workload.steps[usize::from(action.step)];
        action.outstanding = step.spec.count;
        for part in 0..step.spec.count {
            self.begin_request(action, step, part + 1);
        }
    }

    fn is_open(&self, slot: ActionSlot, stamp: u32) -> bool {
        self.actions[slot].stamp == stamp && self.actions[slot].is_open()
    }

    pub(super) fn resume_action(&mut self, slot: ActionSlot, stamp: u32) {
        if self.is_open(slot, stamp) {
            self.with_action(slot, |sim, action| {
                sim.end_wait(action);
                sim.begin_step(action, sim.server_gone(action.owner));
            });
        }
    }

    pub(super) fn pass_deadline(&mut self, slot: ActionSlot, stamp: u32) {
        if self.is_open(slot, stamp) {
            let at = self.server_gone(self.actions[slot].owner).unwrap_or(self.now);
            self.with_action(slot, |sim, action| {
                if action.progress == Progress::Delayed {
                    sim.stop_merging(action);
                }
                sim.end_action_rarely(action, End::CutOff, at);
                // What waits for it learns now that it is lost, however long its requests run on.
                if action.workload.gate != 0 {
                    action.has_left_gate = true;
                    sim.leave_gate(action.workload.id, action.owner);
                }
            });
        }
    }

    /// One of the current step's requests has worked or given up, at `at`: ahead of now only for a quiet completion.
    #[inline(always)]
    pub(super) fn request_over(&mut self, action: &mut Action<'m>, end: End, at: Time) {
        action.outstanding -= 1;
        action.end = action.end.max(end);
        if action.outstanding > 0 || action.progress != Progress::Running {
            return;
        }
        if action.end == End::Completed && action.step + 1 < action.steps_end {
            self.next_step(action);
        } else {
            self.end_action(action, action.end, at);
        }
    }

    #[inline(never)]
    fn next_step(&mut self, action: &mut Action<'m>) {
        let Some(step) = self.first_step_taken(action, action.step + 1) else {
            return self.end_action_rarely(action, End::Completed, self.now);
        };
        let at = self.now + self.draw_pause(action);
        action.step = step;
        let slot = self.park_action(action);
        if at > self.now {
            self.begin_wait(action, Cause::Delay, self.now)
        } else {
            self.end_wait(action)
        }
        self.schedule(at, Stage::Resumed, Event::NextStep(slot, action.stamp));
    }

    fn draw_pause(&mut self, action: &Action<'m>) -> Span {
        let wait = action.workload.steps.get(usize::from(action.step)).and_then(|step| step.spec.wait);
        wait.map(|wait| wait.draw(&mut self.workload_luck[action.workload.id.index()].delay)).unwrap_or_default()
    }

    #[inline(always)]
    fn end_action(&mut self, action: &mut Action<'m>, end: End, at: Time) {
        action.progress = Progress::Ended;
        if end == End::Completed {
            let tally = self.recorder.tally(action.cell);
            tally.completed += 1;
            tally.durations.record(at - action.triggered);
            if action.has_waited {
                self.count_waits(action, at);
            }
        }
        if end != End::Completed || !action.workload.ends_quietly || action.workload.spec.role.is_some() {
            self.follow_through(action, end, at);
        }
    }

    #[inline(never)]
    fn end_action_rarely(&mut self, action: &mut Action<'m>, end: End, at: Time) {
        self.end_action(action, end, at);
    }

    #[inline(never)]
    fn follow_through(&mut self, action: &Action<'m>, end: End, at: Time) {
        let (workload, owner) = (action.workload, action.owner);
        self.count_end(action, end, at);
        if end == End::Completed {
            if workload.gate != 0 {
                self.open_gate(workload, owner);
            }
            self.serve_stream(action);
        } else if let Errand::Reopen(stream, stamp) = action.errand {
            self.end_stream(stream, stamp);
        }
        if self.server_gone(owner).is_some() {
            return;
        }
        let is_lost = end >= End::GaveUp;
        let took_no_time = at == action.triggered;
        let has_left = self.owners[self.lasting_owner(owner)].serial == 0;
        for (follow_up, &leads_back) in workload.spec.follow_ups.iter().zip(&workload.leads_back) {
            let is_due = match follow_up.on {
                Ending::Completed => end == End::Completed,
                Ending::Lost => is_lost,
                Ending::Unknown => is_lost && action.has_unknown_write,
            };
            if is_due && !(leads_back && has_left) {
                let after = if workload.is_cyclic && took_no_time { Span::FRAME } else { Span::ZERO };
                self.follow_up(follow_up.workload, owner, action.draws, after);
            }
        }
        let serial = self.owners[owner].serial;
        if is_lost
            && serial != 0
            && self.owners[owner].kind == OwnerKind::User
            && self.model.people.users.is_some()
            && happens(workload.spec.kick, &mut self.workload_luck[workload.id.index()].other)
        {
            self.recorder.tally(action.cell).kicks += 1;
            self.schedule(self.now, Stage::Leave, Event::Kick(owner, serial));
        }
        if let Trigger::Loop(_) = workload.spec.trigger {
            let next = self.now + self.draw_pause(action);
            self.continue_loop(action, if next == action.triggered { next + Span::FRAME } else { next });
        }
    }

    /// Counts all of an end but a completion's own figures.
    pub(super) fn count_end(&mut self, action: &Action<'m>, end: End, at: Time) {
        let play_lost = action.workload.spec.role.map(|role| self.account_for_play(action, role, end, at));
        if end == End::Completed {
            return;
        }
        let longest_wait = self.count_waits(&Action { end, ..*action }, at);
        if end == End::Skipped {
            let tally = self.recorder.tally(action.cell);
            tally.skipped += 1;
            let harm = tally.harm(action.failure);
            harm.skipped += 1;
            harm.first_seen.get_or_insert(at);
            return;
        }
        let (cause, loss) = match end {
            End::CutOff if self.server_gone(action.owner).is_some() => (longest_wait, Loss::Shutdown),
            End::CutOff => (longest_wait, Loss::Deadline),
            _ => (action.failure, Loss::Attempts),
        };
        self.recorder.lost(action, at, cause, loss, play_lost.unwrap_or_default());
        let affected = &mut self.users.affected[self.owners[action.owner].user.index()];
        self.recorder.affect_user(action.cell, affected);
    }
}
