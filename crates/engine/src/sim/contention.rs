//! Whose commands had filled a device's window when a project was refused.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::Cell;
use super::owners::DeviceSlot;
use super::requests::RequestSlot;
use super::waiting::Holder;
use crate::model::{Dimension, LimitId, Model, ProjectId};

pub(super) struct Contention {
    /// For each limit, how many of a counter's latest charges can matter; 0 if projects do not contend for it.
    /// Empty if they contend for none.
    depths: Vec<usize>,
    /// The projects of each device's latest charges, newest first. Those in a full window are always the latest.
    latest: FxHashMap<(LimitId, DeviceSlot), VecDeque<ProjectId>>,
}

impl Contention {
    pub(super) fn new(model: &Model) -> Self {
        let depth = |limit: &crate::model::Limit| {
            let is_shared = model.people.projects.len() > 1 && limit.by == [Dimension::Device];
            let is_counted = limit.bytes_rounded_to.is_none() && limit.quota.base != crate::units::Amount::UNLIMITED;
            if is_shared && is_counted { limit.quota.base.floor().max(1) as usize } else { 0 }
        };
        let mut depths: Vec<_> = model.service.limits.iter().map(depth).collect();
        if depths.iter().all(|&depth| depth == 0) {
            depths.clear();
        }
        Self { depths, latest: FxHashMap::default() }
    }

    #[inline]
    pub(super) fn is_watching(&self) -> bool {
        !self.depths.is_empty()
    }

    pub(super) fn is_contended(&self, limit: usize) -> bool {
        self.depths.get(limit).is_some_and(|&depth| depth > 0)
    }
}

impl Sim<'_> {
    #[inline(never)]
    pub(super) fn note_charge(&mut self, slot: RequestSlot, holder: Holder) {
        let depth = self.contention.depths[holder.limit.index()];
        if depth > 0 {
            let request = &self.requests[slot];
            let latest = self.contention.latest.entry((holder.limit, self.owners[request.owner].device)).or_default();
            for _ in 0..holder.claim.units.min(depth as u64) {
                latest.truncate(depth - 1);
                latest.push_front(request.project);
            }
        }
    }

    pub(super) fn lay_blame(&mut self, slot: RequestSlot, holder: Holder) {
        if !self.contention.is_contended(holder.limit.index()) {
            return;
        }
        let request = &self.requests[slot];
        let in_the_way = self.limiters[holder.limit.index()].charges_in_the_way(holder.claim, self.now);
        let latest = self.contention.latest.get(&(holder.limit, self.owners[request.owner].device));
        let mut charges = vec![0; self.model.people.projects.len()];
        latest.into_iter().flatten().take(in_the_way as usize).for_each(|project| charges[project.index()] += 1);
        let total: u32 = charges.iter().sum();
        if request.cell != Cell::UNCOUNTED && total > 0 {
            let filled_by = &mut self.recorder.outcome.limits[holder.limit.index()].filled_by[request.project.index()];
            filled_by.iter_mut().zip(&charges).for_each(|(sum, &count)| *sum += f64::from(count) / f64::from(total));
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.filled_by.insert(slot, charges);
        }
    }
}
