//! Small models that a reader can work through.

use quotasim_engine::model::*;
use quotasim_engine::outcome::Tally;
use quotasim_engine::{Amount, Options, Share, Span, Time, Varying, simulate};

use crate::record::trace;

pub(crate) const GET: CallId = CallId(0);
pub(crate) const UPDATE: CallId = CallId(1);

pub(crate) fn at(seconds: u64) -> Time {
    Time::at(Span::from_secs(seconds))
}

pub(crate) fn step(call: CallId) -> Step {
    Step::new(call, StoreId(0), Template::literal("key"))
}

/// One of three clients does something once.
pub(crate) fn once(client: u16, seconds: u64, steps: Vec<Step>) -> Workload {
    let name = format!("client {client} at {seconds}s");
    Workload::new(&name, Owners::Clients(ClientGroupId(client)), Trigger::At(vec![at(seconds)]), steps)
}

/// A minute of a service without limits, whose legs take a second.
pub(crate) fn model(workloads: Vec<Workload>) -> Model {
    let leg =
        |effect| Leg { levels: Vec::new(), latency: Varying::Fixed(Span::from_secs(1)), effect, cacheable: false };
    let calls = [vec![leg(Effect::Read)], vec![leg(Effect::Read), leg(Effect::Write)]];
    Model {
        duration: Span::MINUTE,
        people: People { clients: vec![ClientGroup { name: "job".into(), count: 1 }; 3], ..People::default() },
        service: Service {
            calls: calls.map(|legs| Call { legs, ..Call::default() }).into(),
            errors: vec![ErrorKind::default()],
            ..Service::default()
        },
        stores: vec![Store::default()],
        workloads,
        ..Model::default()
    }
}

pub(crate) fn tallies(model: &Model, seed: u64) -> Vec<Tally> {
    let outcome = simulate(model, Options { seed, ..Options::default() }, &mut ()).unwrap();
    outcome.cells.into_iter().map(|cell| cell.tally).collect()
}

pub(crate) fn locking(lock: Lock) -> Vec<Step> {
    vec![Step { lock: Some(lock), ..step(UPDATE) }]
}

pub(crate) fn take(steal_after: Option<Span>) -> Vec<Step> {
    locking(Lock::Take {
        retry: None,
        steal: steal_after.map(Steal::After),
        asks_holder: false,
        expires_after: None,
        writes_when_held: false,
        looks_once: false,
    })
}

/// Every call fails for a while.
pub(crate) fn with_outage(from: u64, seconds: u64, mut model: Model) -> Model {
    let kind = IncidentKind::Outage { length: Span::from_secs(seconds), share: Share::ALL, calls: Vec::new() };
    model.incidents.push(Incident { name: "outage".into(), at: at(from), kind });
    model
}

/// The seconds at which a workload's requests were made.
pub(crate) fn made(model: &Model, workload: usize) -> Vec<f64> {
    let mut times = Vec::new();
    trace(model, Options::default(), 1000, |request| {
        times.extend((request.workload.index() == workload).then(|| request.made.as_secs_f64()));
    });
    times.sort_by(f64::total_cmp);
    times
}

/// One sliding log for all, which refuses.
pub(crate) fn window(requests: u64, seconds: u64) -> Limit {
    Limit::new(
        "api",
        &format!("{requests} in {seconds}s"),
        Algorithm::SlidingLog,
        Amount::whole(requests),
        Span::from_secs(seconds),
    )
}

/// Users who follow the points, each a second and a number of users, on servers of one place.
pub(crate) fn with_game(hosting: Hosting, points: &[(u64, u64)], mut model: Model) -> Model {
    let shape = points.iter().map(|(second, users)| (at(*second), Amount::whole(*users))).collect();
    model.people.users = Some(Users { shape, ..Users::default() });
    let (name, share) = ("game".into(), Share::ALL);
    model.people.places = vec![Place { name, share, hosting, stay: None, lifetime: None, next: Vec::new() }];
    model
}

/// `GET` pays this limit, the model's only one.
pub(crate) fn with_limit(limit: Limit, mut model: Model) -> Model {
    model.service.limits = vec![limit];
    model.service.calls[GET.index()].legs[0].levels = vec![vec![Charge { limit: LimitId(0), cost: 1 }]];
    model
}

/// Flats of one user and so many cameras.
pub(crate) fn with_flats(count: u32, cameras: u32, mut model: Model) -> Model {
    model.people.device_types = vec!["camera".into()];
    model.people.homes =
        vec![HomeKind { name: "flat".into(), count, users: 1, devices: vec![(DeviceTypeId(0), cameras)] }];
    model
}
