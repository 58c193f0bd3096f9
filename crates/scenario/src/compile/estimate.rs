//! About how much work a run is, so that one that could never finish is refused at once.

use quotasim_engine::Span;
use quotasim_engine::model::{FanOut, IncidentKind, Owners, Trigger, Workload};

use super::Compiler;
use super::owners::population;
use crate::bounds;
use crate::read::FieldExt;

impl Compiler<'_> {
    /// Requests in a run, without retries and follow-ups, as if the users were at their peak throughout.
    pub(super) fn estimate(&mut self) -> Option<f64> {
        let people = &self.model.people;
        let visits = self.visits();
        let arrivals = population(people, Owners::Users, &[]) * visits;
        if arrivals > bounds::REQUESTS {
            let message = format!(
                "users would join servers about {arrivals:.1e} times, and the most in a run is {:.0e}",
                bounds::REQUESTS
            );
            let fault = self.spec.users.at().unwrap_or(&self.spec.origin).error(message);
            return self.log.fail(fault.help("make `duration` shorter, or sessions and stays longer"));
        }
        let mut totals = Vec::new();
        for (index, workload) in self.model.workloads.iter().enumerate() {
            let actors = match workload.fan_out {
                Some(FanOut::Each(Owners::Devices(wanted))) if workload.owners == Owners::Users => {
                    let homes = population(people, Owners::Homes, &workload.groups).max(1.0);
                    population(people, Owners::Users, &workload.groups)
                        * population(people, Owners::Devices(wanted), &workload.groups)
                        / homes
                }
                Some(FanOut::Each(actors)) => population(people, actors, &workload.groups),
                _ => population(people, workload.owners, &workload.groups),
            };
            let counts = || workload.steps.iter().map(|step| f64::from(step.count));
            let per_owner = f64::from(workload.count) * counts().fold(0.0, f64::max);
            let is_together = matches!(workload.trigger, Trigger::At(_) | Trigger::InPhase { .. } | Trigger::Loop(_));
            let at_once = if is_together { actors * per_owner } else { per_owner };
            if at_once > bounds::BURST {
                let message = format!(
                    "the workload `{}` would start {at_once:.1e} requests at once, and the most is {:.0e}",
                    workload.name,
                    bounds::BURST
                );
                return self.log.fail(self.workload_error(index, message).help("lower its `count`, or use `loop`"));
            }
            let per_action = if workload.owners == Owners::Rows { 1.0 } else { counts().sum() };
            totals.push(actors * self.firings(workload, visits) * f64::from(workload.count).max(1.0) * per_action);
        }
        let total: f64 = totals.iter().sum();
        if total > bounds::REQUESTS {
            let busiest = (0..totals.len()).max_by(|a, b| totals[*a].total_cmp(&totals[*b]))?;
            let message =
                format!("a run would make about {total:.1e} requests, and the most is {:.0e}", bounds::REQUESTS);
            return self.log.fail(
                self.workload_error(busiest, message)
                    .help("this workload makes the most; let it fire less often, or make `duration` shorter"),
            );
        }
        if let Some(runs) =
            self.spec.replications.as_ref().filter(|runs| total * f64::from(runs.0) > bounds::ALL_REQUESTS)
        {
            let (all, most) = (total * f64::from(runs.0), bounds::ALL_REQUESTS);
            let message = format!("these replications would make about {all:.1e} requests, and the most is {most:.0e}");
            return self.log.fail(runs.at.error(message).help("a run this large varies little, so a few are enough"));
        }
        Some(total)
    }

    /// How many times a run fills each seat on a server.
    fn visits(&self) -> f64 {
        let (people, duration) = (&self.model.people, self.model.duration.as_secs_f64());
        let session = people.users.as_ref().and_then(|users| users.session).map(|session| session.mean());
        let stays =
            people.places.iter().flat_map(|place| [place.stay.map(|stay| stay.mean()), place.lifetime]).flatten();
        let restarts = self
            .model
            .incidents
            .iter()
            .filter(|incident| matches!(incident.kind, IncidentKind::Restart { .. }))
            .count();
        1.0 + restarts as f64 + stays.chain(session).min().map_or(0.0, |shortest| duration / shortest.as_secs_f64())
    }

    /// For each owner.
    fn firings(&self, workload: &Workload, visits: f64) -> f64 {
        let seconds = (workload.until.min(self.end()) - workload.from).as_secs_f64();
        match &workload.trigger {
            Trigger::At(times) => times.len() as f64,
            Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => seconds / interval.as_secs_f64(),
            Trigger::Rate { per_second } => seconds * per_second,
            Trigger::Arrival | Trigger::Departure => visits,
            Trigger::Loop(actions) => {
                let each = Some(self.action_time(workload)).filter(|time| *time > Span::ZERO).unwrap_or(Span::FRAME);
                (seconds / each.as_secs_f64()).min(actions.map_or(f64::MAX, |actions| actions as f64 * visits))
            }
            Trigger::Called => 0.0,
            Trigger::Replay(_) => self.logged_rows as f64,
        }
    }
}
