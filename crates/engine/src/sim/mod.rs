//! One run: its state, and the loop that moves its clock. Each other file here adds one job to [`Sim`].

mod actions;
mod admission;
mod allowances;
mod answers;
mod cache;
mod contention;
mod event;
mod firing;
mod gates;
mod keys;
mod latency;
mod locks;
mod merging;
mod metering;
mod owners;
mod prefetch;
mod recorder;
mod replay;
mod requests;
mod residents;
mod saves;
mod servers;
mod steady_state;
mod streams;
mod teams;
mod trace;
mod triggers;
mod users;
mod waiting;

use std::ops::ControlFlow;

use crate::calendar::Calendar;
use crate::limiter::{Limiter, Needs};
use crate::luck::{Luck, PeopleLuck, WorkloadLuck};
use crate::model::{IncidentKind, Model};
use crate::observer::Observer;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::slab::Slab;
use crate::units::Time;
use crate::{Options, RunError};
use event::{Event, Pause, Stage};

/// Tables are swept and the backlog is checked after this many events.
const EVENTS_PER_CHORE: u32 = 1 << 10;
const CHORES_PER_PROGRESS: u32 = 100;
/// Waiting actions and requests may number this many, and so many more for each user, client or device.
const BACKLOG_BASE: usize = 2_000_000;
const BACKLOG_PER_OWNER: usize = 20;
const BACKLOG_MOST: usize = 80_000_000;

pub(crate) struct Sim<'m> {
    model: &'m Model,
    plan: &'m Plan<'m>,
    observer: &'m mut dyn Observer,
    now: Time,
    end: Time,
    calendar: Calendar<Event>,
    /// Orders the events of one instant, and the waiters of a line.
    sequence: u64,
    /// Tells a record from its slot's earlier tenants. Never 0, which marks a free one.
    stamp: u32,
    luck: Luck,
    people_luck: PeopleLuck,
    workload_luck: Vec<WorkloadLuck>,
    latencies: Vec<latency::Batch>,

    owners: owners::Owners,
    users: users::Users,
    servers: servers::Servers,
    residents: residents::Residents,
    teams: Vec<teams::Seating>,

    triggers: triggers::Triggers,
    firings: firing::Firings,
    gates: gates::Gates,
    merges: merging::Merges,
    replays: replay::Replays<'m>,
    actions: Slab<actions::ActionSlot, actions::Action<'m>>,
    /// For each workload, how many actions have started.
    started: Vec<u64>,
    requests: Slab<requests::RequestSlot, requests::Request<'m>>,
    streams: Slab<streams::StreamSlot, streams::OpenStream>,
    saves: saves::Saves,

    limiters: Vec<Limiter<'m>>,
    watchers: allowances::Watchers,
    waiting: waiting::Waiting,
    keys: keys::Keys,
    cache: cache::Overflow,
    locks: locks::Locks,
    /// The incidents that are outages now.
    outages: Vec<&'m IncidentKind>,

    contention: contention::Contention,
    recorder: recorder::Recorder,
    tracer: Option<trace::Tracer>,
    /// Whether a trace or a log's real outcomes call for a look at each request.
    is_witnessed: bool,
    is_metering: bool,
    error: Option<RunError>,
}

impl<'m> Sim<'m> {
    pub(crate) fn new(model: &'m Model, plan: &'m Plan<'m>, options: Options, observer: &'m mut dyn Observer) -> Self {
        let luck = Luck::new(options.seed, options.replication);
        let residents = residents::Residents::new(model);
        let limiters = model.service.limits.iter().zip(&plan.forecasts).map(|(limit, &forecasts)| {
            let first_device = limit.device_type.map_or(0, |kind| residents.devices_of(kind).start);
            Limiter::new(limit, model, Needs { forecasts, series: options.series, first_device })
        });
        let limiters: Vec<_> = limiters.collect();
        Self {
            model,
            plan,
            observer,
            now: Time::ZERO,
            end: Time::at(model.duration),
            calendar: Calendar::default(),
            sequence: 0,
            stamp: 0,
            luck,
            people_luck: luck.people(),
            workload_luck: model.workloads.iter().map(|workload| luck.workload(&workload.name)).collect(),
            latencies: vec![latency::Batch::default(); model.workloads.len()],
            owners: owners::Owners::new(plan),
            users: users::Users::new(),
            servers: servers::Servers::new(model),
            residents,
            teams: teams::Seating::all(model),
            triggers: triggers::Triggers::new(plan),
            firings: firing::Firings::new(plan),
            gates: gates::Gates::default(),
            merges: merging::Merges::default(),
            replays: replay::Replays::default(),
            actions: Slab::default(),
            started: vec![0; model.workloads.len()],
            requests: Slab::default(),
            streams: Slab::default(),
            saves: saves::Saves::default(),
            watchers: allowances::Watchers::new(plan, &limiters),
            contention: contention::Contention::default(),
            limiters,
            waiting: waiting::Waiting::default(),
            keys: keys::Keys::new(),
            cache: cache::Overflow::default(),
            locks: locks::Locks::default(),
            outages: Vec::new(),
            recorder: recorder::Recorder::new(model, plan, options.series),
            tracer: options.trace.then(trace::Tracer::default),
            is_witnessed: options.trace,
            is_metering: options.meter_only,
            error: None,
        }
    }

    pub(crate) fn run(mut self) -> Result<Outcome, RunError> {
        self.schedule(self.end, Stage::Expiry, Event::End);
        self.start_recording();
        for (index, incident) in self.model.incidents.iter().enumerate() {
            self.schedule(incident.at, Stage::Incident, Event::Incident(index as u32));
        }
        self.populate();
        self.start_triggers();
        'run: loop {
            for _ in 0..CHORES_PER_PROGRESS {
                let mut events_left = EVENTS_PER_CHORE;
                while events_left > 0 {
                    match self.step() {
                        ControlFlow::Continue(()) => events_left -= 1,
                        // Not counted: a series has more ticks, and must not move the sweeps, which forget counters.
                        ControlFlow::Break(Pause::Tick) if self.tick().is_continue() => {}
                        ControlFlow::Break(_) => break 'run,
                    }
                }
                self.do_chores()?;
            }
            if self.report_progress().is_break() {
                break;
            }
        }
        match self.error.take() {
            Some(error) => Err(error),
            None => Ok(self.finish()),
        }
    }

    /// Handles what is next: an event of the calendar, or else a workload's new action.
    #[inline(always)]
    fn step(&mut self) -> ControlFlow<Pause> {
        let (due, workload) = self.triggers.earliest();
        if let Some(entry) = self.calendar.pop_until(due, Stage::new_action(workload, u64::MAX)) {
            self.now = entry.at;
            self.prefetch_events();
            self.handle(entry.what)
        } else {
            self.now = due;
            self.run_workload(&self.plan.workloads[workload.index()]);
            ControlFlow::Continue(())
        }
    }

    fn do_chores(&mut self) -> Result<(), RunError> {
        self.sweep_keys();
        self.sweep_cache();
        for &limit in &self.watchers.hashed {
            self.limiters[limit.index()].sweep(self.now, &self.servers.loads);
        }
        if self.owners.appeared.max(self.users.numbered) > owners::MOST_APPEARANCES {
            return Err(RunError::TooManyArrivals { at: self.now, most: owners::MOST_APPEARANCES });
        }
        let present = self.users.present.len() + self.residents.count();
        let most = (BACKLOG_BASE + BACKLOG_PER_OWNER * present).min(BACKLOG_MOST);
        if self.actions.len() + self.requests.len() + self.firings.len() + self.streams.len() > most {
            return Err(RunError::Backlog { at: self.now, most, workload: self.most_backlogged() });
        }
        Ok(())
    }

    fn most_backlogged(&self) -> String {
        let mut waiting: Vec<_> =
            self.plan.workloads.iter().map(|workload| self.firings.due_for(workload.id)).collect();
        for action in self.actions.slots().map(|slot| &self.actions[slot]).filter(|action| action.stamp != 0) {
            waiting[action.workload.id.index()] += 1 + action.outstanding as usize;
        }
        let most = self.model.workloads.iter().zip(waiting).max_by_key(|&(_, waiting)| waiting);
        most.map(|(workload, _)| workload.name.clone()).unwrap_or_default()
    }

    #[inline]
    fn next_stamp(&mut self) -> u32 {
        self.stamp = self.stamp.wrapping_add(1).max(1);
        self.stamp
    }

    /// Ends the run at this instant, with an error.
    fn fail(&mut self, error: RunError) {
        self.error = Some(error);
        self.schedule(self.now, Stage::Expiry, Event::End);
    }
}
