//! From a firing to its actions: fan-out, count, gap, chance and delay.

use std::collections::VecDeque;

use rand::{Rng, RngExt};

use super::Sim;
use super::actions::{Action, Progress};
use super::event::{Event, Stage};
use super::owners::{Owner, OwnerSlot};
use super::servers::ServerSlot;
use crate::cause::Cause;
use crate::compiled::{self, Compiled, CompiledWorkload, OwnerKind};
use crate::model::{FanOut, Owners, Trigger, Variable, WorkloadId};
use crate::random::{happens, pick};
use crate::slab::{Slab, slots};
use crate::units::{Span, Time};

slots! {
    /// A firing that is put off.
    FiringSlot;
}

/// The key variables that are drawn once an action and handed on to its follow-ups; 0 until drawn.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Draws {
    pub(super) shard: u32,
    pub(super) peer: u32,
    pub(super) other: u32,
}

/// A firing for the owner whose actions they will be. It pins that owner.
#[derive(Clone, Copy, Debug)]
pub(super) struct Firing {
    pub(super) owner: OwnerSlot,
    /// The owner's serial, which outlasts its leaving here.
    turn: u32,
    draws: Draws,
}

/// One workload's firings of this instant.
#[derive(Default)]
struct Due {
    /// The one whose actions are being started.
    current: Option<Firing>,
    begun: u32,
    /// From the firing to its next action.
    offset: Span,
    waiting: VecDeque<Firing>,
    is_unsorted: bool,
    /// Whether `current` or `waiting` holds one. Every turn asks.
    has_any: bool,
}

pub(super) struct Firings {
    due: Vec<Due>,
    put_off: Slab<FiringSlot, (WorkloadId, Firing)>,
    targets: Vec<OwnerSlot>,
}

impl Firings {
    pub(super) fn new(plan: &Compiled<'_>) -> Self {
        let due = plan.workloads.iter().map(|_| Due::default()).collect();
        Self { due, put_off: Slab::default(), targets: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn has_due(&self, workload: WorkloadId) -> bool {
        let due = &self.due[workload.index()];
        due.has_any
    }

    pub(super) fn due_for(&self, workload: WorkloadId) -> usize {
        self.due[workload.index()].waiting.len()
    }

    pub(super) fn len(&self) -> usize {
        self.due.iter().map(|due| due.waiting.len()).sum::<usize>() + self.put_off.len()
    }
}

impl<'m> Sim<'m> {
    /// A timer's or a rate's firing, in the workload's own turn and alone in it.
    #[inline(always)]
    pub(super) fn fire_in_turn(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot) {
        if !workload.is_direct || self.firings.has_due(workload.id) {
            self.fire(workload, owner, Draws::default());
        } else if self.now >= workload.spec.from
            && workload.spec.after.is_none_or(|awaited| self.keeper(owner, awaited).is_none())
        {
            self.launch_new(&mut Action::new(workload, owner, Draws::default()));
        }
    }

    #[inline(never)]
    pub(super) fn fire(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, draws: Draws) {
        if self.now < workload.spec.from || self.now >= workload.spec.until {
            return;
        }
        match workload.spec.fan_out {
            None => self.fire_for(workload, owner, draws),
            Some(fan_out) => self.fan_out(workload, owner, fan_out, draws),
        }
    }

    #[inline(always)]
    fn fire_for(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, draws: Draws) {
        let firing = Firing { owner, turn: self.owners[owner].serial, draws };
        match workload.spec.after.and_then(|awaited| Some((awaited, self.keeper(owner, awaited)?))) {
            Some((awaited, keeper)) => self.hold_at_gate(workload, firing, awaited, keeper),
            None => {
                self.retain_for(workload, owner);
                self.make_due(workload.id, firing);
            }
        }
    }

    #[inline(always)]
    pub(super) fn make_due(&mut self, workload: WorkloadId, firing: Firing) {
        let due = &mut self.firings.due[workload.index()];
        due.is_unsorted |= due.waiting.back().is_some_and(|last| last.turn > firing.turn);
        due.waiting.push_back(firing);
        due.has_any = true;
        self.triggers.call_by(workload, self.now);
    }

    /// The owners that a fan-out from this one can reach, in `targets`.
    pub(super) fn find_targets(&self, workload: &CompiledWorkload<'_>, owner: OwnerSlot, targets: &mut Vec<OwnerSlot>) {
        targets.clear();
        match (workload.spec.fan_out, self.owners[owner]) {
            (None, _) => targets.push(owner),
            (Some(_), Owner { kind: OwnerKind::Server, server, .. }) => {
                let members = self.servers.slab[server].members.iter();
                targets.extend(members.filter(|&&member| self.is_in_groups(&workload.spec.groups, member)));
            }
            (Some(FanOut::Each(wanted) | FanOut::Any(wanted)), owner) => self.find_at_home(owner.user, wanted, targets),
        }
    }

    #[inline(never)]
    fn fan_out(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, fan_out: FanOut, draws: Draws) {
        let mut targets = std::mem::take(&mut self.firings.targets);
        self.find_targets(workload, owner, &mut targets);
        let chosen = match fan_out {
            FanOut::Any(_) if !targets.is_empty() => {
                let position = pick(self.workload_luck[workload.id.index()].other.next_u64(), targets.len());
                &targets[position..=position]
            }
            _ => &targets[..],
        };
        let sender = self.owners[owner];
        for &target in chosen {
            let actor = self.owners[target];
            if actor.kind == OwnerKind::Device && actor.user != sender.user {
                let as_sender = self.add_passing_owner(Owner { user: sender.user, caller: sender.caller, ..actor });
                self.fire_for(workload, as_sender, draws);
                self.unpin(as_sender);
            } else {
                self.fire_for(workload, target, draws);
            }
        }
        self.firings.targets = targets;
    }

    /// Fires a workload for the owner of an action that has ended.
    pub(super) fn follow_up(&mut self, id: WorkloadId, owner: OwnerSlot, draws: Draws, after: Span) {
        let workload = &self.plan.workloads[id.index()];
        if !self.applies(workload, owner) {
            return;
        }
        if after == Span::ZERO {
            return self.fire(workload, owner, draws);
        }
        self.fire_later(workload, owner, draws, self.now + after);
    }

    /// Fires for an owner that has just appeared. A fan-out waits for this instant's joins, or a new server has nobody.
    pub(super) fn fire_on_arrival(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot) {
        match workload.spec.fan_out {
            None => self.fire(workload, owner, Draws::default()),
            Some(_) => self.fire_later(workload, owner, Draws::default(), self.now),
        }
    }

    fn fire_later(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot, draws: Draws, at: Time) {
        self.retain_for(workload, owner);
        let slot = self.firings.put_off.insert((workload.id, Firing { owner, turn: 0, draws }));
        self.schedule_new_action(at, workload.id, Event::Fire(slot));
    }

    pub(super) fn fire_put_off(&mut self, slot: FiringSlot) {
        let (id, firing) = self.firings.put_off[slot];
        self.firings.put_off.free(slot);
        let workload = &self.plan.workloads[id.index()];
        self.fire(workload, firing.owner, firing.draws);
        self.release_for(workload, firing.owner);
    }

    /// Begins one action of the workload's first due firing.
    #[inline(never)]
    pub(super) fn start_next_firing(&mut self, workload: &'m CompiledWorkload<'m>) {
        let due = &mut self.firings.due[workload.id.index()];
        if std::mem::take(&mut due.is_unsorted) {
            due.waiting.make_contiguous().sort_by_key(|firing| firing.turn);
        }
        let Some(firing) = due.current.or_else(|| due.waiting.pop_front()) else { return };
        let offset = due.offset;
        due.begun += 1;
        let is_last = due.begun >= workload.spec.count;
        if is_last {
            (due.current, due.begun, due.offset) = (None, 0, Span::ZERO);
            due.has_any = !due.waiting.is_empty();
        } else {
            let gap = workload.spec.gap.map(|gap| gap.draw(&mut self.workload_luck[workload.id.index()].delay));
            (due.current, due.offset) = (Some(firing), offset + gap.unwrap_or_default());
        }
        let mut action = Action::new(workload, firing.owner, firing.draws);
        match offset {
            _ if workload.spec.count == 0 => {}
            Span::ZERO => self.launch_new(&mut action),
            _ if self.is_worth_keeping(&action, self.now + offset) => {
                let slot = self.park_action(&mut action);
                self.schedule_new_action(self.now + offset, workload.id, Event::Launch(slot));
            }
            _ => {}
        }
        if is_last {
            self.release_for(workload, firing.owner);
        }
    }

    /// An action due after the run's end is not kept, unless others wait for it and would take it for lost.
    fn is_worth_keeping(&self, action: &Action<'m>, due: Time) -> bool {
        due < self.end || action.workload.gate != 0
    }

    fn start_later(&mut self, action: &mut Action<'m>, at: Time) {
        self.trigger_action(action);
        if at > self.now {
            self.begin_wait(action, Cause::Delay, self.now);
        }
        let slot = self.park_action(action);
        match action.workload.spec.deadline.map(|deadline| self.now + deadline) {
            Some(deadline) if deadline < at => {
                self.schedule(deadline, Stage::Deadline, Event::Deadline(slot, action.stamp))
            }
            _ => self.schedule_new_action(at, action.workload.id, Event::Start(slot)),
        }
    }

    #[inline(always)]
    pub(super) fn launch_new(&mut self, action: &mut Action<'m>) {
        self.launch(action);
        self.put_back_action(action);
    }

    #[inline(always)]
    pub(super) fn launch(&mut self, action: &mut Action<'m>) {
        if action.workload.is_prompt { self.start_action(action) } else { self.consider(action) }
    }

    /// Decides whether and when an action starts.
    #[inline(never)]
    fn consider(&mut self, action: &mut Action<'m>) {
        let (workload, owner) = (action.workload, action.owner);
        action.progress = Progress::Ended;
        if let Trigger::Loop(times) = workload.spec.trigger
            && (times == Some(0) || self.owners[owner].serial == 0)
        {
            return;
        }
        let luck = &mut self.workload_luck[workload.id.index()];
        if !happens(workload.spec.chance, &mut luck.chance) {
            return self.continue_loop(action, self.now + Span::FRAME);
        }
        let delayed = self.now + workload.spec.delay.map(|delay| delay.draw(&mut luck.delay)).unwrap_or_default();
        let start = match &workload.spec.merge {
            Some(merge) => self.merges.admit(workload.id, self.lasting_owner(owner), merge, delayed),
            None if delayed == self.now => return self.start_action(action),
            None => Some(delayed),
        };
        let Some(start) = start else { return self.count_skipped(workload, owner, 1, true) };
        self.start_later(action, start);
    }

    pub(super) fn start_put_off(&mut self, action: &mut Action<'m>) {
        self.stop_merging(action);
        self.end_wait(action);
        self.start_action(action);
    }

    /// Later commands no longer fold into this action.
    pub(super) fn stop_merging(&mut self, action: &Action<'m>) {
        if action.workload.spec.merge.is_some() {
            self.merges.started(action.workload.id, self.lasting_owner(action.owner));
        }
    }

    /// If the action is one of a loop's, lines up the next.
    pub(super) fn continue_loop(&mut self, action: &Action<'m>, at: Time) {
        if let Trigger::Loop(times) = action.workload.spec.trigger
            && times.is_none_or(|times| action.lap + 1 < times)
            && at < action.workload.spec.until
            && self.is_worth_keeping(action, at)
        {
            let mut next = Action::new(action.workload, action.owner, Draws::default());
            next.lap = action.lap + 1;
            let order = Stage::lap(action.workload.id, self.owners[action.owner].serial, self.next_sequence());
            let slot = self.park_action(&mut next);
            self.schedule_in_order(at, order, Event::Launch(slot));
        }
    }

    /// Draws the key variables that the action needs and has not inherited.
    #[inline(never)]
    pub(super) fn draw_variables(&mut self, action: &mut Action<'m>) {
        let (workload, owner) = (action.workload, self.owners[action.owner]);
        let stream = &mut self.workload_luck[workload.id.index()].other;
        let needs = |variable| compiled::names(self.model, workload.spec, variable);
        if let (0, Some(spread), Some(zipf)) = (action.draws.shard, workload.spec.spread, workload.zipf) {
            action.draws.shard = match spread.skew {
                0.0 => 1 + pick(stream.next_u64(), spread.keys as usize) as u32,
                _ => stream.sample(zipf) as u32,
            };
        }
        let own = self.users.slab[owner.user].number;
        // One who draws itself takes the last, which the draw leaves out.
        let mut another = |count: usize, is_among: bool, number: &dyn Fn(usize) -> u32| {
            let others = count - usize::from(is_among);
            if others == 0 {
                return own;
            }
            let drawn = number(pick(stream.next_u64(), others));
            if drawn == own { number(count - 1) } else { drawn }
        };
        if action.draws.peer == 0 && needs(Variable::Peer) {
            let members = &self.servers.slab[owner.server].members;
            // By where the user is now: it may have left the action's server and joined it again.
            let visit = self.users.slab[owner.user].owner.map(|visit| self.owners[visit].server);
            let is_among = owner.server != ServerSlot::NONE && visit == Some(owner.server);
            action.draws.peer =
                another(members.len(), is_among, &|at| self.users.slab[self.owners[members[at]].user].number);
        }
        if action.draws.other == 0 && needs(Variable::Other) {
            let present = &self.users.present;
            let is_among = self.users.slab[owner.user].is_present;
            action.draws.other = another(present.len(), is_among, &|at| self.users.slab[present[at]].number);
        }
    }

    /// The cell of the outcome in which the owner's actions of this workload count.
    #[inline(always)]
    pub(super) fn cell_of(&self, workload: &CompiledWorkload<'_>, owner: OwnerSlot) -> u32 {
        match workload.spec.owners {
            Owners::Rows => self.cell_of_row(workload, owner),
            _ => (workload.cells.start + u32::from(self.owners[owner].segment)).min(workload.cells.end - 1),
        }
    }
}
