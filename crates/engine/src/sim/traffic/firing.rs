//! From a firing to its actions: fan-out, count, gap, chance, merging and delay.

use std::collections::VecDeque;

use rand::Rng;

use super::actions::{Action, Status};
use super::keys::Draws;
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::compiled::{Compiled, CompiledWorkload, OwnerKind};
use crate::model::{FanOut, WorkloadId};
use crate::random::{happens, pick};
use crate::sim::clock::{Stage, TrafficEvent};
use crate::sim::ids::{FiringSlot, OwnerSlot, Serial};
use crate::sim::population::Owner;
use crate::slab::Slab;
use crate::units::{Span, Time};

/// Firings between the prefetches of an owner and of the records that it leads to.
const FIRINGS_APART: usize = 2;

/// A firing for the owner whose actions they will be. It holds a reference to that owner.
#[derive(Clone, Copy, Debug)]
pub(super) struct Firing {
    pub(super) owner: OwnerSlot,
    /// The owner's serial when it fired, which orders the firings of one instant.
    turn: Serial,
    draws: Draws,
}

/// One workload's firings of this instant.
#[derive(Default)]
struct Due {
    /// The firing whose actions are being started, how many have been, and the time from it to the next.
    current: Option<Firing>,
    begun: u32,
    offset: Span,
    waiting: VecDeque<Firing>,
    is_unsorted: bool,
}

pub(super) struct Firings {
    due: Vec<Due>,
    deferred: Slab<FiringSlot, (WorkloadId, Firing)>,
    /// Kept for its storage.
    targets: Vec<OwnerSlot>,
}

impl Firings {
    pub(super) fn new(compiled: &Compiled<'_>) -> Self {
        let due = compiled.workloads.iter().map(|_| Due::default()).collect();
        Self { due, deferred: Slab::default(), targets: Vec::new() }
    }

    pub(super) fn due_by_workload(&self) -> impl Iterator<Item = usize> {
        self.due.iter().map(|due| due.waiting.len())
    }

    pub(super) fn len(&self) -> usize {
        self.due_by_workload().sum::<usize>() + self.deferred.len()
    }
}

impl<'m> Traffic<'m> {
    /// A timer's or a rate's firing, in the workload's own turn and alone in it.
    #[inline(always)]
    pub(super) fn fire_in_turn(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
    ) {
        if !workload.is_direct || self.triggers.turns.has_due(workload.id) {
            self.fire(cx, workload, owner, Draws::default());
        } else if cx.now() >= workload.spec.from && self.closed_gate(cx, workload, owner).is_none() {
            self.launch_new(cx, &mut Action::new(workload, owner, Draws::default()));
        }
    }

    #[inline(never)]
    pub(super) fn fire(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
        draws: Draws,
    ) {
        match workload.spec.fan_out {
            _ if !(workload.spec.from..workload.spec.until).contains(&cx.now()) => {}
            None => self.fire_for(cx, workload, owner, draws),
            Some(_) => self.fan_out(cx, workload, owner, draws),
        }
    }

    #[inline(always)]
    fn fire_for(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
        draws: Draws,
    ) {
        let firing = Firing { owner, turn: cx.population[owner].serial, draws };
        if let Some(gate) = self.closed_gate(cx, workload, owner) {
            return self.hold_at_gate(cx, workload, firing, gate);
        }
        self.retain_for(cx, workload, owner);
        self.make_due(workload.id, firing);
    }

    #[inline(always)]
    pub(super) fn make_due(&mut self, workload: WorkloadId, firing: Firing) {
        let due = &mut self.firings.due[workload.index()];
        due.is_unsorted |= due.waiting.back().is_some_and(|last| last.turn > firing.turn);
        due.waiting.push_back(firing);
        self.triggers.turns.set_due(workload, true);
    }

    #[inline(never)]
    fn fan_out(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
        draws: Draws,
    ) {
        let mut targets = std::mem::take(&mut self.firings.targets);
        cx.population.find_targets(workload.spec, owner, &mut targets);
        let chosen = match workload.spec.fan_out {
            Some(FanOut::Any(_)) if !targets.is_empty() => {
                std::slice::from_ref(&targets[pick(self.rngs[workload.id.index()].other.next_u64(), targets.len())])
            }
            _ => &targets[..],
        };
        let sender = cx.population[owner];
        for &target in chosen {
            let actor = cx.population[target];
            if actor.kind == OwnerKind::Device && actor.user != sender.user {
                let as_sender =
                    cx.population.add_temporary_owner(Owner { user: sender.user, caller: sender.caller, ..actor });
                self.fire_for(cx, workload, as_sender, draws);
                self.release(cx, as_sender);
            } else {
                self.fire_for(cx, workload, target, draws);
            }
        }
        self.firings.targets = targets;
    }

    /// Fires a workload for the owner of an action that has ended.
    pub(super) fn follow_up(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        ended: &Action<'m>,
        after: Span,
    ) {
        match after {
            _ if !cx.population.is_selected(workload.spec, ended.owner) => {}
            Span::ZERO => self.fire(cx, workload, ended.owner, ended.draws),
            _ => self.fire_later(cx, workload, ended.owner, ended.draws, after),
        }
    }

    /// A fan-out waits for this instant's joins, because a new server has no users before them.
    pub(super) fn fire_on_arrival(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &'m CompiledWorkload<'m>,
        owner: OwnerSlot,
    ) {
        match workload.spec.fan_out {
            None => self.fire(cx, workload, owner, Draws::default()),
            Some(_) => self.fire_later(cx, workload, owner, Draws::default(), Span::ZERO),
        }
    }

    fn fire_later(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        owner: OwnerSlot,
        draws: Draws,
        after: Span,
    ) {
        self.retain_for(cx, workload, owner);
        let slot = self.firings.deferred.insert((workload.id, Firing { owner, turn: Serial::ABSENT, draws }));
        cx.clock.schedule_new_action(cx.clock.now() + after, workload.id, TrafficEvent::Fire(slot));
    }

    pub(super) fn fire_deferred(&mut self, cx: &mut Context<'_, 'm>, slot: FiringSlot) {
        let (id, firing) = self.firings.deferred[slot];
        self.firings.deferred.free(slot);
        self.fire(cx, self.workload(id), firing.owner, firing.draws);
        self.release_for(cx, self.workload(id), firing.owner);
    }

    /// Launches one action of the workload's first due firing.
    #[inline(never)]
    pub(super) fn start_next_firing(&mut self, cx: &mut Context<'_, 'm>, workload: &'m CompiledWorkload<'m>) {
        let due = &mut self.firings.due[workload.id.index()];
        if std::mem::take(&mut due.is_unsorted) {
            due.waiting.make_contiguous().sort_by_key(|firing| firing.turn);
        }
        let Some(firing) = due.current.or_else(|| due.waiting.pop_front()) else { return };
        let has_upcoming = due.waiting.len() > 3 * FIRINGS_APART;
        let offset = due.offset;
        due.begun += 1;
        let is_last = due.begun >= workload.spec.count;
        if is_last {
            (due.current, due.begun, due.offset) = (None, 0, Span::ZERO);
            if due.waiting.is_empty() {
                self.triggers.turns.set_due(workload.id, false);
                // Starts at the front of its storage again, which a past burst may have made large.
                due.waiting.clear();
            }
        } else {
            let gap = workload.spec.gap.map(|gap| gap.draw(&mut self.rngs[workload.id.index()].delay));
            (due.current, due.offset) = (Some(firing), offset + gap.unwrap_or_default());
        }
        if has_upcoming {
            let waiting = &self.firings.due[workload.id.index()].waiting;
            self.prefetch_firings(cx, workload, |link| waiting[link * FIRINGS_APART].owner);
        }
        let mut action = Action::new(workload, firing.owner, firing.draws);
        if workload.spec.count > 0 && offset == Span::ZERO {
            self.launch_new(cx, &mut action);
        } else if workload.spec.count > 0 && is_worth_keeping(cx, workload, cx.now() + offset) {
            let slot = self.park_action(cx, &mut action);
            cx.clock.schedule_new_action(cx.clock.now() + offset, workload.id, TrafficEvent::Launch(slot));
        }
        if is_last {
            self.release_for(cx, workload, firing.owner);
        }
    }

    #[inline(always)]
    pub(super) fn launch_new(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        self.launch(cx, action);
        if action.is_parked() {
            self.store_action(cx, action);
        }
    }

    #[inline(always)]
    pub(super) fn launch(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        if action.workload.is_prompt { self.start_action(cx, action) } else { self.decide_start(cx, action) }
    }

    /// Decides whether and when an action starts.
    #[inline(never)]
    fn decide_start(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        let (workload, now) = (action.workload, cx.now());
        action.status = Status::Ended;
        let has_left = || !cx.population[cx.population.lasting_owner(action.owner)].is_present();
        if workload.spec.ends_with_owner() && (workload.spec.loop_length() == Some(0) || has_left()) {
            return;
        }
        let rngs = &mut self.rngs[workload.id.index()];
        if !happens(workload.spec.chance, &mut rngs.chance) {
            return self.continue_loop(cx, action, now + Span::FRAME);
        }
        let delayed = now + workload.spec.delay.map(|delay| delay.draw(&mut rngs.delay)).unwrap_or_default();
        let start = match &workload.spec.merge {
            Some(merge) => self.merges.admit(workload.id, cx.population.lasting_owner(action.owner), merge, delayed),
            None if delayed == now => return self.start_action(cx, action),
            None => Some(delayed),
        };
        let Some(start) = start else { return cx.recorder.left_out(action.cell_now(cx), 1, true) };
        action.trigger(cx);
        if start > now {
            self.begin_wait(cx, action, Cause::Delay, now);
        }
        let slot = self.park_action(cx, action);
        match workload.spec.deadline.map(|deadline| now + deadline).filter(|deadline| *deadline < start) {
            Some(deadline) => cx.clock.schedule(deadline, Stage::Deadline, TrafficEvent::Deadline(slot, action.stamp)),
            None => cx.clock.schedule_new_action(start, workload.id, TrafficEvent::Start(slot)),
        }
    }

    pub(super) fn start_deferred(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) {
        self.stop_merging(cx, action);
        self.end_wait(cx, action);
        self.start_action(cx, action);
    }

    /// Later commands no longer merge into this action.
    pub(super) fn stop_merging(&mut self, cx: &Context<'_, 'm>, action: &Action<'m>) {
        if action.workload.spec.merge.is_some() {
            self.merges.started(action.workload.id, cx.population.lasting_owner(action.owner));
        }
    }

    /// If the action belongs to a loop, schedules the next.
    pub(super) fn continue_loop(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>, at: Time) {
        let workload = action.workload;
        if workload.spec.loop_length().is_none_or(|laps| action.lap + 1 < laps)
            && (at < workload.spec.until || !workload.spec.ends_with_owner())
            && is_worth_keeping(cx, workload, at)
        {
            let mut next = Action::new(workload, action.owner, Draws::default());
            next.lap = action.lap + 1;
            let slot = self.park_action(cx, &mut next);
            cx.clock.schedule_lap(at, workload.id, cx.population[action.owner].serial, TrafficEvent::Launch(slot));
        }
    }
}

/// An action that is due after the horizon is kept only if others wait for it, and would otherwise take it for lost.
fn is_worth_keeping(cx: &Context<'_, '_>, workload: &CompiledWorkload<'_>, due: Time) -> bool {
    due < cx.clock.horizon() || workload.gate != 0
}
