//! Turning the sums of a run into the demand of one owner.

use indexmap::IndexMap;
use quotasim_engine::model::{FanOut, Measure, Owners, Spread, Step, Trigger, Variable, WhenFull};
use quotasim_engine::{Model, Span, Varying};
use rustc_hash::FxBuildHasher;

use super::counters::{self, Cohort, Source};
use super::meter::{Headcount, Label, Measurement, Sum};
use super::small_model::{are_follow_ups, follow_ups};
use crate::queries::writes;

/// This many evenly spaced quantiles stand for a distribution of sizes.
const QUANTILES: usize = 2_048;

/// One owner's demand: in a second, or at one instant of a timed run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    pub(super) source: Source,
    /// From the start of a timed run.
    pub(super) at: Span,
    /// In the limit's units, and of the busiest shard alone. For a limit of concurrency, times the seconds in flight.
    pub(super) units: f64,
    /// The charges, on all shards.
    pub(super) charges: f64,
}

/// A run of some of a model's workloads.
pub(super) struct Sample<'a> {
    pub(super) small: &'a Model,
    /// For each workload of `small`, its index in the whole model.
    pub(super) members: &'a [usize],
    /// For each workload of `small`, how many real actions one simulated action stands for.
    pub(super) weights: &'a [f64],
    pub(super) measured: &'a Measurement,
}

impl Sample<'_> {
    /// Each owner's demand in a second.
    pub(super) fn rates(&self, model: &Model) -> Vec<Flow> {
        self.flows(model, |headcount| headcount.seconds, self.measured.length().as_secs_f64())
    }

    /// Each owner's demand at each instant, among owners who stay.
    pub(super) fn instants(&self, model: &Model) -> Vec<Flow> {
        self.flows(model, |headcount| headcount.now, 1.0)
    }

    /// `present` measures users and servers, and `resident` is the same measure of an owner who is always there.
    fn flows(&self, model: &Model, present: fn(&Headcount) -> f64, resident: f64) -> Vec<Flow> {
        let is_follow_up = are_follow_ups(self.small);
        let mut sums = IndexMap::<(Source, u64), [Sum; 2], FxBuildHasher>::default();
        for (label, sum) in &self.measured.sums {
            let source = self.source(model, label, is_follow_up[label.workload.index()]);
            let [all, first_shard] = sums.entry((source, label.at)).or_default();
            for total in [Some(all), label.is_first_shard.then_some(first_shard)].into_iter().flatten() {
                total.charges += sum.charges * self.weights[label.workload.index()];
                total.units += sum.units * self.weights[label.workload.index()];
            }
        }
        let mut scales = IndexMap::<Source, Scale, FxBuildHasher>::default();
        let flow = |((source, at), [all, first_shard]): ((Source, u64), [Sum; 2])| {
            let scale = *scales.entry(source).or_insert_with(|| {
                let owners = match source.cohort {
                    Cohort::Users { place, .. } => {
                        let groups = counters::groups(model, &source).into_iter();
                        groups.map(|group| present(&self.measured.users(place)[group])).sum()
                    }
                    Cohort::Servers { place } => present(&self.measured.servers(place)),
                    Cohort::Clients { group } => f64::from(self.small.people.clients[group].count) * resident,
                    Cohort::Homes { kind } => f64::from(self.small.people.homes[kind].count) * resident,
                };
                Scale::of(model, &source, owners)
            });
            let (sum, share) = scale.shard_share.map_or((first_shard, 1.0), |share| (all, share));
            let units = scale.units.map_or(sum.units, |each| each * sum.charges) * share * scale.seconds_in_flight;
            let flow = Flow { source, at: Span(at), units: units / scale.owners, charges: all.charges / scale.owners };
            (scale.owners > 0.0).then_some(flow)
        };
        sums.into_iter().filter_map(flow).collect()
    }

    /// The groups of a workload's users are pooled, unless another workload starts it, perhaps for only some of them.
    fn source(&self, model: &Model, label: &Label, is_follow_up: bool) -> Source {
        let index = self.members[label.workload.index()];
        let (workload, place) = (&model.workloads[index], label.place.index());
        let owners = if let Some(FanOut::Each(actors)) = workload.fan_out { actors } else { workload.owners };
        let cohort = match owners {
            Owners::Servers => Cohort::Servers { place },
            Owners::Clients(group) => Cohort::Clients { group: group.index() },
            _ if model.people.users.is_some() => {
                Cohort::Users { place, group: is_follow_up.then_some(label.group.index()) }
            }
            _ => Cohort::Homes { kind: label.group.index() },
        };
        let (step, leg, limit) = (label.step.into(), label.leg.into(), label.limit.index());
        Source { workload: index, step, leg, limit, cohort, device_type: label.device_type }
    }
}

#[derive(Clone, Copy)]
struct Scale {
    owners: f64,
    /// The busiest shard's share; `None` if that shard's own charges must be used.
    shard_share: Option<f64>,
    /// The mean units of a charge, if they vary. One run cannot measure this, since a shared key draws its size only
    /// once.
    units: Option<f64>,
    seconds_in_flight: f64,
}

impl Scale {
    fn of(model: &Model, source: &Source, owners: f64) -> Self {
        let (step, limit) = (&model.workloads[source.workload].steps[source.step], &model.service.limits[source.limit]);
        let leg = &model.service.legs(step)[source.leg];
        let is_sharded = counters::variables(model, step, &limit.by).any(|variable| variable == Variable::Shard);
        // A hot shard is more often in the cache, and more often in conflict.
        let is_like_the_rest = |spread: &Spread| {
            let is_cached = leg.cacheable && model.service.reads_cache(step);
            spread.skew == 0.0 || !(is_cached || model.service.legs(step).len() > 1)
        };
        let shard_share = match spread(model, source.workload).filter(|_| is_sharded) {
            Some(spread) => Some(spread).filter(is_like_the_rest).map(first_shard_share),
            None => Some(1.0),
        };
        let cost: u32 = leg.charges().filter(|charge| charge.limit.index() == source.limit).map(|c| c.cost).sum();
        let each = match limit.counts {
            Measure::Bytes(grain) if !matches!(step.size, Varying::Fixed(_)) => Some(mean_size(model, step, grain.0)),
            // The run has fewer servers, so `Reach` counts those that get a copy.
            Measure::Copies => Some(f64::from(step.units) * f64::from(step.subscribers.unwrap_or(1))),
            Measure::Amount(id) => step.amounts.iter().find(|of| of.0 == id).map(|of| of.1.mean().0 as f64),
            Measure::Bytes(_) | Measure::Requests => None,
        };
        let seconds_in_flight = match limit.when_full {
            WhenFull::Pool { .. } => Span(1).as_secs_f64(),
            _ if limit.algorithm.holds_until_answered() => leg.latency.mean().as_secs_f64(),
            _ => 1.0,
        };
        Self { owners, shard_share, units: each.map(|each| f64::from(cost) * each), seconds_in_flight }
    }
}

/// The distribution of a workload's shards. A follow-up keeps the shard of the action that started it.
fn spread(model: &Model, index: usize) -> Option<Spread> {
    let workload = &model.workloads[index];
    let mut parents = model.workloads.iter().filter(|parent| follow_ups(parent).any(|follow_up| follow_up == index));
    let inherited = (workload.trigger == Trigger::Called).then(|| parents.find_map(|parent| parent.spread));
    inherited.flatten().or(workload.spread)
}

/// One over the sum of Zipf's weights, whose long tail is taken as an integral.
fn first_shard_share(Spread { keys, skew }: Spread) -> f64 {
    let head = keys.min(1_000);
    let weights: f64 = (1..=head).map(|key| libm::pow(key.into(), -skew)).sum();
    let area = |key: u32| {
        let edge = f64::from(key) + 0.5;
        if skew == 1.0 { libm::log(edge) } else { libm::pow(edge, 1.0 - skew) / (1.0 - skew) }
    };
    1.0 / (weights + (area(keys) - area(head)))
}

/// The mean of the sizes that are sent, each rounded up to a multiple of `grain`.
fn mean_size(model: &Model, step: &Step, grain: u64) -> f64 {
    let most = model.service.calls[step.call.index()].max_size.map_or(u64::MAX, |(most, _)| most.0);
    let writes = writes(model, step);
    let sizes = (0..QUANTILES).map(|nth| step.size.quantile((nth as f64 + 0.5) / QUANTILES as f64).0);
    let sent = sizes.filter(|&size| size <= most || !writes).map(|size| size.min(most).next_multiple_of(grain) as f64);
    let (sum, count) = sent.fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
    sum / f64::max(count, 1.0)
}
