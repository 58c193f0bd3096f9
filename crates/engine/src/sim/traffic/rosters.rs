//! The present owners of workloads that fire for all or for any of them. Workloads with equal owners share one list.

use std::ops::Index;

use crate::compiled::{Compiled, OwnerKind};
use crate::model::{Trigger, Workload, WorkloadId};
use crate::sim::ids::OwnerSlot;
use crate::sim::population::Population;
use crate::slab::{Slot, grown};

struct Roster<'m> {
    kind: OwnerKind,
    /// One of the workloads that select these owners.
    selection: &'m Workload,
    owners: Vec<OwnerSlot>,
    /// Each owner's position among them.
    positions: Vec<u32>,
    /// The owner that the latest departure has taken out, if it was one of them.
    left: Option<OwnerSlot>,
}

pub(super) struct Rosters<'m> {
    lists: Vec<Roster<'m>>,
    /// For each workload, its list if it has one.
    of: Vec<Option<u16>>,
}

impl<'m> Rosters<'m> {
    pub(super) fn new(compiled: &Compiled<'m>) -> Self {
        let mut lists: Vec<Roster<'m>> = Vec::new();
        let of = compiled.workloads.iter().map(|workload| {
            let (kind, selection) = (workload.kind, workload.spec);
            matches!(
                selection.trigger,
                Trigger::At(_) | Trigger::InPhase { .. } | Trigger::Rate { .. } | Trigger::Loop(_)
            )
            .then(|| {
                let who = |it: &'m Workload| (&it.owners, &it.places, &it.groups);
                let shared = lists.iter().position(|list| who(list.selection) == who(selection));
                shared.unwrap_or_else(|| {
                    lists.push(Roster { kind, selection, owners: Vec::new(), positions: Vec::new(), left: None });
                    lists.len() - 1
                }) as u16
            })
        });
        Self { of: of.collect(), lists }
    }

    /// Sizes the lists for so many users, which saves copying them as they grow.
    pub(super) fn reserve(&mut self, users: usize) {
        for list in self.lists.iter_mut().filter(|list| list.kind == OwnerKind::User) {
            list.owners.reserve(users);
            list.positions.reserve(users);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, owner: OwnerSlot) {
        self.lists.iter().for_each(|list| prefetch_index::prefetch_index(&list.positions, owner.index()));
    }

    pub(super) fn has_list(&self, workload: WorkloadId) -> bool {
        self.of[workload.index()].is_some()
    }

    #[inline]
    pub(super) fn add(&mut self, population: &Population<'_>, owner: OwnerSlot) {
        for list in &mut self.lists {
            if list.kind == population[owner].kind && population.is_selected(list.selection, owner) {
                *grown(&mut list.positions, owner.index()) = list.owners.len() as u32;
                list.owners.push(owner);
            }
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, population: &Population<'_>, owner: OwnerSlot) {
        for list in &mut self.lists {
            list.left = None;
            if list.kind == population[owner].kind
                && let Some(&position) = list.positions.get(owner.index())
                && list.owners.get(position as usize) == Some(&owner)
            {
                list.owners.swap_remove(position as usize);
                if let Some(moved) = list.owners.get(position as usize) {
                    list.positions[moved.index()] = position;
                }
                list.left = Some(owner);
            }
        }
    }

    pub(super) fn has_just_lost(&self, workload: WorkloadId, owner: OwnerSlot) -> bool {
        self.of[workload.index()].is_some_and(|list| self.lists[usize::from(list)].left == Some(owner))
    }
}

impl Index<WorkloadId> for Rosters<'_> {
    type Output = [OwnerSlot];

    #[inline(always)]
    fn index(&self, workload: WorkloadId) -> &[OwnerSlot] {
        self.of[workload.index()].map_or(&[], |list| &self.lists[usize::from(list)].owners)
    }
}
