//! A pilot run: one full server of one place, with the service's limits measured but not enforced.

use std::ops::Range;

use super::Spending;
use super::bound::{Bound, is_per_user, is_steady, turnover, visit_limits};
use crate::model::*;
use crate::units::{Amount, Quantity, Share, Span, Time};
use crate::{Demand, Observer, Options, simulate};

/// The half-width of a confidence interval, in standard deviations.
const DEVIATIONS: f64 = 2.5;
/// A session of more stays than this adds little turnover, and its past takes long to draw.
const STAYS_PER_SESSION: f64 = 8.0;
const LONGEST_WARMUP: Span = Span::from_secs(120);

pub(super) struct Sample<'a> {
    /// The model of the one server.
    model: Model,
    place: PlaceId,
    users: u32,
    turnover: f64,
    /// How long a typical user stays.
    visit: Option<Span>,
    bounds: &'a [Bound],
}

/// Adds up the demand for each bound within its window.
struct Meter<'a> {
    bounds: &'a [Bound],
    windows: Vec<Range<Time>>,
    units: Vec<f64>,
}

impl Observer for Meter<'_> {
    fn demand(&mut self, demand: &Demand) {
        // The bounds are in the order of their workloads.
        let first = self.bounds.partition_point(|bound| bound.workload < demand.workload);
        let mut own = (first..self.bounds.len()).take_while(|&index| self.bounds[index].workload == demand.workload);
        if let Some(index) = own.find(|&index| self.bounds[index].limit == demand.limit)
            && self.windows[index].contains(&demand.at)
        {
            self.units[index] += demand.units as f64;
        }
    }
}

impl<'a> Sample<'a> {
    /// A server of `users`, out of `concurrent` users in all.
    pub(super) fn new(model: &Model, place: PlaceId, users: u32, concurrent: u64, bounds: &'a [Bound]) -> Self {
        let mut service = model.service.clone();
        for limit in &mut service.limits {
            (limit.quota, limit.place_quotas) = (limit.quota_in(place), Vec::new());
            // Pacers still pace, and one server gets only its share of a pacer that all servers use.
            let is_shared = !limit.by.iter().any(|by| matches!(by, Dimension::Server | Dimension::User));
            if limit.when_full == WhenFull::Pace && is_shared && limit.quota.base != Amount::UNLIMITED {
                let share = f64::from(users) / concurrent as f64;
                limit.quota.base = Amount::from_f64(limit.quota.base.as_f64() * share).max(Amount(1));
            }
        }
        let sample = Model {
            people: one_server(model, place, users),
            service,
            stores: model.stores.clone(),
            workloads: model.workloads.iter().map(|workload| steady_part(model, workload, place)).collect(),
            ..Model::default()
        };
        let (turnover, visit) = (turnover(model, place), visit_limits(model, place).min());
        Self { model: sample, place, users, turnover, visit, bounds }
    }

    /// Measures a round from its opening until its users leave, or for `longest`.
    pub(super) fn run_round(&mut self, longest: Span) -> Option<Vec<Spending>> {
        let users = self.model.people.users.as_mut()?;
        users.shape = vec![(Time::ZERO, Amount::ZERO), (Time(1), Amount::whole(self.users.into()))];
        (users.session, self.model.people.places[0].stay) = (None, None);
        self.run(vec![Time::ZERO..Time::at(self.visit?.clamp(Span(1), longest)); self.bounds.len()])
    }

    /// Measures a server that has always been there for up to `length`: each timer for a whole number of intervals.
    pub(super) fn run_steady(&mut self, length: Span) -> Option<Vec<Spending>> {
        let start = Time::at(self.warmup());
        let window = |bound: &Bound| match bound.interval {
            Some(interval) if interval <= length => start..start + Span(length.0 - length.0 % interval.0),
            _ => start..start + length,
        };
        self.run(self.bounds.iter().map(window).collect())
    }

    /// No action is under way at 0s, so demand is steady only once the first ones have reached their last steps.
    fn warmup(&self) -> Span {
        let mean = |time: Option<crate::Varying<Span>>| time.map_or(0.0, |time| time.mean().to_f64());
        let length = |workload: &Workload| {
            let legs = workload.steps.iter().flat_map(|step| self.model.service.legs(step));
            let latencies: f64 = legs.map(|leg| mean(Some(leg.latency))).sum();
            let waits: f64 = workload.steps.iter().map(|step| mean(step.wait)).sum();
            mean(workload.delay) + mean(workload.gap) * f64::from(workload.count) + latencies + waits
        };
        let lengths = self.bounds.iter().map(|bound| length(&self.model.workloads[bound.workload.index()]));
        Span::from_f64(2.0 * lengths.fold(0.0, f64::max)).min(LONGEST_WARMUP)
    }

    fn run(&mut self, windows: Vec<Range<Time>>) -> Option<Vec<Spending>> {
        self.model.duration = windows.iter().map(|window| window.end - Time::ZERO).max()?;
        let mut meter = Meter { bounds: self.bounds, units: vec![0.0; windows.len()], windows };
        debug_assert_eq!(self.model.validate(), Ok(()));
        simulate(&self.model, Options { meter_only: true, ..Options::default() }, &mut meter).ok()?;
        let measured = self.bounds.iter().zip(meter.units).zip(meter.windows);
        Some(measured.map(|((bound, units), window)| self.spending(bound, units, window.end - window.start)).collect())
    }

    fn spending(&self, bound: &Bound, units: f64, window: Span) -> Spending {
        let workload = &self.model.workloads[bound.workload.index()];
        let (users, seconds) = (f64::from(self.users), window.as_secs_f64());
        let firing = bound.units * if let Some(FanOut::Each(_)) = workload.fan_out { users } else { 1.0 };
        let (owners, turnover) = if workload.owners == Owners::Users { (users, self.turnover) } else { (1.0, 0.0) };
        // The variance of the number of firings is at most a Poisson count's. An owner's timer is off by less than one firing.
        let of_timers = match bound.interval.filter(|_| bound.is_even) {
            Some(every) if window.0.is_multiple_of(every.0) && turnover == 0.0 && self.is_instant(workload) => 0.0,
            Some(_) => owners * (1.0 + turnover * seconds) / 4.0,
            None => f64::INFINITY,
        };
        let margin = |firings: f64| DEVIATIONS * firing * firings.min(of_timers).sqrt();
        let rate = |units: f64| units / seconds / if bound.is_per_user { users } else { 1.0 };
        Spending {
            place: self.place,
            limit: bound.limit,
            is_per_user: bound.is_per_user,
            reserve: bound.reserve,
            mean: rate(units),
            least: rate(units - margin(units / firing)).max(0.0),
            // One firing more, because a short run may have seen none.
            most: rate(units + margin(units / firing + 1.0)).min(bound.rate(1)),
        }
    }

    /// Whether all of an action's demand comes at the instant of its firing.
    fn is_instant(&self, workload: &Workload) -> bool {
        let is_one_leg =
            matches!(&workload.steps[..], [step] if step.pace.is_none() && self.model.service.legs(step).len() == 1);
        is_one_leg && workload.delay.is_none() && workload.gap.is_none() && workload.merge.is_none()
    }
}

/// A user who leaves is replaced at once, so the server stays full.
fn one_server(model: &Model, place: PlaceId, users: u32) -> People {
    let (people, spec) = (&model.people, &model.people.places[place.index()]);
    let is_short =
        |session: Span| spec.stay.is_none_or(|stay| session.to_f64() < STAYS_PER_SESSION * stay.mean().to_f64());
    People {
        users: people.users.as_ref().map(|all| Users {
            shape: vec![(Time::ZERO, Amount::whole(users.into()))],
            session: all.session.filter(|session| is_short(session.mean())),
            groups: all.groups.clone(),
            teams: all.teams.clone(),
            ..Users::default()
        }),
        places: vec![Place {
            name: String::new(),
            share: Share::ALL,
            hosting: Hosting::OnDemand { capacity: users, fill_time: Span::ZERO },
            stay: spec.stay,
            lifetime: None,
            next: Vec::new(),
        }],
        close_deadline: people.close_deadline,
        device_types: people.device_types.clone(),
        projects: people.projects.clone(),
        ..People::default()
    }
}

/// The workload as it was running before 0s, or one that never fires.
fn steady_part(model: &Model, workload: &Workload, place: PlaceId) -> Workload {
    if !is_steady(workload, place) {
        // Only users and servers are there, and the steady workloads that refer to this one have its owners.
        let is_there = matches!(workload.owners, Owners::Users | Owners::Servers);
        let (owners, fan_out) = if is_there { (workload.owners, workload.fan_out) } else { (Owners::Servers, None) };
        let idle = Workload::new(&workload.name, owners, Trigger::Called, workload.steps.clone());
        return Workload { from: Time::NEVER, fan_out, ..idle };
    }
    let mut workload = Workload { places: Vec::new(), until: Time::NEVER, kick: Share::NONE, ..workload.clone() };
    if let Trigger::Rate { per_second } = &mut workload.trigger {
        *per_second *= std::mem::take(&mut workload.shape).at(Time::ZERO);
    }
    // One server's few users are a poor sample of the groups, so each user takes the groups' share of the actions.
    if is_per_user(&workload) && !workload.groups.is_empty() && !matches!(workload.trigger, Trigger::Loop(_)) {
        let groups = model.people.users.iter().flat_map(|users| &users.groups).enumerate();
        let chosen = groups.filter(|(index, _)| workload.groups.contains(&GroupId::from_index(*index)));
        workload.chance.0 *= chosen.map(|(_, group)| group.share.0).sum::<f64>();
        workload.groups.clear();
    }
    workload
}
