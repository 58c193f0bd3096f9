//! One run: its state, and the loop that moves its clock. Each other file here adds one job to [`Sim`].

mod actions;
mod admission;
mod allowances;
mod answers;
mod boundaries;
mod cache;
mod causes;
mod contention;
mod event;
mod firing;
mod gates;
mod hot_spots;
mod keys;
mod latency;
mod later_load;
mod locks;
mod merging;
mod metering;
mod owners;
mod prefetch;
mod recorder;
mod replay;
mod requests;
mod residents;
mod run_on;
mod saves;
mod servers;
mod steady_state;
mod streams;
mod teams;
mod trace;
mod trend;
mod triggers;
mod users;
mod waiting;

use std::ops::ControlFlow;

use crate::calendar::Calendar;
use crate::compiled::Compiled;
use crate::limiter::{Limiter, Needs};
use crate::model::{IncidentKind, Model};
use crate::observer::Observer;
use crate::outcome::Outcome;
use crate::random::{PopulationRngs, RngSource, WorkloadRngs};
use crate::slab::Slab;
use crate::units::{Span, Time};
use crate::{Options, RunError};
use event::{Event, Pause, Stage};
pub(crate) use later_load::without_later_changes;

/// Tables are swept and the backlog is checked after this many events.
const EVENTS_PER_CHORE: u32 = 1 << 10;
const CHORES_PER_PROGRESS: u32 = 100;
/// Waiting actions and requests may number this many, and so many more for each user, client or device.
const BACKLOG_BASE: usize = 2_000_000;
const BACKLOG_PER_OWNER: usize = 20;
const BACKLOG_MOST: usize = 80_000_000;

pub(crate) struct Sim<'m> {
    model: &'m Model,
    plan: &'m Compiled<'m>,
    observer: &'m mut dyn Observer,
    now: Time,
    /// Nothing later is worth scheduling.
    end: Time,
    /// Events and ticks so far.
    work: u64,
    events_to_chore: u32,
    chores: u32,
    calendar: Calendar<Event>,
    /// Orders the events of one instant, and the waiters of a line.
    sequence: u64,
    /// Tells a record from its slot's earlier tenants. Never 0, which marks a free one.
    stamp: u32,
    luck: RngSource,
    people_luck: PopulationRngs,
    workload_luck: Vec<WorkloadRngs>,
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
    /// For the slot of each action that has waited.
    waits: Vec<causes::Waits>,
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
    pub(crate) fn new(
        model: &'m Model,
        plan: &'m Compiled<'m>,
        options: Options,
        observer: &'m mut dyn Observer,
    ) -> Self {
        let luck = RngSource::new(options.seed, options.replication);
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
            end: if options.run_on { Time(Time::NEVER.0 - 1) } else { Time::at(model.duration) },
            work: 0,
            events_to_chore: EVENTS_PER_CHORE,
            chores: 0,
            calendar: Calendar::default(),
            // Orders 0 and 1 are for the end and for the recorder's tick.
            sequence: 1,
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
            waits: Vec::new(),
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
        self.start_recording();
        for (index, incident) in self.model.incidents.iter().enumerate() {
            self.schedule(incident.at, Stage::Incident, Event::Incident(index as u32));
        }
        self.populate();
        self.start_triggers();
        self.count_and_run_on(self.end > Time::at(self.model.duration))
    }

    /// Runs until the start of an instant. `Break` means that the observer stopped the run before it.
    fn advance_to(&mut self, until: Time) -> Result<ControlFlow<()>, RunError> {
        self.schedule_in_order(until, Stage::Expiry.order(0), Event::End);
        loop {
            let (mut events_left, mut pause) = (self.events_to_chore, None);
            while events_left > 0 && pause.is_none() {
                match self.step() {
                    ControlFlow::Continue(()) => events_left -= 1,
                    // Not counted: a series has more ticks, and must not move the sweeps, which forget counters.
                    ControlFlow::Break(reason) => pause = Some(reason),
                }
            }
            self.work += u64::from(self.events_to_chore - events_left);
            self.events_to_chore = events_left;
            let flow = match pause {
                Some(Pause::End) => return self.error.take().map_or(Ok(ControlFlow::Continue(())), Err),
                Some(Pause::Tick) => {
                    self.work += u64::from(self.now.0.is_multiple_of(Span::MINUTE.0));
                    self.tick()
                }
                None => {
                    self.do_chores()?;
                    (self.events_to_chore, self.chores) = (EVENTS_PER_CHORE, (self.chores + 1) % CHORES_PER_PROGRESS);
                    if self.chores == 0 { self.report_progress() } else { ControlFlow::Continue(()) }
                }
            };
            if flow.is_break() {
                return Ok(flow);
            }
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
