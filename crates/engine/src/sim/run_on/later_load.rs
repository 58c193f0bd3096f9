//! The load after a run's end. It goes on as it is at the end, or falls as the model says, but nothing new begins.

use std::borrow::Cow;

use super::View;
use crate::model::{IncidentKind, LimitId, Model, Trigger, Workload};
use crate::units::{Span, Time};

/// A rise in users by less than this share is no change of load.
const NOTICEABLE_RISE: f64 = 0.02;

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
        if let Trigger::At(times) = &workload.trigger
            && times.last() >= Some(&end)
        {
            let earlier = times.iter().copied().filter(|at| *at < end);
            continued.to_mut().workloads[index].trigger = Trigger::At(earlier.collect());
        }
    }
    continued
}

/// When the load last changed within the run, and when a load that lasts last rose. Both are 0s if it never did.
pub(super) fn last_changes(model: &Model) -> (Time, Time) {
    let end = Time::at(model.duration);
    let (mut changes, mut rises) = (Vec::new(), Vec::new());
    for workload in &model.workloads {
        match &workload.trigger {
            // The burst itself comes before the change.
            Trigger::At(times) => changes.extend(times.iter().map(|&at| at + Span::FRAME)),
            Trigger::InPhase { phase, .. } => rises.push(workload.from.max(*phase)),
            _ => rises.push(workload.from),
        }
        changes.push(workload.until);
    }
    for incident in &model.incidents {
        let (IncidentKind::Restart { over: length, .. } | IncidentKind::Outage { length, .. }) = incident.kind;
        changes.push(incident.at + length + model.people.rejoin);
    }
    if let Some(users) = &model.people.users {
        let [last, _] = users.range(end, end);
        let is_level = |from: Time| users.range(from, end)[0] as f64 >= last as f64 * (1.0 - NOTICEABLE_RISE);
        let mut corners = [Time::ZERO].into_iter().chain(users.shape.iter().map(|(at, _)| *at).filter(|at| *at < end));
        rises.push(corners.find(|&at| is_level(at)).unwrap_or(Time(end.0 - 1)));
    }
    let last = |times: Vec<Time>| times.into_iter().filter(|at| *at < end).max().unwrap_or_default();
    let rose = last(rises);
    (last(changes).max(rose), rose)
}

impl<'m> View<'_, 'm> {
    pub(super) fn workloads_paying(&self, limit: LimitId) -> impl Iterator<Item = &'m Workload> + use<'m> {
        let service = &self.model.service;
        let pays =
            move |workload: &&Workload| workload.steps.iter().any(|step| service.limits_of(step).any(|id| id == limit));
        self.model.workloads.iter().filter(pays)
    }

    /// Whether a limit's load of this instant is still there at a later one.
    pub(super) fn does_load_last(&self, limit: LimitId, until: Time) -> bool {
        let keeps_users = self.model.people.users.as_ref().is_none_or(|users| {
            users.range(self.now, until)[0] as f64 >= self.population.wanted_users() as f64 * (1.0 - NOTICEABLE_RISE)
        });
        keeps_users
            && !self.is_incident_under_way()
            && self.workloads_paying(limit).all(|workload| !(self.now..until).contains(&workload.until))
    }

    /// Whether an outage or a server's closing has yet to run its course.
    pub(super) fn is_incident_under_way(&self) -> bool {
        let people = &self.model.people;
        self.model.incidents.iter().filter(|incident| incident.at < Time::at(self.model.duration)).any(|incident| {
            let (IncidentKind::Restart { over: length, .. } | IncidentKind::Outage { length, .. }) = incident.kind;
            incident.at + length + people.rejoin.max(people.close_deadline) >= self.now
        })
    }
}
