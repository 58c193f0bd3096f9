//! Cheap upper bounds on steady demand. They decide only where no pilot run is needed, and how noisy its result is.

use std::collections::BTreeMap;

use super::budget_quota;
use crate::model::{
    Charge, Ending, FanOut, LimitId, Measure, Model, Owners, PlaceId, Step, Trigger, Workload, WorkloadId,
};
use crate::units::{Bytes, Quantity, Span, Time};
use crate::varying::Varying;

/// The most that one workload can ask of one budget of a server.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub(super) workload: WorkloadId,
    pub(super) limit: LimitId,
    /// The least reserve among the steps that pay the limit.
    pub(super) reserve: u32,
    /// Its timer's interval, if it has one and no other workload starts it.
    pub(super) interval: Option<Span>,
    /// Whether every firing asks for the same.
    pub(super) is_even: bool,
    /// Whether its demand grows with the server's users.
    pub(super) is_per_user: bool,
    /// What a firing asks for each of its actors, if every step is taken.
    pub(super) units: f64,
    /// Firings a second for each owner, less those that chance leaves out; infinite if only a run can tell.
    firings: f64,
}

impl Bound {
    /// For each workload that was running before 0s, and each budget that it pays in this place.
    pub(super) fn all(model: &Model, place: PlaceId) -> Vec<Self> {
        let steady = || model.workloads.iter().enumerate().filter(|(_, workload)| is_steady(workload, place));
        let started: Vec<_> = steady().flat_map(|(_, workload)| starts(workload)).collect();
        let is_budget = |charge: &&Charge| budget_quota(&model.service.limits[charge.limit.index()], place).is_some();
        let mut bounds = Vec::new();
        for (index, workload) in steady() {
            let id = WorkloadId::from_index(index);
            let is_started = started.contains(&id);
            let firings =
                if is_started || workload.laps.is_none() { f64::INFINITY } else { firing_rate(model, place, workload) };
            let interval = match workload.trigger {
                Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } if !is_started => Some(interval),
                _ => None,
            };
            let blank = |limit| Self {
                workload: id,
                limit,
                reserve: u32::MAX,
                interval,
                is_even: workload.chance.0 >= 1.0 && workload.groups.is_empty(),
                is_per_user: is_per_user(workload),
                units: 0.0,
                firings: firings * workload.chance.0,
            };
            let mut own = BTreeMap::new();
            for step in workload.steps.iter().filter(|_| firings * workload.chance.0 > 0.0 && workload.count > 0) {
                for charge in model.service.charges(step).filter(is_budget) {
                    let bound = own.entry(charge.limit).or_insert_with(|| blank(charge.limit));
                    bound.add(
                        model,
                        step,
                        f64::from(charge.cost) * f64::from(workload.count) * workload.laps.unwrap_or(1) as f64,
                    );
                }
            }
            bounds.extend(own.into_values());
        }
        bounds
    }

    fn add(&mut self, model: &Model, step: &Step, times: f64) {
        let (each, is_fixed) = match model.service.limits[self.limit.index()].counts {
            Measure::Requests => (step.units.into(), true),
            Measure::Bytes(Bytes(round)) => {
                (step.size.mean().to_f64() + (round - 1) as f64, matches!(step.size, Varying::Fixed(_)))
            }
            Measure::Copies => (f64::from(step.units) * f64::from(step.subscribers.unwrap_or(1)), true),
            Measure::Amount(id) => {
                (step.amounts.iter().filter(|of| of.0 == id).map(|of| of.1.mean().to_f64()).sum(), false)
            }
        };
        let attempts = (1.0 / (1.0 - model.service.calls[step.call.index()].failure_rate.0))
            .min(step.retry.attempts.unwrap_or(u32::MAX).into());
        self.units += times * f64::from(step.count) * each * attempts;
        self.reserve = self.reserve.min(step.budget.map_or(0, |budget| budget.reserve));
        self.is_even &= step.chance.0 >= 1.0 && is_fixed;
    }

    /// In units a second, on a server with so many users.
    pub(super) fn rate(&self, users: u32) -> f64 {
        self.firings * self.units * if self.is_per_user { users.into() } else { 1.0 }
    }
}

pub(super) fn is_per_user(workload: &Workload) -> bool {
    workload.actors() == Owners::Users && !matches!(workload.fan_out, Some(FanOut::Any(_)))
}

/// Whether the workload was already running on this place's servers before 0s.
pub(super) fn is_steady(workload: &Workload, place: PlaceId) -> bool {
    let recurs = match workload.trigger {
        Trigger::At(_) | Trigger::Loop(Some(_)) | Trigger::Replay(_) | Trigger::Driver(_) => false,
        Trigger::InPhase { interval, phase } => phase <= Time::at(interval),
        _ => true,
    };
    recurs
        && (workload.from..workload.until).contains(&Time::ZERO)
        && matches!(workload.owners, Owners::Users | Owners::Servers)
        && (workload.places.is_empty() || workload.places.contains(&place))
}

/// The workloads that its completed actions start.
fn starts(workload: &Workload) -> impl Iterator<Item = WorkloadId> {
    let follow_ups = workload.follow_ups.iter().filter(|follow_up| follow_up.on == Ending::Completed);
    let of_stream =
        workload.stream.iter().flat_map(|stream| [stream.extend.as_ref().map(|it| it.workload), stream.stop]);
    follow_ups.map(|follow_up| follow_up.workload).chain(of_stream.flatten())
}

/// The mean lengths of whatever ends a user's visit to a server of this place.
pub(super) fn visit_limits(model: &Model, place: PlaceId) -> impl Iterator<Item = Span> {
    let spec = &model.people.places[place.index()];
    let session = model.people.users.as_ref().and_then(|users| users.session);
    session.into_iter().chain(spec.stay).chain(spec.lifetime).map(|length| length.mean())
}

/// How many times a second each user of a server is replaced, at the most.
pub(super) fn turnover(model: &Model, place: PlaceId) -> f64 {
    visit_limits(model, place).map(|length| 1.0 / length.max(Span(1)).as_secs_f64()).sum()
}

fn firing_rate(model: &Model, place: PlaceId, workload: &Workload) -> f64 {
    match workload.trigger {
        Trigger::Every { interval, first: Some(_) } => 1.0 / interval.as_secs_f64() + turnover(model, place),
        Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => 1.0 / interval.as_secs_f64(),
        Trigger::Rate { per_second } => per_second,
        Trigger::Arrival | Trigger::Departure => turnover(model, place),
        Trigger::Loop(_) => f64::INFINITY,
        Trigger::At(_) | Trigger::Called | Trigger::Replay(_) | Trigger::Driver(_) => 0.0,
    }
}
