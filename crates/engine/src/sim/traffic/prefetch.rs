//! Asking memory for records a few turns before they are needed. With a million users nearly every record is out of
//! the processor's cache, and each points to the next, so each link is asked for a little later than the one before.
//! Nothing here changes a result.

use prefetch_index::prefetch_index;

use super::attempts::Attempt;
use super::{Context, Traffic};
use crate::compiled::CompiledWorkload;
use crate::sim::clock::Event;
use crate::sim::clock::TrafficEvent::{Answer, Deadline, FirstFiring, Launch, NextStep, Retry, Start, Wake};
use crate::sim::ids::{OwnerSlot, Ticket};
use crate::slab::Slot;

/// With fewer owners or attempts than this, their records are in the processor's cache anyway.
pub(super) const FEW_OWNERS: usize = 4096;
/// Events between the requests for two links of a chain.
const EVENTS_APART: usize = 2;

impl<'m> Traffic<'m> {
    /// For two of a workload's coming firings.
    #[inline(always)]
    pub(super) fn prefetch_firings(
        &self,
        cx: &Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        later: OwnerSlot,
        soon: OwnerSlot,
    ) {
        cx.population.prefetch_owner(later);
        let owner = &cx.population[soon];
        cx.service.prefetch(&workload.steps[0], workload.spec.project, owner, owner.own_key);
        if workload.spec.role.is_some() {
            self.saves.prefetch(soon);
        }
    }

    /// For the coming events, where they are dense enough to be known.
    #[inline(always)]
    pub(in crate::sim) fn prefetch_events(&self, cx: &Context<'_, 'm>) {
        if cx.population.owner_count() + self.attempts.len() > FEW_OWNERS {
            if cx.clock.upcoming(EVENTS_APART).is_some() {
                self.prefetch_dense_events(cx);
            }
            // Only the head of a line has an event.
            if let Some(waiters) = cx.service.take_upcoming_waiters() {
                self.prefetch_waiters(cx, waiters);
            }
        }
    }

    #[inline(never)]
    fn prefetch_waiters(&self, cx: &Context<'_, 'm>, waiters: [Ticket; 4]) {
        (1..).zip(waiters).for_each(|(link, ticket)| self.prefetch_attempt(cx, ticket, link));
    }

    #[inline(never)]
    fn prefetch_dense_events(&self, cx: &Context<'_, 'm>) {
        self.prefetch_link::<4>(cx);
        self.prefetch_link::<3>(cx);
        self.prefetch_link::<2>(cx);
        self.prefetch_link::<1>(cx);
    }

    #[inline(always)]
    fn prefetch_link<const LINK: usize>(&self, cx: &Context<'_, 'm>) {
        let leaver = match cx.clock.upcoming(LINK * EVENTS_APART) {
            Some(Event::Population(event)) => cx.population.prefetch(event, LINK),
            Some(Event::Traffic(FirstFiring(_, owner, _))) if LINK < 3 => cx.population.prefetch_leaver(owner, LINK),
            Some(Event::Traffic(Answer(ticket) | Retry(ticket) | Wake(ticket, _))) => {
                return self.prefetch_attempt(cx, ticket, LINK);
            }
            Some(Event::Traffic(Launch(action) | Start(action) | Deadline(action, _) | NextStep(action, _)))
                if LINK == 2 =>
            {
                return self.actions.prefetch(action);
            }
            _ => None,
        };
        leaver.into_iter().for_each(|owner| cx.service.prefetch_leaver(owner));
    }

    #[inline(always)]
    fn prefetch_attempt(&self, cx: &Context<'_, 'm>, ticket: Ticket, link: usize) {
        if link == 4 {
            self.attempts.prefetch(ticket);

            return cx.service.prefetch_wait(ticket);
        }
        let Attempt { request, parked: Some((_, action)), .. } = &self.attempts[ticket] else { return };
        match link {
            3 => {
                self.actions.prefetch(*action);
                prefetch_index(&self.waits, action.index());
            }
            2 => cx.population.prefetch_owner(request.owner),
            _ => cx.service.prefetch(request.step, request.project, &cx.population[request.owner], request.key),
        }
    }
}
