//! From a firing to its actions: fan-out, count, gap, chance and delay.

use std::collections::VecDeque;

use rand::{Rng, RngExt};

use super::Sim;
use super::actions::ActionSlot;
use super::event::{Event, Stage};
use super::owners::{Owner, OwnerSlot};
use super::servers::ServerSlot;
use crate::luck::{happens, pick};
use crate::model::{FanOut, Owners, Trigger, Variable, WorkloadId};
use crate::plan::{self, Kind, Plan, WorkloadPlan};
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
}

pub(super) struct Firings {
    due: Vec<Due>,
    put_off: Slab<FiringSlot, (WorkloadId, Firing)>,
    targets: Vec<OwnerSlot>,
}

impl Firings {
    pub(super) fn new(plan: &Plan<'_>) -> Self {
        let due = plan.workloads.iter().map(|_| Due::default()).collect();
        Self { due, put_off: Slab::default(), targets: Vec::new() }
    }

    pub(super) fn due_for(&self, workload: WorkloadId) -> usize {
        self.due[workload.index()].waiting.len()
    }

    pub(super) fn len(&self) -> usize {
        self.due.iter().map(|due| due.waiting.len()).sum::<usize>() + self.put_off.len()
    }
}

impl<'m> Sim<'m> {
    #[inline(always)]
    pub(super) fn fire(&mut self, workload: &'m WorkloadPlan<'m>, owner: OwnerSlot, draws: Draws) {
        if self.now < workload.spec.from || self.now >= workload.spec.until {
            return;
        }
        match workload.spec.fan_out {
            None => self.fire_for(workload, owner, draws),
            Some(fan_out) => self.fan_out(workload, owner, fan_out, draws),
        }
    }

    #[inline(always)]
    fn fire_for(&mut self, workload: &'m WorkloadPlan<'m>, owner: OwnerSlot, draws: Draws) {
        let firing = Firing { owner, turn: self.owners[owner].serial, draws };
        self.retain_for(workload, owner);
        match workload.spec.after {
            Some(awaited) => self.pass_gate(workload, firing, awaited),
            None => self.make_due(workload.id, firing),
        }
    }

    #[inline(always)]
    pub(super) fn make_due(&mut self, workload: WorkloadId, firing: Firing) {
        let due = &mut self.firings.due[workload.index()];
        due.is_unsorted |= due.waiting.back().is_some_and(|last| last.turn > firing.turn);
        due.waiting.push_back(firing);
        self.triggers.call_by(workload, self.now);
    }

    /// The owners that a fan-out from this one can reach, in `targets`.
    pub(super) fn find_targets(&self, workload: &WorkloadPlan<'_>, owner: OwnerSlot, targets: &mut Vec<OwnerSlot>) {
        targets.clear();
        match (workload.spec.fan_out, self.owners[owner]) {
            (None, _) => targets.push(owner),
            (Some(_), Owner { kind: Kind::Server, server, .. }) => {
                let members = self.servers.slab[server].members.iter();
                targets.extend(members.filter(|&&member| self.is_in_groups(&workload.spec.groups, member)));
            }
            (Some(FanOut::Each(wanted) | FanOut::Any(wanted)), owner) => self.find_at_home(owner.user, wanted, targets),
        }
    }

    #[inline(never)]
    fn fan_out(&mut self, workload: &'m WorkloadPlan<'m>, owner: OwnerSlot, fan_out: FanOut, draws: Draws) {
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
            if actor.kind == Kind::Device && actor.user != sender.user {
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
        self.retain_for(workload, owner);
        let slot = self.firings.put_off.insert((id, Firing { owner, turn: 0, draws }));
        self.schedule_new_action(self.now + after, id, Event::Fire(slot));
    }

    pub(super) fn fire_put_off(&mut self, slot: FiringSlot) {
        let (id, firing) = self.firings.put_off[slot];
        self.firings.put_off.free(slot);
        let workload = &self.plan.workloads[id.index()];
        self.fire(workload, firing.owner, firing.draws);
        self.release_for(workload, firing.owner);
    }

    /// Begins one action of the workload's first due firing, and says whether more are due.
    #[inline(always)]
    pub(super) fn start_next_firing(&mut self, workload: &'m WorkloadPlan<'m>) -> bool {
        let due = &mut self.firings.due[workload.id.index()];
        if std::mem::take(&mut due.is_unsorted) {
            due.waiting.make_contiguous().sort_by_key(|firing| firing.turn);
        }
        let Some(firing) = due.current.or_else(|| due.waiting.pop_front()) else { return false };
        if workload.spec.count == 1 {
            let action = self.new_action(workload, firing.owner, firing.draws);
            self.launch(action);
        } else {
            self.start_one_of_several(workload, firing);
        }
        let due = &self.firings.due[workload.id.index()];
        due.current.is_some() || !due.waiting.is_empty()
    }

    #[inline(never)]
    fn start_one_of_several(&mut self, workload: &'m WorkloadPlan<'m>, firing: Firing) {
        let due = &mut self.firings.due[workload.id.index()];
        let offset = due.offset;
        due.begun += 1;
        let is_last = due.begun >= workload.spec.count;
        if is_last {
            (due.current, due.begun, due.offset) = (None, 0, Span::ZERO);
        } else {
            let gap = workload.spec.gap.map(|gap| gap.draw(&mut self.workload_luck[workload.id.index()].delay));
            (due.current, due.offset) = (Some(firing), offset + gap.unwrap_or_default());
        }
        if workload.spec.count > 0 && self.now + offset < self.end {
            self.retain_for(workload, firing.owner);
            let action = self.new_action(workload, firing.owner, firing.draws);
            match offset {
                Span::ZERO => self.launch(action),
                _ => self.schedule_new_action(self.now + offset, workload.id, Event::Launch(action)),
            }
        }
        if is_last {
            self.release_for(workload, firing.owner);
        }
    }

    /// Decides whether and when an action starts.
    #[inline(always)]
    pub(super) fn launch(&mut self, slot: ActionSlot) {
        let workload = self.actions[slot].workload;
        let spec = workload.spec;
        let is_plain = spec.chance.0 >= 1.0 && spec.delay.is_none() && spec.merge.is_none();
        if (is_plain && !matches!(spec.trigger, Trigger::Loop(_))) || self.starts_now(slot) {
            self.start_action(slot);
        }
    }

    /// If not, the action has been put off or disposed of.
    #[inline(never)]
    fn starts_now(&mut self, slot: ActionSlot) -> bool {
        let (workload, owner) = (self.actions[slot].workload, self.actions[slot].owner);
        if let Trigger::Loop(times) = workload.spec.trigger
            && (times == Some(0) || self.owners[owner].serial == 0)
        {
            self.free_action(slot);
            return false;
        }
        let luck = &mut self.workload_luck[workload.id.index()];
        if !happens(workload.spec.chance, &mut luck.chance) {
            self.continue_loop(slot, self.now + Span::FRAME);
            self.free_action(slot);
            return false;
        }
        let delayed = self.now + workload.spec.delay.map(|delay| delay.draw(&mut luck.delay)).unwrap_or_default();
        let start = match &workload.spec.merge {
            Some(merge) => self.merges.admit(workload.id, owner, merge, delayed),
            None => Some(delayed),
        };
        match start {
            Some(start) if start == self.now && workload.spec.merge.is_none() => return true,
            Some(start) if start < self.end => self.schedule_new_action(start, workload.id, Event::Start(slot)),
            Some(_) => self.free_action(slot),
            None => {
                self.count_skipped(workload, owner, 1, true);
                self.free_action(slot);
            }
        }
        false
    }

    pub(super) fn start_put_off(&mut self, slot: ActionSlot) {
        let action = &self.actions[slot];
        if action.workload.spec.merge.is_some() {
            self.merges.started(action.workload.id, action.owner);
        }
        self.start_action(slot);
    }

    /// If the action is one of a loop's, lines up the next.
    pub(super) fn continue_loop(&mut self, slot: ActionSlot, at: Time) {
        let (workload, owner, lap) = (self.actions[slot].workload, self.actions[slot].owner, self.actions[slot].lap);
        if let Trigger::Loop(times) = workload.spec.trigger
            && times.is_none_or(|times| lap + 1 < times)
            && at < self.end.min(workload.spec.until)
        {
            self.retain_for(workload, owner);
            let next = self.new_action(workload, owner, Draws::default());
            self.actions[next].lap = lap + 1;
            self.schedule_in_order(
                at,
                Stage::lap(workload.id, self.owners[owner].serial, lap + 1),
                Event::Launch(next),
            );
        }
    }

    /// Draws the key variables that the action needs and has not inherited.
    #[inline(never)]
    pub(super) fn draw_variables(&mut self, slot: ActionSlot) {
        let action = &mut self.actions[slot];
        let (workload, owner) = (action.workload, self.owners[action.owner]);
        let stream = &mut self.workload_luck[workload.id.index()].other;
        let needs = |variable| plan::names(self.model, workload.spec, variable);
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
            let is_among = owner.kind == Kind::User && owner.serial != 0 && owner.server != ServerSlot::NONE;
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
    #[inline]
    pub(super) fn cell_of(&self, workload: &WorkloadPlan<'_>, owner: OwnerSlot) -> u32 {
        match workload.spec.owners {
            Owners::Rows => self.cell_of_row(workload, owner),
            _ => (workload.cells.start + u32::from(self.owners[owner].segment)).min(workload.cells.end - 1),
        }
    }
}
