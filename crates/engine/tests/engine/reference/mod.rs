//! A slow and obvious simulator of the rules, to compare the engine with.
//!
//! It shares only random values and the servers' balances at 0s with the engine. Everything that will happen is an
//! entry in one list, nothing is ever forgotten, and the moment at which a waiter can go is found by trying
//! one moment after another.
//!
//! It knows no merging, streams or play lost.

mod actions;
mod attempts;
mod causes;
mod counter;
mod counts;
mod firing;
mod follow_ups;
mod gates;
mod items;
mod keys;
mod legs;
mod limits;
mod locks;
mod owners;
mod past;
mod pools;
mod replay;
mod residents;
mod retries;
mod rotas;
mod saves;
mod servers;
mod start;
mod teams;
mod triggers;
mod users;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};

use quotasim_engine::model::{DeviceTypeId, LimitId, RetryQuota, Row};
use quotasim_engine::outcome::PeopleOutcome;
use quotasim_engine::random::{PopulationRngs, RngSource, WorkloadRngs};
use quotasim_engine::{Model, Span, StartingBudgets, Time};

use self::actions::Action;
use self::attempts::Request;
use self::counter::{Counter, Headcount};
use self::gates::Gates;
use self::limits::Claim;
use self::locks::Holder;
use self::owners::Owner;
use self::rotas::Rota;
use self::servers::Server;
use self::teams::Seating;
use self::triggers::Poisson;
use self::users::User;
use self::waiting::Waiter;
use crate::record::Record;

/// The numbers of the server, user and others on whose behalf a request is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Who {
    server: Option<u32>,
    user: Option<u32>,
    client: Option<u32>,
    home: Option<u32>,
    device: Option<(DeviceTypeId, u32)>,
}

impl Who {
    fn caller(self) -> Caller {
        match (self.server, self.client) {
            (Some(server), _) => Caller::Server(server),
            (None, Some(client)) => Caller::Client(client),
            (None, None) => Caller::User(self.user),
        }
    }
}

/// The owner of queues, a cache and locks.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Caller {
    Server(u32),
    Client(u32),
    User(Option<u32>),
}

/// What came before an owner's first instant in the run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Past {
    /// It has just appeared.
    None,
    /// It had been there so long at 0s.
    Aged(Span),
    Endless,
}

/// What can happen at one instant, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Readings,
    Incidents,
    Leaves,
    ShapeFalls,
    Joins,
    Answers,
    Queues,
    /// Also attempts that waited at a pacer or a guard.
    RetriesAndSteps,
    /// The new actions of one workload.
    NewActions(usize, Rank),
    Deadlines,
}

/// The order within one workload's new actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    PutOff,
    /// The next action of a loop, by its owner unless that has gone.
    Again(Option<usize>),
    OwnTimer,
    /// An owner's part in a firing for all.
    Together(usize),
    /// An action by its owner, unless that had gone when it fired, and then by its firing's ticket.
    Start(Option<usize>, u64),
}

type Task<'m> = Box<dyn FnOnce(&mut World<'m>) + 'm>;

struct World<'m> {
    model: &'m Model,
    now: Time,
    /// By time, turn, and a ticket for the order in which they were scheduled.
    events: BTreeMap<(Time, Turn, u64), Task<'m>>,
    tickets: u64,
    starting_budgets: StartingBudgets<'m>,
    rng_source: RngSource,
    people_rngs: PopulationRngs,
    workload_rngs: Vec<WorkloadRngs>,
    users: Vec<User>,
    servers: Vec<Server>,
    seatings: Vec<Seating>,
    /// The concurrent users.
    headcount: Headcount,
    /// For each limit that lags, the concurrent users as it read them.
    readings: Vec<Headcount>,
    /// The concurrent users' numbers, in the order in which random values pick them.
    present: Vec<u32>,
    /// In order of appearance.
    owners: Vec<Owner>,
    poisson: Vec<Poisson>,
    /// By workload and server.
    rotas: BTreeMap<(usize, u32), Rota>,
    rows: Vec<Row>,
    /// The open servers, at the positions by which rows name them.
    logged_servers: Vec<u32>,
    /// A log's users who are not among the concurrent ones.
    log_only_users: u64,
    people_counts: PeopleOutcome,
    gates: Gates,
    actions: Vec<Action>,
    /// For each workload.
    actions_started: Vec<u64>,
    requests: Vec<Request>,
    waiters: Vec<Waiter>,
    /// By limit and counter, each with the last caller that paid it.
    counters: BTreeMap<(LimitId, u64), (Who, Counter)>,
    /// A caller, a key, and when the caller last had an answer about it.
    cache: Vec<(Caller, String, Time)>,
    /// Every write in order: its caller and its key.
    writes: Vec<(Caller, String)>,
    /// By key.
    locks: BTreeMap<String, Holder>,
    /// By key: who last released its lock, and when that takes effect, until somebody takes the lock.
    releases: BTreeMap<String, (Caller, Time)>,
    /// The keys whose lock's present holder has been left a note.
    asked_for: BTreeSet<String>,
    items: Vec<items::Item>,
    /// When an action found no free worker, and whether the queue was full too.
    met_busy_pools: Vec<(Time, usize, bool)>,
    /// What each caller has spent of each retry quota, in millionths.
    retries_spent: Vec<(Caller, RetryQuota, u64)>,
    /// For the limits without a period, after the warm-up: what was in use, waiting or asked for.
    levels: Vec<(LimitId, u64)>,
    /// What was asked of each limit after the warm-up: when, and the allowance then.
    demand: Vec<(Claim, Time, u128)>,
}

pub(crate) fn simulate(model: &Model, seed: u64) -> Record {
    let rng_source = RngSource::new(seed, 0);
    let mut world = World {
        model,
        now: Time::ZERO,
        events: BTreeMap::new(),
        tickets: 0,
        starting_budgets: StartingBudgets::measure(model),
        rng_source,
        people_rngs: rng_source.people(),
        workload_rngs: model.workloads.iter().map(|workload| rng_source.workload(&workload.name)).collect(),
        users: Vec::new(),
        servers: Vec::new(),
        seatings: Vec::new(),
        headcount: Vec::new(),
        readings: vec![Vec::new(); model.service.limits.len()],
        present: Vec::new(),
        owners: Vec::new(),
        poisson: vec![Poisson::default(); model.workloads.len()],
        rotas: BTreeMap::new(),
        rows: Vec::new(),
        logged_servers: Vec::new(),
        log_only_users: 0,
        people_counts: PeopleOutcome::default(),
        gates: Gates::default(),
        actions: Vec::new(),
        actions_started: vec![0; model.workloads.len()],
        requests: Vec::new(),
        waiters: Vec::new(),
        counters: BTreeMap::new(),
        cache: Vec::new(),
        writes: Vec::new(),
        locks: BTreeMap::new(),
        releases: BTreeMap::new(),
        asked_for: BTreeSet::new(),
        demand: Vec::new(),
        items: Vec::new(),
        met_busy_pools: Vec::new(),
        retries_spent: Vec::new(),
        levels: Vec::new(),
    };
    world.start();
    while world.now < Time::at(model.duration) {
        while world.do_one_thing() {}
        world.now = world.next_instant();
    }
    world.record()
}

impl<'m> World<'m> {
    fn next_ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }

    fn schedule(&mut self, at: Time, turn: Turn, task: impl FnOnce(&mut Self) + 'm) {
        assert!(at >= self.now);
        if at < Time::at(self.model.duration) {
            let ticket = self.next_ticket();
            self.events.insert((at, turn, ticket), Box::new(task));
        }
    }

    fn do_one_thing(&mut self) -> bool {
        let task = self.events.keys().next().copied().filter(|(at, ..)| *at == self.now);
        let mut waiters: Vec<_> = self.waiters.iter().enumerate().collect();
        let order = |Waiter { place, .. }: &Waiter| {
            (self.now, if place.queue.is_some() { Turn::Queues } else { Turn::RetriesAndSteps }, place.ticket)
        };
        waiters.retain(|(_, waiter)| task.is_none_or(|task| order(waiter) < task));
        waiters.sort_by_key(|(_, waiter)| order(waiter));
        if let Some((position, _)) = waiters.into_iter().find(|(_, waiter)| self.may_go(waiter, self.now)) {
            let waiter = self.waiters.remove(position);
            self.serve(waiter);
        } else if let Some(task) = task {
            self.events.remove(&task).unwrap()(self);
        } else {
            return false;
        }
        true
    }

    fn next_instant(&self) -> Time {
        let next = self.events.keys().next().map_or(Time::at(self.model.duration), |(at, ..)| *at);
        let anyone_may_go = |at| self.waiters.iter().any(|waiter| self.may_go(waiter, at));
        first_moment(self.now, next, anyone_may_go).unwrap_or(next)
    }
}

/// The first moment in `[from, to]` at which a condition is true. The condition must stay true after that.
fn first_moment(mut from: Time, mut to: Time, holds: impl Fn(Time) -> bool) -> Option<Time> {
    if !holds(to) {
        return None;
    }
    while from < to {
        let middle = Time(from.0.midpoint(to.0));
        if holds(middle) { to = middle } else { from = Time(middle.0 + 1) }
    }
    Some(to)
}
