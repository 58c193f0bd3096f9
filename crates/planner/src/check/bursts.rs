//! Simulating one moment by itself, and comparing its demand with what a counter allows after being idle.

use indexmap::IndexMap;
use quotasim_engine::model::{Cap, Conflict, Dimension, Hosting, People, Trigger, WhenFull};
use quotasim_engine::{Amount, Model, Share, Span, Time};

use super::census::{Census, Population};
use super::clusters::Cluster;
use super::counters::{self, Class, Cohort, Reach, Source, classify};
use super::flows::{Flow, Sample};
use super::meter::{Measurement, Setup};
use super::moments::{Moment, MomentKind};
use super::{LoadUnit, Warning, WarningKind, place_name, small_model, steady, timing};

/// The most actions of one firing that are simulated.
const MOST_ACTIONS: u32 = 2_000;
/// A moment among few owners is repeated with other seeds, up to this many times.
const MOST_RUNS: u32 = 32;

/// The time of a charge on a class's busiest counter, its units, and its workload's index.
type Charge = (Span, f64, usize);

/// The part of a moment in which demand is furthest above what the limit allows.
struct Peak {
    class: Class,
    demand: f64,
    room: f64,
    workloads: Vec<usize>,
}

/// A new server's limits that are exceeded, or else the one limit that the moment loads most.
pub(super) fn warnings(model: &Model, census: &Census, moment: &Moment, work: f64) -> Vec<Warning> {
    let (mut people, mut population) = (census.people.clone(), census.population());
    if let MomentKind::Clock { users: Some(users) } | MomentKind::Restart { users: Some(users), .. } = moment.kind {
        small_model::set_users(&mut people, users);
        population = census.at(users, LoadUnit::Users);
    }
    let mut reaches = IndexMap::<Source, Vec<(usize, f64)>>::new();
    let mut classes = IndexMap::<Class, Vec<Charge>>::new();
    for flow in run(model, &people, &population, moment, work) {
        let source = flow.source;
        let reached = reaches.entry(source).or_insert_with(|| {
            let reached =
                classify(model, &source).into_iter().filter(|(class, _)| is_of_interest(model, moment, class));
            let position = |(class, reach): (Class, Reach)| {
                let entry = classes.entry(class);
                let position = entry.index();
                entry.or_default();
                (position, owners(model, &population, moment, &source, &reach))
            };
            reached.map(position).collect()
        });
        for &(class, owners) in reached.iter() {
            classes[class].push((flow.at, flow.units * owners, source.workload));
        }
    }
    let mut peaks = IndexMap::<usize, Peak>::new();
    let load = |peak: &Peak| peak.demand / peak.room.max(1e-9);
    for peak in classes.into_iter().filter_map(|(class, charges)| peak(model, &population, moment, class, charges)) {
        let slot = if let MomentKind::NewServer(_) = moment.kind { peak.class.limit } else { 0 };
        if peaks.get(&slot).is_none_or(|worst| load(&peak) > load(worst)) {
            peaks.insert(slot, peak);
        }
    }
    let is_in_phase = |index: &usize| matches!(model.workloads[*index].trigger, Trigger::InPhase { .. });
    let kind = match moment.kind {
        MomentKind::NewServer(_) => WarningKind::JoinStorm,
        _ if moment.workloads.iter().any(is_in_phase) => WarningKind::InPhase,
        _ => WarningKind::Burst,
    };
    let warnings = peaks.into_values().map(|peak| warning(model, kind, peak));
    warnings
        .filter(|warning| warning.demand > warning.room || (kind == WarningKind::InPhase && warning.demand > 1.0))
        .collect()
}

fn is_of_interest(model: &Model, moment: &Moment, class: &Class) -> bool {
    let limit = &model.service.limits[class.limit];
    let is_a_rate = limit.algorithm.has_period() && limit.when_full != WhenFull::Pace;
    is_a_rate && (limit.by == [Dimension::Server] || !matches!(moment.kind, MomentKind::NewServer(_)))
}

/// How many owners' traffic reaches a counter at this moment.
fn owners(model: &Model, population: &Population, moment: &Moment, source: &Source, reach: &Reach) -> f64 {
    match &moment.kind {
        MomentKind::Firing => reach.owners_in_one_firing(model, &model.workloads[moment.workloads[0]], population),
        MomentKind::Restart { share, places, .. } => {
            let is_selected = places.is_empty() || places.iter().any(|id| Some(id.index()) == source.cohort.place());
            reach.owners(model, population) * f64::from(is_selected) * if reach.is_shared() { *share } else { 1.0 }
        }
        MomentKind::NewServer(_) | MomentKind::Clock { .. } => reach.owners(model, population),
    }
}

/// Each owner's demand at each instant of the moment, without any other traffic.
fn run(model: &Model, people: &People, population: &Population, moment: &Moment, work: f64) -> Vec<Flow> {
    let members = small_model::with_follow_ups(model, moment.workloads.clone());
    let mut small = small_model::with_only(model, people.clone(), &members);
    // The cost of conflicts depends on the number of owners, which this run scales down.
    for call in &mut small.service.calls {
        (call.on_conflict, call.failure_rate) = (Conflict::Overwrite, Share::NONE);
    }
    small.people.users.iter_mut().for_each(|users| users.session = None);
    for (place, there) in small.people.places.iter_mut().zip(&population.places) {
        (place.stay, place.lifetime, place.share) = (None, None, Share(there.users / population.users.max(1.0)));
    }
    // Users between two places are in neither, so the last place that has users takes their share.
    let places = &mut small.people.places;
    let rest = 1.0 - places.iter().map(|place| place.share.0).sum::<f64>();
    let last = places.iter().rposition(|place| place.share > Share::NONE).unwrap_or(0);
    places.get_mut(last).into_iter().for_each(|place| place.share.0 += rest);
    let mut weights = Vec::new();
    for (workload, index) in small.workloads.iter_mut().zip(&members) {
        workload.stream = None;
        workload.trigger = match moment.kind {
            _ if !moment.workloads.contains(index) => Trigger::Called,
            MomentKind::NewServer(_) => Trigger::Arrival,
            _ => Trigger::At(vec![Time::ZERO]),
        };
        weights.push(small_model::downsample(workload, MOST_ACTIONS));
    }
    small.duration = timing::settle(&small) + Span::MINUTE;
    if let MomentKind::NewServer(place) = moment.kind {
        open_one_server(&mut small, place, population.places[place].fullest);
    } else {
        let requests = small.workloads.iter().map(|workload| f64::from(workload.count) * workload.steps.len() as f64);
        let size = work / 16.0 / requests.sum::<f64>().max(1.0);
        small.people = small_model::scaled_down(&small.people, size.max(1.0));
        if moment.kind != MomentKind::Firing {
            let shared = Cluster { members: members.clone(), during: None }.shared_pacers(model);
            steady::slow_shared_pacers(&mut small, people, &shared);
        }
    }
    let (mut flows, mut spent, mut runs) = (Vec::new(), 0.0, 0);
    while runs < MOST_RUNS && spent < work / 2.0 {
        let setup = Setup { from: Time::ZERO, is_timed: true, most_work: 4.0 * work, replication: runs };
        let measured = Measurement::take(&small, setup);
        let sample = Sample { small: &small, members: &members, weights: &weights, measured: &measured };
        flows.extend(sample.instants(model));
        // Setting a run up costs as much as some hundred charges.
        (spent, runs) = (spent + measured.work + 300.0, runs + 1);
    }
    flows.iter_mut().for_each(|flow| flow.units /= f64::from(runs));
    flows
}

fn fill_time(people: &People, place: usize) -> Span {
    if let Hosting::OnDemand { fill_time, .. } = people.places[place].hosting { fill_time } else { Span::ZERO }
}

/// Leaves a model with no users at 0s, and then with just enough to fill one new server as fast as it takes them.
fn open_one_server(small: &mut Model, place: usize, users: f64) {
    let fill_time = fill_time(&small.people, place);
    for (index, spec) in small.people.places.iter_mut().enumerate() {
        spec.share = if index == place { Share::ALL } else { Share::NONE };
        spec.hosting = Hosting::OnDemand { capacity: (users as u32).max(1), fill_time: Span::ZERO };
    }
    if let Some(all) = &mut small.people.users {
        let first = (fill_time > Span::ZERO).then_some((Time(1), Amount::from_f64(users.min(1.0))));
        let full = (Time(1) + fill_time, Amount::from_f64(users));
        all.shape = [(Time::ZERO, Amount::ZERO)].into_iter().chain(first).chain([full]).collect();
    }
    small.duration = small.duration + fill_time;
}

/// Spreads the charges of a shared counter over the time that a restart takes.
fn spread_out(charges: &[Charge], over: Span) -> Vec<Charge> {
    const SLICES: u32 = 64;
    let mut sums = IndexMap::<usize, f64>::new();
    charges.iter().for_each(|&(_, units, workload)| *sums.entry(workload).or_default() += units);
    let slice = |nth: u32| {
        let at = small_model::scaled(over, f64::from(nth) / f64::from(SLICES));
        sums.iter().map(move |(&workload, units)| (at, units / f64::from(SLICES), workload))
    };
    (0..SLICES).flat_map(slice).collect()
}

fn peak(model: &Model, people: &Population, moment: &Moment, class: Class, mut charges: Vec<Charge>) -> Option<Peak> {
    let (limit, quota) = (&model.service.limits[class.limit], class.quota(model));
    let allowance = Some(class.allowance(model, people)).filter(|allowance| allowance.is_finite())?;
    if let (MomentKind::Restart { over: over @ Span(1..), .. }, None) = (&moment.kind, class.owner) {
        charges = spread_out(&charges, *over);
    }
    charges.sort_by_key(|&(at, ..)| at);
    let full_balance = match quota.cap {
        Cap::Times(times) => allowance * times.as_f64(),
        Cap::At(cap) => cap.as_f64(),
        // A bucket without a cap is given one period's refill.
        Cap::Unlimited => allowance,
    };
    let (start, filling) = match (&moment.kind, class.owner) {
        (MomentKind::NewServer(_), Some(Cohort::Servers { place })) => {
            (quota.first_balance(quota.allowance(0)).map(Amount::as_f64), fill_time(&model.people, place))
        }
        _ => (None, Span::ZERO),
    };
    // What a bucket gains from 0s. A server that is filling has less than its full allowance.
    let gained = |at: Span| {
        let (seconds, filling) = (at.as_secs_f64(), filling.as_secs_f64());
        let within = seconds.min(filling);
        let missed = if filling > 0.0 { within - within * within / filling / 2.0 } else { 0.0 };
        (allowance * seconds - (allowance - counters::allowance(quota, 1.0)).max(0.0) * missed)
            / limit.period.as_secs_f64()
    };
    let (mut first, mut demand, mut worst) = (0, 0.0, (0..0, 0.0, f64::INFINITY));
    for (last, &(at, units, _)) in charges.iter().enumerate() {
        let room = if !limit.algorithm.saves_up() {
            while charges[first].0 + limit.period <= at {
                demand -= charges[first].1;
                first += 1;
            }
            allowance
        } else if let Some(start) = start {
            start + gained(at)
        } else {
            if demand < gained(at) - gained(charges[first].0) {
                (first, demand) = (last, 0.0);
            }
            full_balance + gained(at) - gained(charges[first].0)
        };
        demand += units;
        if demand - room > worst.1 - worst.2 {
            worst = (first..last + 1, demand, room);
        }
    }
    let mut workloads: Vec<usize> = charges[worst.0].iter().map(|&(.., workload)| workload).collect();
    workloads.sort_unstable();
    workloads.dedup();
    (worst.1 > 0.0).then_some(Peak { class, demand: worst.1, room: worst.2, workloads })
}

fn warning(model: &Model, kind: WarningKind, peak: Peak) -> Warning {
    let limit = &model.service.limits[peak.class.limit];
    Warning {
        kind,
        limit: limit.path(),
        place: place_name(model, peak.class.place(model)),
        workloads: peak.workloads.iter().map(|&index| model.workloads[index].name.clone()).collect(),
        demand: peak.demand.round(),
        room: peak.room.floor(),
        queue: if let WhenFull::Wait(queue) = limit.when_full { model.service.queues[queue.index()].length } else { 0 },
        bytes: limit.counts.is_bytes(),
        unit: model.service.unit_of(limit).map(str::to_owned),
    }
}
