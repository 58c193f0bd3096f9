//! Which counter a request meets at a limit, and what it asks of that counter.

use super::{Request, Service};
use crate::compiled::CompiledCharge;
use crate::limiter::{Claim, CounterSlot, Label, Load};
use crate::model::{CallId, Dimension, Limit, LimitId, ProjectId};
use crate::name::Digest;
use crate::sim::ids::{KeySlot, OwnerSlot, ServerSlot};
use crate::sim::population::{Owner, Population};
use crate::slab::Slot;
use crate::units::{Amount, Time};

/// False if the limit is for another type of device.
#[inline]
pub(super) fn judges(limit: &Limit, owner: &Owner) -> bool {
    limit.device_type.is_none() || limit.device_type == owner.device_type()
}

/// A request's slot for each [`RowOf`].
#[inline(always)]
pub(super) fn row_slots(owner: &Owner, key: KeySlot) -> [u32; 6] {
    [0, owner.server.0, owner.caller.number_as(Dimension::Client), owner.user.0, owner.device.0, key.0]
}

/// What decides which of a limit's counters a request meets.
#[derive(Clone, Copy)]
pub(in crate::sim) struct Address {
    pub(in crate::sim) owner: OwnerSlot,
    pub(in crate::sim) project: ProjectId,
    pub(in crate::sim) call: CallId,
    pub(in crate::sim) store: Digest,
    pub(in crate::sim) key: KeySlot,
}

impl From<&Request<'_>> for Address {
    #[inline(always)]
    fn from(&Request { owner, project, store, key, step, .. }: &Request<'_>) -> Self {
        Self { owner, project, call: step.spec.call, store, key }
    }
}

/// What every limit wants to know of a request, looked up once.
pub(super) struct RequestContext<'a, 'm> {
    pub(super) request: &'a Request<'m>,
    pub(super) population: &'a Population<'m>,
    pub(super) now: Time,
    slots: [u32; 6],
    load: Load,
}

impl<'m> Service<'m> {
    #[inline(always)]
    pub(super) fn context<'a>(
        &self,
        now: Time,
        population: &'a Population<'m>,
        request: &'a Request<'m>,
    ) -> RequestContext<'a, 'm> {
        let owner = &population[request.owner];
        RequestContext {
            request,
            population,
            now,
            slots: row_slots(owner, request.key),
            load: self.loads[owner.server.index()],
        }
    }

    /// What a request owes one limit; `None` if the limit is for another type of device.
    #[inline(always)]
    pub(super) fn claim(&mut self, context: &RequestContext<'_, 'm>, charge: &CompiledCharge) -> Option<Claim> {
        let mut units = self.units(context.request, charge);
        let counter = match charge.row {
            Some((of, offset)) => CounterSlot(context.slots[of as usize] + offset),
            None => self.find_counter(context, charge.limit)?,
        };
        if charge.holds_items {
            let server = context.population[context.request.owner].server;
            units = self.growth(context.now, context.request, server, (charge.limit, counter, units.max(1)));
        }
        Some(Claim { counter, units, server: context.load })
    }

    #[inline(never)]
    pub(super) fn find_counter(&mut self, context: &RequestContext<'_, 'm>, limit: LimitId) -> Option<CounterSlot> {
        let RequestContext { request, population, .. } = *context;
        let (owner, limiter, step) = (&population[request.owner], &self.limiters[limit.index()], request.step.spec);
        if !judges(limiter.limit, owner) {
            return None;
        }
        if let Some(counter) = limiter.in_rows(&context.slots, request.project, step.call, step.store) {
            return Some(counter);
        }
        let digest = self.counter_digest(population, request.into(), limiter.limit);
        if let Some(counter) = limiter.find_hashed(digest) {
            return Some(counter);
        }
        let server = if limiter.by_server { owner.server } else { ServerSlot::NONE };
        let mut initial = self.initial_state(population, server);
        if limiter.limit.by.contains(&Dimension::User) && self.model.people.users.is_some() {
            initial.at = initial.at.max(population.user(owner.user).joined);
        }
        Some(self.limiters[limit.index()].open_hashed(Label { digest, server: server.0, store: step.store }, initial))
    }

    /// Tells the counter that a request meets from the limit's others.
    #[inline]
    pub(super) fn counter_digest(&self, population: &Population<'_>, request: Address, limit: &Limit) -> Digest {
        let owner = &population[request.owner];
        let value = |&dimension: &Dimension| match dimension {
            Dimension::User if owner.caller.dimension() != dimension => population.user(owner.user).number.into(),
            Dimension::Server | Dimension::Client | Dimension::User => owner.caller.number_as(dimension).into(),
            Dimension::Project => request.project.0.into(),
            Dimension::Device => owner.device.0.into(),
            Dimension::Store => request.store.0,
            Dimension::Key => self.key_digest(request.key).0,
            Dimension::Call => request.call.0.into(),
        };
        limit.by.iter().map(value).fold(Digest::EMPTY, Digest::word).end()
    }

    /// The identity and the allowance of the counter that a request meets at a limit, if the limit judges it.
    pub(in crate::sim) fn describe_counter(
        &self,
        population: &Population<'_>,
        request: &Request<'m>,
        limit: LimitId,
    ) -> Option<(u64, Amount)> {
        let (limiter, owner) = (&self.limiters[limit.index()], &population[request.owner]);
        let allowance = limiter.allowance_for(self.loads[owner.server.index()]);
        judges(limiter.limit, owner)
            .then(|| (self.counter_digest(population, request.into(), limiter.limit).0, allowance))
    }
}
