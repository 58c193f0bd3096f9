//! A step with its legs and limits laid out flat.

use std::ops::Range;

use crate::limiter::{RowLayout, RowOf, is_beyond_rate};
use crate::model::*;
use crate::name::Digest;
use crate::units::{Amount, Span};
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
    /// Its position among the keys that each user remembers from server to server.
    pub(crate) user_key: Option<u8>,
    /// Whether its call reads or writes its key, which then has one size.
    pub(crate) stores_data: bool,
    /// Whether a limit of concurrency, a retry quota or a sum of amounts must hear of its answer.
    pub(crate) awaits_answer: bool,
    /// Whether its requests have details beside their key and their size.
    pub(crate) has_details: bool,
    /// Whether a pacer or a guard stands before it.
    pub(crate) is_held_back: bool,
    /// Its limits that have a row for each of something, which may be far in memory.
    pub(crate) far_limits: Vec<LimitId>,
    /// Its limits and its pacer, as far as they have no rows.
    pub(crate) hashed_limits: Vec<LimitId>,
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
    /// Whether it pays a limit on held items.
    pub(crate) changes_items: bool,
}

/// What a step pays one limit.
#[derive(Debug)]
pub(crate) struct CompiledCharge {
    pub(crate) limit: LimitId,
    /// What the counter is found by and what is added to that, if that is all it takes.
    pub(crate) row: Option<(RowOf, u32)>,
    /// Whether only its counter has a say while nobody waits for that: a rate with a `row`, alone in its level.
    pub(crate) is_plain: bool,
    /// The units, or what the measure is multiplied by.
    pub(crate) units: u64,
    /// What the units depend on; `None` if they are the same for every request.
    pub(crate) measure: Option<Measure>,
    pub(crate) holds_items: bool,
    /// The position after the last charge of its level.
    pub(crate) level_ends: u16,
    /// The limit's own queue, if it lives in the caller.
    pub(crate) queue: Option<QueueId>,
    /// Whether a newcomer waits behind those who wait for it. The service knows nothing of who waits.
    pub(crate) has_line: bool,
    /// Whether its queue keeps a strict order.
    pub(crate) is_strict: bool,
    pub(crate) is_contended: bool,
}

impl CompiledCharge {
    fn new(model: &Model, step: &Step, charge: Charge, level: Range<usize>, is_driven: bool) -> Self {
        let limit = &model.service.limits[charge.limit.index()];
        let is_pacer = limit.when_full == WhenFull::Pace;
        let holds_items = limit.algorithm == Algorithm::Held;
        let (batch, measure) = match limit.counts {
            Measure::Requests if is_pacer || holds_items => (1, None),
            Measure::Requests if !is_driven => (step.units, None),
            measure => (1, Some(measure)),
        };
        let queue = if let WhenFull::Wait(queue) = limit.when_full { Some(queue) } else { None };
        let rows = RowLayout::plan(limit, model, 0).filter(|_| limit.device_type.is_none() && !holds_items);
        let row = rows.and_then(|rows| Some((rows.of, rows.offset(step)?)));
        let (is_strict, is_contended) =
            (queue.is_some_and(|queue| model.service.queues[queue.index()].strict), is_contended(model, limit));
        Self {
            limit: charge.limit,
            row,
            is_plain: row.is_some() && level.len() == 1 && !(is_beyond_rate(limit) || is_strict || is_contended),
            is_strict,
            units: (u64::from(batch) * u64::from(charge.cost)).min(Amount::UNLIMITED.floor()),
            measure,
            holds_items,
            level_ends: level.end as u16,
            queue,
            has_line: is_pacer || queue.is_some(),
            is_contended,
        }
    }
}

/// Whether several projects draw on one count for each device.
pub(crate) fn is_contended(model: &Model, limit: &Limit) -> bool {
    let is_counted = limit.counts == Measure::Requests
        && limit.algorithm != Algorithm::Held
        && limit.quota.base != Amount::UNLIMITED;
    is_counted && model.people.projects.len() > 1 && limit.by == [Dimension::Device] && limit.is_charged()
}

impl<'m> CompiledStep<'m> {
    pub(super) fn new(
        model: &'m Model,
        workload: &Workload,
        spec: &'m Step,
        number: u32,
        caches: bool,
        conflicts: bool,
    ) -> Self {
        let (service, taken) = (&model.service, model.service.legs(spec));
        let limit = |id: LimitId| &service.limits[id.index()];
        let charged = || service.charges(spec).map(|charge| charge.limit);
        let has_effect = |effect| taken.iter().any(|leg| leg.effect == effect);
        let (call, is_driven) = (&service.calls[spec.call.index()], matches!(workload.trigger, Trigger::Driver(_)));
        let holds_items = charged().any(|id| limit(id).algorithm == Algorithm::Held);
        let has_details = is_driven
            || holds_items
            || !spec.amounts.is_empty()
            || service.limits_of(spec).any(|id| matches!(limit(id).counts, Measure::Copies | Measure::Amount(_)));
        let lock_retry = if let Some(Lock::Take { retry, .. }) = &spec.lock { retry.as_ref() } else { None };
        let has_retry_quota = lock_retry.into_iter().chain([&spec.retry]).any(|retry| retry.quota.is_some());
        let needs_key = service.limits_of(spec).any(|id| limit(id).by.contains(&Dimension::Key))
            || spec.lock.is_some()
            || (holds_items && matches!(call.items, ItemChange::Put | ItemChange::Remove))
            || (caches && taken.iter().any(|leg| leg.cacheable || leg.effect == Effect::Read))
            || ((caches || conflicts) && has_effect(Effect::Write));
        let plan_leg = |(index, leg): (usize, &Leg)| {
            let mut charges = Vec::new();
            for level in &leg.levels {
                let at = charges.len()..charges.len() + level.len();
                charges.extend(
                    level.iter().map(|&charge| CompiledCharge::new(model, spec, charge, at.clone(), is_driven)),
                );
            }
            CompiledLeg {
                changes_items: charges.iter().any(|charge| charge.holds_items),
                charges,
                latency: leg.latency,
                refusal_latency: call.refusal_latencies.get(index).copied().unwrap_or(leg.latency),
                effect: leg.effect,
                reads_cache: leg.cacheable && service.reads_cache(spec),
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
            far_limits: service.limits_of(spec).filter(has_far_rows).collect(),
            hashed_limits: service
                .limits_of(spec)
                .filter(|&id| RowLayout::plan(limit(id), model, 0).is_none())
                .collect(),
            legs,
            pacer: spec.pace.map(|limit| CompiledCharge::new(model, spec, Charge { limit, cost: 1 }, 0..1, is_driven)),
            store: store.name.variables().next().is_none().then(|| Digest::of_store(store, |_| 0)),
            needs_key,
            is_own_key: false,
            user_key: None,
            stores_data: call.legs.iter().any(|leg| leg.effect != Effect::None),
            awaits_answer: has_retry_quota
                || (has_details && !service.amounts.is_empty())
                || charged().any(|id| limit(id).algorithm.holds_until_answered()),
            has_details,
            is_held_back: spec.pace.is_some() || spec.budget.is_some(),
        }
    }
}
