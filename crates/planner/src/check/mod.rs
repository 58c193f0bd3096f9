//! Each limit's steady demand against its allowance, by arithmetic alone.

mod crowd;
mod demand;
mod flows;
mod hazards;
mod result;

use std::collections::BTreeSet;

use crowd::Load;
use demand::{Counter, Demand};
use flows::Flows;
pub(crate) use flows::{most_actions, rate_of_loop};
pub(crate) use hazards::{SharedBudget, shared_budgets};
use quotasim_engine::model::{Algorithm, Dimension, Hosting, Limit, Trigger, WhenFull};
use quotasim_engine::{Model, Time};
use quotasim_scenario::Scenario;
pub use result::*;

use crate::summary::LimitFigures;
use crate::{Format, Summary};

const MOST_RECKONINGS: usize = 1_000_000;
/// Beyond this the arithmetic would take far longer than the run that it is a footnote to.
const MOST_FLOWS_AFTER_A_RUN: usize = 10_000;

/// Reckons a scenario's steady demand, and what its averages hide.
pub fn estimate(scenario: &Scenario) -> Estimate {
    let model = &scenario.model;
    let demand = Demand::of(Flows::of(model));
    let mut limits: Vec<SteadyUse> = worst_moments(&demand)
        .map(|worst| SteadyUse { crosses: crossing(&demand, &worst), ..steady_use(model, &worst) })
        .collect();
    limits.sort_by(|a, b| b.used.unwrap_or(-1.0).total_cmp(&a.used.unwrap_or(-1.0)));
    let counted: BTreeSet<usize> = demand.flows.all.iter().filter(|flow| flow.rate > 0.0).map(|f| f.workload).collect();
    let not_counted = model.workloads.iter().enumerate().filter(|(index, _)| !counted.contains(index));
    let assumptions = scenario.assumptions.iter().filter(|assumption| assumption.matters);
    Estimate {
        format: Format::CURRENT,
        name: scenario.name.clone(),
        platform: scenario.platform.name.clone(),
        limits,
        warnings: hazards::all(&demand),
        not_counted: not_counted.map(|(_, workload)| workload.name.clone()).collect(),
        assumptions: assumptions.map(|taken| (taken.name().to_owned(), taken.choice().name.clone())).collect(),
    }
}

/// The limits whose steady demand is above their allowance, from workloads that do not wait for their last action.
pub(crate) fn overdrawn(model: &Model) -> Vec<SteadyUse> {
    let mut flows = Flows::of(model);
    flows.all.retain(|flow| !matches!(model.workloads[flow.root].trigger, Trigger::Loop(_)));
    let demand = Demand::of(flows);
    worst_moments(&demand).map(|worst| steady_use(model, &worst)).filter(|steady| steady.over).collect()
}

/// Those of them that dropped nothing in `result`: a reserve, a queue or a long period covered for them.
pub(crate) fn overdrawn_unseen(model: &Model, result: &Summary) -> Vec<String> {
    // The arithmetic takes as long as a small run, so it is left out where the run shows that nothing is short.
    let counted = result.duration - result.warmup;
    let may_be_short = |seen: &LimitFigures| {
        let is_cut_short = seen.peak.as_ref().is_some_and(|peak| 2.0 * peak.period > counted);
        seen.dropped.is_zero() && (seen.queued.any() || seen.peak_use > Some(1.0) || is_cut_short)
    };
    let mut all = result.limits.values().flat_map(|level| level.values()).chain(result.pacers.values());
    let is_calm = !all.any(may_be_short) && result.total.unfinished.0 <= result.total.actions.0 / 100.0;
    let people = &model.people;
    let groups = people.users.as_ref().map_or(people.homes.len(), |users| users.groups.len());
    if is_calm || model.workloads.len() * people.places.len().max(1) * groups.max(1) > MOST_FLOWS_AFTER_A_RUN {
        return Vec::new();
    }
    let limits = overdrawn(model).into_iter().map(|steady| steady.limit);
    limits.filter(|limit| result.limit(limit).is_none_or(|seen| seen.dropped.is_zero())).collect()
}

/// A limit at its fullest.
struct Worst {
    limit: usize,
    at: Time,
    load: Load,
    counter: Counter,
}

/// Tries each stretch in which the same workloads are on, at its lightest and its heaviest load.
fn worst_moments<'a>(demand: &'a Demand) -> impl Iterator<Item = Worst> + 'a {
    let model = demand.flows.model;
    let (start, end) = (Time::at(model.warmup), Time::at(model.duration));
    let changes = demand.flows.all.iter().flat_map(|flow| [model.workloads[flow.root].from, flow.until]);
    let changes: BTreeSet<Time> = changes.chain([start, end]).map(|time| time.clamp(start, end)).collect();
    // Each stretch goes through every claim, so of thousands of both only some are tried.
    let claims: usize = demand.claims.iter().map(Vec::len).sum();
    let stride = (changes.len() * claims).div_ceil(MOST_RECKONINGS).max(1);
    let stretches = changes.iter().zip(changes.iter().skip(1)).step_by(stride);
    let moments: Vec<(Time, Load)> =
        stretches.flat_map(|(&from, &until)| crowd::loads(model, from, until).map(|load| (from, load))).collect();
    (0..model.service.limits.len()).filter_map(move |limit| {
        let at_moment =
            |&(at, load): &(Time, Load)| Some(Worst { limit, at, load, counter: demand.steady(limit, load, at)? });
        moments.iter().filter_map(at_moment).max_by(|a, b| a.counter.strain().total_cmp(&b.counter.strain()))
    })
}

fn steady_use(model: &Model, Worst { limit, counter, .. }: &Worst) -> SteadyUse {
    let limit = &model.service.limits[*limit];
    let allowance = Some(counter.allowance).filter(|allowance| allowance.is_finite());
    let only_slows_loops = only_slows_loops(model, limit, counter);
    let kept = if only_slows_loops { (counter.allowance / counter.demand).min(1.0) } else { 1.0 };
    let workloads = counter.workloads.clone().sorted_by(|_, a, _, b| b.total_cmp(a));
    SteadyUse {
        limit: limit.label(),
        place: place_name(model, counter.place),
        demand: counter.demand * kept,
        allowance,
        used: allowance.filter(|allowance| *allowance > 0.0).map(|allowance| counter.demand * kept / allowance),
        over: counter.is_over() && !only_slows_loops,
        period: (limit.algorithm != Algorithm::Concurrency).then(|| limit.period.as_secs_f64()),
        bytes: limit.bytes_rounded_to.is_some(),
        crosses: None,
        workloads: workloads.map(|(index, asked)| (model.workloads[index].name.clone(), asked * kept)).collect(),
    }
}

/// A loop waits for its pacer, so nothing piles up in front of that.
fn only_slows_loops(model: &Model, limit: &Limit, counter: &Counter) -> bool {
    let is_loop = |&workload: &usize| matches!(model.workloads[workload].trigger, Trigger::Loop(_));
    limit.when_full == WhenFull::Pace && counter.workloads.keys().all(is_loop)
}

fn place_name(model: &Model, place: Option<usize>) -> Option<String> {
    let places = &model.people.places;
    place.filter(|_| places.len() > 1).map(|place| places[place].name.clone())
}

/// The nearest load at which a limit changes from fitting to not, or back.
fn crossing(demand: &Demand, worst: &Worst) -> Option<Crossing> {
    const MOST: f64 = 1e8;
    let model = demand.flows.model;
    let limit = &model.service.limits[worst.limit];
    if only_slows_loops(model, limit, &worst.counter) || (model.people.users.is_none() && model.people.homes.is_empty())
    {
        return None;
    }
    // More users only open more servers, so what counts for a server's limit is how many it holds.
    let on_demand = worst.counter.place.filter(|&place| {
        let hosting = model.people.places.get(place).map(|place| place.hosting);
        limit.by.contains(&Dimension::Server) && matches!(hosting, Some(Hosting::OnDemand { .. }))
    });
    let (of, load, now): (_, fn(f64) -> Load, _) = match (on_demand, worst.load) {
        (Some(place), load) => {
            (LoadUnit::UsersPerServer, Load::UsersPerServer, demand.flows.crowd.occupancy(place, load).fullest)
        }
        (None, Load::Homes(homes)) => (LoadUnit::Homes, Load::Homes, homes),
        (None, load) => (LoadUnit::Users, Load::Users, load.size()),
    };
    let is_over = |size: f64| demand.steady(worst.limit, load(size), worst.at).is_some_and(|counter| counter.is_over());
    let over_now = is_over(now);
    let flip = |step: fn(f64) -> f64| {
        let sizes = std::iter::successors(Some(step(now)), |&size| Some(step(size)));
        sizes.take_while(|size| (1.0..MOST).contains(size)).find(|&size| is_over(size) != over_now)
    };
    let (up, down) = (|| flip(|size| (size * 2.0).max(1.0)), || flip(|size| (size / 2.0).floor()));
    let other = if over_now { down().or_else(up) } else { up().or_else(down) }?;
    let (mut fits, mut over) = if over_now { (other, now) } else { (now, other) };
    while (fits - over).abs() > 1.0 {
        let middle = f64::midpoint(fits, over).floor();
        *(if is_over(middle) { &mut over } else { &mut fits }) = middle;
    }
    Some(Crossing { at: fits, of, over_above: over > fits })
}
