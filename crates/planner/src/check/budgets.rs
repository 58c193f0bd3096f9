//! The servers' own budgets, against the limits that they share.

use std::collections::BTreeSet;

use quotasim_engine::model::{Dimension, Limit, Measure, Owners};
use quotasim_engine::{Model, Time};

use super::census::{Census, Occupancy, Population};
use super::counters::{allowance, quota};
use super::{Warning, WarningKind};

/// A budget that each server has, and the limit that all of them then share with other callers.
#[derive(Debug)]
pub(crate) struct SharedBudget {
    /// The index of the servers' limit.
    pub(crate) own: usize,
    /// The index of the shared limit.
    pub(crate) shared: usize,
    /// The users at the peak, where `servers` and `allowance` are taken too.
    pub(crate) users: f64,
    pub(crate) servers: f64,
    /// The sum of the servers' budgets, in one period of the shared limit.
    pub(crate) together: f64,
    pub(crate) allowance: f64,
    /// The indices of the clients' workloads that use the shared limit.
    pub(crate) jobs: BTreeSet<usize>,
    /// The least allowance while the jobs run.
    pub(crate) least_allowance: f64,
}

/// The pairs of a server's limit and a shared one that a model's calls pass through.
pub(crate) fn shared_budgets(model: &Model) -> Vec<SharedBudget> {
    budgets(model, &Census::take(model).population())
}

pub(super) fn warnings(model: &Model, population: &Population) -> Vec<Warning> {
    let warning = |budget: SharedBudget| Warning {
        kind: WarningKind::ServersTogether,
        limit: model.service.limits[budget.shared].path(),
        place: None,
        workloads: charged_workloads(model, budget.own).map(|index| model.workloads[index].name.clone()).collect(),
        demand: budget.together.round(),
        room: budget.allowance,
        queue: 0,
        bytes: false,
        unit: None,
    };
    budgets(model, population).into_iter().filter(|budget| budget.together > budget.allowance).map(warning).collect()
}

fn charged_workloads(model: &Model, limit: usize) -> impl Iterator<Item = usize> + '_ {
    (0..model.workloads.len()).filter(move |&index| {
        let workload = &model.workloads[index];
        let mut charges = workload.steps.iter().flat_map(|step| model.service.charges(step));
        workload.owners != Owners::Rows && charges.any(|charge| charge.limit.index() == limit)
    })
}

fn budgets(model: &Model, population: &Population) -> Vec<SharedBudget> {
    let limits = &model.service.limits;
    let is_reached = |(index, limit): (usize, &Limit)| {
        let counts_requests =
            limit.algorithm.has_period() && limit.counts == Measure::Requests && limit.quota.per_server.0 == 0;
        counts_requests && charged_workloads(model, index).next().is_some()
    };
    let is_reached: Vec<bool> = limits.iter().enumerate().map(is_reached).collect();
    let mut pairs = BTreeSet::new();
    for leg in model.service.calls.iter().flat_map(|call| &call.legs) {
        let charged = leg.charges().map(|charge| charge.limit.index()).filter(|&limit| is_reached[limit]);
        for own in charged.clone().filter(|&own| limits[own].by == [Dimension::Server]) {
            pairs.extend(
                charged
                    .clone()
                    .filter(|&shared| limits[shared].by.is_empty() && !limits[shared].is_lifted)
                    .map(|shared| (own, shared)),
            );
        }
    }
    let budget = |(own, shared): (usize, usize)| {
        let of_place = |(place, there): (usize, &Occupancy)| {
            there.servers * allowance(quota(&limits[own], Some(place)), there.users / there.servers.max(1.0))
        };
        let periods = limits[shared].period.as_secs_f64() / limits[own].period.as_secs_f64();
        let is_job = |index: &usize| matches!(model.workloads[*index].owners, Owners::Clients(_));
        let jobs: BTreeSet<usize> = charged_workloads(model, shared).filter(is_job).collect();
        let fewest = jobs.iter().filter_map(|&job| {
            let job = &model.workloads[job];
            Some(model.people.users.as_ref()?.range(job.from, job.until.min(Time::at(model.duration)))[0] as f64)
        });
        SharedBudget {
            own,
            shared,
            users: population.users,
            servers: population.places.iter().map(|there| there.servers).sum(),
            together: population.places.iter().enumerate().map(of_place).sum::<f64>() * periods,
            allowance: allowance(limits[shared].quota, population.users),
            least_allowance: allowance(limits[shared].quota, fewest.fold(population.users, f64::min)),
            jobs,
        }
    };
    pairs.into_iter().map(budget).filter(|budget| budget.allowance.is_finite() && budget.together.is_finite()).collect()
}
