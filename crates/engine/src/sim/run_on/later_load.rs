//! The load after a run's end. It goes on as it is at the end, or falls as the model says, but nothing new begins.

use std::borrow::Cow;

use super::View;
use crate::compiled::{CompiledWorkload, names};
use crate::limiter::LoadCurve;
use crate::model::{Dimension, IncidentKind, LimitId, Model, Owners, Trigger, Variable, Workload, WorkloadId};
use crate::units::{Span, Time};
use crate::varying::Varying;

/// A rise in users by less than this share is no change of load.
const NOTICEABLE_RISE: f64 = 0.02;
/// So many quantiles stand for the lengths of sessions.
const QUANTILES: u32 = 20;
/// A falling shape is followed in so many steps.
const SHAPE_STEPS: u64 = 48;

/// Each rare timer costs as much as the run, so only so many are skipped to.
const MOST_RARE_TIMERS: usize = 8;
/// A crowd has no waves after its first, if one stay in twenty is so many times the median.
const WIDE_SPREAD: f64 = 2.0;

pub(super) struct RareTimer {
    pub(super) workload: WorkloadId,
    pub(super) interval: Span,
}

/// The model without the events and the workloads that begin after its end. The users' shape is held as it runs.
pub(crate) fn without_later_changes(model: &Model) -> Cow<'_, Model> {
    let (end, mut continued) = (Time::at(model.duration), Cow::Borrowed(model));
    if model.incidents.iter().any(|incident| incident.at >= end) {
        continued.to_mut().incidents.retain(|incident| incident.at < end);
    }
    for (index, workload) in model.workloads.iter().enumerate() {
        if workload.from >= end {
            continued.to_mut().workloads[index].until = workload.until.min(end);
        }
        if workload.shape.0.last().is_some_and(|&(at, _)| at > end) {
            continued.to_mut().workloads[index].shape = workload.shape.held_after(end);
        }
        if let Trigger::At(times) = &workload.trigger
            && times.last() >= Some(&end)
        {
            let earlier = times.iter().copied().filter(|at| *at < end);
            continued.to_mut().workloads[index].trigger = Trigger::At(earlier.collect());
        }
    }
    continued
}

/// When a model's load changes, as far as that has been set going within the run.
pub(super) struct Changes {
    /// The last change within the run, or 0s.
    pub(super) last: Time,
    /// The last time within the run at which a load that lasts rose, or 0s.
    pub(super) last_rise: Time,
    /// What is still to come at the end: when each such change is complete, and the cycle in which its load then repeats.
    pub(super) ahead: Vec<(Time, Span)>,
}

impl Changes {
    pub(super) fn of(model: &Model) -> Self {
        let (end, people) = (Time::at(model.duration), &model.people);
        let (mut changes, mut rises, mut ahead) = (Vec::new(), Vec::new(), Vec::new());
        let users_rose = people.users.as_ref().map_or(Time::ZERO, |users| {
            let [last, _] = users.range(end, end);
            let is_level = |from: Time| users.range(from, end)[0] as f64 >= last as f64 * (1.0 - NOTICEABLE_RISE);
            let mut corners =
                [Time::ZERO].into_iter().chain(users.shape.iter().map(|(at, _)| *at).filter(|at| *at < end));
            corners.find(|&at| is_level(at)).unwrap_or(Time(end.0 - 1))
        });
        // Until their own timers and stays have come round, owners who all arrived lately ask for less than they will.
        let mut all_arrived = users_rose;
        for incident in model.incidents.iter().filter(|incident| incident.at < end) {
            let over = incident.at + incident_length(model, &incident.kind);
            changes.push(over);
            ahead.extend((over >= end).then_some((over, Span::ZERO)));
            if let IncidentKind::Restart(restart) = &incident.kind {
                all_arrived = all_arrived.max(incident.at + restart.time_to_rejoin(people));
            }
        }
        let after =
            |from: Time, cycle: Span| (from > Time::ZERO && cycle > Span::ZERO).then_some((from + cycle, cycle));
        let session = people.users.as_ref().and_then(|users| users.session);
        let has_waves = !session.is_some_and(is_widely_spread);
        let session = session.map_or(Span::ZERO, time_to_settle);
        let stays =
            people.places.iter().flat_map(|place| place.stay.into_iter().chain(place.lifetime)).map(time_to_settle);
        let stay = stays.max().unwrap_or_default();
        for workload in &model.workloads {
            changes.push(workload.until);
            let comes_and_goes = people.users.is_some() && matches!(workload.owners, Owners::Users | Owners::Servers);
            let mut ready = vec![(workload.from, Span::ZERO)];
            match workload.trigger {
                // The burst itself comes before the change.
                Trigger::At(ref times) => changes.extend(times.iter().map(|&at| at + Span::FRAME)),
                Trigger::Every { interval, first } if comes_and_goes => {
                    let first = first.map_or(interval, |first| first.quantile(0.95));
                    ready.extend(after(all_arrived, first).map(|(at, _)| (at, interval)));
                }
                Trigger::Every { first: Some(first), .. } => ready.push((Time::at(first.quantile(0.95)), Span::ZERO)),
                Trigger::InPhase { phase, .. } => ready.push((phase, Span::ZERO)),
                Trigger::Rate { .. } => {
                    let (last, before_end) = (workload.shape.at(end), |at: Time| at.min(Time(end.0 - 1)));
                    changes.push(before_end(
                        workload.shape.since(end, |share| (share - last).abs() <= last * NOTICEABLE_RISE),
                    ));
                    ready.push((
                        before_end(workload.shape.since(end, |share| share >= last * (1.0 - NOTICEABLE_RISE))),
                        Span::ZERO,
                    ));
                }
                Trigger::Arrival | Trigger::Departure if comes_and_goes => {
                    let of_sessions =
                        after(users_rose, session).map(|(at, cycle)| (at, if has_waves { cycle } else { Span::ZERO }));
                    ready.extend(of_sessions.into_iter().chain(after(all_arrived, stay)))
                }
                _ => {}
            }
            if workload.from < end && end < workload.until {
                let cycle = common_interval(workload).unwrap_or_default();
                ahead.extend(ready.iter().filter(|(at, _)| *at >= end).map(|&(at, own)| (at, own.max(cycle))));
                ahead.extend((cycle.0 > model.duration.0 / 2).then_some((end, cycle)));
                rises.extend(ready.into_iter().map(|(at, _)| at));
            }
        }
        let last = |times: Vec<Time>| times.into_iter().filter(|at| *at < end).max().unwrap_or_default();
        let last_rise = last(rises).max(users_rose);
        Self { last: last(changes).max(last_rise), last_rise, ahead }
    }
}

/// An outage's length, or the time until a restart's servers have shut down and their users have joined others.
fn incident_length(model: &Model, kind: &IncidentKind) -> Span {
    match *kind {
        IncidentKind::Restart(ref restart) => {
            restart.time_to_rejoin(&model.people).max(restart.over + model.people.close_deadline)
        }
        IncidentKind::Outage { length, .. } => length,
    }
}

fn is_widely_spread(stay: Varying<Span>) -> bool {
    let Varying::Lognormal { median, .. } = stay else { return false };
    stay.quantile(0.95).as_secs_f64() >= WIDE_SPREAD * median.as_secs_f64()
}

/// How long after a crowd has arrived it leaves at about its steady rate.
fn time_to_settle(stay: Varying<Span>) -> Span {
    match stay {
        Varying::Exponential(_) => Span::ZERO,
        // A crowd that reaches a bound leaves together.
        Varying::Bounded { draws, min, max } => {
            max.map_or(min.max(time_to_settle(draws.unbounded())), |_| stay.quantile(0.99))
        }
        Varying::Lognormal { median: typical, .. } | Varying::Fixed(typical) | Varying::Uniform(_, typical) => typical,
    }
}

/// A timer's interval, if its owners are too few or too much in step for a shorter time to show its mean rate.
fn common_interval(workload: &Workload) -> Option<Span> {
    match (&workload.trigger, workload.owners) {
        (&Trigger::InPhase { interval, .. }, _)
        | (&Trigger::Every { interval, .. }, Owners::Clients(_))
        | (&Trigger::Every { interval, first: Some(_) }, Owners::Homes | Owners::Devices(_)) => Some(interval),
        _ => None,
    }
}

impl<'m> View<'_, 'm> {
    /// The workloads that pay a limit, with their positions.
    pub(super) fn workloads_paying(&self, limit: LimitId) -> impl Iterator<Item = (usize, &'m Workload)> + use<'m> {
        let model = self.model;
        let pays = move |workload: &Workload| model.limits_of(workload).any(|id| id == limit);
        self.model.workloads.iter().enumerate().filter(move |(_, workload)| pays(workload))
    }

    /// Whether a count of this length has seen every timer that pays a limit come round.
    pub(super) fn has_seen_timers(&self, limit: LimitId, length: Span) -> bool {
        self.workloads_paying(limit)
            .all(|(_, workload)| common_interval(workload).is_none_or(|interval| interval <= length))
    }

    /// The timers of few owners, or of owners in step, that have not fired yet and fire less than twice in `length`.
    pub(super) fn rare_timers(&self, length: Span) -> Vec<RareTimer> {
        let rare = |workload: &CompiledWorkload<'_>| {
            let interval = common_interval(workload.spec).filter(|interval| interval.0 > length.0 / 2)?;
            let is_ahead = self.traffic.started(workload.id.index()) == 0
                && self.traffic.next_firing(workload.id).max(self.now) < workload.spec.until;
            is_ahead.then_some(RareTimer { workload: workload.id, interval })
        };
        self.compiled.workloads.iter().filter_map(rare).take(MOST_RARE_TIMERS).collect()
    }

    /// Typical lengths of sessions, the longest last, if the limit's counters are the users' own. Otherwise none.
    pub(super) fn sessions_behind(&self, id: LimitId) -> Vec<Span> {
        let (model, by) = (self.model, &self.model.service.limits[id.index()].by);
        let has_users_keys = || self.workloads_paying(id).all(|(_, workload)| names(model, workload, Variable::User));
        let is_own = || by.contains(&Dimension::User) || (by.contains(&Dimension::Key) && has_users_keys());
        let session = model.people.users.as_ref().and_then(|users| users.session).filter(|_| is_own());
        let quantiles = |session: Varying<Span>| {
            (0..QUANTILES).map(move |nth| session.quantile((f64::from(nth) + 0.5) / f64::from(QUANTILES)))
        };
        session.into_iter().flat_map(quantiles).collect()
    }

    /// How the demand on a limit goes on from the current count, which has this length.
    pub(super) fn load_curve(&self, id: LimitId, length: Span) -> LoadCurve {
        let limit = &self.model.service.limits[id.index()];
        let is_shared = !limit.by.iter().any(|by| matches!(by, Dimension::User | Dimension::Server | Dimension::Key));
        let users = self.model.people.users.as_ref().filter(|_| is_shared && limit.quota.per_user.0 == 0);
        let parts: Vec<_> = self
            .workloads_paying(id)
            .filter(|(_, workload)| workload.until > self.now)
            .map(|(index, workload)| {
                let tallies =
                    || self.outcome.cells.iter().filter(|cell| cell.workload.index() == index).map(|cell| &cell.tally);
                let (requests, actions) =
                    tallies().fold((0, 0), |sum, tally| (sum.0 + tally.requests, sum.1 + tally.actions));
                (
                    workload,
                    requests as f64,
                    workload.until.min(self.end_of_job(index, actions as f64 / length.as_secs_f64())),
                )
            })
            .collect();
        let all: f64 = parts.iter().map(|part| part.1).sum();
        let factor = |at: Time| -> f64 {
            let crowd = users.map_or(1.0, |users| {
                users.range(self.now, at)[0] as f64 / self.population.wanted_users().max(1) as f64
            });
            let going_on = parts.iter().filter(|(_, _, until)| at < *until).map(|(workload, requests, _)| {
                let seen_for =
                    common_interval(workload).map_or(1.0, |interval| length.as_secs_f64() / interval.as_secs_f64());
                let (then, now) = (workload.shape.at(at), workload.shape.at(self.now));
                requests / all
                    * seen_for.min(1.0)
                    * if then < now { then / now } else { f64::from(then > 0.0) }
                    * if matches!(workload.owners, Owners::Users | Owners::Servers) { crowd.min(1.0) } else { 1.0 }
            });
            if all > 0.0 { going_on.sum() } else { 0.0 }
        };
        let of_rates = parts.iter().filter_map(|(workload, ..)| Some(workload.shape.0.last()?.0));
        let last_corner = users.and_then(|users| Some(users.shape.last()?.0)).into_iter().chain(of_rates).max();
        let falls_for = last_corner.map_or(Span::ZERO, |last| last - self.now);
        let mut times: Vec<Time> =
            (0..=SHAPE_STEPS).map(|step| self.now + Span(falls_for.0 / SHAPE_STEPS * step)).collect();
        times.extend(parts.iter().map(|part| part.2.max(self.now)).filter(|until| *until != Time::NEVER));
        times.sort();
        times.dedup();
        let steps = times
            .windows(2)
            .map(|pair| ((pair[1] - pair[0]).as_secs_f64(), factor(pair[0] + Span((pair[1] - pair[0]).0 / 2))));
        LoadCurve(steps.chain(times.last().map(|&last| (f64::INFINITY, factor(last)))).collect())
    }

    /// When the clients' loops of a workload will be done, at so many actions a second. A log has no load after the run.
    fn end_of_job(&self, index: usize, per_second: f64) -> Time {
        let workload = &self.model.workloads[index];
        let (Trigger::Loop(Some(times)), Owners::Clients(group)) = (&workload.trigger, workload.owners) else {
            return if let Trigger::Replay(_) = workload.trigger { self.now } else { Time::NEVER };
        };
        let loops = f64::from(self.model.people.clients[group.index()].count) * f64::from(workload.count);
        self.now + Span::from_secs_f64((loops * *times as f64 - self.traffic.started(index) as f64) / per_second)
    }

    /// Whether an outage or a restart has yet to run its course.
    pub(super) fn is_incident_under_way(&self) -> bool {
        let mut begun = self.model.incidents.iter().filter(|incident| incident.at < Time::at(self.model.duration));
        begun.any(|incident| incident.at + incident_length(self.model, &incident.kind) >= self.now)
    }
}
