//! Who answers: limits, queues, keys, the cache, locks, outages and latency. The service sees requests, and never the
//! actions that they belong to.

mod admission;
mod allowances;
mod answers;
mod cache;
mod claims;
mod contention;
mod details;
mod items;
mod keys;
mod latency;
mod locks;
mod queues;
mod waiting;
mod workers;

use super::ids::{DetailsSlot, KeySlot, OwnerSlot, Ticket};
use super::population::{Owner, Population};
use crate::Options;
use crate::compiled::{Compiled, CompiledLeg, CompiledStep};
use crate::limiter::{Drain, Limiter, Load, Needs, RowOf, Sample, Shortfall};
use crate::model::{IncidentKind, LimitId, Model, PlaceId, ProjectId, WorkloadId};
use crate::name::Digest;
use crate::outcome::LimitOutcome;
use crate::pilot::StartingBudgets;
use crate::random::RngSource;
use crate::slab::{Slab, Slot};
use crate::units::{Bytes, Span, Time};

pub(super) use admission::{Refusal, Shortage};
pub(super) use answers::Answer;
pub(super) use claims::Address;
pub(super) use details::Details;
pub(super) use waiting::Blocker;

/// One request of a step. Its sender keeps it, and lends it to the service for each leg.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request<'m> {
    pub(super) step: &'m CompiledStep<'m>,
    pub(super) size: Bytes,
    /// When its current attempt was made.
    pub(super) made: Time,
    /// When its first attempt that found the key's lock held was made; `NEVER` until one has.
    pub(super) locked_out_since: Time,
    pub(super) store: Digest,
    /// `NONE` if nothing is kept about its key.
    pub(super) key: KeySlot,
    /// `NONE` if its step has no details.
    pub(super) details: DetailsSlot,
    pub(super) owner: OwnerSlot,
    pub(super) project: ProjectId,
    /// Whose random streams decide its latency and its failures.
    pub(super) workload: WorkloadId,
    pub(super) progress: Progress,
}

/// How far the service has come with a request.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// Its ticket, while it waits in a line.
    ticket: Ticket,
    is_in_line: bool,
    /// The version of the key that its read leg saw.
    version_read: u32,
    /// How many of the leg's charges are paid, and how many have been counted as demand.
    paid: u16,
    measured: u16,
    leg: u8,
    /// Whether its read leg found the key's lock held by another caller.
    is_locked_out: bool,
    has_stolen_lock: bool,
}

impl<'m> Request<'m> {
    #[inline(always)]
    pub(super) fn begin_leg(&mut self, leg: u8) {
        (self.progress.leg, self.progress.paid, self.progress.measured) = (leg, 0, 0);
    }

    #[inline(always)]
    pub(super) fn leg(&self) -> &'m CompiledLeg {
        &self.step.legs[usize::from(self.progress.leg)]
    }

    pub(super) fn leg_index(&self) -> u8 {
        self.progress.leg
    }

    pub(super) fn is_in_line(&self) -> bool {
        self.progress.is_in_line
    }

    /// Whether the leg that was just sent took a lock from its holder.
    #[inline(always)]
    pub(super) fn has_stolen_lock(&self) -> bool {
        self.progress.has_stolen_lock
    }
}

pub(super) struct Service<'m> {
    model: &'m Model,
    compiled: &'m Compiled<'m>,
    limiters: Vec<Limiter<'m>>,
    watchers: allowances::Watchers,
    /// For each server's slot. They are apart from the servers' records, because every request reads one.
    loads: Vec<Load>,
    starting_budgets: StartingBudgets<'m>,
    waiting: waiting::Waiting,
    keys: keys::Keys,
    details: Slab<DetailsSlot, Details>,
    items: items::Items,
    cache: cache::Overflow,
    /// For each key whose lock is known.
    lock_changes: Vec<locks::LockChange>,
    contention: contention::Contention,
    outages: Vec<&'m IncidentKind>,
    rngs: Vec<latency::Rngs>,
    /// False during the warm-up, whose demand is not measured.
    is_measuring: bool,
    enforces_limits: bool,
}

impl<'m> Service<'m> {
    pub(super) fn new(
        model: &'m Model,
        compiled: &'m Compiled<'m>,
        population: &Population<'_>,
        options: Options,
    ) -> Self {
        let limiters = model.service.limits.iter().zip(&compiled.forecasts).map(|(limit, &forecasts)| {
            let first_device = limit.device_type.map_or(0, |kind| population.devices_of(kind).start);
            Limiter::new(limit, model, Needs { forecasts, series: options.series, first_device })
        });
        let (limiters, source): (Vec<_>, _) = (limiters.collect(), RngSource::new(options.seed, options.replication));
        // Budgets do not matter to a run that only meters, which the pilot run is too.
        let measure = if options.meter_only { StartingBudgets::without_demand } else { StartingBudgets::measure };
        Self {
            model,
            compiled,
            watchers: allowances::Watchers::new(compiled, &limiters),
            limiters,
            loads: vec![Load::default()],
            starting_budgets: measure(model),
            waiting: waiting::Waiting::default(),
            keys: keys::Keys::new(),
            details: Slab::with_none(),
            items: items::Items::default(),
            cache: cache::Overflow::default(),
            lock_changes: Vec::new(),
            contention: contention::Contention::default(),
            outages: Vec::new(),
            rngs: compiled.workloads.iter().map(|workload| latency::Rngs::new(workload, source)).collect(),
            is_measuring: false,
            enforces_limits: !options.meter_only,
        }
    }

    pub(super) fn begin_measuring(&mut self, now: Time) {
        self.expire_items(now);
        self.limiters.iter_mut().for_each(|limiter| _ = limiter.take_levels(now));
        self.is_measuring = true;
    }

    pub(super) fn begin_outage(&mut self, outage: &'m IncidentKind) {
        self.outages.push(outage);
    }

    pub(super) fn end_outage(&mut self, ended: &IncidentKind) {
        self.outages.retain(|&outage| !std::ptr::eq(outage, ended));
    }

    /// Forgets the keys and counters that a fresh record could stand in for.
    pub(super) fn sweep(&mut self, now: Time) {
        self.sweep_keys(now);
        self.cache.sweep(now);
        for &limit in &self.watchers.hashed {
            self.limiters[limit.index()].sweep(now, &self.loads);
        }
    }

    /// Hands over each limit's demand since the last call.
    pub(super) fn take_demand(&mut self, now: Time) -> impl Iterator<Item = LimitOutcome> {
        self.expire_items(now);
        self.limiters.iter_mut().map(move |limiter| limiter.report(now))
    }

    /// Hands over the records that walks over many have looked at since the last call.
    pub(super) fn take_walked(&mut self) -> u64 {
        let of_limits =
            self.compiled.limits_in_use.iter().map(|id| std::mem::take(&mut self.limiters[id.index()].walked));
        of_limits.sum::<u64>() + self.waiting.walked.take()
    }

    /// Whether held items are filling a limit is judged from here on.
    pub(super) fn restart_turnover(&mut self, now: Time) {
        self.limiters.iter_mut().for_each(|limiter| limiter.restart_turnover(now));
    }

    pub(super) fn note_change_of_load(&mut self) {
        self.limiters.iter_mut().for_each(Limiter::note_change_of_load);
    }

    /// `lifetime` tells how long a counter lasts, from its server's place if the limit is by server.
    pub(super) fn drain(
        &self,
        limit: LimitId,
        sample: Sample,
        now: Time,
        lifetime: impl Fn(Option<PlaceId>) -> Option<Span>,
    ) -> Drain {
        let limiter = &self.limiters[limit.index()];
        limiter.drain(sample, now, &self.loads, |server| lifetime(limiter.by_server.then(|| server.place())))
    }

    pub(super) fn use_up(&mut self, limit: LimitId, shortfall: &Shortfall, now: Time, until: Time) {
        self.limiters[limit.index()].use_up(shortfall, now, until, &self.loads);
    }

    /// Asks memory for the records that a request of this step will need.
    #[inline(always)]
    pub(super) fn prefetch(&self, step: &CompiledStep<'_>, project: ProjectId, owner: &Owner, key: KeySlot) {
        self.keys.slab.prefetch(key);
        if step.spec.lock.is_some() {
            prefetch_index::prefetch_index(&self.lock_changes, key.index());
        }
        prefetch_index::prefetch_index(&self.loads, owner.server.index());
        let slots = claims::row_slots(owner, key);
        for (&limit, limiter) in step.far_limits.iter().map(|limit| (limit, &self.limiters[limit.index()])) {
            if claims::judges(limiter.limit, owner)
                && let Some(counter) = limiter.in_rows(&slots, project, step.spec.call, step.spec.store)
            {
                limiter.prefetch(counter);
                self.contention.prefetch(limit, counter);
            }
        }
    }

    /// The same for its hashed counters, once its owner and its key are at hand.
    #[inline(never)]
    pub(super) fn prefetch_hashed(&self, population: &Population<'_>, step: &CompiledStep<'_>, request: Address) {
        for limiter in step.hashed_limits.iter().map(|limit| &self.limiters[limit.index()]) {
            if claims::judges(limiter.limit, &population[request.owner]) {
                limiter.prefetch_hashed(self.counter_digest(population, request, limiter.limit));
            }
        }
    }

    /// The same for an owner that is about to leave.
    #[inline(always)]
    pub(super) fn prefetch_leaver(&self, owner: &Owner) {
        self.prefetch_key(owner.own_key);
        for limit in &self.watchers.rows[RowOf::Server as usize] {
            self.limiters[limit.index()].prefetch_row(owner.server.0);
        }
    }
}
