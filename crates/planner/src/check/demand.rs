//! What flows ask of each limit's busiest counter.

use indexmap::IndexMap;
use quotasim_engine::model::{Algorithm, Dimension, Leg, Limit, Quota, Step, Template, Trigger, Variable, WhenFull};
use quotasim_engine::{Amount, Time, Varying};

use super::crowd::{Load, QUANTILES, quantile};
use super::flows::{Cohort, Flow, Flows};

/// One flow's use of one limit, through one leg of one step.
#[derive(Debug)]
pub(super) struct Claim<'a> {
    pub(super) flow: Flow,
    step: &'a Step,
    /// If the caller's cache may answer in its place, the position of those that read the same key.
    cached: Option<usize>,
    /// The limit's units for each action.
    units: f64,
    /// Claims with the same class meet at the same counters.
    class: usize,
    split: Split,
}

/// What divides a claim among counters.
#[derive(Clone, Copy, Debug, Default)]
struct Split {
    by_server: bool,
    by_client: bool,
    by_user: bool,
    by_home: bool,
    by_device: bool,
    team_size: Option<f64>,
    /// The busiest counter's share of what is left.
    share: f64,
}

/// A limit's busiest counter.
#[derive(Clone, Debug)]
pub(super) struct Counter {
    /// What is asked of it, in the limit's units.
    pub(super) demand: f64,
    /// Its allowance for a period; infinite if the limit is off.
    pub(super) allowance: f64,
    pub(super) quota: Quota,
    /// The place of its server, for a limit by server.
    pub(super) place: Option<usize>,
    /// The demand, by the workloads' positions.
    pub(super) workloads: IndexMap<usize, f64>,
}

impl Counter {
    pub(super) fn is_over(&self) -> bool {
        self.demand > self.allowance * (1.0 + 1e-9)
    }

    /// Orders counters by their use, and those of a limit that is off by their demand.
    pub(super) fn strain(&self) -> f64 {
        if self.allowance.is_finite() { self.demand / self.allowance.max(1e-9) } else { self.demand }
    }
}

/// Every claim on every limit.
#[derive(Debug)]
pub(super) struct Demand<'a> {
    pub(super) flows: Flows<'a>,
    pub(super) claims: Vec<Vec<Claim<'a>>>,
    /// For each key that a cache may answer, the flows that read it.
    readers: Vec<Vec<Flow>>,
}

impl<'a> Demand<'a> {
    pub(super) fn of(flows: Flows<'a>) -> Self {
        let model = flows.model;
        let mut claims: Vec<Vec<Claim<'a>>> = model.service.limits.iter().map(|_| Vec::new()).collect();
        let (mut classes, mut readers) = (IndexMap::new(), IndexMap::<_, Vec<Flow>>::new());
        for &flow in &flows.all {
            for step in &model.workloads[flow.workload].steps {
                let retried = if step.retry.attempts == Some(1) { 0.0 } else { model.service.failure_rate.0 };
                let requests = f64::from(step.count) * step.chance.0 * (1.0 + retried);
                let legs = model.service.legs(step).iter();
                let key = (step.use_cache && legs.clone().any(|leg| leg.cacheable)).then(|| {
                    let entry = readers.entry((step.store, format!("{:?}", step.key)));
                    let position = entry.index();
                    entry.or_default().push(flow);
                    position
                });
                let charges = legs.flat_map(|leg| leg.charges().map(move |charge| (leg, charge)));
                let charges = charges.map(|(leg, charge)| {
                    let units = f64::from(charge.cost) * units(&model.service.limits[charge.limit.index()], step, leg);
                    (charge.limit.index(), units, key.filter(|_| leg.cacheable))
                });
                for (index, units, cached) in charges.chain(step.pace.map(|pacer| (pacer.index(), 1.0, None))) {
                    let limit = &model.service.limits[index];
                    if limit.device_type.is_none_or(|only| device_type(flow.actors) == Some(only)) {
                        let split = split(&flows, &flow, step, &limit.by);
                        let next = classes.len();
                        let class = *classes.entry(class(&flows, &flow, step, limit, split)).or_insert(next);
                        claims[index].push(Claim { flow, step, cached, units: units * requests, class, split });
                    }
                }
            }
        }
        Self { flows, claims, readers: readers.into_values().collect() }
    }

    /// A limit's busiest counter over one period of steady traffic; for a limit of concurrency, at one instant.
    pub(super) fn steady(&self, limit: usize, load: Load, at: Time) -> Option<Counter> {
        let of = &self.flows.model.service.limits[limit];
        let seconds = if of.algorithm == Algorithm::Concurrency { 1.0 } else { of.period.as_secs_f64() };
        let (mut let_through, mut reads) = (IndexMap::new(), IndexMap::new());
        self.busiest(limit, load, |claim| {
            if !self.flows.is_on(&claim.flow, at) {
                return 0.0;
            }
            let steps = self.flows.model.workloads[claim.flow.workload].steps.iter();
            let pacers = steps.filter_map(|step| step.pace).filter(|_| of.when_full != WhenFull::Pace);
            let paced = pacers.map(|pacer| {
                *let_through.entry(pacer).or_insert_with(|| {
                    self.steady(pacer.index(), load, at).map_or(1.0, |pacer| pacer.allowance / pacer.demand)
                })
            });
            let misses = claim.cached.map_or(1.0, |key| {
                let cache = (key, claim.flow.actors, self.flows.shards[claim.flow.root].to_bits(), claim.step.count);
                self.misses(claim, *reads.entry(cache).or_insert_with(|| self.reads(claim, key, load, at)))
            });
            claim.flow.rate * seconds * paced.fold(1.0, f64::min) * misses
        })
    }

    /// A limit's busiest counter if each owner fires as many times as `firings` says.
    pub(super) fn busiest(&self, limit: usize, load: Load, mut firings: impl FnMut(&Claim) -> f64) -> Option<Counter> {
        let mut counters = IndexMap::<usize, Counter>::new();
        for claim in &self.claims[limit] {
            let units = firings(claim) * claim.units;
            let asked =
                if units > 0.0 { units * self.actions_at_one_counter(&claim.flow, claim.split, load) } else { 0.0 };
            if asked > 0.0 {
                let counter = counters.entry(claim.class).or_insert_with(|| self.idle_counter(limit, claim, load));
                counter.demand += asked;
                *counter.workloads.entry(claim.flow.workload).or_default() += asked;
            }
        }
        counters.into_values().reduce(|most, next| if next.strain() > most.strain() { next } else { most })
    }

    fn idle_counter(&self, limit: usize, claim: &Claim, load: Load) -> Counter {
        let limit = &self.flows.model.service.limits[limit];
        let place = place(claim.flow.actors).filter(|_| limit.by.contains(&Dimension::Server));
        let quota = quota(limit, place);
        let users = match (place, load) {
            (Some(place), _) => self.flows.crowd.occupancy(place, load).fullest,
            (None, Load::Homes(_)) => {
                let all = |kind| self.flows.members(Cohort::Homes { kind, each_user: true, device: None }, load);
                (0..self.flows.model.people.homes.len()).map(all).sum()
            }
            (None, _) => load.size(),
        };
        Counter { demand: 0.0, allowance: allowance(quota, users), quota, place, workloads: IndexMap::new() }
    }

    /// The actions that reach the busiest counter if each owner fires once.
    fn actions_at_one_counter(&self, flow: &Flow, split: Split, load: Load) -> f64 {
        let members = |cohort| self.flows.members(cohort, load);
        let part = match flow.actors {
            Cohort::Users { .. } if split.by_user => 1.0 / members(flow.actors),
            Cohort::Users { place, .. } if split.by_server => {
                let there = self.flows.crowd.occupancy(place, load);
                if there.servers > 0.0 { there.fullest / there.users } else { 1.0 }
            }
            Cohort::Users { .. } => split.team_size.map_or(1.0, |size| (size / load.size()).min(1.0)),
            Cohort::Servers { .. } if split.by_server => 1.0 / members(flow.actors),
            Cohort::Clients { .. } if split.by_client => 1.0 / members(flow.actors),
            Cohort::Homes { kind, each_user, device } => {
                let (each_user, device) = (each_user && split.by_user, device.filter(|_| split.by_device));
                let is_split = split.by_home || split.by_user || device.is_some();
                if is_split { 1.0 / members(Cohort::Homes { kind, each_user, device }) } else { 1.0 }
            }
            Cohort::Servers { .. } | Cohort::Clients { .. } => 1.0,
        };
        let actions = self.flows.actions(flow, load);
        if actions > 0.0 { actions * part * split.share } else { 0.0 }
    }

    /// How many owners' firings reach the busiest counter.
    pub(super) fn owners_at_one_counter(&self, claim: &Claim, load: Load) -> f64 {
        let owners = Flow { actors: claim.flow.owners, actions: 1.0, ..claim.flow };
        self.actions_at_one_counter(&owners, Split { share: 1.0, ..claim.split }, load)
    }

    /// How many read a claim's key through the same cache, and how often a second together.
    fn reads(&self, claim: &Claim, key: usize, load: Load, at: Time) -> (f64, f64) {
        let flow = &claim.flow;
        let by_key = split(&self.flows, flow, claim.step, &[Dimension::Server, Dimension::Client, Dimension::Key]);
        let shares_cache = |other: &&Flow| {
            let is_beside =
                !by_key.by_user && place(other.actors).is_some() && place(other.actors) == place(flow.actors);
            (is_beside || other.actors == flow.actors) && self.flows.is_on(other, at)
        };
        self.readers[key].iter().filter(shares_cache).fold((0.0, 0.0), |(readers, rate), other| {
            let here = self.actions_at_one_counter(other, by_key, load) / other.actions.max(1.0);
            (readers + here, rate + here * other.rate)
        })
    }

    /// The share of a claim's requests that its caller's cache does not answer.
    fn misses(&self, claim: &Claim, (readers, rate): (f64, f64)) -> f64 {
        let (model, flow) = (self.flows.model, &claim.flow);
        let lifetime = model.service.cache_lifetime.as_secs_f64();
        if lifetime == 0.0 {
            return 1.0;
        }
        // Until the first answer has come, others miss too.
        let in_flight = rate * model.service.legs(claim.step)[0].latency.mean().as_secs_f64();
        let trigger = &model.workloads[flow.root].trigger;
        if let Trigger::InPhase { .. } = trigger {
            1.0 / (flow.rate * lifetime).ceil()
        } else if readers < 1.0 + 1e-9 && !matches!(trigger, Trigger::Rate { .. }) {
            1.0 / (rate * lifetime).ceil().max(1.0)
        } else {
            (1.0 + in_flight) / (1.0 + in_flight + rate * lifetime)
        }
    }
}

pub(super) fn place(cohort: Cohort) -> Option<usize> {
    match cohort {
        Cohort::Users { place, .. } | Cohort::Servers { place } => Some(place),
        _ => None,
    }
}

fn device_type(cohort: Cohort) -> Option<quotasim_engine::model::DeviceTypeId> {
    if let Cohort::Homes { device, .. } = cohort { device } else { None }
}

pub(super) fn quota(limit: &Limit, place: Option<usize>) -> Quota {
    limit.place_quotas.iter().find(|(id, _)| Some(id.index()) == place).map_or(limit.quota, |(_, quota)| *quota)
}

pub(super) fn allowance(quota: Quota, users: f64) -> f64 {
    if quota.base == Amount::UNLIMITED { f64::INFINITY } else { quota.base.as_f64() + quota.per_user.as_f64() * users }
}

/// What one request takes of a limit: bytes or a count, and for a limit of concurrency times the seconds in flight.
fn units(limit: &Limit, step: &Step, leg: &Leg) -> f64 {
    let amount = limit.bytes_rounded_to.map_or(step.units.into(), |grain| {
        let rounded = |nth| (step.size.quantile(quantile(nth)).0.div_ceil(grain.0).max(1) * grain.0) as f64;
        let samples = if matches!(step.size, Varying::Fixed(_)) { 1 } else { QUANTILES };
        (0..samples).map(rounded).sum::<f64>() / samples as f64
    });
    if limit.algorithm == Algorithm::Concurrency { amount * leg.latency.mean().as_secs_f64() } else { amount }
}

/// The names that a limit tells apart: of the step's store, and of its key.
fn names<'a>(flows: &Flows<'a>, step: &'a Step, by: &[Dimension]) -> impl Iterator<Item = &'a Template> + use<'a> {
    let by_key = by.contains(&Dimension::Key);
    let store = (by_key || by.contains(&Dimension::Store)).then(|| &flows.model.stores[step.store.index()].name);
    store.into_iter().chain(by_key.then_some(&step.key))
}

fn split<'a>(flows: &Flows<'a>, flow: &Flow, step: &'a Step, by: &[Dimension]) -> Split {
    let mut split = Split {
        by_server: by.contains(&Dimension::Server),
        by_client: by.contains(&Dimension::Client),
        by_user: by.contains(&Dimension::User),
        by_device: by.contains(&Dimension::Device),
        share: 1.0,
        ..Split::default()
    };
    for variable in names(flows, step, by).flat_map(Template::variables) {
        match variable {
            Variable::User | Variable::Peer | Variable::Other => split.by_user = true,
            Variable::Server => split.by_server = true,
            Variable::Client => split.by_client = true,
            Variable::Home => split.by_home = true,
            Variable::Device => split.by_device = true,
            // A key that is used once has no steady demand.
            Variable::Action => split.share = 0.0,
            Variable::Part => split.share /= f64::from(step.count),
            Variable::Team(team) => {
                split.team_size = flows.model.people.users.as_ref().map(|users| users.teams[team.index()].size.into());
            }
            Variable::Shard => split.share /= flows.shards[flow.root],
        }
    }
    split
}

/// Spells out which counters a claim reaches.
fn class<'a>(flows: &Flows<'a>, flow: &Flow, step: &'a Step, limit: &Limit, split: Split) -> String {
    let who = match flow.actors {
        Cohort::Users { .. } if split.by_user => Some(flow.actors),
        Cohort::Users { place, .. } | Cohort::Servers { place } => split.by_server.then_some(Cohort::Servers { place }),
        Cohort::Clients { .. } => split.by_client.then_some(flow.actors),
        Cohort::Homes { kind, device, .. } => {
            let device = device.filter(|_| split.by_device);
            let is_split = split.by_home || split.by_user || device.is_some();
            is_split.then_some(Cohort::Homes { kind, each_user: false, device })
        }
    };
    let has = |dimension| limit.by.contains(&dimension);
    let project = has(Dimension::Project).then_some(flows.model.workloads[flow.workload].project);
    let store = (has(Dimension::Store) || has(Dimension::Key)).then_some(step.store);
    let (key, call) = (has(Dimension::Key).then_some(&step.key), has(Dimension::Call).then_some(step.call));
    format!("{who:?} {project:?} {store:?} {key:?} {call:?}")
}
