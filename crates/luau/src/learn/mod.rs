//! Turning the requests that scripts make into workloads, which run far faster.

mod observations;
mod retries;
mod workloads;

use std::sync::{Arc, PoisonError};

pub(crate) use observations::Observations;
use quotasim_engine::driver::{Driver, DriverFactory, SharedFactory};
use quotasim_engine::model::{Hosting, Incident, IncidentKind, Trigger, Workload};
use quotasim_engine::{Amount, Model, Observer, Options, RunError, Share, Span, Time, Varying, simulate};
use quotasim_scenario::game::WORKLOAD;
use quotasim_scenario::{Files, Scenario};

use crate::game::Game;
use crate::world::{ObservationSink, ScriptDriver};

/// The run that is watched has at most so many players, or else so many full servers.
const MOST_PLAYERS: u64 = 300;
const LEAST_SERVERS: u64 = 4;
const SHORTEST_RUN: Span = Span::from_secs(30 * 60);
const LONGEST_RUN: Span = Span::from_secs(2 * 3600);
/// A second run shows the retries. It is all one outage, in which players come and go.
const OUTAGE: Span = Span::from_secs(8 * 60);
const MOST_PLAYERS_IN_OUTAGE: u64 = 60;
/// Slow failures keep the scripts that retry on every frame from costing too much.
const LATENCY_IN_OUTAGE: Span = Span::from_secs(1);
const SESSION_IN_OUTAGE: Span = Span::from_secs(10 * 60);

#[derive(Debug)]
struct Watched(Arc<Game>, ObservationSink);

impl DriverFactory for Watched {
    fn create(&self, workload: &Workload) -> Result<Box<dyn Driver + '_>, RunError> {
        Ok(Box::new(ScriptDriver::new(&self.0, workload, Some(Arc::clone(&self.1)))))
    }
}

/// The scenario's people at their peak, or a sample of them, with only the game's workload and no incident.
fn sample(model: &Model, factory: SharedFactory) -> Model {
    let duration = model.duration.clamp(SHORTEST_RUN, LONGEST_RUN);
    let mut sample = Model { duration, warmup: Span::ZERO, incidents: Vec::new(), ..model.clone() };
    sample.service.calls.iter_mut().for_each(|call| call.failure_rate = Share::NONE);
    sample.workloads.retain(|workload| workload.name == WORKLOAD);
    sample.workloads.iter_mut().for_each(|workload| workload.trigger = Trigger::Driver(factory.clone()));
    let capacity = |hosting| if let Hosting::OnDemand { capacity, .. } = hosting { u64::from(capacity) } else { 0 };
    let most =
        model.people.places.iter().map(|place| LEAST_SERVERS * capacity(place.hosting)).fold(MOST_PLAYERS, u64::max);
    let peak = model.people.users.as_ref().map_or(0, |users| users.peak());
    sample.people.users.iter_mut().for_each(|users| users.shape = vec![(Time::ZERO, Amount::whole(peak.min(most)))]);
    for place in &mut sample.people.places {
        if let Hosting::Fleet(count) = &mut place.hosting {
            *count = (u64::from(*count) * most).div_ceil(peak.max(most)).min(MOST_PLAYERS) as u32;
        }
    }
    sample
}

fn with_outage(mut model: Model) -> Model {
    let kind = IncidentKind::Outage { length: OUTAGE, share: Share::ALL, calls: Vec::new() };
    (model.duration, model.incidents) = (OUTAGE, vec![Incident { name: "outage".into(), at: Time::ZERO, kind }]);
    model
        .service
        .calls
        .iter_mut()
        .for_each(|call| call.refusal_latencies = vec![Varying::Fixed(LATENCY_IN_OUTAGE); call.legs.len()]);
    // A player who moved on would come back, and its loads would overlap.
    model.people.places.iter_mut().for_each(|place| (place.stay, place.lifetime) = (None, None));
    if let Some(users) = &mut model.people.users {
        users.shape = vec![(Time::ZERO, Amount::whole(users.peak().min(MOST_PLAYERS_IN_OUTAGE)))];
        (users.session, users.come_back) = (Some(Varying::Exponential(SESSION_IN_OUTAGE)), None);
    }
    model
}

/// Watches a scenario's scripts with no limit enforced, when nothing fails and in an outage. Returns workloads that make
/// the same requests, each as its name and a YAML map.
pub fn learn(
    scenario: &Scenario,
    files: &dyn Files,
    observer: &mut dyn Observer,
) -> Result<Vec<(String, String)>, RunError> {
    let Some(setup) = &scenario.game else { return Ok(Vec::new()) };
    // The audit stays, since it decides when `play` starts, but nobody comes back for it.
    let game = Game::read(setup, files).map_err(|error| RunError::Driver(error.message().to_owned()))?;
    let sink = ObservationSink::default();
    let model = sample(&scenario.model, SharedFactory(Arc::new(Watched(Arc::new(game), Arc::clone(&sink)))));
    let mut watch = |model: &Model| {
        simulate(model, Options { seed: scenario.seed, meter_only: true, ..Options::default() }, observer)?;
        Ok::<_, RunError>(std::mem::take(&mut *sink.lock().unwrap_or_else(PoisonError::into_inner)))
    };
    Ok(watch(&model)?.workloads(&watch(&with_outage(model))?))
}
