//! Workloads that wait for another workload to complete. A gate is one awaited workload for one owner.

use std::collections::hash_map;

use rustc_hash::FxHashMap;

use super::actions::Action;
use super::firing::Firing;
use super::keys::Draws;
use super::{Context, Traffic};
use crate::compiled::{CompiledWorkload, OwnerKind};
use crate::model::{Trigger, WorkloadId};
use crate::sim::ids::OwnerSlot;

type GateKey = (OwnerSlot, WorkloadId);

/// Kept only while an awaited action is in progress or lost, or a firing waits.
#[derive(Default)]
struct Gate {
    /// The awaited workload's firings and actions.
    in_progress: u32,
    held: Vec<(WorkloadId, Firing)>,
    /// Whether the awaited workload has been tried, so that with nothing in progress there is nothing to wait for.
    was_tried: bool,
}

#[derive(Default)]
pub(super) struct Gates(FxHashMap<GateKey, Gate>);

impl<'m> Traffic<'m> {
    /// Notes a firing or an action, which keeps its owner's record and keeps others waiting for it.
    #[inline(always)]
    pub(super) fn retain_for(&mut self, cx: &mut Context<'_, 'm>, workload: &CompiledWorkload<'_>, owner: OwnerSlot) {
        cx.population.retain(owner);
        if workload.gate != 0 {
            self.enter_gate((cx.population.lasting_owner(owner), workload.id));
        }
    }

    #[inline(always)]
    pub(super) fn release_for(&mut self, cx: &mut Context<'_, 'm>, workload: &CompiledWorkload<'_>, owner: OwnerSlot) {
        if workload.gate != 0 {
            self.leave_gate(cx, workload.id, owner);
        }
        self.release(cx, owner);
    }

    #[inline(never)]
    fn enter_gate(&mut self, key: GateKey) {
        self.gates.0.entry(key).or_default().in_progress += 1;
    }

    #[inline(never)]
    pub(super) fn leave_gate(&mut self, cx: &mut Context<'_, 'm>, awaited: WorkloadId, owner: OwnerSlot) {
        let key = (cx.population.lasting_owner(owner), awaited);
        if let Some(gate) = self.gates.0.get_mut(&key) {
            (gate.in_progress, gate.was_tried) = (gate.in_progress - 1, true);
            self.skip_if_hopeless(cx, key);
        }
    }

    fn skip_if_hopeless(&mut self, cx: &mut Context<'_, 'm>, key: GateKey) {
        let owner = &cx.population[key.0];
        let is_lost = owner.is_present() && owner.completed & self.workload(key.1).gate == 0;
        let hash_map::Entry::Occupied(mut gate) = self.gates.0.entry(key) else { return };
        if gate.get().in_progress == 0 {
            for (id, firing) in if is_lost { std::mem::take(&mut gate.get_mut().held) } else { gate.remove().held } {
                let workload = self.workload(id);
                let cell = Action::new(workload, firing.owner, Draws::default()).cell_now(cx);
                cx.recorder.left_out(cell, workload.spec.count, false);
                self.release_for(cx, workload, firing.owner);
            }
        }
    }

    /// Skips the firings that wait for an owner who has left, unless what they wait for is in progress.
    pub(super) fn skip_hopeless_firings(&mut self, cx: &mut Context<'_, 'm>, owner: OwnerSlot) {
        if !self.gates.0.is_empty() {
            for &awaited in &self.compiled.awaited {
                if cx.population[owner].completed & self.workload(awaited).gate == 0 {
                    self.skip_if_hopeless(cx, (owner, awaited));
                }
            }
        }
    }

    /// The gate that an owner's firing of this workload must wait at, if there is one.
    #[inline(always)]
    pub(super) fn closed_gate(
        &self,
        cx: &Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        owner: OwnerSlot,
    ) -> Option<GateKey> {
        let awaited = self.workload(workload.spec.after?);
        let owner = match awaited.actor {
            OwnerKind::Server => cx.population.server(cx.population[owner].server).owner,
            OwnerKind::Device => cx.population.lasting_owner(owner),
            _ => owner,
        };
        (cx.population[owner].completed & awaited.gate == 0).then_some((owner, awaited.id))
    }

    /// Holds a firing until the gate opens. A timer or a rate does not fire at all.
    pub(super) fn hold_at_gate(
        &mut self,
        cx: &mut Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        firing: Firing,
        key: GateKey,
    ) {
        if let Trigger::Every { .. } | Trigger::InPhase { .. } | Trigger::Rate { .. } = workload.spec.trigger {
            return;
        }
        self.retain_for(cx, workload, firing.owner);
        let gate = self.gates.0.entry(key).or_default();
        gate.held.push((workload.id, firing));
        if gate.was_tried || !cx.population[key.0].is_present() {
            self.skip_if_hopeless(cx, key);
        }
    }

    pub(super) fn open_gate(&mut self, cx: &mut Context<'_, 'm>, awaited: &CompiledWorkload<'_>, owner: OwnerSlot) {
        let owner = cx.population.lasting_owner(owner);
        cx.population.mark_completed(owner, awaited.gate);
        self.join_waiting_rotas(cx, awaited, owner);
        let held = self.gates.0.get_mut(&(owner, awaited.id)).map(|gate| std::mem::take(&mut gate.held));
        held.into_iter().flatten().for_each(|(workload, firing)| self.make_due(workload, firing));
    }
}
