//! The moments that a steady demand does not show.

use std::collections::BTreeSet;

use quotasim_engine::model::{Algorithm, Cap, Dimension, Hosting, Limit, Trigger, WhenFull, Workload};
use quotasim_engine::{Model, Span, Time};

use super::crowd::{self, Load};
use super::demand::{self, Claim, Counter, Demand};
use super::flows::{Cohort, Flows};
use super::{Hazard, Warning, place_name};

/// A budget that each server has, and the limit that all of them then share with other callers.
#[derive(Debug)]
pub(crate) struct SharedBudget {
    /// The servers' limit, by its position.
    pub(crate) own: usize,
    /// The shared one.
    pub(crate) shared: usize,
    /// The users at the peak.
    pub(crate) users: f64,
    /// The servers then.
    pub(crate) servers: f64,
    /// What their budgets add up to, in a period of the shared limit.
    pub(crate) together: f64,
    /// The shared allowance then.
    pub(crate) allowance: f64,
    /// The workloads of clients that use the shared limit, by their positions.
    pub(crate) jobs: BTreeSet<usize>,
    /// The least allowance while they run.
    pub(crate) least_allowance: f64,
}

pub(super) fn all(demand: &Demand) -> Vec<Warning> {
    let model = demand.flows.model;
    let together = budgets(demand).into_iter().filter(|budget| budget.together > budget.allowance).map(|budget| {
        let askers: BTreeSet<usize> = demand.claims[budget.own].iter().map(|claim| claim.flow.workload).collect();
        Warning {
            kind: Hazard::ServersTogether,
            limit: model.service.limits[budget.shared].path(),
            place: None,
            workloads: askers.into_iter().map(|index| model.workloads[index].name.clone()).collect(),
            demand: budget.together,
            room: budget.allowance,
            queue: 0,
            bytes: false,
        }
    });
    join_storms(demand).into_iter().chain(bursts(demand)).chain(together).collect()
}

/// The pairs of a server's limit and a shared one that a model's calls pass through.
pub(crate) fn shared_budgets(model: &Model) -> Vec<SharedBudget> {
    budgets(&Demand::of(Flows::of(model)))
}

fn budgets(demand: &Demand) -> Vec<SharedBudget> {
    let model = demand.flows.model;
    let (limits, load) = (&model.service.limits, crowd::peak(model));
    let is_reached = |limit: usize| !demand.claims[limit].is_empty() && rate_limits(&limits[limit]);
    let mut pairs = BTreeSet::new();
    for leg in model.service.calls.iter().flat_map(|call| &call.legs) {
        let charged = leg.charges().map(|charge| charge.limit.index()).filter(|&limit| is_reached(limit));
        for own in charged.clone().filter(|&own| limits[own].by == [Dimension::Server]) {
            pairs.extend(charged.clone().filter(|&shared| limits[shared].by.is_empty()).map(|shared| (own, shared)));
        }
    }
    let places = || (0..model.people.places.len()).map(|place| (place, demand.flows.crowd.occupancy(place, load)));
    let budget = |(own, shared): (usize, usize)| {
        let of_place = |(place, there): (usize, crowd::Occupancy)| {
            let quota = demand::quota(&limits[own], Some(place));
            there.servers * demand::allowance(quota, there.users / there.servers.max(1.0))
        };
        let periods = limits[shared].period.as_secs_f64() / limits[own].period.as_secs_f64();
        let by_clients =
            demand.claims[shared].iter().filter(|claim| matches!(claim.flow.actors, Cohort::Clients { .. }));
        let jobs: BTreeSet<usize> = by_clients.map(|claim| claim.flow.workload).collect();
        let fewest = jobs.iter().map(|&job| {
            let job = &model.workloads[job];
            crowd::loads(model, job.from, job.until.min(Time::at(model.duration)))[0].size()
        });
        SharedBudget {
            own,
            shared,
            users: load.size(),
            servers: places().map(|(_, there)| there.servers).sum(),
            together: places().map(of_place).sum::<f64>() * periods,
            allowance: demand::allowance(limits[shared].quota, load.size()),
            least_allowance: demand::allowance(limits[shared].quota, fewest.fold(load.size(), f64::min)),
            jobs,
        }
    };
    pairs.into_iter().map(budget).filter(|budget| budget.allowance.is_finite() && budget.together.is_finite()).collect()
}

fn rate_limits(limit: &Limit) -> bool {
    limit.algorithm != Algorithm::Concurrency && limit.bytes_rounded_to.is_none()
}

/// What a server's first users and its own start ask, against what it opens with and gains as they come.
fn join_storms(demand: &Demand) -> Vec<Warning> {
    let model = demand.flows.model;
    let mut warnings = Vec::new();
    for (index, place) in model.people.places.iter().enumerate() {
        let (users, fill_time) = match place.hosting {
            Hosting::OnDemand { capacity, fill_time } => (crowd::peak(model).size().min(capacity.into()), fill_time),
            Hosting::Fleet(_) if crowd::waves(model) == 0.0 => continue,
            Hosting::Fleet(_) => (demand.flows.crowd.occupancy(index, crowd::peak(model)).fullest, Span::ZERO),
        };
        let on_arrival = |claim: &Claim| {
            let is_here = demand::place(claim.flow.actors) == Some(index);
            f64::from(
                is_here && model.workloads[claim.flow.root].trigger == Trigger::Arrival && !is_paced(model, claim),
            )
        };
        for (position, limit) in model.service.limits.iter().enumerate() {
            if limit.by == [Dimension::Server]
                && let Some(counter) = demand.busiest(position, Load::UsersPerServer(users), on_arrival)
            {
                let start = counter
                    .quota
                    .first_balance(counter.quota.allowance(0))
                    .filter(|_| limit.algorithm == Algorithm::TokenBucket);
                let start = start.map_or_else(|| at_once(limit, &counter), |start| start.as_f64());
                let warning = warning(model, Hazard::JoinStorm, limit, &counter, start, fill_time);
                warnings.extend(Some(warning).filter(|warning| warning.demand > warning.room));
            }
        }
    }
    warnings
}

/// For each moment at which workloads fire together, the limit that it strains most.
fn bursts(demand: &Demand) -> Vec<Warning> {
    let model = demand.flows.model;
    let mut groups = BTreeSet::new();
    for (index, workload) in model.workloads.iter().enumerate() {
        let first = match &workload.trigger {
            Trigger::InPhase { phase, .. } => Some(*phase),
            Trigger::At(times) => times.first().copied(),
            Trigger::Every { .. } | Trigger::Rate { .. } => None,
            _ => continue,
        };
        let together = |&other: &usize| other == index || first.is_some_and(|at| fires_at(&model.workloads[other], at));
        groups.insert((0..model.workloads.len()).filter(together).collect::<Vec<_>>());
    }
    let strain = |warning: &Warning| warning.demand / warning.room.max(1e-9);
    let worst = |group: Vec<usize>| {
        let has = |is: fn(&Trigger) -> bool| group.iter().any(|&index| is(&model.workloads[index].trigger));
        let in_phase = has(|trigger| matches!(trigger, Trigger::InPhase { .. }));
        let all_owners = in_phase || has(|trigger| matches!(trigger, Trigger::At(_)));
        let load = crowd::peak(model);
        let at_limit = |(position, limit): (usize, &Limit)| {
            let firings = |claim: &Claim| {
                let fires = f64::from(group.binary_search(&claim.flow.workload).is_ok() && !is_paced(model, claim));
                // Where each owner fires by itself, only one firing's actions come together.
                if all_owners || fires == 0.0 {
                    fires
                } else {
                    fires / demand.owners_at_one_counter(claim, load).max(1.0)
                }
            };
            let counter = demand.busiest(position, load, firings).filter(|counter| counter.allowance.is_finite())?;
            let kind = if in_phase { Hazard::InPhase } else { Hazard::Burst };
            Some(warning(model, kind, limit, &counter, at_once(limit, &counter), Span::ZERO))
        };
        let limits = model.service.limits.iter().enumerate().filter(|(_, l)| l.algorithm != Algorithm::Concurrency);
        let worst = limits.filter_map(at_limit).max_by(|a, b| strain(a).total_cmp(&strain(b)))?;
        (in_phase || worst.demand > worst.room).then_some(worst)
    };
    groups.into_iter().filter_map(worst).collect()
}

fn fires_at(workload: &Workload, at: Time) -> bool {
    match &workload.trigger {
        Trigger::InPhase { interval, phase } => at >= *phase && (at - *phase).0.is_multiple_of(interval.0),
        Trigger::At(times) => times.binary_search(&at).is_ok(),
        _ => false,
    }
}

fn is_paced(model: &Model, claim: &Claim) -> bool {
    model.workloads[claim.flow.workload].steps.iter().any(|step| step.pace.is_some())
}

/// What a rested counter gives at one instant. A bucket without a cap is given one period's refill.
fn at_once(limit: &Limit, counter: &Counter) -> f64 {
    match (limit.algorithm, counter.quota.cap) {
        (Algorithm::TokenBucket, Cap::Times(times)) => counter.allowance * times.as_f64(),
        (Algorithm::TokenBucket, Cap::At(cap)) => cap.as_f64(),
        _ => counter.allowance,
    }
}

/// `over` is how long the firings take to come, before their own delays.
fn warning(model: &Model, kind: Hazard, limit: &Limit, counter: &Counter, balance: f64, over: Span) -> Warning {
    let workloads = || counter.workloads.keys().map(|&index| &model.workloads[index]);
    let spread = |workload: &Workload| {
        let delay = workload.delay.map_or(0, |delay| delay.quantile(0.99).0 - delay.quantile(0.01).0);
        Span(delay) + Span(workload.gap.map_or(0, |gap| gap.mean().0).saturating_mul(workload.count.into()))
    };
    let periods = (over + workloads().map(spread).min().unwrap_or_default()).as_secs_f64() / limit.period.as_secs_f64();
    let gained = if limit.algorithm == Algorithm::TokenBucket { periods } else { periods.floor() };
    Warning {
        kind,
        limit: limit.path(),
        place: place_name(model, counter.place),
        workloads: workloads().map(|workload| workload.name.clone()).collect(),
        demand: counter.demand.round(),
        room: (balance + counter.allowance * gained).floor(),
        queue: if let WhenFull::Wait(queue) = limit.when_full { model.service.queues[queue.index()].length } else { 0 },
        bytes: limit.bytes_rounded_to.is_some(),
    }
}
