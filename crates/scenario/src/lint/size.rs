//! Estimates the size of a run, so that a run that could never finish is refused before it starts.

use quotasim_engine::model::*;
use quotasim_engine::{Span, Time};

use super::{Linter, workload_error};
use crate::bounds;
use crate::lower::owners::homes;
use crate::lower::triggers::action_time;
use crate::syntax::{FieldExt, or_one};

/// Roughly the peak number of owners. No figure of the result depends on it.
fn population(people: &People, owners: Owners, groups: &[GroupId]) -> f64 {
    let peak = || people.users.as_ref().map_or(0, Users::peak) as f64;
    let in_homes = |each: &dyn Fn(&HomeKind) -> f64| {
        homes(people, groups).map(|kind| f64::from(kind.count) * each(kind)).sum::<f64>()
    };
    match owners {
        Owners::Users => peak() + in_homes(&|kind| kind.users.into()),
        Owners::Servers => (people.places.iter())
            .map(|place| match place.hosting {
                Hosting::Fleet(count) => count.into(),
                Hosting::OnDemand { capacity, .. } => (peak() * place.share.0.max(0.01) / f64::from(capacity)).ceil(),
            })
            .sum(),
        Owners::Clients(group) => people.clients[group.index()].count.into(),
        Owners::Homes => in_homes(&|_| 1.0),
        Owners::Devices(wanted) => in_homes(&|kind| {
            let devices = kind.devices.iter().filter(|(found, _)| wanted.is_none_or(|wanted| wanted == *found));
            devices.map(|&(_, count)| f64::from(count)).sum()
        }),
        Owners::Rows => 1.0,
    }
}

/// The owners who act if each owner of a workload's trigger fires once.
fn actors(people: &People, workload: &Workload) -> f64 {
    let count = |owners| population(people, owners, &workload.groups);
    match workload.fan_out {
        Some(FanOut::Each(devices @ Owners::Devices(_))) if workload.owners == Owners::Users => {
            count(Owners::Users) * count(devices) / count(Owners::Homes).max(1.0)
        }
        Some(FanOut::Each(actors)) => count(actors),
        _ => count(workload.owners),
    }
}

impl Linter<'_> {
    /// Requests in a run, without retries and follow-ups, as if the users were at their peak throughout.
    pub(super) fn estimate(&mut self) -> Option<f64> {
        let people = &self.model.people;
        let visits = self.visits();
        let arrivals = population(people, Owners::Users, &[]) * visits;
        if arrivals > bounds::REQUESTS {
            let most = bounds::REQUESTS;
            let message =
                format!("users would join servers about {arrivals:.1e} times, and the most in a run is {most:.0e}");
            let error = self.spec.users.at().unwrap_or(&self.spec.origin).error(message);
            return self.sink.fail(error.help("make `duration` shorter, or sessions and stays longer"));
        }
        let mut totals = Vec::new();
        for (index, workload) in self.model.workloads.iter().enumerate() {
            let actors = actors(people, workload);
            let counts = || workload.steps.iter().map(|step| f64::from(step.count));
            let per_owner = f64::from(workload.count) * counts().fold(0.0, f64::max);
            let is_together = matches!(workload.trigger, Trigger::At(_) | Trigger::InPhase { .. } | Trigger::Loop(_));
            let at_once = if is_together { actors * per_owner } else { per_owner };
            if at_once > bounds::BURST {
                let (name, most) = (&workload.name, bounds::BURST);
                let message = format!(
                    "the workload `{name}` would start {at_once:.1e} requests at once, and the maximum is {most:.0e}"
                );
                let error = workload_error(self.spec, self.model, index, message);
                return self.sink.fail(error.help("lower its `count`, or use `loop`"));
            }
            let per_action = if workload.owners == Owners::Rows { 1.0 } else { counts().sum() };
            totals.push(
                actors
                    * self.firings(workload, visits)
                    * f64::from(workload.count).max(1.0)
                    * per_action
                    * self.laps(workload),
            );
        }
        let total: f64 = totals.iter().sum();
        if total > bounds::REQUESTS {
            let busiest = (0..totals.len()).max_by(|a, b| totals[*a].total_cmp(&totals[*b]))?;
            let message =
                format!("a run would make about {total:.1e} requests, and the maximum is {:.0e}", bounds::REQUESTS);
            let error = workload_error(self.spec, self.model, busiest, message);
            let help = "this workload makes the most requests; run it less often, or make `duration` shorter";
            return self.sink.fail(error.help(help));
        }
        let (all, most) = (total * f64::from(or_one(&self.spec.replications)), bounds::ALL_REQUESTS);
        if let Some(at) = self.spec.replications.at().filter(|_| all > most) {
            let message =
                format!("these replications would make about {all:.1e} requests, and the maximum is {most:.0e}");
            return self
                .sink
                .fail(at.error(message).help("a run this large varies little, so a few replications are enough"));
        }
        Some(total)
    }

    /// For each workload, an upper estimate of its actions in one run; `None` if there is no such estimate.
    pub(super) fn most_actions(&self) -> Vec<Option<f64>> {
        let (model, people) = (&self.model, &self.model.people);
        let is_kicking = model.workloads.iter().any(|workload| workload.kick.0 > 0.0);
        let levels: Vec<f64> = people.users.iter().flat_map(|users| &users.shape).map(|(_, n)| n.as_f64()).collect();
        let moved: f64 = levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        let visits = self.visits() + moved / population(people, Owners::Users, &[]).max(1.0);
        // Servers that lose users, or that are slow to take them, may be far more than the users need.
        let has_sparse_servers = people.places.iter().any(|place| match place.hosting {
            Hosting::Fleet(_) => false,
            Hosting::OnDemand { fill_time, .. } => {
                fill_time > Span::ZERO || place.lifetime.is_some() || place.stay.is_some()
            }
        });
        let of_workload = |workload: &Workload| {
            let once = match (&workload.trigger, workload.owners) {
                (_, Owners::Servers) if has_sparse_servers => return None,
                (Trigger::At(_) | Trigger::InPhase { .. } | Trigger::Rate { .. }, _) => 1.0,
                (Trigger::Every { first: None, .. }, _) => 1.0,
                (Trigger::Every { .. }, _) if !is_kicking => visits,
                (Trigger::Arrival | Trigger::Departure, Owners::Users) if !is_kicking => 1.0,
                _ => return None,
            };
            let firings = actors(people, workload) * (once + self.firings(workload, visits));
            workload
                .stream
                .is_none()
                .then_some(100.0 + 2.0 * firings * f64::from(workload.count) * workload.chance.0 * self.laps(workload))
        };
        let mut most: Vec<Option<f64>> = model.workloads.iter().map(of_workload).collect();
        model.workloads.iter().flat_map(Workload::started).for_each(|next| most[next.index()] = None);
        most
    }

    /// Roughly how many times a run replaces each user on a server.
    fn visits(&self) -> f64 {
        let (people, duration) = (&self.model.people, self.model.duration.as_secs_f64());
        let session = people.users.as_ref().and_then(|users| users.session).map(|session| session.mean());
        let stays =
            people.places.iter().flat_map(|place| [place.stay, place.lifetime]).flatten().map(|length| length.mean());
        let restarts = self.model.incidents.iter().filter(|it| matches!(it.kind, IncidentKind::Restart(_))).count();
        1.0 + restarts as f64 + stays.chain(session).min().map_or(0.0, |shortest| duration / shortest.as_secs_f64())
    }

    /// The actions of one loop that a firing starts.
    fn laps(&self, workload: &Workload) -> f64 {
        // When a server shuts down, all that is left of a loop is lost at once, action by action.
        let may_shut_down = self.model.people.users.is_some() || !self.model.incidents.is_empty();
        if let Some(laps) = workload.laps.filter(|_| may_shut_down) {
            return laps as f64;
        }
        let each = action_time(&self.model.service, workload).max(Span::FRAME);
        (self.model.duration.as_secs_f64() / each.as_secs_f64())
            .max(1.0)
            .min(workload.laps.map_or(f64::MAX, |laps| laps as f64))
    }

    /// How often the workload fires for each owner.
    fn firings(&self, workload: &Workload, visits: f64) -> f64 {
        let seconds = (workload.until.min(Time::at(self.model.duration)) - workload.from).as_secs_f64();
        match &workload.trigger {
            Trigger::At(times) => times.len() as f64,
            Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => seconds / interval.as_secs_f64(),
            Trigger::Rate { per_second } => seconds * per_second,
            Trigger::Arrival | Trigger::Departure => visits,
            Trigger::Loop(actions) => {
                let time = action_time(&self.model.service, workload);
                let each = if time > Span::ZERO { time } else { Span::FRAME };
                (seconds / each.as_secs_f64()).min(actions.map_or(f64::MAX, |actions| actions as f64 * visits))
            }
            Trigger::Called => 0.0,
            Trigger::Replay(_) | Trigger::Driver(_) => self.logged_rows as f64,
        }
    }
}
