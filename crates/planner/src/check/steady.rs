//! Measuring the steady traffic of a cluster of workloads, on a run that is sized to a budget of work.

use std::ops::Range;

use indexmap::IndexMap;
use quotasim_engine::model::{ClientGroupId, FanOut, GroupId, LimitId, Owners, People, Trigger, Workload};
use quotasim_engine::{Amount, Model, Span, Time};

use super::clusters::{self, Cluster};
use super::counters::Source;
use super::flows::{Flow, Sample};
use super::meter::{Measurement, Setup, Totals};
use super::small_model::{self, scaled};
use super::timing;
use crate::queries;

/// The first run, which finds the cost of the traffic, has this many users, homes or clients if servers allow.
const PILOT_SIZE: f64 = 16.0;
/// The most actions of one firing that are simulated.
const MOST_ACTIONS: u32 = 500;
/// The least work for each owner. With less, setting the run up would cost more than its traffic.
const WORK_PER_OWNER: f64 = 8.0;
/// The work is divided among at most `MOST_RUNS` runs, each of at least `WORK_PER_RUN`.
const MOST_RUNS: f64 = 32.0;
const WORK_PER_RUN: f64 = 10_000.0;
/// A count of this many random events has a standard error of 1%.
const ENOUGH_EVENTS: f64 = 10_000.0;
/// The work of an action that `chance` leaves out.
const WORK_OF_SKIP: f64 = 0.1;
/// A sample may hold too few of a smaller share of users or actions.
const RARE_SHARE: f64 = 0.05;

#[derive(Clone, Debug, Default)]
pub(super) struct Traffic {
    /// The demand of one owner in a second, with the times at which it is active.
    pub(super) flows: Vec<(Flow, Vec<Range<Time>>)>,
    /// The counts of the run, by each workload's index in the scenario.
    pub(super) totals: Vec<(usize, Totals)>,
}

impl Traffic {
    pub(super) fn diverges(&self) -> bool {
        self.totals.iter().any(|(_, totals)| totals.diverges())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct RunSize {
    size: f64,
    settle: Span,
    window: Span,
    runs: u32,
}

struct Experiment<'a> {
    model: &'a Model,
    cluster: &'a Cluster,
    /// The cluster's workloads, with the whole population that concerns them.
    full: Model,
    weights: Vec<f64>,
}

/// Measures a cluster among `people`, with about `work` charges.
pub(super) fn measure(model: &Model, people: &People, cluster: &Cluster, work: f64) -> Traffic {
    let experiment = Experiment::new(model, people, cluster);
    let mut run_size = experiment.size(work);
    let mut first = experiment.run(run_size, 3.0 * work, 0);
    if first.1.end < Time::at(first.0.duration) {
        // The traffic grows with time, as when conflicts cause conflicts. The run is shortened to fit the work.
        run_size = experiment.shortened(run_size, 0.7 * first.1.end.as_secs_f64() / first.0.duration.as_secs_f64());
        first = experiment.run(run_size, 3.0 * work, 0);
    }
    let mut runs = vec![first];
    let mut left = work;
    loop {
        runs.extend((runs.len() as u32..run_size.runs).map(|nth| experiment.run(run_size, 3.0 * work, nth)));
        let cost: f64 = runs.iter().map(cost_of_run).sum();
        left -= cost;
        let shortfall = (0..cluster.members.len()).map(|position| shortfall(&runs, position)).fold(0.0, f64::max);
        let factor = (2.0 * shortfall).min(left / cost);
        let grown = experiment.grown(run_size, factor.max(1.0));
        if factor < 2.0 || grown == run_size {
            break;
        }
        run_size = grown;
        runs.clear();
    }
    let mut flows = IndexMap::<Source, (Flow, Vec<Range<Time>>)>::new();
    let mut totals = vec![Totals::default(); cluster.members.len()];
    for (small, measured) in &runs {
        let weight = |(position, thinned): (usize, &f64)| {
            // A run that drew nobody of a rare group says nothing about that group.
            let telling = runs.iter().filter(|(small, measured)| actions_per_round(small, measured, position) > 0.0);
            1.0 / telling.count().max(1) as f64 * thinned * poisson_weight(small, measured, position).unwrap_or(1.0)
        };
        let weights: Vec<f64> = experiment.weights.iter().enumerate().map(weight).collect();
        let sample = Sample { small, members: &cluster.members, weights: &weights, measured };
        for flow in sample.rates(model) {
            let none = || (Flow { units: 0.0, charges: 0.0, ..flow }, experiment.times(&flow, small, measured));
            let (mean, _) = flows.entry(flow.source).or_insert_with(none);
            (mean.units, mean.charges) = (mean.units + flow.units, mean.charges + flow.charges);
        }
        totals.iter_mut().zip(&measured.totals).for_each(|(sum, of_run)| sum.add(of_run));
    }
    Traffic { flows: flows.into_values().collect(), totals: cluster.members.iter().copied().zip(totals).collect() }
}

/// The work of a run, with what its meter does not see: setting it up, and the actions that `chance` left out.
fn cost_of_run((small, measured): &(Model, Measurement)) -> f64 {
    let by_chance = small.workloads.iter().zip(&measured.totals).filter(|(workload, _)| workload.chance.0 > 0.0);
    let skipped: f64 = by_chance.map(|(of, totals)| (totals.actions + 1.0) * (1.0 / of.chance.0 - 1.0)).sum();
    measured.work + small_model::size(&small.people) + WORK_OF_SKIP * skipped
}

/// How many times larger the runs must be to count a workload's rarest step well. Zero if they are large enough.
fn shortfall(runs: &[(Model, Measurement)], position: usize) -> f64 {
    let workload = &runs[0].0.workloads[position];
    let rarest = workload.steps.iter().map(|step| step.chance.0).filter(|&chance| chance > 0.0).fold(1.0, f64::min);
    let is_random =
        matches!(workload.trigger, Trigger::Rate { .. }) || workload.chance.0 < 1.0 || !workload.groups.is_empty();
    let is_exact = !is_random || runs.iter().all(|(small, of)| poisson_weight(small, of, position).is_some());
    let events = rarest * runs.iter().map(|(_, measured)| measured.totals[position].actions).sum::<f64>();
    if (is_exact && rarest == 1.0) || events >= ENOUGH_EVENTS { 0.0 } else { ENOUGH_EVENTS / events }
}

impl<'a> Experiment<'a> {
    fn new(model: &'a Model, people: &People, cluster: &'a Cluster) -> Self {
        let mut full = small_model::with_only(model, people.clone(), &cluster.members);
        let acts = |owners: Owners| full.workloads.iter().any(|workload| workload.owners == owners);
        let has_clients = |group: usize| acts(Owners::Clients(ClientGroupId::from_index(group)));
        let idle_clients: Vec<usize> = (0..people.clients.len()).filter(|&group| !has_clients(group)).collect();
        let only_clients = full.workloads.iter().all(|workload| matches!(workload.owners, Owners::Clients(_)));
        idle_clients.into_iter().for_each(|group| full.people.clients[group].count = 0);
        if only_clients {
            // The users matter to clients only through a pacer whose rate grows with the users.
            let users = small_model::users(people);
            for limit in &mut full.service.limits {
                let from_users = Amount::from_f64(limit.quota.per_user.as_f64() * users);
                limit.quota.base.0 = limit.quota.base.0.saturating_add(from_users.0);
            }
            full.people = People { clients: full.people.clients, projects: full.people.projects, ..People::default() };
            full.people.device_types.clone_from(&people.device_types);
            full.service.limits.iter_mut().for_each(|limit| limit.place_quotas.clear());
        }
        // Demand is measured for each user of a group, so where users do not meet, a rare group can be made common.
        let meet = cluster.depends_on_neighbours(model)
            || cluster.is_contended(model)
            || full.workloads.iter().any(|workload| matches!(workload.fan_out, Some(FanOut::Any(_))));
        if let Some(users) = full.people.users.as_mut().filter(|_| !meet) {
            let is_rare = |id: &GroupId| (f64::MIN_POSITIVE..RARE_SHARE).contains(&users.groups[id.index()].share.0);
            if full.workloads.iter().flat_map(|workload| &workload.groups).any(is_rare) {
                let count = users.groups.iter().filter(|group| group.share.0 > 0.0).count() as f64;
                users.groups.iter_mut().for_each(|group| group.share.0 = group.share.0.ceil() / count);
            }
        }
        let has_newcomers = small_model::has_newcomers(model);
        for workload in &mut full.workloads {
            // Owners who stay arrive only once, but their arrival may start follow-ups that continue.
            let starts_more =
                workload.trigger == Trigger::Arrival && small_model::follow_ups(workload).next().is_some();
            if starts_more && has_newcomers && !timing::has_turnover(people, workload) {
                workload.trigger = Trigger::At(vec![Time::ZERO]);
            }
            if matches!(workload.trigger, Trigger::Loop(Some(1..))) && !timing::has_turnover(people, workload) {
                workload.trigger = Trigger::Loop(None);
            }
        }
        let weights = full.workloads.iter_mut().map(|workload| {
            let is_paced = workload.steps.iter().any(|step| step.pace.is_some());
            // Actions that do not affect each other are all taken, and each is weighted by its chance.
            let is_rare = (f64::MIN_POSITIVE..RARE_SHARE).contains(&workload.chance.0) && cluster.is_independent(model);
            let chance = if is_rare { std::mem::replace(&mut workload.chance.0, 1.0) } else { 1.0 };
            chance * if is_paced { 1.0 } else { small_model::downsample(workload, MOST_ACTIONS) }
        });
        let weights = weights.collect();
        Self { model, cluster, full, weights }
    }

    /// Spends the work on more owners first, and then on more runs and a longer time.
    fn size(&self, work: f64) -> RunSize {
        let (all, most) = (small_model::size(&self.full.people), work / WORK_PER_OWNER);
        let fewest = small_model::fewest_users(&self.full.people).max(PILOT_SIZE).min(most).min(all);
        let pilot =
            RunSize { size: fewest, settle: timing::settle(&self.full), window: timing::window(&self.full), runs: 1 };
        let (small, measured) = self.run(pilot, work / 4.0, 0);
        let piloted = small_model::size(&small.people);
        let cost = measured.work.max(piloted) / piloted / measured.end.as_secs_f64().max(1e-9);
        // Time spent settling measures nothing, so the window is at least twice as long.
        let window = pilot.window.max(scaled(pilot.settle, 2.0));
        let length = (pilot.settle + window).as_secs_f64();
        let shared = self.cluster.shared_pacers(self.model);
        let is_mixed = shared.iter().any(|(pacer, owners)| shared.iter().any(|of| of.0 == *pacer && of.1 != *owners));
        let is_contended = self.cluster.is_contended(self.model);
        let size = match is_contended || is_mixed {
            true => all.min(most),
            false => (work / cost / length).min(most).min(all).max(fewest),
        };
        let affordable = work / cost / size.max(piloted);
        if 1.5 * affordable < length {
            let settle = pilot.settle.min(Span::from_secs_f64(affordable));
            let window = pilot.window.min(Span::from_secs_f64(2.0 * affordable)).max(Span::from_secs_f64(affordable));
            return RunSize { size, settle, window: timing::in_whole_intervals(&self.full, window), runs: 1 };
        }
        // An owner keeps the phases of its timers for a whole run, so several runs tell more than one long run. But
        // conflicts that cause conflicts take a long run to show.
        let most_runs = if is_contended { 1.0 } else { MOST_RUNS.min(most / size).min(work / WORK_PER_RUN) };
        let runs = (affordable / length).min(most_runs).floor().max(1.0);
        // An idle minute is work too.
        let spare = affordable.min(60.0 * work / 8.0) / runs - pilot.settle.as_secs_f64();
        let window = Span::from_secs_f64(spare.clamp(0.0, timing::LONGEST.as_secs_f64())).max(window);
        RunSize { size, window: timing::in_whole_intervals(&self.full, window), runs: runs as u32, ..pilot }
    }

    /// Grows the owners and the time alike, since each owner and each idle minute is work even without traffic.
    fn grown(&self, run_size: RunSize, factor: f64) -> RunSize {
        let size = (run_size.size * factor.sqrt()).min(small_model::size(&self.full.people));
        let window = scaled(run_size.window, factor * run_size.size / size).min(timing::LONGEST);
        RunSize { size, window: timing::in_whole_intervals(&self.full, window), ..run_size }
    }

    fn shortened(&self, run_size: RunSize, factor: f64) -> RunSize {
        let window = timing::in_whole_intervals(&self.full, scaled(run_size.window, factor).max(Span::FRAME));
        RunSize { settle: scaled(run_size.settle, factor), window, runs: 1, ..run_size }
    }

    fn run(&self, run_size: RunSize, most_work: f64, replication: u32) -> (Model, Measurement) {
        let mut small = self.full.clone();
        small.people = small_model::scaled_down(&self.full.people, run_size.size);
        small.duration = run_size.settle + run_size.window;
        slow_shared_pacers(&mut small, &self.full.people, &self.cluster.shared_pacers(self.model));
        if self.cluster.is_contended(self.model) {
            // Conflicts depend on how many requests are in flight at a key, so fewer owners must take longer.
            let factor = small_model::size(&self.full.people) / small_model::size(&small.people);
            for leg in small.service.calls.iter_mut().flat_map(|call| &mut call.legs) {
                leg.latency = leg.latency.map(|latency| scaled(latency, factor));
            }
        }
        let setup = Setup { from: Time::at(run_size.settle), is_timed: false, most_work, replication };
        let measured = Measurement::take(&small, setup);
        (small, measured)
    }

    /// When a flow is active. A job was run without end, so its speed says when it would finish.
    fn times(&self, flow: &Flow, small: &Model, measured: &Measurement) -> Vec<Range<Time>> {
        let own = |index: usize| {
            let (workload, position) = (&self.model.workloads[index], self.cluster.members.binary_search(&index).ok()?);
            let mut times = clusters::active(self.model, workload);
            if let Trigger::Loop(Some(laps)) = workload.trigger
                && small.workloads[position].trigger == Trigger::Loop(None)
            {
                let loops = actions_per_round(small, measured, position);
                let lap = loops * measured.end.as_secs_f64() / measured.totals[position].actions.max(1.0);
                times.end = times.end.min(times.start + scaled(Span::from_secs(1), lap * laps as f64));
            }
            Some(times)
        };
        // What a job starts ends with the job.
        let is_root = |index: &&usize| self.model.workloads[**index].trigger != Trigger::Called;
        let roots = match self.model.workloads[flow.source.workload].trigger {
            Trigger::Called => self.cluster.members.iter().filter(is_root).copied().collect(),
            _ => vec![flow.source.workload],
        };
        let hull = roots.into_iter().filter_map(own).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let hull = hull.unwrap_or(Time::ZERO..Time::NEVER);
        let during = self.cluster.during.clone().unwrap_or_else(|| vec![hull.clone()]);
        during.into_iter().map(|times| times.start.max(hull.start)..times.end.min(hull.end)).collect()
    }
}

/// The mean number of a workload's actors during the measured time, times the actions of a firing.
fn actions_per_round(small: &Model, measured: &Measurement, position: usize) -> f64 {
    let (workload, people) = (&small.workloads[position], &small.people);
    let seconds = measured.length().as_secs_f64().max(1e-9);
    let is_in = |place: &usize| workload.places.is_empty() || workload.places.iter().any(|id| id.index() == *place);
    let is_of = |group: usize| workload.groups.is_empty() || workload.groups.iter().any(|id| id.index() == group);
    let places = (0..people.places.len().max(1)).filter(is_in);
    let homes = people.homes.iter().enumerate().filter(|(kind, _)| is_of(*kind)).map(|(_, kind)| kind);
    let owners: f64 = match workload.actors() {
        Owners::Clients(group) => people.clients[group.index()].count.into(),
        Owners::Servers => places.map(|place| measured.servers(place).seconds / seconds).sum(),
        Owners::Users if people.users.is_some() => {
            let groups = places.flat_map(|place| measured.users(place).iter().enumerate());
            groups.filter(|(group, _)| is_of(*group)).map(|(_, users)| users.seconds / seconds).sum()
        }
        Owners::Users => homes.map(|kind| f64::from(kind.count) * f64::from(kind.users)).sum(),
        Owners::Devices(wanted) => {
            let devices = homes.flat_map(|kind| kind.devices.iter().map(|&(of, each)| (of, kind.count * each)));
            devices.filter(|(of, _)| wanted.is_none_or(|wanted| wanted == *of)).map(|(_, all)| f64::from(all)).sum()
        }
        Owners::Homes | Owners::Rows => homes.map(|kind| f64::from(kind.count)).sum(),
    };
    owners * f64::from(workload.count)
}

/// The expected actions of a Poisson workload, over its actions in this run. Weighting by this ratio removes the
/// sampling error of the count (a control variate). `None` for other workloads.
fn poisson_weight(small: &Model, measured: &Measurement, position: usize) -> Option<f64> {
    const FEWEST_ACTIONS: u64 = 100;
    let (workload, [before, by_the_end]) = (&small.workloads[position], measured.numbered[position]);
    let is_follow_up = small_model::are_follow_ups(small)[position];
    let is_plain = workload.fan_out.is_none() && workload.merge.is_none() && workload.after.is_none() && !is_follow_up;
    match workload.trigger {
        Trigger::Rate { per_second } if is_plain && by_the_end - before >= FEWEST_ACTIONS => {
            let firings = per_second * measured.length().as_secs_f64();
            let made = (by_the_end - before) as f64;
            let weight = firings * actions_per_round(small, measured, position) * workload.chance.0 / made;
            // A difference beyond sampling error has a real cause, such as owners who leave during a delay.
            ((weight - 1.0).abs() < 5.0 * (f64::from(workload.count) / made).sqrt()).then_some(weight)
        }
        _ => None,
    }
}

/// Gives each remaining owner the same part of a shared pacer as it has among all the people.
pub(super) fn slow_shared_pacers(small: &mut Model, all: &People, shared: &[(LimitId, Owners)]) {
    let count = |people: &People, owners: Owners| match owners {
        Owners::Clients(group) => f64::from(people.clients[group.index()].count),
        _ => small_model::users(people) + queries::homes(people),
    };
    for (index, pacer) in small.service.limits.iter_mut().enumerate() {
        let users = shared.iter().filter(|(id, _)| id.index() == index);
        let factor =
            users.map(|(_, owners)| count(all, *owners) / count(&small.people, *owners).max(1.0)).fold(1.0, f64::max);
        pacer.period = scaled(pacer.period, factor).min(Span::LONGEST);
        pacer.quota.per_user = Amount::from_f64(pacer.quota.per_user.as_f64() * factor);
    }
}

/// The requests a second of one owner's loop, when nothing holds it up.
pub(crate) fn rate_of_loop(model: &Model, workload: &Workload) -> f64 {
    const LAPS: f64 = 500.0;
    let Some(index) = model.workloads.iter().position(|other| other.name == workload.name) else { return 0.0 };
    let mut small =
        small_model::with_only(model, small_model::scaled_down(&small_model::at_peak(model), 1.0), &[index]);
    let job = &mut small.workloads[0];
    (job.trigger, job.count) = (Trigger::Loop(None), 1);
    job.steps.iter_mut().for_each(|step| step.pace = None);
    small.duration = scaled(timing::firing(model, &small.workloads[0]), LAPS);
    let measured =
        Measurement::take(&small, Setup { from: Time::ZERO, is_timed: false, most_work: 1e5, replication: 0 });
    let loops = actions_per_round(&small, &measured, 0).max(1.0);
    measured.totals[0].requests * f64::from(workload.count) / loops / measured.end.as_secs_f64().max(1e-9)
}
