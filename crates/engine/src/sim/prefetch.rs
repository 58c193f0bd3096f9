//! Asking memory for records a few turns before they are needed. With a million users nearly every record is out of
//! the processor's cache, and each points to the next, so each link is asked for a little later than the one before.
//! Nothing here changes a result.

use super::Sim;
use super::event::Event;
use super::keys::KeySlot;
use super::owners::OwnerSlot;
use super::requests::Request;
use crate::compiled::{CompiledStep, CompiledWorkload};
use crate::limiter::{CounterSlot, RowOf};
use crate::model::ProjectId;
use crate::slab::Slot;

/// With fewer owners than this, their records are in the processor's cache anyway.
pub(super) const FEW_OWNERS: usize = 4096;
/// Events between the requests for two links of a chain.
const EVENTS_APART: usize = 2;

impl<'m> Sim<'m> {
    /// For two of a workload's coming firings.
    #[inline(always)]
    pub(super) fn prefetch_firings(&self, workload: &CompiledWorkload<'_>, later: OwnerSlot, soon: OwnerSlot) {
        self.owners.slab.prefetch(later);
        self.prefetch_counters(&workload.steps[0], workload.spec.project, soon, self.owners[soon].own_key);
        if workload.spec.role.is_some() {
            self.saves.prefetch(soon, self.plan);
        }
    }

    #[inline(always)]
    fn prefetch_counters(&self, step: &CompiledStep<'_>, project: ProjectId, owner: OwnerSlot, key: KeySlot) {
        let owner = &self.owners[owner];
        self.keys.slab.prefetch(key);
        prefetch_index::prefetch_index(&self.servers.loads, owner.server.index());
        let slots = owner.slots(key);
        for limiter in step.far_limits.iter().map(|limit| &self.limiters[limit.index()]) {
            if owner.is_judged_by(limiter.limit)
                && let Some(counter) = limiter.in_rows(&slots, project, step.spec.call, step.spec.store)
            {
                limiter.prefetch(counter);
            }
        }
    }

    /// For the coming events, where they are dense enough to be known.
    #[inline(always)]
    pub(super) fn prefetch_events(&self) {
        if self.owners.slab.len() > FEW_OWNERS && self.calendar.upcoming(EVENTS_APART).is_some() {
            self.prefetch_dense_events();
        }
    }

    #[inline(never)]
    fn prefetch_dense_events(&self) {
        let event_in = |links: usize| self.calendar.upcoming(links * EVENTS_APART);
        if let Some(&(Event::SessionEnd(user, _) | Event::Arrive(user, _))) = event_in(3) {
            self.users.slab.prefetch(user);
        }
        let leaver_in = |links| match event_in(links) {
            Some(&Event::SessionEnd(user, _)) => self.users.slab[user].owner,
            Some(&(Event::MoveOn(owner, _) | Event::FirstFiring(_, owner, _))) => Some(owner),
            _ => None,
        };
        if let Some(owner) = leaver_in(2) {
            self.owners.slab.prefetch(owner);
        }
        if let Some(owner) = leaver_in(1).map(|owner| &self.owners[owner]) {
            self.users.slab.prefetch(owner.user);
            self.servers.slab.prefetch(owner.server);
            self.keys.slab.prefetch(owner.own_key);
            for (of, slot) in [(RowOf::Server, owner.server.0), (RowOf::Key, owner.own_key.0)] {
                for limit in &self.watchers.rows[of as usize] {
                    self.limiters[limit.index()].prefetch(CounterSlot(slot));
                }
            }
        }
        let slot_in = |links| match event_in(links) {
            Some(&(Event::Answer(slot) | Event::Retry(slot) | Event::Wake(slot, _))) => Some(slot),
            _ => None,
        };
        let parked_in = |links| {
            let request: &Request<'m> = &self.requests[slot_in(links)?];
            Some((request, request.parked?.1))
        };
        if let Some(slot) = slot_in(4) {
            self.requests.prefetch(slot);
            self.waiting.prefetch(slot);
        }
        if let Some((_, action)) = parked_in(3) {
            self.actions.prefetch(action);
        }
        if let Some((_, action)) = parked_in(2) {
            self.owners.slab.prefetch(self.actions[action].owner);
        }
        if let Some((request, action)) = parked_in(1) {
            let action = &self.actions[action];
            self.prefetch_counters(request.step, action.project, action.owner, request.key);
        }
    }
}
