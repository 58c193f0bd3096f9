//! Each limit's steady demand against its allowance, measured on short runs of the engine that enforce no limit.
//!
//! A `census` counts the users and servers at the peak. Each of the `clusters` of workloads is run among fewer people,
//! which gives the `flows` of one owner. The classes of `counters` say how many owners reach a counter, and `usage` is
//! the product. The `moments` at which requests come together are run by themselves, as `bursts`.

mod budgets;
mod bursts;
mod census;
mod clusters;
mod counters;
mod crossing;
mod flows;
mod meter;
mod moments;
mod result;
mod shapes;
mod small_model;
mod steady;
mod timing;
mod usage;

use std::collections::BTreeSet;

pub(crate) use budgets::{SharedBudget, shared_budgets};
use census::{Census, Population};
use clusters::Cluster;
use counters::Reach;
use indexmap::IndexMap;
use quotasim_engine::Model;
use quotasim_engine::model::Algorithm;
use quotasim_scenario::Scenario;
use rayon::prelude::*;
pub use result::*;
use steady::Traffic;
pub(crate) use steady::rate_of_loop;
use usage::Usage;

use crate::Format;

/// The work allowed for some runs, in charges: in total, and the least and the most for one run.
struct WorkBudget {
    all: f64,
    least: f64,
    most: f64,
}

const STEADY: WorkBudget = WorkBudget { all: 2_400_000.0, least: 8_000.0, most: 800_000.0 };
const BURSTS: WorkBudget = WorkBudget { all: 200_000.0, least: 500.0, most: 40_000.0 };

impl WorkBudget {
    fn for_each_of(&self, runs: usize) -> f64 {
        (self.all / runs as f64).clamp(self.least, self.most)
    }
}

/// Measures a scenario's steady demand at its peak load, its conflicts, and its bursts.
pub fn estimate(scenario: &Scenario) -> Estimate {
    let model = &scenario.model;
    let (census, measured) = rayon::join(|| Census::take(model), || measure(model));
    let population = census.population();
    let classes = usage::by_limit(model, measured.iter().map(|(_, traffic)| traffic), &population);
    let of_limit = |classes: &Vec<Usage>| {
        let busiest = usage::busiest(model, classes, &population)?;
        let search = crossing::CrossingSearch { model, census: &census, measured: &measured, busiest, classes };
        Some(steady_use(model, busiest, &population, search.crossing()))
    };
    let mut limits: Vec<SteadyUse> = classes.par_iter().filter_map(of_limit).collect();
    limits.sort_by(|a, b| b.over.cmp(&a.over).then(b.used.unwrap_or(-1.0).total_cmp(&a.used.unwrap_or(-1.0))));
    let flows = measured.iter().flat_map(|(_, traffic)| &traffic.flows);
    let counted: BTreeSet<usize> = flows.map(|(flow, _)| flow.source.workload).collect();
    let not_counted = model.workloads.iter().enumerate().filter(|(index, _)| !counted.contains(index));
    let reached: BTreeSet<_> = model.workloads.iter().flat_map(|workload| model.limits_of(workload)).collect();
    let held = reached.into_iter().filter(|id| model.service.limits[id.index()].algorithm == Algorithm::Held);
    Estimate {
        format: Format::CURRENT,
        name: scenario.name.clone(),
        platform: scenario.platform.name.clone(),
        load: small_model::peak_load(model).map(|(at, of)| Load {
            at,
            of,
            servers: population.places.iter().map(|place| place.servers).sum::<f64>().round(),
        }),
        limits,
        conflicts: conflicts(model, &measured, &population),
        warnings: warnings(model, &census),
        not_counted: not_counted.map(|(_, workload)| workload.name.clone()).collect(),
        not_estimated: held.map(|id| model.service.limits[id.index()].path()).collect(),
        assumptions: crate::sensitivity::choices(scenario),
    }
}

fn measure(model: &Model) -> Vec<(Cluster, Traffic)> {
    let (clusters, people) = (clusters::all(model), small_model::at_peak(model));
    let work = STEADY.for_each_of(clusters.len());
    let traffic: Vec<Traffic> = clusters.par_iter().map(|of| steady::measure(model, &people, of, work)).collect();
    clusters.into_iter().zip(traffic).collect()
}

fn warnings(model: &Model, census: &Census) -> Vec<Warning> {
    let moments = moments::all(model);
    let work = BURSTS.for_each_of(moments.len());
    let found: Vec<Warning> = moments.par_iter().flat_map(|of| bursts::warnings(model, census, of, work)).collect();
    // Moments that differ only in their load, or in unrelated workloads, give the same warning.
    let mut worst = IndexMap::new();
    for warning in found.into_iter().chain(budgets::warnings(model, &census.population())) {
        let subject = (warning.kind, warning.limit.clone(), warning.place.clone(), warning.workloads.clone());
        let known = worst.entry(subject).or_insert_with(|| warning.clone());
        if warning.demand - warning.room > known.demand - known.room {
            *known = warning;
        }
    }
    worst.into_values().collect()
}

fn steady_use(model: &Model, usage: &Usage, population: &Population, crosses: Option<Crossing>) -> SteadyUse {
    let limit = &model.service.limits[usage.class.limit];
    let allowance = Some(usage.class.allowance(model, population)).filter(|allowance| allowance.is_finite());
    let (demand, workloads) = (rounded(usage.demand(model, population)), usage.by_workload(model, population));
    SteadyUse {
        limit: limit.label(),
        place: place_name(model, usage.class.place(model)),
        demand,
        allowance,
        used: allowance.filter(|allowance| *allowance > 0.0).map(|allowance| demand / allowance),
        over: usage.is_over(model, population, usage::TOLERANCE),
        period: limit.algorithm.has_period().then(|| limit.period.as_secs_f64()),
        bytes: limit.counts.is_bytes(),
        unit: model.service.unit_of(limit).map(str::to_owned),
        crosses,
        workloads: (workloads.into_iter())
            .map(|(index, asked)| (model.workloads[index].name.clone(), rounded(asked)))
            .collect(),
    }
}

/// Each workload's conflicts, in the cluster in which it has the most.
fn conflicts(model: &Model, measured: &[(Cluster, Traffic)], population: &Population) -> Vec<Conflicts> {
    let mut all = Vec::new();
    for (_, traffic) in measured {
        for (index, totals) in traffic.totals.iter().filter(|(_, totals)| totals.conflicts > 0.0) {
            let flows = traffic.flows.iter().map(|(flow, _)| flow).filter(|flow| flow.source.workload == *index);
            let charges: f64 =
                flows.map(|of| of.charges * Reach::all(model, &of.source).owners(model, population)).sum();
            all.push(Conflicts {
                workload: model.workloads[*index].name.clone(),
                per_minute: rounded(60.0 * charges * totals.conflicts / totals.charges.max(1.0)),
                per_request: rounded(totals.conflicts / totals.requests.max(1.0)),
                growing: totals.diverges(),
            });
        }
    }
    all.sort_by(|a, b| b.per_minute.total_cmp(&a.per_minute));
    let mut seen = BTreeSet::new();
    all.retain(|conflicts| seen.insert(conflicts.workload.clone()));
    all
}

/// Rounds to nine digits, which hides floating-point error.
fn rounded(value: f64) -> f64 {
    format!("{value:.8e}").parse().unwrap_or(value)
}

fn place_name(model: &Model, place: Option<usize>) -> Option<String> {
    let places = &model.people.places;
    place.filter(|_| places.len() > 1).map(|place| places[place].name.clone())
}
