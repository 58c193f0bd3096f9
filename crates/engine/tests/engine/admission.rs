//! In any model, no limit admits more than its own algorithm allows. The trace shows some of what each admitted.

use std::collections::BTreeMap;

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Options, RequestResult, Time, TracedRequest};

use crate::random::{self, Dice, seeds};
use crate::record::trace;
use crate::shrink::check;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Admitted {
    at: Time,
    answered: Time,
    units: u64,
}

/// The charges that a request which worked is known to have paid as its last leg was sent.
fn charges<'m>(model: &'m Model, request: &TracedRequest<'_>, step: &Step) -> impl Iterator<Item = &'m Charge> {
    let legs = &model.service.calls[request.call.index()].legs;
    let levels = &legs[if step.cancel { 0 } else { legs.len() - 1 }].levels;
    let sends_back = |charge: &Charge| model.service.limits[charge.limit.index()].when_full == WhenFull::SendBack;
    levels.iter().skip(levels.iter().rposition(|level| level.iter().any(sends_back)).unwrap_or(0)).flatten()
}

fn counter(limit: &Limit, request: &TracedRequest<'_>) -> String {
    let values = limit.by.iter().map(|dimension| match dimension {
        Dimension::Server => format!("{:?}", request.server),
        Dimension::Client => format!("{:?}", request.client),
        Dimension::User => format!("{:?}", request.user),
        Dimension::Project => format!("{:?}", request.project),
        Dimension::Device => format!("{:?}", request.device),
        Dimension::Store => format!("{:?}", request.store),
        Dimension::Key => format!("{:?}", (request.store, request.key)),
        Dimension::Call => format!("{:?}", request.call),
    });
    values.collect()
}

/// The most that a quota lets through from one admission to another, both included.
fn most_between(limit: &Limit, quota: &Quota, users: u32, first: Time, last: Time) -> f64 {
    let (allowance, period) = (quota.base.as_f64() + quota.per_user.as_f64() * f64::from(users), limit.period.0);
    let refill = |from: Time| allowance * (last - from).0 as f64 / period as f64;
    let [start, closing] = [quota.start, quota.closing_balance].map(|given| given.map_or(0.0, Amount::as_f64));
    let start = start.max(quota.start_times.map_or(0.0, |times| times.as_f64() * allowance));
    match (limit.algorithm, quota.cap) {
        _ if quota.base == Amount::UNLIMITED => f64::INFINITY,
        (Algorithm::TokenBucket, Cap::Times(times)) => start.max(allowance * times.as_f64()) + closing + refill(first),
        (Algorithm::TokenBucket, Cap::At(cap)) => start.max(cap.as_f64()) + closing + refill(first),
        (Algorithm::TokenBucket, Cap::Unlimited) => start.max(3.0 * allowance) + closing + refill(Time::ZERO),
        (Algorithm::SlidingLog, _) => allowance * ((last - first).0 / period + 1) as f64,
        (Algorithm::FixedWindow, _) => allowance * (last.0 / period - first.0 / period + 1) as f64,
        (Algorithm::AnchoredWindow, _) => allowance * ((last - first).0.div_ceil(period) + 1) as f64,
        (Algorithm::Concurrency | Algorithm::Held, _) => allowance,
    }
}

/// The greatest part of what it may admit that one counter did.
fn fullest(limit: &Limit, users: u32, admitted: &[Admitted]) -> f64 {
    let quotas = || limit.place_quotas.iter().map(|(_, quota)| quota).chain([&limit.quota]);
    let mut fullest = 0.0_f64;
    for (position, last) in admitted.iter().enumerate() {
        let mut units = last.units;
        for first in admitted[..position].iter().rev().take(200) {
            units +=
                if limit.algorithm == Algorithm::Concurrency && first.answered <= last.at { 0 } else { first.units };
            let most = quotas().map(|quota| most_between(limit, quota, users, first.at, last.at)).fold(0.0, f64::max);
            fullest = fullest.max(units as f64 / most);
        }
    }
    fullest
}

/// The algorithms of the limits that admitted all that they might.
fn checked_run(model: &Model, seed: u64) -> Option<Vec<Algorithm>> {
    let mut admitted = BTreeMap::<_, Vec<Admitted>>::new();
    let outcome = trace(model, Options { seed, series: true, ..Options::default() }, 20_000, |request| {
        let workload = &model.workloads[request.workload.index()];
        let (RequestResult::Ok, Some(at), Some(answered)) = (request.verdict, request.sent, request.answered) else {
            return;
        };
        // A row's trace does not say which of its workload's steps it took.
        let step = &workload.steps[request.step as usize - 1];
        for charge in charges(model, request, step).filter(|_| workload.owners != Owners::Rows) {
            let limit = &model.service.limits[charge.limit.index()];
            if limit.device_type.is_none_or(|kind| request.device.is_some_and(|device| device.0 == kind)) {
                let each = match limit.counts {
                    _ if limit.is_lifted || limit.quota.per_server.0 > 0 || limit.algorithm == Algorithm::Held => {
                        continue;
                    }
                    Measure::Requests => step.units.into(),
                    Measure::Bytes(to) => request.size.0.next_multiple_of(to.0),
                    // The trace does not have these.
                    Measure::Copies | Measure::Amount(_) => continue,
                };
                // Counted from the start of the first window on the clock.
                let one = Admitted { at: at + model.phase(limit), answered, units: each * u64::from(charge.cost) };
                admitted.entry((charge.limit, counter(limit, request))).or_default().push(one);
            }
        }
    })?;
    let users = outcome.series?.bins.iter().map(|bin| bin.users).max()?;
    let mut filled = Vec::new();
    for ((id, counter), mut admitted) in admitted {
        let limit = &model.service.limits[id.index()];
        admitted.sort();
        let fullest = fullest(limit, users, &admitted);
        assert!(fullest <= 1.0 + 1e-9, "{} admitted {fullest} of what it may at counter {counter}", limit.name);
        filled.extend((fullest >= 1.0).then_some(limit.algorithm));
    }
    Some(filled)
}

#[test]
fn no_limit_admits_more_than_its_algorithm_allows() {
    let runs = seeds(1000).filter_map(|seed| check(&random::rich(&mut Dice::new(seed)), seed, checked_run));
    let filled: Vec<Algorithm> = runs.flatten().collect();
    use Algorithm::*;
    for algorithm in [TokenBucket, SlidingLog, FixedWindow, AnchoredWindow, Concurrency] {
        assert!(filled.contains(&algorithm), "no {algorithm:?} came up to its bound");
    }
}
