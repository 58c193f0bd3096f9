//! A step with its legs and limits laid out flat.

use crate::limiter::{RowLayout, RowOf};
use crate::model::*;
use crate::name::Digest;
use crate::units::{Amount, Bytes, Span};
use crate::varying::Varying;

#[derive(Debug)]
pub(crate) struct CompiledStep<'m> {
    pub(crate) number: u32,
    pub(crate) spec: &'m Step,
    pub(crate) call: &'m Call,
    pub(crate) legs: Vec<CompiledLeg>,
    pub(crate) pacer: Option<CompiledCharge>,
    /// The store's digest, if its name has no variables.
    pub(crate) store: Option<Digest>,
    /// Whether a limit, the cache, a conflict or a lock keeps anything about the key.
    pub(crate) needs_key: bool,
    /// Whether that key is the one that each actor of its kind remembers.
    pub(crate) is_own_key: bool,
    /// Whether its call reads or writes its key, which then has one size.
    pub(crate) stores_data: bool,
    /// Whether it is charged to a limit of concurrency, which must hear of its answer.
    pub(crate) holds: bool,
    /// Whether a pacer or a guard stands before it.
    pub(crate) is_held_back: bool,
    /// Its limits that have a row for each of something, which may be far in memory.
    pub(crate) far_limits: Vec<LimitId>,
}

#[derive(Debug)]
pub(crate) struct CompiledLeg {
    /// Level after level.
    pub(crate) charges: Vec<CompiledCharge>,
    pub(crate) latency: Varying<Span>,
    pub(crate) refusal_latency: Varying<Span>,
    pub(crate) effect: Effect,
    pub(crate) reads_cache: bool,
    /// Whether its answer depends on nothing that its key holds.
    pub(crate) stands_alone: bool,
    /// Whether it changes what is kept about its key.
    pub(crate) marks_key: bool,
}

/// What a step pays one limit.
#[derive(Debug)]
pub(crate) struct CompiledCharge {
    pub(crate) limit: LimitId,
    /// What the counter is found by, if that is all it takes.
    pub(crate) row: Option<RowOf>,
    /// The units, or what the rounded size is multiplied by.
    units: u64,
    /// For a limit in bytes, what sizes are rounded up to.
    round: Option<Bytes>,
    /// The position after the last charge of its level.
    pub(crate) level_ends: u16,
    /// The limit's own queue, if it lives in the caller.
    pub(crate) queue: Option<QueueId>,
    /// Whether a newcomer waits behind those who wait for it. The service knows nothing of who waits.
    pub(crate) has_line: bool,
    pub(crate) is_contended: bool,
}

impl CompiledCharge {
    fn new(model: &Model, step: &Step, charge: Charge, level_ends: usize) -> Self {
        let limit = &model.service.limits[charge.limit.index()];
        let is_pacer = limit.when_full == WhenFull::Pace;
        let batch = if is_pacer || limit.bytes_rounded_to.is_some() { 1 } else { step.units };
        let queue = if let WhenFull::Wait(queue) = limit.when_full { Some(queue) } else { None };
        let rows = RowLayout::plan(limit, model, 0).filter(|_| limit.device_type.is_none());
        Self {
            limit: charge.limit,
            row: rows.and_then(|rows| rows.direct()),
            units: (u64::from(batch) * u64::from(charge.cost)).min(Amount::UNLIMITED.floor()),
            round: limit.bytes_rounded_to,
            level_ends: level_ends as u16,
            queue,
            has_line: is_pacer || queue.is_some(),
            is_contended: is_contended(model, limit),
        }
    }

    #[inline(always)]
    pub(crate) fn units(&self, size: Bytes) -> u64 {
        let rounded = match self.round {
            None => return self.units,
            Some(Bytes(round)) if round & (round - 1) == 0 => (size.0 + round - 1) & !(round - 1),
            Some(Bytes(round)) => size.0.next_multiple_of(round),
        };
        rounded.saturating_mul(self.units).min(Amount::UNLIMITED.floor())
    }
}

/// Whether several projects draw on one count for each device.
pub(crate) fn is_contended(model: &Model, limit: &Limit) -> bool {
    let is_counted = limit.bytes_rounded_to.is_none() && limit.quota.base != Amount::UNLIMITED;
    is_counted
        && model.people.projects.len() > 1
        && limit.by == [Dimension::Device]
        && limit.when_full != WhenFull::Pace
}

impl<'m> CompiledStep<'m> {
    pub(super) fn new(model: &'m Model, spec: &'m Step, number: u32, caches: bool, conflicts: bool) -> Self {
        let (service, taken) = (&model.service, model.service.legs(spec));
        let limit = |id: LimitId| &service.limits[id.index()];
        let charged = || service.charges(spec).map(|charge| charge.limit);
        let has_effect = |effect| taken.iter().any(|leg| leg.effect == effect);
        let needs_key = service.limits_of(spec).any(|id| limit(id).by.contains(&Dimension::Key))
            || spec.lock.is_some()
            || (caches && taken.iter().any(|leg| leg.cacheable || leg.effect == Effect::Read))
            || ((caches || conflicts) && has_effect(Effect::Write));
        let call = &service.calls[spec.call.index()];
        let plan_leg = |(index, leg): (usize, &Leg)| {
            let mut charges = Vec::new();
            for level in &leg.levels {
                let ends = charges.len() + level.len();
                charges.extend(level.iter().map(|&charge| CompiledCharge::new(model, spec, charge, ends)));
            }
            CompiledLeg {
                charges,
                latency: leg.latency,
                refusal_latency: call.refusal_latencies.get(index).copied().unwrap_or(leg.latency),
                effect: leg.effect,
                reads_cache: caches && leg.cacheable && spec.use_cache,
                stands_alone: taken.len() == 1 && spec.lock.is_none(),
                marks_key: needs_key && leg.effect != Effect::None,
            }
        };
        let legs: Vec<_> = taken.iter().enumerate().map(plan_leg).collect();
        let has_far_rows =
            |&id: &LimitId| RowLayout::plan(limit(id), model, 0).is_some_and(|rows| rows.of != RowOf::All);
        let store = &model.stores[spec.store.index()];
        Self {
            number,
            spec,
            call,
            far_limits: charged().filter(has_far_rows).collect(),
            legs,
            pacer: spec.pace.map(|limit| CompiledCharge::new(model, spec, Charge { limit, cost: 1 }, 1)),
            store: store.name.variables().next().is_none().then(|| Digest::of_store(store, |_| 0)),
            needs_key,
            is_own_key: false,
            stores_data: call.legs.iter().any(|leg| leg.effect != Effect::None),
            holds: charged().any(|id| limit(id).algorithm.holds_until_answered()),
            is_held_back: spec.pace.is_some() || spec.budget.is_some(),
        }
    }
}
