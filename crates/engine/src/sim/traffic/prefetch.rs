//! Asking memory for records a few turns before they are needed. With a million users nearly every record is out of
//! the processor's cache, and each points to the next, so each link is asked for a little later than the one before.
//! Nothing here changes a result.

use prefetch_index::prefetch_index;

use super::attempts::Attempt;
use super::{Context, Traffic};
use crate::compiled::CompiledWorkload;

use crate::sim::clock::Event;
use crate::sim::clock::PopulationEvent::{Arrive, MoveOn, SessionEnd};
use crate::sim::clock::TrafficEvent::{Answer, Deadline, FirstFiring, Launch, NextStep, Retry, Start, Turn, Wake};
use crate::sim::ids::{OwnerSlot, ServerSlot, Ticket, UserSlot};
use crate::sim::service::Address;
use crate::slab::Slot;

/// With fewer owners or attempts than this, their records are in the processor's cache anyway.
pub(super) const FEW_OWNERS: usize = 4096;
/// Events between the requests for two links of a chain.
const EVENTS_APART: usize = 2;

impl<'m> Traffic<'m> {
    /// For three of a workload's coming firings, whose owners `owner_at` gives from 1, the nearest.
    #[inline(always)]
    pub(super) fn prefetch_firings(
        &self,
        cx: &Context<'_, 'm>,
        workload: &CompiledWorkload<'_>,
        owner_at: impl Fn(usize) -> OwnerSlot,
    ) {
        self.prefetch_firing(cx, workload, owner_at(3), 3);
        self.prefetch_firing(cx, workload, owner_at(2), 2);
        if !workload.steps[0].hashed_limits.is_empty() {
            self.prefetch_firing(cx, workload, owner_at(1), 1);
        }
    }

    /// For the users of a server that is closing.
    #[inline(never)]
    pub(super) fn prefetch_members(&self, cx: &Context<'_, 'm>, server: ServerSlot) {
        let members = &cx.population.server(server).members;
        members.iter().for_each(|&member| self.prefetch_leaver(cx, member, 3));
        members.iter().for_each(|&member| self.prefetch_user(cx, cx.population[member].user, 2));
        members.iter().for_each(|&member| self.prefetch_user(cx, cx.population[member].user, 1));
    }

    /// For the coming events, where they are dense enough to be known.
    #[inline(always)]
    pub(in crate::sim) fn prefetch_events(&self, cx: &mut Context<'_, 'm>) {
        if cx.population.owner_count() + self.attempts.len() > FEW_OWNERS {
            cx.clock.look_ahead(5 * EVENTS_APART);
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
        self.prefetch_link::<5>(cx);
        self.prefetch_link::<4>(cx);
        self.prefetch_link::<3>(cx);
        self.prefetch_link::<2>(cx);
        self.prefetch_link::<1>(cx);
    }

    #[inline(always)]
    fn prefetch_link<const LINK: usize>(&self, cx: &Context<'_, 'm>) {
        match cx.clock.upcoming(LINK * EVENTS_APART) {
            Some(Event::Population(SessionEnd(user, ..))) => match LINK {
                5 => {}
                4 => self.prefetch_user(cx, user, 2),
                _ => cx.population.visit_of(user).into_iter().for_each(|owner| self.prefetch_leaver(cx, owner, LINK)),
            },
            Some(Event::Population(Arrive(user, ..))) => self.prefetch_user(cx, user, LINK),
            Some(Event::Population(MoveOn(owner, _))) => self.prefetch_leaver(cx, owner, LINK),
            Some(Event::Traffic(FirstFiring(workload, owner, _))) => {
                self.prefetch_firing(cx, self.workload(workload), owner, LINK)
            }
            Some(Event::Traffic(Turn(workload, server))) => {
                if let Some(owner) = self.rotas.prefetch(workload, server, LINK) {
                    self.prefetch_firing(cx, self.workload(workload), owner, LINK);
                }
            }
            // While few requests are in flight, their records stay in the cache until the answer.
            Some(Event::Traffic(Answer(_))) if self.attempts.len() < FEW_OWNERS / 2 => {}
            Some(Event::Traffic(Answer(ticket) | Retry(ticket) | Wake(ticket, _))) if LINK < 5 => {
                self.prefetch_attempt(cx, ticket, LINK)
            }
            Some(Event::Traffic(Launch(action) | Start(action) | Deadline(action, _) | NextStep(action, _)))
                if LINK == 2 =>
            {
                self.actions.prefetch(action)
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn prefetch_firing(&self, cx: &Context<'_, 'm>, workload: &CompiledWorkload<'_>, slot: OwnerSlot, link: usize) {
        let (step, project) = (&workload.steps[0], workload.spec.project);
        match link {
            3 => cx.population.prefetch_owner(slot),
            2 => {
                let owner = &cx.population[slot];
                cx.service.prefetch(step, project, owner, owner.own_key);
                if workload.spec.role.is_some() {
                    self.saves.prefetch(slot);
                }
            }
            1 if !step.hashed_limits.is_empty() => {
                let (store, key) = (step.store.unwrap_or_default(), cx.population[slot].own_key);
                let request = Address { owner: slot, project, call: step.spec.call, store, key };
                cx.service.prefetch_hashed(cx.population, step, request);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn prefetch_user(&self, cx: &Context<'_, 'm>, user: UserSlot, link: usize) {
        match link {
            2 => {
                cx.population.prefetch_user(user);
                self.user_keys.prefetch(user);
            }
            1 => self.user_keys.of(user).iter().for_each(|&key| cx.service.prefetch_key(key)),
            _ => {}
        }
    }

    #[inline(always)]
    fn prefetch_leaver(&self, cx: &Context<'_, 'm>, slot: OwnerSlot, link: usize) {
        match link {
            3 => {
                cx.population.prefetch_seat(slot);
                self.triggers.prefetch_owner(slot);
                self.saves.prefetch(slot);
            }
            2 => {
                let owner = &cx.population[slot];
                self.prefetch_user(cx, owner.user, 2);
                cx.population.prefetch_server(owner.server);
                cx.service.prefetch_leaver(owner);
            }
            1 => self.prefetch_user(cx, cx.population[slot].user, 1),
            _ => {}
        }
    }

    #[inline(always)]
    fn prefetch_attempt(&self, cx: &Context<'_, 'm>, ticket: Ticket, link: usize) {
        if link > 3 {
            self.attempts.prefetch(ticket);
            return cx.service.prefetch_wait(ticket);
        }
        let Attempt { request, parked: Some((_, action)), .. } = &self.attempts[ticket] else { return };
        match link {
            3 => {
                self.actions.prefetch(*action);
                prefetch_index(&self.waits, action.index());
                prefetch_index(&self.waits, action.index() + 1);
                cx.population.prefetch_owner(request.owner);
            }
            2 => cx.service.prefetch(request.step, request.project, &cx.population[request.owner], request.key),
            _ if request.step.hashed_limits.is_empty() => {}
            _ => cx.service.prefetch_hashed(cx.population, request.step, request.into()),
        }
    }
}
