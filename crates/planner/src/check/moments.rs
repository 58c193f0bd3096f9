//! The moments of a scenario at which many requests may come together.

use std::collections::BTreeMap;

use quotasim_engine::model::{FanOut, Hosting, IncidentKind, Owners, PlaceId, Restart, Trigger, Workload};
use quotasim_engine::{Model, Span, Time};

use super::clusters::active;
use super::{small_model, timing};

/// This many firings of each workload are compared with the other workloads' firings.
const MOST_FIRINGS: usize = 64;

/// The indices of workloads that fire together.
#[derive(Clone, Debug)]
pub(super) struct Moment {
    pub(super) workloads: Vec<usize>,
    pub(super) kind: MomentKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum MomentKind {
    /// A new server of this place fills.
    NewServer(usize),
    /// Timers of all owners fire at one instant, when there are `users`.
    Clock { users: Option<f64> },
    /// One owner's firing starts many requests.
    Firing,
    /// A share of the servers of some places close within `over`, when there are `users`.
    Restart { users: Option<f64>, share: f64, over: Span, places: Vec<PlaceId> },
}

pub(super) fn all(model: &Model) -> Vec<Moment> {
    let mut moments = new_servers(model);
    moments.extend(on_the_clock(model));
    moments.extend(firings(model));
    moments.extend(restarts(model));
    moments.retain(|moment| !moment.workloads.is_empty());
    moments
}

fn active_workloads(model: &Model, test: impl Fn(&Workload) -> bool) -> Vec<usize> {
    let fires = |workload: &Workload| !active(model, workload).is_empty() && test(workload);
    (0..model.workloads.len()).filter(|&index| fires(&model.workloads[index])).collect()
}

fn users_at(model: &Model, at: Time) -> Option<f64> {
    model.people.users.as_ref().map(|users| users.range(at, at)[0] as f64)
}

fn new_servers(model: &Model) -> Vec<Moment> {
    let mut moments = Vec::new();
    for (index, place) in model.people.places.iter().enumerate() {
        if small_model::has_newcomers(model) || matches!(place.hosting, Hosting::OnDemand { .. }) {
            let arrivals = active_workloads(model, |workload| {
                workload.trigger == Trigger::Arrival
                    && (workload.places.is_empty() || workload.places.contains(&PlaceId::from_index(index)))
            });
            let kind = MomentKind::NewServer(index);
            moments.extend(overlapping(model, &arrivals).map(|workloads| Moment { workloads, kind: kind.clone() }));
        }
    }
    moments
}

/// The largest sets of these workloads that are on at one time.
fn overlapping<'a>(model: &'a Model, workloads: &'a [usize]) -> impl Iterator<Item = Vec<usize>> + 'a {
    let times = move |index: usize| active(model, &model.workloads[index]);
    let mut starts: Vec<Time> = workloads.iter().map(|&index| times(index).start).collect();
    starts.sort_unstable();
    starts.dedup();
    (0..starts.len()).filter_map(move |nth| {
        let on: Vec<usize> = workloads.iter().copied().filter(|&index| times(index).contains(&starts[nth])).collect();
        let goes_on = starts.get(nth + 1).is_some_and(|next| on.iter().all(|&index| times(index).contains(next)));
        (!goes_on).then_some(on)
    })
}

/// Each distinct set of workloads that the clock fires together, when it has the most users.
fn on_the_clock(model: &Model) -> Vec<Moment> {
    let counted = Time::at(model.warmup)..Time::at(model.duration);
    let shape = model.people.users.iter().flat_map(|users| &users.shape).filter(|(at, _)| counted.contains(at));
    let peak = shape.rev().max_by_key(|(_, users)| *users).map_or(counted.start, |(at, _)| *at);
    let mut firing = BTreeMap::<Time, Vec<usize>>::new();
    for (index, workload) in model.workloads.iter().enumerate() {
        let mut times: Vec<Time> = match &workload.trigger {
            Trigger::At(times) => times.iter().copied().take(MOST_FIRINGS).collect(),
            Trigger::InPhase { interval, phase } => {
                // From the peak and from each start of a workload, so that rare timers meet frequent ones.
                let first = |from: Time| *phase + Span((from.max(*phase) - *phase).0.next_multiple_of(interval.0));
                let starts = [workload.from.max(counted.start), peak].map(first);
                let after =
                    |start| std::iter::successors(Some(start), |&at| Some(at + *interval)).take(MOST_FIRINGS / 2);
                starts.into_iter().flat_map(after).collect()
            }
            _ => continue,
        };
        times.retain(|at| counted.contains(at) && fires_at(workload, *at));
        times.into_iter().for_each(|at| firing.entry(at).or_default().push(index));
    }
    let timers = active_workloads(model, |workload| matches!(workload.trigger, Trigger::InPhase { .. }));
    let mut sets = BTreeMap::<Vec<usize>, Option<f64>>::new();
    for (at, mut workloads) in firing {
        workloads.extend(timers.iter().filter(|&&index| fires_at(&model.workloads[index], at)));
        workloads.sort_unstable();
        workloads.dedup();
        let (users, now) = (sets.entry(workloads).or_default(), users_at(model, at));
        *users = if now > *users { now } else { *users };
    }
    // The largest sets come first, since a subset of one adds nothing new.
    let mut sets: Vec<_> = sets.into_iter().collect();
    sets.sort_by_key(|(workloads, _)| std::cmp::Reverse(workloads.len()));
    let mut most_users = vec![None; model.workloads.len()];
    let mut moments: Vec<Moment> = Vec::new();
    for (workloads, users) in sets {
        let adds_load = |index: &usize| most_users[*index].is_none_or(|most| users > most);
        let is_part = |moment: &Moment| workloads.iter().all(|index| moment.workloads.binary_search(index).is_ok());
        if workloads.iter().any(adds_load) || (moments.len() < MOST_FIRINGS && !moments.iter().any(is_part)) {
            workloads.iter().for_each(|&index| most_users[index] = Some(users));
            moments.push(Moment { workloads, kind: MomentKind::Clock { users } });
        }
    }
    moments
}

fn fires_at(workload: &Workload, at: Time) -> bool {
    let is_due = match &workload.trigger {
        Trigger::InPhase { interval, phase } => at >= *phase && (at - *phase).0.is_multiple_of(interval.0),
        Trigger::At(times) => times.binary_search(&at).is_ok(),
        _ => false,
    };
    is_due && (workload.from..workload.until).contains(&at)
}

fn firings(model: &Model) -> Vec<Moment> {
    let is_burst = |workload: &Workload| {
        let is_many = workload.count > 1
            || matches!(workload.fan_out, Some(FanOut::Each(_)))
            || workload.steps.len() > 1
            || workload.steps.iter().any(|step| step.count > 1 || step.units > 1);
        let is_by_itself = match workload.trigger {
            Trigger::Every { .. } | Trigger::Rate { .. } => true,
            Trigger::Arrival => workload.owners == Owners::Users && model.people.places.is_empty(),
            Trigger::Departure => timing::has_turnover(&model.people, workload),
            _ => false,
        };
        is_many && is_by_itself
    };
    let moment = |index| Moment { workloads: vec![index], kind: MomentKind::Firing };
    active_workloads(model, is_burst).into_iter().map(moment).collect()
}

fn restarts(model: &Model) -> impl Iterator<Item = Moment> + '_ {
    let counted = Time::at(model.warmup)..Time::at(model.duration);
    model.incidents.iter().filter(move |incident| counted.contains(&incident.at)).filter_map(|incident| {
        let IncidentKind::Restart(Restart { share, over, places, is_crash: false, .. }) = &incident.kind else {
            return None;
        };
        let workloads = active_workloads(model, |workload| {
            workload.trigger == Trigger::Departure && active(model, workload).contains(&incident.at)
        });
        let users = users_at(model, incident.at);
        let kind = MomentKind::Restart { users, share: share.0, over: *over, places: places.clone() };
        Some(Moment { workloads, kind })
    })
}
