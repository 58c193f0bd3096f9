//! One run: the loop that moves its clock, and the dispatch of events and announcements to its parts.
//!
//! The parts depend on each other in one direction: `traffic` uses `service`, `population` and `recorder`; `service`
//! reads `population`; and all of them use `clock` and `ids`.

mod clock;
mod ids;
mod population;
mod recorder;
mod run_on;
mod sampling;
mod service;
mod traffic;

use std::ops::ControlFlow;

use crate::compiled::Compiled;
use crate::model::{IncidentKind, Model};
use crate::observer::Observer;
use crate::outcome::Outcome;
use crate::random::RngSource;
use crate::units::{Span, Time};
use crate::{Options, RunError};
use clock::{Clock, Event, Stage};
use population::{Change, Listener, Population, Since};
use recorder::Recorder;
use service::Service;
use traffic::{Context, Traffic};

pub(crate) use run_on::without_later_changes;

/// Tables are swept and the backlog is checked after this many events.
const EVENTS_PER_SWEEP: u32 = 1 << 10;
const SWEEPS_PER_PROGRESS: u32 = 100;

/// Looking at so many waiters or counters takes about as long as an event.
const RECORDS_PER_EVENT: u64 = 8;
const MOST_ITEMS: usize = 20_000_000;
/// Waiting actions and requests may number this many, and so many more for each user, client or device.
const BACKLOG_BASE: usize = 2_000_000;
const BACKLOG_PER_OWNER: usize = 20;
const BACKLOG_MOST: usize = 80_000_000;

pub(crate) struct Sim<'m> {
    model: &'m Model,
    compiled: &'m Compiled<'m>,
    clock: Clock,
    population: Population<'m>,
    traffic: Traffic<'m>,
    service: Service<'m>,
    recorder: Recorder<'m>,
    /// Events and minutes so far, and what walks over many records have cost.
    work: u64,
    events_to_sweep: u32,
    sweeps: u32,
}

/// The parts that hear the population's announcements.
struct Audience<'a, 'm> {
    clock: &'a mut Clock,
    traffic: &'a mut Traffic<'m>,
    service: &'a mut Service<'m>,
    recorder: &'a mut Recorder<'m>,
}

impl<'m> Listener<'m> for Audience<'_, 'm> {
    #[inline(always)]
    fn clock(&mut self) -> &mut Clock {
        self.clock
    }

    #[inline(always)]
    fn announce(&mut self, population: &mut Population<'m>, change: Change) {
        let Self { clock, traffic, service, recorder } = self;
        match change {
            Change::UserAdded(slot, since) => {
                service.add_user(clock.now(), slot);
                recorder.add_user(slot, since == Since::Now);
            }
            Change::UserCount { has_risen } => service.count_users(clock, population.concurrent_users(), has_risen),
            Change::ServerOpened(slot, since) => service.open_server(population, slot, since),
            Change::ServerUsersChanged(slot) => {
                service.set_server_users(clock, slot, population.server(slot).members.len() as u32)
            }
            Change::ServerClosed(slot) => service.close_server(clock, slot),
            Change::ServerShutDown(slot) | Change::ServerCrashed(slot) => service.forget_items_of(clock.now(), slot),
            _ => {}
        }
        if let Change::ServerOpened(..) | Change::ServerClosed(_) | Change::ServerCrashed(_) = change {
            service.count_servers(clock, population.open_servers().len() as u32);
        }
        if let Change::UserCount { has_risen: true } | Change::ServerOpened(_, Since::Now) = change {
            note_population(recorder, population);
        }
        traffic.follow(&mut Context { clock, population, service, recorder }, change);
    }
}

fn note_population(recorder: &mut Recorder<'_>, population: &Population<'_>) {
    recorder.note_population(population.concurrent_users(), population.open_servers().len() as u32);
}

fn note_queues(recorder: &mut Recorder<'_>, service: &Service<'_>) {
    service.queue_depths().for_each(|(queue, depth)| recorder.note_queue(queue, depth, service.queued()));
}

impl<'m> Sim<'m> {
    pub(crate) fn run(
        model: &'m Model,
        compiled: &'m Compiled<'m>,
        options: Options,
        observer: &'m mut dyn Observer,
    ) -> Result<Outcome, RunError> {
        let population = Population::new(model, RngSource::new(options.seed, options.replication).people());
        let mut sim = Self {
            model,
            compiled,
            clock: Clock::new(if options.run_on { Time(Time::NEVER.0 - 1) } else { Time::at(model.duration) }),
            traffic: Traffic::new(model, compiled, options)?,
            service: Service::new(model, compiled, &population, options),
            population,
            recorder: Recorder::new(model, compiled, options.series, observer),
            work: 0,
            events_to_sweep: EVENTS_PER_SWEEP,
            sweeps: 0,
        };
        sim.start();
        match sim.recorder.observer().sampling() {
            Some(sampling) => sim.sample_servers(sampling),
            None => sim.count_and_run_on(options.run_on),
        }
    }

    #[inline(always)]
    fn traffic(&mut self) -> (&mut Traffic<'m>, Context<'_, 'm>) {
        let Self { clock, population, traffic, service, recorder, .. } = self;
        (traffic, Context { clock, population, service, recorder })
    }

    #[inline(always)]
    fn population(&mut self) -> (&mut Population<'m>, Audience<'_, 'm>) {
        let Self { clock, population, traffic, service, recorder, .. } = self;
        (population, Audience { clock, traffic, service, recorder })
    }

    fn start(&mut self) {
        let model = self.model;
        self.schedule_tick();
        self.clock.schedule(Time::at(model.warmup), Stage::Expiry, Event::WarmupEnd);
        for (index, incident) in (0..).zip(&model.incidents) {
            self.clock.schedule(incident.at, Stage::Incident, Event::Incident(index));
        }
        let room = self.population.reserve();
        self.traffic.reserve(room);
        self.service.reserve(room);
        let (population, mut audience) = self.population();
        population.start(&mut audience, model);
        self.service.start(&mut self.clock, &self.population);
        note_population(&mut self.recorder, &self.population);
        let (traffic, mut cx) = self.traffic();
        traffic.start(&mut cx);
    }

    /// Runs until the start of an instant. `Break` means that the observer stopped the run before then.
    fn advance_to(&mut self, until: Time) -> Result<ControlFlow<()>, RunError> {
        self.clock.schedule_in_order(until, Stage::Expiry.order(0), Event::Pause);
        loop {
            let (mut events_left, mut interruption) = (self.events_to_sweep, None);
            while events_left > 0 && interruption.is_none() {
                interruption = self.step();
                // Ticks are not counted: a series has more of them, and must not move the sweeps, which forget counters.
                events_left -= u32::from(interruption.is_none());
            }
            self.work += u64::from(self.events_to_sweep - events_left);
            self.events_to_sweep = events_left;
            let flow = match interruption {
                Some(Interruption::Pause) => {
                    return self.traffic.take_error().map_or(Ok(ControlFlow::Continue(())), Err);
                }
                Some(Interruption::Tick) => self.tick(),
                None => self.sweep()?,
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
    }

    /// Handles what is next: an event of the calendar, or else a workload's turn.
    #[inline(always)]
    fn step(&mut self) -> Option<Interruption> {
        let (due, workload) = self.traffic.next_turn(self.clock.now());
        if let Some(event) = self.clock.advance(due, workload) {
            return self.handle(event);
        }
        let (traffic, mut cx) = self.traffic();
        traffic.take_turn(&mut cx, workload);
        None
    }

    #[inline(never)]
    fn handle(&mut self, event: Event) -> Option<Interruption> {
        let (model, (traffic, mut cx)) = (self.model, self.traffic());
        traffic.prefetch_events(&mut cx);
        match event {
            Event::Pause => return Some(Interruption::Pause),
            Event::Tick => return Some(Interruption::Tick),
            Event::Traffic(event) => traffic.handle(&mut cx, event),
            Event::Population(event) => {
                let (population, mut audience) = self.population();
                population.handle(&mut audience, event);
            }
            Event::WarmupEnd => {
                cx.service.begin_measuring(cx.clock.now());
                cx.recorder.end_warmup(cx.population.all_users());
                note_population(cx.recorder, cx.population);
                note_queues(cx.recorder, cx.service);
                traffic.count_again(&mut cx);
            }
            Event::CountUsers(limit) => cx.service.count_users_late(cx.clock, limit, cx.population.concurrent_users()),
            Event::OutageEnd(index) => cx.service.end_outage(&model.incidents[index as usize].kind),
            Event::Incident(index) => match &model.incidents[index as usize].kind {
                IncidentKind::Restart(restart) => cx.population.begin_restart(cx.clock, restart, index as u16),
                outage @ IncidentKind::Outage { length, .. } => {
                    cx.service.begin_outage(outage);
                    cx.clock.schedule_after(*length, Stage::Expiry, Event::OutageEnd(index));
                }
            },
        }
        None
    }

    fn schedule_tick(&mut self) {
        // Only a pause comes earlier in an instant, so that nothing of that instant is counted before the tick.
        self.clock.schedule_in_order(self.recorder.next_tick(self.clock.now()), Stage::Expiry.order(1), Event::Tick);
    }

    fn tick(&mut self) -> ControlFlow<()> {
        let now = self.clock.now();
        self.work += u64::from(now.0.is_multiple_of(Span::MINUTE.0));
        if self.recorder.tick(now) {
            note_population(&mut self.recorder, &self.population);
            note_queues(&mut self.recorder, &self.service);
        }
        self.schedule_tick();
        self.recorder.report_progress(now)
    }

    fn sweep(&mut self) -> Result<ControlFlow<()>, RunError> {
        let (at, population) = (self.clock.now(), &self.population);
        self.service.sweep(at);
        self.work += self.service.take_walked() / RECORDS_PER_EVENT;
        if self.service.item_count() > MOST_ITEMS {
            return Err(RunError::TooManyItems { at, most: MOST_ITEMS });
        }
        if population.has_too_many_arrivals() {
            return Err(RunError::TooManyArrivals { at, most: population::MOST_ARRIVALS });
        }
        let present = [population.concurrent_users(), population.last_client(), population.last_device()];
        let most = (BACKLOG_BASE + BACKLOG_PER_OWNER * present.map(|count| count as usize).iter().sum::<usize>())
            .min(BACKLOG_MOST);
        if self.traffic.backlog() > most {
            return Err(RunError::Backlog { at, most, workload: self.traffic.most_backlogged() });
        }
        (self.events_to_sweep, self.sweeps) = (EVENTS_PER_SWEEP, (self.sweeps + 1) % SWEEPS_PER_PROGRESS);
        Ok(if self.sweeps == 0 { self.recorder.report_progress(at) } else { ControlFlow::Continue(()) })
    }

    /// Begins a count after the run's end.
    fn begin_stretch(&mut self, until: Time) {
        let (traffic, mut cx) = self.traffic();
        cx.recorder.begin_stretch(cx.clock.now(), until, cx.population.all_users());
        note_population(cx.recorder, cx.population);
        note_queues(cx.recorder, cx.service);
        traffic.count_again(&mut cx);
    }

    /// Ends the current count. With `carry`, the work that is in progress goes on counting in a copy of it.
    fn end_count(&mut self, carry: bool) -> Outcome {
        let (traffic, mut cx) = self.traffic();
        cx.recorder.tick(cx.clock.now());
        traffic.count_pending(&mut cx);
        traffic.count_stranded(&mut cx);
        cx.recorder.add_demand(cx.service.take_demand(cx.clock.now()));
        if carry {
            cx.recorder.begin_settling();
        }
        traffic.count_unfinished(&mut cx, false);
        if carry {
            traffic.carry();
        }
        cx.recorder.take_outcome()
    }

    /// Ends the count of the work that was in progress at the run's end.
    fn end_settling(&mut self) -> Outcome {
        let (traffic, mut cx) = self.traffic();
        traffic.count_stranded(&mut cx);
        traffic.count_unfinished(&mut cx, true);
        cx.recorder.take_settled()
    }
}

/// An event that the loop itself handles.
enum Interruption {
    Tick,
    Pause,
}
