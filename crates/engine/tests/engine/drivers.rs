//! Outside code as a source of traffic.

use std::sync::{Arc, Mutex};

use quotasim_engine::driver::*;
use quotasim_engine::model::*;
use quotasim_engine::{Amount, Bytes, Options, Outcome, RequestResult, RunError, Span, Time, Varying, simulate};

type Script = fn(Notice, &mut dyn Port, &mut Vec<String>) -> Result<(), RunError>;

/// A driver that is one function, with a list for its findings.
#[derive(Clone, Debug)]
struct Scripted(Script, Arc<Mutex<Vec<String>>>);

impl Driver for Scripted {
    fn handle(&mut self, notice: Notice, port: &mut dyn Port) -> Result<(), RunError> {
        self.0(notice, port, &mut self.1.lock().unwrap())
    }
}

impl DriverFactory for Scripted {
    fn create(&self, _: &Workload) -> Result<Box<dyn Driver + '_>, RunError> {
        Ok(Box::new(self.clone()))
    }
}

const UPDATE: u16 = 1;

/// One server with two users. It has saved 10 requests and never gains more. Each leg takes a second.
fn model() -> Model {
    let mut budget = Limit::new("server", "budget", Algorithm::TokenBucket, Amount::ZERO, Span::MINUTE);
    (budget.by, budget.when_full, budget.quota.start) =
        (vec![Dimension::Server], WhenFull::Wait(QueueId(0)), Some(Amount::whole(10)));
    let leg = |effect| Leg {
        levels: vec![vec![Charge { limit: LimitId(0), cost: 1 }]],
        latency: Varying::Fixed(Span::from_secs(1)),
        effect,
        cacheable: false,
    };
    let call = |legs| Call { legs, max_size: Some((Bytes(2000), ErrorId(0))), ..Call::default() };
    let place = Place {
        name: "game".into(),
        share: quotasim_engine::Share::ALL,
        hosting: Hosting::Fleet(1),
        stay: None,
        lifetime: None,
        next: vec![],
    };
    let users = Users { shape: vec![(Time::ZERO, Amount::whole(2))], ..Users::default() };
    Model {
        duration: Span::MINUTE,
        people: People {
            users: Some(users),
            places: vec![place],
            close_deadline: Span::from_secs(5),
            ..People::default()
        },
        service: Service {
            calls: vec![call(vec![leg(Effect::Write)]), call(vec![leg(Effect::Read), leg(Effect::Write)])],
            limits: vec![budget],
            queues: vec![Queue { name: "main".into(), length: 0, strict: false }],
            errors: vec![ErrorKind::default()],
            ..Service::default()
        },
        stores: vec![Store::default()],
        ..Model::default()
    }
}

fn step(call: u16) -> Step {
    Step::new(CallId(call), StoreId(0), Template::literal("key"))
}

fn drive(mut model: Model, script: Script) -> (Result<Outcome, RunError>, Vec<String>) {
    let driver = Scripted(script, Arc::default());
    let trigger = Trigger::Driver(SharedFactory(Arc::new(driver.clone())));
    model.workloads.push(Workload::new("script", Owners::Rows, trigger, vec![step(0), step(UPDATE)]));
    let outcome = simulate(&model, Options::default(), &mut ());
    (outcome, driver.1.lock().unwrap().clone())
}

/// Notes who comes and goes after 0s.
fn note_moves(notice: Notice, port: &mut dyn Port, found: &mut Vec<String>) -> Result<(), RunError> {
    let what = match notice {
        Notice::UserJoined(user, Some(server)) => format!("{} joins {}", user.number, server.number),
        Notice::UserLeft(user, Some(server)) => format!("{} leaves {}", user.number, server.number),
        Notice::UserDisconnected(user, server) => format!("{} is gone from {}", user.number, server.number),
        Notice::ServerClosing(server) => format!("{} closes", server.number),
        Notice::ServerCrashed(server) => {
            port.submit(Submission { server: Some(server), ..Submission::default() })?;
            format!("{} crashes", server.number)
        }
        Notice::ServerShutDown(server) => format!("{} shuts down", server.number),
        _ => return Ok(()),
    };
    found.extend((port.now() > Time::ZERO).then(|| format!("{}s: {what}", port.now().as_secs_f64())));
    Ok(())
}

#[test]
fn a_driver_hears_of_a_crash_and_of_no_leave_and_can_send_nothing_more() {
    let mut model = model();
    model.people.rejoin = Span::from_secs(3);
    let crash = Restart { share: quotasim_engine::Share::ALL, is_crash: true, ..Restart::default() };
    let at = Time::at(Span::from_secs(10));
    model.incidents.push(Incident { name: "boom".into(), at, kind: IncidentKind::Restart(crash) });
    let (outcome, found) = drive(model, note_moves);
    assert_eq!(found, ["10s: 1 crashes", "10s: 1 shuts down", "13s: 1 joins 2", "13s: 2 joins 2"]);
    assert!(outcome.unwrap().cells.iter().all(|cell| cell.tally.requests == 0));
}

#[test]
fn a_driver_sees_a_user_come_back_before_the_old_server_has_noticed_the_leave() {
    let mut model = model();
    let always = |seconds| {
        Some(Sometimes { share: quotasim_engine::Share::ALL, after: Varying::Fixed(Span::from_secs(seconds)) })
    };
    model.people.places[0].hosting = Hosting::OnDemand { capacity: 1, fill_time: Span::ZERO };
    model.people.users = Some(Users {
        shape: vec![(Time::ZERO, Amount::ZERO), (Time::at(Span::from_secs(1)), Amount::whole(1))],
        session: Some(Varying::Fixed(Span::from_secs(40))),
        come_back: always(2),
        late_leave: always(10),
        ..Users::default()
    });
    let expected = [
        "1s: 1 joins 1",
        "41s: 1 is gone from 1",
        "43s: 1 joins 2",
        "51s: 1 leaves 1",
        "51s: 1 closes",
        "56s: 1 shuts down",
    ];
    assert_eq!(drive(model, note_moves).1, expected);
}

fn from_server(port: &dyn Port, tag: u64, step: u16) -> Submission {
    Submission { tag, step, server: port.server_at(0), ..Submission::default() }
}

#[test]
fn a_driver_shares_a_budget_with_the_workloads_and_can_read_it() {
    let mut model = model();
    model.workloads.push(Workload {
        count: 4,
        ..Workload::new("own", Owners::Servers, Trigger::At(vec![Time::ZERO]), vec![step(0)])
    });
    let (_, found) = drive(model, |notice, port, found| {
        match notice {
            Notice::Start => port.set_timer(Time::at(Span::from_secs(10)), 0),
            Notice::Timer { .. } => {
                found.push(format!("{:?} left", port.budget(from_server(port, 0, 0))?));
                (1..=7).try_for_each(|tag| port.submit(from_server(port, tag, 0)))?;
            }
            Notice::GaveUp { tag } => found.push(format!("{tag} gave up at {}", port.now().as_secs_f64())),
            Notice::Answered { tag: 6, result } => {
                found.push(format!("6 is {result:?} at {}", port.now().as_secs_f64()))
            }
            _ => {}
        }
        Ok(())
    });
    assert_eq!(found, ["Some(6) left", "7 gave up at 10", "6 is Ok at 11"]);
}

#[test]
fn a_driver_decides_an_updates_write_after_its_read() {
    let (outcome, found) = drive(model(), |notice, port, found| {
        let now = port.now().as_secs_f64();
        match notice {
            Notice::Start => (0..3).try_for_each(|tag| port.submit(from_server(port, tag, UPDATE)))?,
            Notice::Read { tag, update } => {
                port.finish_update(update, [Some(Bytes(1000)), None, Some(Bytes(3000))][tag as usize])
            }
            Notice::Applied { tag, effect: Effect::Write } => found.push(format!("{tag} written at {now}")),
            Notice::Answered { tag, result } => {
                found.push(format!("{tag} ok: {} at {now}", result == RequestResult::Ok))
            }
            _ => {}
        }
        Ok(())
    });
    assert_eq!(found, ["1 ok: true at 1", "2 ok: false at 1", "0 written at 1.5", "0 ok: true at 2"]);
    assert_eq!(outcome.unwrap().limits[0].offered, 3 + 1);
}

#[test]
fn a_driver_hears_of_servers_and_users_and_cannot_send_after_a_shutdown() {
    let mut model = model();
    let kind = IncidentKind::Restart(Restart { share: quotasim_engine::Share::ALL, ..Restart::default() });
    model.incidents.push(Incident { name: "update".into(), at: Time::at(Span::from_secs(20)), kind });
    let (outcome, found) = drive(model, |notice, port, found| {
        let event = match notice {
            Notice::ServerOpened(server) => format!("server {} opens", server.number),
            Notice::ServerClosing(server) => format!("server {} closes", server.number),
            Notice::UserJoined(user, Some(server)) if user.number == 1 => format!("user joins {}", server.number),
            Notice::UserLeft(user, Some(server)) if user.number == 1 => format!("user leaves {}", server.number),
            Notice::ServerShutDown(server) => {
                return port.submit(Submission { tag: 9, server: Some(server), ..Submission::default() });
            }
            _ => return Ok(()),
        };
        found.push(format!("{}: {event}", port.now().as_secs_f64()));
        Ok(())
    });
    let expected = [
        "0: server 1 opens",
        "0: user joins 1",
        "20: server 1 closes",
        "20: user leaves 1",
        "20: server 2 opens",
        "20: user joins 2",
    ];
    assert_eq!(found, expected);
    assert_eq!(outcome, Err(RunError::Submission { workload: "script".into(), tag: 9 }));
}

#[test]
fn a_submission_that_names_what_the_model_lacks_is_an_error() {
    let scripts: [Script; 4] = [
        |_, port, _| port.submit(Submission { step: 2, ..Submission::default() }),
        |_, port, _| port.submit(Submission { client: Some(0), ..Submission::default() }),
        |_, port, _| port.submit(Submission { device: Some((DeviceTypeId(0), 0)), ..Submission::default() }),
        |_, port, _| port.submit(Submission { project: ProjectId(1), ..Submission::default() }),
    ];
    for script in scripts {
        assert!(matches!(drive(model(), script).0, Err(RunError::Submission { .. })));
    }
}
