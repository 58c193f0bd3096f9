//! Faults that the engine has had, and that the comparison with the reference could not show or would seldom meet.

use quotasim_engine::model::*;
use quotasim_engine::outcome::Tally;
use quotasim_engine::{Amount, Options, Share, Span, Time, Varying, simulate};

use crate::record::trace;

const GET: CallId = CallId(0);
const UPDATE: CallId = CallId(1);

fn at(seconds: u64) -> Time {
    Time::at(Span::from_secs(seconds))
}

fn step(call: CallId) -> Step {
    Step::new(call, StoreId(0), Template::literal("key"))
}

/// One of three clients does something once.
fn once(client: u16, seconds: u64, steps: Vec<Step>) -> Workload {
    let name = format!("client {client} at {seconds}s");
    Workload::new(&name, Owners::Clients(ClientGroupId(client)), Trigger::At(vec![at(seconds)]), steps)
}

/// A minute of a service without limits, whose legs take a second.
fn model(workloads: Vec<Workload>) -> Model {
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

fn tallies(model: &Model, seed: u64) -> Vec<Tally> {
    let outcome = simulate(model, Options { seed, ..Options::default() }, &mut ()).unwrap();
    outcome.cells.into_iter().map(|cell| cell.tally).collect()
}

fn locking(lock: Lock) -> Vec<Step> {
    vec![Step { lock: Some(lock), ..step(UPDATE) }]
}

fn take(steal_after: Option<Span>) -> Vec<Step> {
    locking(Lock::Take { retry: None, steal_after, expires_after: None, writes_when_held: false })
}

#[test]
fn a_rate_with_an_end_holds_while_users_come_and_go() {
    let rare = Workload::new("rare", Owners::Users, Trigger::Rate { per_second: 0.001 }, vec![step(GET)]);
    let mut model = model(vec![Workload { until: at(50), ..rare }]);
    let session = Some(Varying::Exponential(Span::from_secs(5)));
    model.people.users = Some(Users { shape: vec![(Time::ZERO, Amount::whole(20))], session, ..Users::default() });
    // 20 users for 50 s make one action a run, so 400 runs make 400, give or take 20.
    let actions: u64 = (0..400).map(|seed| tallies(&model, seed)[0].actions).sum();
    assert!((320..480).contains(&actions), "{actions}");
}

#[test]
fn an_action_ends_at_its_last_answer_if_no_later_step_is_taken() {
    let first = Step { wait: Some(Varying::Fixed(Span::from_secs(10))), ..step(GET) };
    let workload = once(0, 0, vec![first, Step { chance: Share::NONE, ..step(GET) }]);
    let tally = &tallies(&model(vec![Workload { deadline: Some(Span::from_secs(5)), ..workload }]), 0)[0];
    assert_eq!((tally.completed, tally.durations.max()), (1, Some(Span::from_secs(1))));
}

#[test]
fn a_save_after_the_release_leaves_the_key_free() {
    let turns = [(0, take(None)), (0, locking(Lock::Release)), (0, locking(Lock::Keep)), (1, take(None))];
    let workloads = (0..).zip(turns).map(|(turn, (client, steps))| once(client, 5 * turn, steps));
    let load = &tallies(&model(workloads.collect()), 0)[3];
    assert_eq!((load.completed, load.lock_waits), (1, 0));
}

#[test]
fn a_release_leaves_alone_a_lock_that_was_stolen_between_its_legs() {
    let (steal, release) = (once(1, 10, take(Some(Span::ZERO))), once(0, 10, locking(Lock::Release)));
    let tallies = tallies(&model(vec![once(0, 0, take(None)), steal, release, once(2, 20, take(None))]), 0);
    assert_eq!((tallies[1].locks_stolen, tallies[3].lock_waits), (1, 1));
}

#[test]
fn time_moves_when_a_stream_that_is_not_wanted_is_stopped_by_opening_another() {
    let watch = Some(Varying::Fixed(Span::ZERO));
    let stream = Stream { watch, lives: Span::MINUTE, extend: None, stop: Some(WorkloadId(0)), reopen: None };
    let mut model = model(vec![Workload { stream: Some(stream), ..once(0, 59, vec![step(GET)]) }]);
    model.service.calls[GET.index()].legs[0].latency = Varying::Fixed(Span::ZERO);
    let outcome = trace(&model, Options::default(), 1000, |_| {}).unwrap();
    assert_eq!(outcome.cells[0].tally.streams, 60, "one a frame, in the run's last second");
}

#[test]
fn what_a_home_set_off_before_the_run_is_done_for_all_of_its_devices() {
    let setup = Workload::new("setup", Owners::Homes, Trigger::Arrival, vec![step(GET)]);
    let poll = Workload::new("poll", Owners::Devices(None), Trigger::At(vec![at(1)]), vec![step(GET)]);
    let mut model = model(vec![
        Workload { fan_out: Some(FanOut::Each(Owners::Devices(None))), ..setup },
        Workload { after: Some(WorkloadId(0)), ..poll },
    ]);
    model.people.device_types = vec!["camera".into()];
    model.people.homes =
        vec![HomeKind { name: "flat".into(), count: 2, users: 1, devices: vec![(DeviceTypeId(0), 3)] }];
    assert_eq!(tallies(&model, 0)[1].completed, 2 * 3);
}
