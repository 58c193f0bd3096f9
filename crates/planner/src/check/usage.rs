//! The steady demand on a limit's busiest counter in one period.

use std::ops::Range;

use indexmap::IndexMap;
use quotasim_engine::model::{Dimension, Limit, Trigger};
use quotasim_engine::{Model, Span, Time};

use super::census::Population;
use super::counters::{Class, Cohort, Reach, classify};
use super::shapes::{self, Weight};
use super::steady::Traffic;

/// Demand this near to the allowance fits: a request more or less at the edge of a run must not decide.
pub(super) const TOLERANCE: f64 = 0.002;

/// The demand on one class of counters, ready to be scaled to any load.
#[derive(Debug)]
pub(super) struct Usage {
    pub(super) class: Class,
    terms: Vec<Term>,
}

#[derive(Debug)]
struct Term {
    workload: usize,
    reach: Reach,
    /// One owner's demand: in a second at first, and in the fullest period after `in_fullest_period`.
    units: f64,
    during: Range<Time>,
}

/// The usage of every class of counters, by limit.
pub(super) fn by_limit<'a>(
    model: &Model,
    traffic: impl IntoIterator<Item = &'a Traffic>,
    population: &Population,
) -> Vec<Vec<Usage>> {
    let mut classes = IndexMap::<Class, Vec<Term>>::new();
    for (flow, times) in traffic.into_iter().flat_map(|traffic| &traffic.flows) {
        for (class, reach) in classify(model, &flow.source) {
            let term = |during: &Range<Time>| Term {
                workload: flow.source.workload,
                reach,
                units: flow.units,
                during: during.start.max(Time::at(model.warmup).min(during.end))..during.end,
            };
            classes.entry(class).or_default().extend(times.iter().map(term).filter(|term| !term.during.is_empty()));
        }
    }
    let mut limits: Vec<Vec<Usage>> = model.service.limits.iter().map(|_| Vec::new()).collect();
    let weights = shapes::weights(model);
    for (class, terms) in classes {
        limits[class.limit].push(Usage::in_fullest_period(model, class, terms, population, &weights));
    }
    limits
}

/// The class with the greatest use, or for a limit that is off with the greatest demand.
pub(super) fn busiest<'a>(model: &Model, classes: &'a [Usage], population: &Population) -> Option<&'a Usage> {
    let load = |usage: &'a Usage| {
        let (demand, allowance) = (usage.demand(model, population), usage.class.allowance(model, population));
        (demand > 0.0).then(|| (usage, if allowance.is_finite() { demand / allowance.max(1e-9) } else { demand }))
    };
    let fullest = classes.iter().filter_map(load).reduce(|most, next| if next.1 > most.1 { next } else { most });
    fullest.map(|(usage, _)| usage)
}

impl Usage {
    /// Workloads add up only as far as one period holds them both.
    fn in_fullest_period(
        model: &Model,
        class: Class,
        mut terms: Vec<Term>,
        population: &Population,
        weights: &[Option<Weight>],
    ) -> Self {
        let limit = &model.service.limits[class.limit];
        let is_instant = !limit.algorithm.has_period();
        let period = if is_instant { Span(1) } else { limit.period };
        let weight_of = |shaped: Option<usize>| weights[shaped?].as_ref();
        let overlap = |during: &Range<Time>, shaped: Option<usize>, from: Time| {
            let both = during.start.max(from)..during.end.min(from + period);
            let weight = weight_of(shaped).filter(|_| !both.is_empty()).map_or(1.0, |weight| weight.mean(both.clone()));
            weight * (both.end - both.start).0 as f64 / period.0 as f64
        };
        let shaped = |term: &Term| weights[term.workload].is_some().then_some(term.workload);
        let mut rates = IndexMap::<(u64, u64, Option<usize>), f64>::new();
        for term in &terms {
            let rate = rates.entry((term.during.start.0, term.during.end.0, shaped(term))).or_default();
            *rate += term.units * term.reach.owners(model, population);
        }
        let asked = |from| {
            rates
                .iter()
                .map(|(&(start, end, shaped), rate)| rate * overlap(&(Time(start)..Time(end)), shaped, from))
                .sum()
        };
        let ends = rates.keys().filter(|key| key.1 != Time::NEVER.0).map(|key| Time(key.1.saturating_sub(period.0)));
        let of_shapes = rates.keys().filter_map(|key| weight_of(key.2)).flat_map(|weight| weight.starts(period));
        let starts = rates.keys().map(|key| Time(key.0)).chain(ends).chain(of_shapes).map(|from| (from, asked(from)));
        let from = starts.max_by(|a: &(Time, f64), b| a.1.total_cmp(&b.1)).map_or(Time::ZERO, |(from, _)| from);
        for term in &mut terms {
            let life = life(model, limit, &class, &model.workloads[term.workload].trigger);
            let seconds = if is_instant { 1.0 } else { period.as_secs_f64() };
            term.units *= (seconds * overlap(&term.during, shaped(term), from))
                .min(life.map_or(f64::INFINITY, Span::as_secs_f64));
        }
        terms.retain(|term| term.units > 0.0);
        Self { class, terms }
    }

    pub(super) fn demand(&self, model: &Model, population: &Population) -> f64 {
        self.terms.iter().map(|term| term.units * term.reach.owners(model, population)).sum()
    }

    /// The demand by workload index, the greatest first.
    pub(super) fn by_workload(&self, model: &Model, population: &Population) -> IndexMap<usize, f64> {
        let mut workloads = IndexMap::<usize, f64>::new();
        for term in &self.terms {
            *workloads.entry(term.workload).or_default() += term.units * term.reach.owners(model, population);
        }
        workloads.sort_by(|_, a, _, b| b.total_cmp(a));
        workloads
    }

    /// A loop waits for its pacer or its pool, so no backlog grows at one that only loops use.
    pub(super) fn only_slows_loops(&self, model: &Model) -> bool {
        !model.service.limits[self.class.limit].is_charged()
            && self.terms.iter().all(|term| matches!(model.workloads[term.workload].trigger, Trigger::Loop(_)))
    }

    pub(super) fn is_over(&self, model: &Model, population: &Population, tolerance: f64) -> bool {
        self.demand(model, population) > self.class.allowance(model, population) * (1.0 + tolerance)
            && !self.only_slows_loops(model)
            && !model.service.limits[self.class.limit].is_lifted
    }
}

/// How long the owner of a counter has to fill it, if it may leave within a period. A long session counts, not the
/// mean one, except for what is asked once a visit.
fn life(model: &Model, limit: &Limit, class: &Class, trigger: &Trigger) -> Option<Span> {
    match class.owner? {
        _ if !limit.algorithm.has_period() => None,
        Cohort::Users { .. } if limit.by.contains(&Dimension::User) => {
            let session = model.people.users.as_ref()?.session?;
            let is_once = matches!(trigger, Trigger::Arrival | Trigger::Departure);
            Some(if is_once { session.mean() } else { session.quantile(0.99) })
        }
        Cohort::Servers { place } => model.people.places[place].lifetime.map(|round| round.quantile(0.99)),
        _ => None,
    }
}
