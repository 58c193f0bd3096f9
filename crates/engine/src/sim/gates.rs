//! Workloads that wait for another to complete.

use rustc_hash::FxHashMap;

use super::Sim;
use super::firing::Firing;
use super::owners::OwnerSlot;
use crate::compiled::{CompiledWorkload, OwnerKind};
use crate::model::{Trigger, WorkloadId};

/// An awaited workload's state for one owner, kept only while something is under way or waiting, or it is lost.
#[derive(Default)]
struct Gate {
    /// Its firings and actions.
    under_way: u32,
    held: Vec<(WorkloadId, Firing)>,
    /// Whether it has been tried, so that with nothing under way there is nothing to wait for.
    was_tried: bool,
}

#[derive(Default)]
pub(super) struct Gates(FxHashMap<(OwnerSlot, WorkloadId), Gate>);

impl Sim<'_> {
    /// Notes a firing or an action, which keeps its owner's record and keeps others waiting for it.
    #[inline(always)]
    pub(super) fn retain_for(&mut self, workload: &CompiledWorkload<'_>, owner: OwnerSlot) {
        self.pin(owner);
        if workload.gate != 0 {
            self.enter_gate(workload.id, owner);
        }
    }

    #[inline(always)]
    pub(super) fn release_for(&mut self, workload: &CompiledWorkload<'_>, owner: OwnerSlot) {
        if workload.gate != 0 {
            self.leave_gate(workload.id, owner);
        }
        self.unpin(owner);
    }

    #[inline(never)]
    fn enter_gate(&mut self, awaited: WorkloadId, owner: OwnerSlot) {
        self.gates.0.entry((self.lasting_owner(owner), awaited)).or_default().under_way += 1;
    }

    #[inline(never)]
    pub(super) fn leave_gate(&mut self, awaited: WorkloadId, owner: OwnerSlot) {
        let owner = self.lasting_owner(owner);
        if let Some(gate) = self.gates.0.get_mut(&(owner, awaited)) {
            (gate.under_way, gate.was_tried) = (gate.under_way - 1, true);
            self.skip_if_hopeless(awaited, owner);
        }
    }

    fn skip_if_hopeless(&mut self, awaited: WorkloadId, owner: OwnerSlot) {
        let std::collections::hash_map::Entry::Occupied(mut gate) = self.gates.0.entry((owner, awaited)) else {
            return;
        };
        if gate.get().under_way == 0 {
            let is_lost = self.owners[owner].serial != 0
                && self.owners[owner].done & self.plan.workloads[awaited.index()].gate == 0;
            for (id, firing) in if is_lost { std::mem::take(&mut gate.get_mut().held) } else { gate.remove().held } {
                let workload = &self.plan.workloads[id.index()];
                self.count_skipped(workload, firing.owner, workload.spec.count, false);
                self.release_for(workload, firing.owner);
            }
        }
    }

    /// Skips what waits, for an owner who has gone, on workloads that are not under way.
    pub(super) fn skip_hopeless_firings(&mut self, owner: OwnerSlot) {
        if !self.gates.0.is_empty() {
            let plan = self.plan;
            for awaited in plan.workloads.iter().filter(|workload| workload.gate != 0) {
                self.skip_if_hopeless(awaited.id, owner);
            }
        }
    }

    /// Whose action of the awaited workload this owner waits for, unless it has completed.
    #[inline]
    pub(super) fn keeper(&self, owner: OwnerSlot, awaited: WorkloadId) -> Option<OwnerSlot> {
        let awaited = &self.plan.workloads[awaited.index()];
        let keeper = match awaited.actor {
            OwnerKind::Server => self.servers.slab[self.owners[owner].server].owner,
            OwnerKind::Device => self.lasting_owner(owner),
            _ => owner,
        };
        (self.owners[keeper].done & awaited.gate == 0).then_some(keeper)
    }

    /// Holds a firing until the keeper has completed the awaited workload. A timer or a rate does not fire at all.
    pub(super) fn hold_at_gate(
        &mut self,
        workload: &CompiledWorkload<'_>,
        firing: Firing,
        awaited: WorkloadId,
        keeper: OwnerSlot,
    ) {
        if let Trigger::Every { .. } | Trigger::InPhase { .. } | Trigger::Rate { .. } = workload.spec.trigger {
            return;
        }
        self.retain_for(workload, firing.owner);
        let gate = self.gates.0.entry((keeper, awaited)).or_default();
        gate.held.push((workload.id, firing));
        if gate.was_tried || self.owners[keeper].serial == 0 {
            self.skip_if_hopeless(awaited, keeper);
        }
    }

    pub(super) fn open_gate(&mut self, awaited: &CompiledWorkload<'_>, owner: OwnerSlot) {
        let owner = self.lasting_owner(owner);
        self.owners[owner].done |= awaited.gate;
        let held = self.gates.0.get_mut(&(owner, awaited.id)).map(|gate| std::mem::take(&mut gate.held));
        held.into_iter().flatten().for_each(|(workload, firing)| self.make_due(workload, firing));
    }

    /// An owner present at 0s arrived before it, and what that set off is over.
    pub(super) fn assume_completed(&mut self, workload: &CompiledWorkload<'_>, owner: OwnerSlot) {
        if workload.gate != 0 && workload.spec.fan_out.is_none() {
            self.owners[owner].done |= workload.gate;
        } else if workload.gate != 0 {
            let mut actors = Vec::new();
            self.find_targets(workload, owner, &mut actors);
            actors.into_iter().for_each(|actor| self.owners[actor].done |= workload.gate);
        }
    }
}
