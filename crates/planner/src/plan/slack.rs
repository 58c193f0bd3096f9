//! Whether a variant of a model must give the same result, because it changes only limits that were never short.

use quotasim_engine::model::{Cap, Limit, Model, Quota, Service, WhenFull};
use quotasim_engine::{Amount, Time};

use crate::Summary;

/// Within one period at any phase, demand is at most that of two periods on the clock.
const PERIODS_OVERLAPPED: f64 = 2.0;
/// Leaves room for other seeds, and for a load that goes on rising after the run.
const SPARE: f64 = 2.0;

/// `result` is that of `model`.
pub(super) fn changes_nothing(model: &Model, result: &Summary, variant: &Model) -> bool {
    let (old, new) = (&model.service, &variant.service);
    let figures = |limit: &Limit| result.limit_or_pacer(&limit.label());
    let was_short = |limit: &Limit| figures(limit).is_none_or(|seen| seen.dropped.any() || seen.queued.any());
    let is_harmless = |(before, after): (&Limit, &Limit)| {
        let has_same_queue = match (before.when_full, after.when_full) {
            (WhenFull::Wait(before), WhenFull::Wait(after)) => old.queues[before.index()] == new.queues[after.index()],
            _ => true,
        };
        let is_untroubled = || !was_short(before) && !result.overdrawn_limits.contains(&before.label());
        let demand = figures(before).and_then(|seen| seen.peak.as_ref()).map_or(0.0, |peak| peak.demand as f64);
        (before == after && has_same_queue)
            || (is_untroubled() && (is_as_generous(before, after) || is_far_from(demand, model, before, after)))
    };
    // A request that the service sends back waits in a queue, however idle that queue's own limits are.
    let uses_queues = old.limits.iter().any(|limit| limit.when_full == WhenFull::SendBack && was_short(limit));
    let service = Service { limits: old.limits.clone(), queues: old.queues.clone(), ..new.clone() };
    *model == Model { service, ..variant.clone() }
        && model.warmup.0 == 0
        && old.limits.len() == new.limits.len()
        && (old.queues == new.queues || !uses_queues)
        && old.limits.iter().zip(&new.limits).all(is_harmless)
        && !has_guards(model)
}

/// A guard or a script reads a budget, so it can tell apart two that are never short.
fn has_guards(model: &Model) -> bool {
    model.workloads.iter().any(|it| it.trigger.driver().is_some() || it.steps.iter().any(|step| step.budget.is_some()))
}

/// Whether `after` has room whenever `before` has.
fn is_as_generous(before: &Limit, after: &Limit) -> bool {
    let (old, new) = (before.quota, after.quota);
    let starts_as_high = old.start == new.start || old.start.zip(new.start).is_some_and(|(old, new)| old <= new);
    // A running bucket without a cap starts with three periods.
    let saves_as_much = old.cap == new.cap
        || (new.cap == Cap::Unlimited && matches!(old.cap, Cap::Times(times) if times <= Amount::whole(3)));
    let quota = Quota { start: old.start, cap: old.cap, ..new };
    starts_as_high && saves_as_much && *before == Limit { quota, when_full: before.when_full, ..after.clone() }
}

/// Whether a shared limit has room for this peak demand however it counts its period and its users.
fn is_far_from(demand: f64, model: &Model, before: &Limit, after: &Limit) -> bool {
    let fewest = model.people.users.as_ref().map_or(0, |users| users.range(Time::ZERO, Time::NEVER)[0]);
    let is_same_otherwise =
        *before == Limit { algorithm: before.algorithm, users_lag: before.users_lag, ..after.clone() };
    is_same_otherwise
        && before.by.is_empty()
        && before.quota == Quota { base: before.quota.base, per_user: before.quota.per_user, ..Quota::default() }
        && [before, after].iter().all(|limit| limit.algorithm.has_period() && limit.period.0 <= model.duration.0)
        && demand * PERIODS_OVERLAPPED * SPARE <= before.quota.allowance(fewest as u32).as_f64()
}
