//! An action's life: its start, and its steps in order.
//!
//! An action is worked on where it is, on the stack. Only an action that has to wait is *parked* in a slot, and is
//! stored there again after each event. Most actions are over before that.

use super::keys::Draws;
use super::pools::Worker;
use super::streams::StreamTask;
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::compiled::{CompiledWorkload, OwnerKind};
use crate::model::ProjectId;
use crate::random::happens;
use crate::sim::clock::{Stage, TrafficEvent};
use crate::sim::ids::{ActionSlot, OwnerSlot, ServerSlot, Stamp};
use crate::sim::recorder::CellIndex;
use crate::units::{Span, Time};

/// How an action or one of its requests ends. The worst end of a step's requests is the step's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    Completed,
    Skipped,
    GaveUp,
    /// By its deadline or its server's shutdown, or for a final save by its user's next load.
    CutOff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    NotTriggered,
    /// It counts already, and waits to start.
    Delayed,
    Running,
    /// Only its requests that were queued or sent go on.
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
    /// `NONE` unless it is parked. A parked action holds a reference to its owner.
    pub(super) stamp: Stamp,
    pub(super) slot: ActionSlot,
    pub(super) owner: OwnerSlot,
    pub(super) cell: CellIndex,
    /// The current step's requests that have neither worked nor given up.
    pub(super) outstanding: u32,
    pub(super) draws: Draws,
    pub(super) task: StreamTask,
    pub(super) project: ProjectId,
    pub(super) step: u16,
    /// One past its last step.
    pub(super) steps_end: u16,
    pub(super) status: Status,
    pub(super) worker: Worker,
    /// The worst end of the current step's requests so far, and its cause.
    pub(super) end: End,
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
            stamp: Stamp::NONE,
            slot: ActionSlot(0),
            owner,
            cell: CellIndex::UNCOUNTED,
            outstanding: 0,
            draws,
            task: StreamTask::None,
            project: workload.spec.project,
            step: 0,
            steps_end: workload.steps.len() as u16,
            status: Status::NotTriggered,
            worker: Worker::None,
            end: End::Completed,
            failure: Cause::Latency,
            blocked_on: None,
            has_waited: false,
            has_unknown_write: false,
            has_left_gate: false,
        }
    }

    #[inline(always)]
    pub(super) fn is_parked(&self) -> bool {
        self.stamp != Stamp::NONE
    }

    /// Whether it is parked, has been triggered and has not ended.
    pub(super) fn is_open(&self) -> bool {
        self.is_parked() && matches!(self.status, Status::Delayed | Status::Running)
    }

    pub(super) fn is_open_as(&self, stamp: Stamp) -> bool {
        self.stamp == stamp && self.is_open()
    }

    /// Where it counts from now on.
    #[inline(always)]
    pub(super) fn cell_now(&self, cx: &Context<'_, '_>) -> CellIndex {
        let (cells, owner) = (&self.workload.cells, &cx.population[self.owner]);
        let segment = if self.workload.kind == OwnerKind::Driven {
            self.workload.driven_segment(
                self.project,
                owner.device_type(),
                (owner.server != ServerSlot::NONE).then_some(owner.segment),
            )
        } else {
            owner.segment.into()
        };
        cx.recorder.cell((cells.start + segment).min(cells.end - 1))
    }

    #[inline(always)]
    pub(super) fn trigger(&mut self, cx: &mut Context<'_, '_>) {
        (self.triggered, self.cell, self.status) = (cx.now(), self.cell_now(cx), Status::Delayed);
        cx.recorder.triggered(self.cell);
    }
}

impl<'m> Traffic<'m> {
    /// Gives the action a slot, if it has none yet. Later changes reach the slot when the action is stored.
    pub(super) fn park_action(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) -> ActionSlot {
        if !action.is_parked() {
            self.retain_for(cx, action.workload, action.owner);
            (action.stamp, action.slot) = (self.last_stamp.advance(), self.actions.next_slot());
            self.actions.insert(*action);
        }
        action.slot
    }

    #[inline(never)]
    pub(super) fn store_action(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>) {
        if action.status != Status::Ended || action.outstanding > 0 {
            self.actions[action.slot] = *action;
            return;
        }
        self.actions[action.slot].stamp = Stamp::NONE;
        self.actions.free(action.slot);
        if action.workload.gate != 0 && !action.has_left_gate {
            self.leave_gate(cx, action.workload.id, action.owner);
        }
        self.release(cx, action.owner);
    }

    #[inline(always)]
    pub(super) fn with_action(
        &mut self,
        cx: &mut Context<'_, 'm>,
        slot: ActionSlot,
        work: impl FnOnce(&mut Self, &mut Context<'_, 'm>, &mut Action<'m>),
    ) {
        let mut action = self.actions[slot];
        work(self, cx, &mut action);
        self.store_action(cx, &action);
    }

    pub(super) fn start_action(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        let workload = action.workload;
        if action.status != Status::Delayed {
            action.trigger(cx);
        }
        let started = &mut self.started[workload.id.index()];
        *started += 1;
        (action.start, action.number, action.status) = (cx.now(), *started, Status::Running);
        if workload.draws {
            self.draw_variables(cx, action);
        }
        let shutdown = cx.population.shutdown_time(action.owner);
        if workload.has_chance_steps && shutdown.is_none() {
            action.step = self.first_step_taken(action, action.step).unwrap_or(action.steps_end);
        }
        if !workload.is_admitted || shutdown.is_some() || self.admit(cx, action) {
            self.begin_step(cx, action, shutdown);
        }
        if let (Status::Running, Some(deadline)) = (action.status, workload.spec.deadline) {
            let slot = self.park_action(cx, action);
            cx.clock.schedule(action.triggered + deadline, Stage::Deadline, TrafficEvent::Deadline(slot, action.stamp));
        }
    }

    /// Whether an action that starts may take its first step now. If not, it waits or has ended.
    #[inline(never)]
    fn admit(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) -> bool {
        if let Some(cause) = self.saves.lease_lost_to(action) {
            action.failure = cause;
            self.end_action_cold(cx, action, End::GaveUp, cx.now());
            return false;
        }

        match action.workload.spec.pool {
            Some(pool) => self.find_worker(cx, action, pool),
            None => action.workload.spec.serial.is_none() || self.join_series(cx, action),
        }
    }

    #[inline(never)]
    fn first_step_taken(&mut self, action: &Action<'m>, from: u16) -> Option<u16> {
        let rng = &mut self.rngs[action.workload.id.index()].chance;
        (from..action.steps_end).find(|&step| happens(action.workload.steps[usize::from(step)].spec.chance, rng))
    }

    #[inline(always)]
    fn begin_step(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, shutdown: Option<Time>) {
        if let Some(shutdown) = shutdown {
            return self.end_action_cold(cx, action, End::CutOff, shutdown.max(action.triggered));
        }
        if action.step == action.steps_end {
            return self.end_action_cold(cx, action, End::Completed, cx.now());
        }
        let step = &action.workload.steps[usize::from(action.step)];
        action.outstanding = step.spec.count;
        for part in 0..step.spec.count {
            self.begin_request(cx, action, step, part + 1);
        }
    }

    pub(super) fn resume(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        self.end_wait(cx, action);
        self.begin_step(cx, action, cx.population.shutdown_time(action.owner));
    }

    pub(super) fn miss_deadline(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        if action.status == Status::Delayed {
            self.stop_merging(cx, action);
        }
        self.end_action_cold(cx, action, End::CutOff, cx.population.shutdown_time(action.owner).unwrap_or(cx.now()));
        // The firings that wait for it learn now that it is lost, however long its requests go on.
        if action.workload.gate != 0 {
            action.has_left_gate = true;
            self.leave_gate(cx, action.workload.id, action.owner);
        }
    }

    /// One of the current step's requests has worked or given up. `at` is ahead of now only for a quiet completion.
    #[inline(always)]
    pub(super) fn end_request(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, end: End, at: Time) {
        action.outstanding -= 1;
        action.end = action.end.max(end);
        if action.outstanding > 0 || action.status != Status::Running {
            return;
        }
        if action.end == End::Completed && action.step + 1 < action.steps_end {
            self.next_step(cx, action);
        } else {
            self.end_action(cx, action, action.end, at);
        }
    }

    #[inline(never)]
    fn next_step(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        let Some(step) = self.first_step_taken(action, action.step + 1) else {
            return self.end_action_cold(cx, action, End::Completed, cx.now());
        };
        let pause = self.draw_pause(action);
        action.step = step;
        let slot = self.park_action(cx, action);
        if pause > Span::ZERO {
            self.begin_wait(cx, action, Cause::Delay, cx.now())
        } else {
            self.end_wait(cx, action)
        }
        cx.clock.schedule_after(pause, Stage::Resumed, TrafficEvent::NextStep(slot, action.stamp));
    }

    pub(super) fn draw_pause(&mut self, action: &Action<'m>) -> Span {
        let wait = action.workload.steps.get(usize::from(action.step)).and_then(|step| step.spec.wait);
        wait.map(|wait| wait.draw(&mut self.rngs[action.workload.id.index()].delay)).unwrap_or_default()
    }
}
